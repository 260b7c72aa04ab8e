//! The low-frequency oscillator.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

use crate::sources::{Waveform, phase_step};

/// A control signal that swings by `depth` about `offset`. Connect it to a parameter, such as `filter:cutoff_hz`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lfo {
    rate_hz: f32,
    depth: f32,
    offset: f32,
    waveform: Waveform,
    phase: f32,
}

impl Default for Lfo {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Lfo {
    /// A sine between −1 and 1, at up to 100 Hz.
    pub fn new(rate_hz: f32) -> Self {
        Self { rate_hz, depth: 1.0, offset: 0.0, waveform: Waveform::Sine, phase: 0.0 }
    }

    tonegraph_graph::setters! {
        /// How far it swings each way, in the unit of what it drives.
        depth: f32,
        /// The middle of the swing.
        offset: f32,
        /// Its shape.
        waveform: Waveform,
        /// Where in its cycle it starts, from 0 to 1.
        phase: f32,
    }
}

impl Node for Lfo {
    fn kind(&self) -> &str {
        "lfo"
    }

    fn ports(&self) -> Ports {
        Ports::new().output(Port::control("out", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("rate_hz", self.rate_hz, 0.0..=100.0),
            Param::new("depth", self.depth, -1e6..=1e6),
            Param::new("offset", self.offset, -1e6..=1e6),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("phase", self.phase, 0.0..=1.0)?;
        let block_seconds = BLOCK_FRAMES as f64 / f64::from(setup.sample_rate);
        let phase = phase_step(self.phase.into());
        Ok(Box::new(LfoProcessor { waveform: self.waveform, first_phase: phase, phase, block_seconds }))
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct LfoProcessor {
    waveform: Waveform,
    first_phase: u64,
    phase: u64,
    block_seconds: f64,
}

impl Processor for LfoProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let voice = io.voice();
        let start = voice.start.unwrap_or_default();
        let frames = (BLOCK_FRAMES - start.offset) as f64 * f64::from(voice.tempo);
        let cycles =
            |rate_hz: f32, frames: f64| f64::from(rate_hz) * (self.block_seconds * (frames / BLOCK_FRAMES as f64));
        let step = phase_step(cycles(io.mean_param(0), start.elapsed_frames) + cycles(io.param(0).end, frames));
        self.phase = self.phase.wrapping_add(step);
        io.set_control(0, self.waveform.at(self.phase) * io.param(1).end + io.param(2).end);
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }

    fn reset(&mut self) {
        self.phase = self.first_phase;
    }
}
