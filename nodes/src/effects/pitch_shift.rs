//! The pitch shifter.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use super::Shifter;

/// Changes the pitch and keeps the speed.
///
/// The sound comes out late by a time that varies, at 48 kHz up to 40 ms an octave down and 60 ms an octave up. Until it
/// has shifted anything, it passes its input as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PitchShift {
    semitones: f32,
}

impl PitchShift {
    /// A shift from −24 to 24.
    pub fn new(semitones: f32) -> Self {
        Self { semitones }
    }
}

impl Node for PitchShift {
    fn kind(&self) -> &str {
        "pitch_shift"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("semitones", self.semitones, -24.0..=24.0)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(PitchShiftProcessor(Shifter::new(setup))))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Shifter::bytes(setup)
    }
}

struct PitchShiftProcessor(Shifter);

impl Processor for PitchShiftProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let ratio = libm::exp2f(io.param(0).end / 12.0);
        self.0.process(ratio, io.input(0), io.output(0));
    }

    fn tail(&self) -> Tail {
        self.0.tail()
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}
