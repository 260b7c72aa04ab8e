//! One layer of a bus's gain.

use serde::{Deserialize, Serialize};
use tonegraph_graph::Automation;
use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::{Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

/// Works on an amplitude: it puts out `in × scale × by + override`, where both control inputs rest at 1.
///
/// So it can inherit, scale or override the layer before it, and tween in a straight line between any two of those.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MixLayer {
    scale_db: f32,
    override_db: f32,
}

impl Default for MixLayer {
    fn default() -> Self {
        Self { scale_db: 0.0, override_db: f32::NEG_INFINITY }
    }
}

impl MixLayer {
    /// A layer that inherits.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The gain on what it inherits.
        scale_db: f32,
        /// What it adds, whatever it inherits.
        override_db: f32,
    }
}

impl Node for MixLayer {
    fn kind(&self) -> &str {
        "layer"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::control("in", 1.0)).input(Port::control("by", 1.0)).output(Port::envelope("out"))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("scale_db", self.scale_db), Param::gain("override_db", self.override_db)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(LayerProcessor))
    }
}

struct LayerProcessor;

impl Processor for LayerProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let values = [io.control_automation(0), io.automation(0), io.control_automation(1), io.automation(1)];
        let [inherited, scale, by, added] = values;
        let at = |frame: usize| inherited.at(frame) * scale.at(frame) * by.at(frame) + added.at(frame);
        if values.iter().all(|value| matches!(value, Automation::Ramp(_))) {
            io.set_control(0, at(BLOCK_FRAMES - 1));
        } else {
            io.control_frames(0).0 = std::array::from_fn(at);
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}
