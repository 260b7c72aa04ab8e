//! A signal's level as a control value.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail, Width};

/// Half a cycle of 20 Hz, so that a steady tone reads steady.
const WINDOW_SECONDS: f32 = 0.025;

/// Puts out its input's peak over the last 25 ms, times its gain and its control input `scale`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Follower {
    gain_db: f32,
}

impl Follower {
    /// One that puts out the peak as it is.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// A gain on the peak.
        gain_db: f32,
    }
}

impl Node for Follower {
    fn kind(&self) -> &str {
        "follower"
    }

    fn ports(&self) -> Ports {
        let inputs = Ports::new().input(Port::audio("in", Width::Input)).input(Port::control("scale", 1.0));
        inputs.output(Port::control("out", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let blocks = (WINDOW_SECONDS * setup.sample_rate as f32 / BLOCK_FRAMES as f32).ceil() as usize;
        Ok(Box::new(FollowerProcessor { peaks: vec![0.0; blocks] }))
    }
}

struct FollowerProcessor {
    /// Of each recent block, newest first.
    peaks: Vec<f32>,
}

impl Processor for FollowerProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        self.peaks.rotate_right(1);
        self.peaks[0] = io.input(0).iter().map(Block::peak).fold(0.0, f32::max);
        io.set_control(0, self.peaks.iter().copied().fold(0.0, f32::max) * io.param(0).end * io.control(0).end);
    }

    fn tail(&self) -> Tail {
        Tail::Frames((self.peaks.len() * BLOCK_FRAMES) as u64)
    }

    fn reset(&mut self) {
        self.peaks.fill(0.0);
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
