//! A change of polarity.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Ports, Processor, Ramp, Setup, Tail};

/// Turns its input upside down, so that a sum subtracts it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invert {}

impl Invert {
    /// It has no keys.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Node for Invert {
    fn kind(&self) -> &str {
        "invert"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Invert {
    fn process(&mut self, io: &mut Io<'_>) {
        for (input, output) in io.channels() {
            output.add_scaled(input, Ramp::steady(-1.0));
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
