//! The gain node.

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

use crate::simd::level;

/// Changes the level. Its control input `scale` multiplies the amplitude, which suits an [`Envelope`](crate::Envelope).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gain {
    gain_db: f32,
}

impl Gain {
    /// A gain in decibels, down to `-inf`.
    pub fn new(gain_db: f32) -> Self {
        Self { gain_db }
    }
}

impl Node for Gain {
    fn kind(&self) -> &str {
        "gain"
    }

    fn ports(&self) -> Ports {
        Ports::effect().input(Port::control("scale", 1.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(GainProcessor(level(setup.simd))))
    }
}

struct GainProcessor(Level);

impl Processor for GainProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.0, _ => amplify(io));
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}

#[inline(always)]
fn amplify(io: &mut Io<'_>) {
    let gain = io.param(0).times(io.control(0));
    for (input, output) in io.channels() {
        output.add_scaled(input, gain);
    }
}
