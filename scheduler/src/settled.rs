//! A node as the compiler hands it to the renderer.

use std::sync::Arc;

use tonegraph_graph::{Description, Layout, Signal};

/// A node with its layout and latency settled.
#[derive(Clone)]
pub(crate) struct SettledNode {
    pub path: Arc<str>,
    pub description: Description,
    /// The layout of its `Width::Input` ports.
    pub layout: Layout,
    /// At its outputs, counted from the furthest source.
    pub latency_frames: u32,
    /// What it adds to that, once known.
    pub own_latency: Option<u32>,
}

impl SettledNode {
    /// Whether its processor will do for `next`.
    pub fn can_carry_on_as(&self, next: &Self) -> bool {
        self.layout == next.layout && self.description.same_structure(&next.description)
    }

    pub fn output_layout(&self, port: usize, engine: Layout) -> Layout {
        self.description.outputs()[port].width().resolve(self.layout, engine)
    }

    /// The channels of the audio outputs ahead of `port`.
    pub fn output_channels_before(&self, port: usize, engine: Layout) -> usize {
        let audio = (0..port).filter(|&port| self.signal(port) == Signal::Audio);
        audio.map(|port| self.output_layout(port, engine).channels()).sum()
    }

    pub fn input_channels(&self, engine: Layout) -> usize {
        let audio = self.description.inputs().iter().filter(|port| port.signal() == Signal::Audio);
        audio.map(|port| port.width().resolve(self.layout, engine).channels()).sum()
    }

    /// What an input or a parameter takes.
    pub fn input_signal(&self, input: usize) -> Signal {
        self.description.inputs().get(input).map_or(Signal::Control, |port| port.signal())
    }

    /// No fewer than it has parameters and control inputs.
    pub fn values(&self) -> usize {
        self.description.inputs().len() + self.description.values().len()
    }

    pub fn signal(&self, output: usize) -> Signal {
        self.description.outputs()[output].signal()
    }
}
