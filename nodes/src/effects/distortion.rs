//! The distortion node.
//!
//! It shapes at 16 times the sample rate, and puts out the curve's mean between one sample and the next, as Parker,
//! Zavalishin and Le Bivic describe. That mean has its nulls just where what would fold back into hearing lies.

use std::f32::consts::TAU;

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::{
    Automation, BLOCK_FRAMES, Block, Io, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail,
};

use super::oversampler::{FACTOR, LATENCY_FRAMES, Oversampler, Phases};
use crate::simd::level;
use crate::space::Ringing;

/// How far `tube` sits off the middle of its curve.
const TUBE_BIAS: f32 = 0.5;
/// The corner of the highpass that takes out the DC which that makes.
const DC_CUTOFF_HZ: f32 = 5.0;

/// The curve of a [`Distortion`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// `x / √(1 + x²)`, which adds odd harmonics.
    #[default]
    Soft,
    /// Cuts off all beyond full scale.
    Hard,
    /// The soft curve off its middle, which adds even harmonics too.
    Tube,
}

tonegraph_graph::deserialize_in_any_case!(Shape: Soft, Hard, Tube);

impl Shape {
    /// The curve's mean from `a` to `b`.
    #[inline(always)]
    fn mean(self, a: f32, b: f32) -> f32 {
        let soft = |a: f32, b: f32| (a + b) / ((1.0 + a * a).sqrt() + (1.0 + b * b).sqrt());
        match self {
            Self::Soft => soft(a, b),
            Self::Tube => soft(a + TUBE_BIAS, b + TUBE_BIAS) - soft(TUBE_BIAS, TUBE_BIAS),
            Self::Hard => {
                let low = a.min(b);
                let high = a.max(b);
                let below = (high.min(-1.0) - low).max(0.0);
                let above = (high - low.max(1.0)).max(0.0);
                let from = low.clamp(-1.0, 1.0);
                let to = high.clamp(-1.0, 1.0);
                let width = below + above + (to - from);
                if width > 1e-6 { (above - below + (to - from) * (to + from) / 2.0) / width } else { (from + to) / 2.0 }
            }
        }
    }
}

/// Drives its input into a curve, without aliases. It delays the sound by 48 frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Distortion {
    drive_db: f32,
    gain_db: f32,
    shape: Shape,
}

impl Default for Distortion {
    fn default() -> Self {
        Self::new(12.0)
    }
}

impl Distortion {
    /// A soft clip, with this gain ahead of it, from 0 to 48.
    pub fn new(drive_db: f32) -> Self {
        Self { drive_db, gain_db: 0.0, shape: Shape::Soft }
    }

    tonegraph_graph::setters! {
        /// A gain on the output.
        gain_db: f32,
        /// The curve.
        shape: Shape,
    }
}

impl Node for Distortion {
    fn kind(&self) -> &str {
        "distortion"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("drive_db", self.drive_db, 0.0..=48.0), Param::gain("gain_db", self.gain_db)]
    }

    fn latency_frames(&self, _: u32) -> u32 {
        LATENCY_FRAMES as u32
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(DistortionProcessor {
            shape: self.shape,
            channels: vec![Channel::new(); setup.layout.channels()],
            dc_rate: TAU * DC_CUTOFF_HZ / setup.sample_rate as f32,
            level: level(setup.simd),
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        setup.layout.channels() * size_of::<Channel>()
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

#[derive(Clone)]
struct Channel {
    oversampler: Oversampler,
    /// The last sample at the higher rate, ahead of the curve.
    last: f32,
    dc: f32,
}

impl Channel {
    fn new() -> Self {
        Self { oversampler: Oversampler::new(), last: 0.0, dc: 0.0 }
    }

    #[inline(always)]
    fn shape(&mut self, shape: Shape, phases: &mut Phases) {
        let mut before = Block::SILENT;
        before[0] = self.last;
        before[1..].copy_from_slice(&phases[FACTOR - 1][..BLOCK_FRAMES - 1]);
        self.last = phases[FACTOR - 1][BLOCK_FRAMES - 1];
        for phase in phases {
            let driven = *phase;
            for (sample, &before) in phase.iter_mut().zip(before.iter()) {
                *sample = shape.mean(before, *sample);
            }
            before = driven;
        }
    }

    fn block_dc(&mut self, rate: f32, samples: &mut Block) {
        for sample in samples.iter_mut() {
            *sample -= self.dc;
            self.dc += *sample * rate;
        }
        if self.dc.abs() < Ringing::FLOOR {
            self.dc = 0.0;
        }
    }
}

struct DistortionProcessor {
    shape: Shape,
    channels: Vec<Channel>,
    dc_rate: f32,
    level: Level,
}

impl DistortionProcessor {
    #[inline(always)]
    fn distort<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let drives = match io.automation(0) {
            Automation::Ramp(db) => {
                Automation::from(Ramp { start: db_to_amplitude(db.start), end: db_to_amplitude(db.end) }).to_block()
            }
            Automation::Frames(db) => Block(db.map(db_to_amplitude)),
        };
        let gain = io.automation(1);
        for ((input, output), channel) in io.channels().zip(&mut self.channels) {
            let mut driven = *input;
            Automation::Frames(&drives).scale(&mut driven);
            let mut phases = channel.oversampler.up(simd, &driven);
            channel.shape(self.shape, &mut phases);
            channel.oversampler.down(simd, &phases, output);
            if self.shape == Shape::Tube {
                channel.block_dc(self.dc_rate, output);
            }
            gain.scale(output);
        }
    }
}

impl Processor for DistortionProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, simd => self.distort(simd, io));
    }

    fn tail(&self) -> Tail {
        let has_dc = self.channels.iter().any(|channel| channel.dc != 0.0);
        if has_dc { Tail::Endless } else { Tail::Frames(2 * LATENCY_FRAMES as u64) }
    }

    fn reset(&mut self) {
        self.channels.fill(Channel::new());
    }
}
