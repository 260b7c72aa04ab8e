//! The host's audio as a node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail, Width};

/// Puts out what the host gives the renderer as input, in the very block in which it comes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    layout: Option<Layout>,
    gain_db: f32,
}

impl Input {
    /// One that mixes the input up or down to the engine's layout.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The layout to mix the input to.
        layout: Layout,
        /// The level.
        gain_db: f32,
    }
}

impl Node for Input {
    fn kind(&self) -> &str {
        "input"
    }

    fn ports(&self) -> Ports {
        Ports::source(self.layout.map_or(Width::Engine, Width::Fixed))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(InputProcessor(self.layout.unwrap_or(setup.engine_layout))))
    }

    /// It is live, so it can't be read any faster.
    fn follows_voice(&self) -> bool {
        true
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct InputProcessor(Layout);

impl Processor for InputProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let engine = io.parts.engine;
        let Some(layout) = engine.input_layout else { return };
        let silent_frames = io.voice().start.map_or(0, |start| start.offset);
        let gain = io.automation(0);
        let outputs = io.output(0);
        for (channel, input) in engine.input[..layout.channels()].iter().enumerate() {
            for (target, share) in layout.route(channel, self.0) {
                outputs[target].add_scaled(input, Ramp::steady(share));
            }
        }
        for output in outputs {
            gain.scale(output);
            output[..silent_frames].fill(0.0);
        }
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }
}
