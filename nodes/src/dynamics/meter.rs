//! The level meter.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, Node, NodeError, Port, Ports, Processor, Reading, Setup, Tail};

const BLOCKS_PER_REPORT: usize = 4;

/// Measures the peak and the RMS of its input, over all channels, and passes the input on untouched.
///
/// The engine has its latest [`Reading`], and the control outputs `peak` and `rms` carry the same amplitudes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Meter {
    window_ms: f32,
}

impl Default for Meter {
    fn default() -> Self {
        Self { window_ms: 300.0 }
    }
}

impl Meter {
    /// A meter of the last 300 ms.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// How far back it looks, from 10 ms to 10 s.
        window_ms: f32,
    }
}

impl Node for Meter {
    fn kind(&self) -> &str {
        "meter"
    }

    fn ports(&self) -> Ports {
        Ports::effect().output(Port::control("peak", 0.0)).output(Port::control("rms", 0.0))
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("window_ms", self.window_ms, 10.0..=10_000.0)?;
        let frames = seconds_to_frames(f64::from(self.window_ms) / 1000.0, setup.sample_rate) as usize;
        Ok(Box::new(MeterProcessor { window: vec![(0.0, 0.0); frames.div_ceil(BLOCK_FRAMES)], blocks: 0 }))
    }
}

struct MeterProcessor {
    /// Each recent block's peak and mean square.
    window: Vec<(f32, f64)>,
    blocks: usize,
}

fn energy(block: &Block) -> f64 {
    let mut sums = [0.0; 8];
    for samples in block.as_chunks::<8>().0 {
        sums = std::array::from_fn(|lane| sums[lane] + f64::from(samples[lane]) * f64::from(samples[lane]));
    }
    sums.iter().sum()
}

impl Processor for MeterProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
        let inputs = io.input(0);
        let length = self.window.len();
        let mean_square = inputs.iter().map(energy).sum::<f64>() / (inputs.len() * BLOCK_FRAMES) as f64;
        self.window[self.blocks % length] = (inputs.iter().map(Block::peak).fold(0.0, f32::max), mean_square);
        self.blocks = self.blocks.wrapping_add(1);
        if self.blocks.is_multiple_of(BLOCKS_PER_REPORT) {
            let peak = self.window.iter().map(|block| block.0).fold(0.0, f32::max);
            let rms = (self.window.iter().map(|block| block.1).sum::<f64>() / length as f64).sqrt() as f32;
            io.set_control(0, peak);
            io.set_control(1, rms);
            io.report(Reading::new(peak, rms));
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames(((self.window.len() + BLOCKS_PER_REPORT) * BLOCK_FRAMES) as u64)
    }

    fn reset(&mut self) {
        self.window.fill((0.0, 0.0));
        self.blocks = 0;
    }
}
