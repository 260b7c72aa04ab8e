//! One control value less another.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Port, Ports, Processor, Setup, Tail};

/// Puts out `in − less`, where both control inputs rest at 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {}

impl Node for Difference {
    fn kind(&self) -> &str {
        "difference"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::control("in", 0.0)).input(Port::control("less", 0.0)).output(Port::control("out", 0.0))
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(self.clone()))
    }
}

impl Processor for Difference {
    fn process(&mut self, io: &mut Io<'_>) {
        io.set_control(0, io.control(0).end - io.control(1).end);
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
