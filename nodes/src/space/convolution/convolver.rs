//! The processor of a convolution, which sums its stages.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::{BLOCK_FRAMES, Io, Processor, Tail};

use super::stage::Stage;

pub(super) struct Convolver {
    stages: Vec<Stage>,
    /// The response's length.
    blocks: usize,
    /// For how many more blocks the input so far will be heard.
    ringing_blocks: usize,
    level: Level,
}

impl Convolver {
    pub fn new(stages: Vec<Stage>, blocks: usize, level: Level) -> Self {
        Self { stages, blocks, ringing_blocks: 0, level }
    }

    #[inline(always)]
    fn convolve(&mut self, io: &mut Io<'_>) {
        let inputs = io.input(0);
        for input in inputs {
            if input.peak() >= f32::MIN_POSITIVE {
                self.ringing_blocks = self.blocks + 1;
            }
        }
        if self.ringing_blocks == 0 {
            return;
        }
        for stage in &mut self.stages {
            stage.process(inputs, io.output(0));
        }
        self.ringing_blocks -= 1;
        if self.ringing_blocks == 0 {
            // The long partitions still hold their rounding errors, which would outlast the tail.
            self.reset();
        }
    }
}

impl Processor for Convolver {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, _ => self.convolve(io));
        let gain = io.automation(0);
        for output in io.output(0) {
            gain.scale(output);
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames(((self.blocks + 1) * BLOCK_FRAMES) as u64)
    }

    fn reset(&mut self) {
        self.ringing_blocks = 0;
        for stage in &mut self.stages {
            stage.reset();
        }
    }

    fn loudest_input(&self) -> f32 {
        crate::space::LOUDEST_INPUT
    }
}
