//! The gain node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Port, Ports, Processor, Ramp, Setup, Tail};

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

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(GainProcessor))
    }
}

struct GainProcessor;

impl Processor for GainProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let gain = io.param(0).times(io.control(0));
        for (input, output) in io.channels() {
            output.add_scaled(input, gain);
        }
    }

    fn plain_gain(&self, params: &[Ramp], controls: &[Ramp]) -> Option<Ramp> {
        Some(params[0].times(controls[0]))
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
