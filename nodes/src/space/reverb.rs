//! The reverb node.

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::{Block, Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail, Width};

use super::absorption::{Absorption, Decay};
use super::network::{LINES, line_lengths};
use super::tank::Tank;
use crate::simd::level;

/// A feedback-delay-network reverb, without the dry signal. Its decay and damping can change while it rings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reverb {
    decay_s: f32,
    damping: f32,
    bass_ratio: f32,
    modulation: f32,
    gain_db: f32,
    predelay_ms: f32,
    size: f32,
    layout: Option<Layout>,
}

impl Default for Reverb {
    fn default() -> Self {
        Self::new(1.5)
    }
}

impl Reverb {
    /// A reverb that takes `decay_s` to fall by 60 dB at 1 kHz.
    pub fn new(decay_s: f32) -> Self {
        Self {
            decay_s,
            damping: 0.3,
            bass_ratio: 1.0,
            modulation: 0.0,
            gain_db: 0.0,
            predelay_ms: 0.0,
            size: 1.0,
            layout: None,
        }
    }

    tonegraph_graph::setters! {
        /// The share of the decay time that the highest frequencies lose, from 0 to 0.8.
        damping: f32,
        /// The lowest frequencies' decay time against that at 1 kHz, from 0.5 to 2.
        bass_ratio: f32,
        /// How far the echoes wander in time, from 0 to 1. A little smooths the tail, and a lot makes it waver.
        modulation: f32,
        /// The level.
        gain_db: f32,
        /// A wait before the first echoes, up to a second.
        predelay_ms: f32,
        /// Scales the room, from 0.25 to 2. A larger one starts later and thickens more slowly.
        size: f32,
        /// The output's layout. By default it is the input's, and a mono sound fills the engine's speakers.
        layout: Layout,
    }

    /// The time that it takes to fall by 60 dB at one frequency.
    pub fn decay_at(&self, hz: f32, sample_rate: u32) -> f32 {
        let decay = Decay { seconds: self.decay_s, damping: self.damping, bass_ratio: self.bass_ratio };
        let absorption = Absorption::new(sample_rate);
        let length = line_lengths(self.size.clamp(0.25, 2.0), sample_rate)[LINES / 2];
        absorption.decay_s(absorption.loss(decay, length), length, hz)
    }
}

impl Node for Reverb {
    fn kind(&self) -> &str {
        "reverb"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Width::Input, self.layout.map_or(Width::Spread, Width::Fixed))
    }

    fn params(&self) -> Vec<Param> {
        let shape = Tank::params([self.decay_s, self.damping, self.bass_ratio, self.modulation]);
        shape.into_iter().chain([Param::gain("gain_db", self.gain_db)]).collect()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("predelay_ms", self.predelay_ms, 0.0..=1000.0)?;
        crate::check_range("size", self.size, 0.25..=2.0)?;
        let layout = self.layout.unwrap_or(Width::Spread.resolve(setup.layout, setup.engine_layout));
        let is_spread = self.layout.is_none() && layout != setup.layout;
        let tank = Tank::new(self.size, self.predelay_ms, setup.sample_rate);
        Ok(Box::new(ReverbProcessor {
            tank,
            input_layout: setup.layout,
            output_layout: layout,
            share: if is_spread { Tank::share(layout) } else { 1.0 },
            level: level(setup.simd),
        }))
    }

    fn may_hide_state(&self) -> bool {
        false
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Tank::bytes(self.size.clamp(0.25, 2.0), self.predelay_ms.clamp(0.0, 1000.0), setup.sample_rate)
    }
}

struct ReverbProcessor {
    tank: Tank,
    input_layout: Layout,
    output_layout: Layout,
    /// Each speaker's gain.
    share: f32,
    level: Level,
}

impl ReverbProcessor {
    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let mut sides = [Block::SILENT; 2];
        for (channel, input) in io.input(0).iter().enumerate() {
            let route = match self.input_layout {
                Layout::Mono => [(0, 1.0), (1, 1.0)],
                Layout::Discrete(_) => [(channel % 2, 1.0), (0, 0.0)],
                layout => layout.route(channel, Layout::Stereo),
            };
            for (side, share) in route {
                sides[side].add_scaled(input, Ramp::steady(share));
            }
        }
        self.tank.render(simd, sides, io, self.output_layout, Ramp::steady(self.share));
        let gain = io.automation(4);
        for output in io.output(0) {
            gain.scale(output);
        }
    }
}

impl Processor for ReverbProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, simd => self.render(simd, io));
    }

    fn tail(&self) -> Tail {
        self.tank.tail()
    }

    fn reset(&mut self) {
        self.tank.reset();
    }

    fn loudest_input(&self) -> f32 {
        super::LOUDEST_INPUT
    }
}
