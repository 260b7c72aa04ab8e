//! Whether a bus has voices.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

/// Puts out 1 while its control input `in` is above 0, unless its gain or its control input `scale` is 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Activity {
    gain_db: f32,
}

impl Activity {
    /// An open one.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// At `-inf` it puts out 0.
        gain_db: f32,
    }
}

impl Node for Activity {
    fn kind(&self) -> &str {
        "activity"
    }

    fn ports(&self) -> Ports {
        Ports::new()
            .input(Port::control("in", 0.0))
            .input(Port::control("scale", 1.0))
            .output(Port::control("out", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(ActivityProcessor))
    }
}

struct ActivityProcessor;

impl Processor for ActivityProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let is_active = [io.control(0), io.control(1), io.param(0)].iter().all(|value| value.end > 0.0);
        io.set_control(0, u8::from(is_active).into());
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
