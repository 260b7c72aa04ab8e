//! The memory of a delay, and knowing when it has run empty.

use tonegraph_graph::{BLOCK_FRAMES, Block, Tail};

use crate::resample::catmull_rom;

/// Recent samples, by their frame number.
#[derive(Clone)]
pub(super) struct Ring(Vec<f32>);

impl Ring {
    /// Room for a delay of `frames`, behind the block that is being written.
    pub fn new(frames: usize) -> Self {
        Self(vec![0.0; Self::length(frames)])
    }

    /// The memory of such a ring.
    pub fn bytes(frames: usize) -> usize {
        Self::length(frames) * size_of::<f32>()
    }

    fn length(frames: usize) -> usize {
        (frames + BLOCK_FRAMES + 3).next_power_of_two()
    }

    #[inline(always)]
    pub fn set(&mut self, frame: usize, sample: f32) {
        let index = frame & (self.0.len() - 1);
        self.0[index] = sample;
    }

    #[inline(always)]
    pub fn get(&self, frame: usize, delay: usize) -> f32 {
        self.0[frame.wrapping_sub(delay) & (self.0.len() - 1)]
    }

    /// [`get`](Self::get) for a delay between two frames.
    #[inline(always)]
    pub fn interpolate(&self, frame: usize, delay: f64) -> f32 {
        let whole = delay as usize;
        let taps = [whole.saturating_sub(1), whole, whole + 1, whole + 2].map(|delay| self.get(frame, delay));
        catmull_rom(taps, (delay - whole as f64) as f32)
    }

    /// `frame` is a multiple of the block length, so the block never wraps.
    #[inline(always)]
    pub fn write_block(&mut self, frame: usize, block: &Block) {
        let start = frame & (self.0.len() - 1);
        self.0[start..][..BLOCK_FRAMES].copy_from_slice(&block.0);
    }

    #[inline(always)]
    pub fn read_run(&self, frame: usize, delay: usize, run: &mut [f32]) {
        let start = frame.wrapping_sub(delay) & (self.0.len() - 1);
        if let Some(unbroken) = self.0.get(start..start + run.len()) {
            return run.copy_from_slice(unbroken);
        }
        let (first, wrapped) = run.split_at_mut(self.0.len() - start);
        first.copy_from_slice(&self.0[start..][..first.len()]);
        wrapped.copy_from_slice(&self.0[..wrapped.len()]);
    }

    pub fn clear(&mut self) {
        self.0.fill(0.0);
    }
}

/// Counts down from the last time that anything audible went into a node's memory.
pub(crate) struct Ringing {
    memory_frames: usize,
    frames_left: usize,
}

impl Ringing {
    /// −180 dB.
    pub const FLOOR: f32 = 1e-9;

    pub fn new(memory_frames: usize) -> Self {
        Self { memory_frames: memory_frames + BLOCK_FRAMES, frames_left: 0 }
    }

    /// Takes the peak of what was stored in this block.
    pub fn note(&mut self, peak: f32) {
        self.frames_left =
            if peak < Self::FLOOR { self.frames_left.saturating_sub(BLOCK_FRAMES) } else { self.memory_frames };
    }

    pub fn clear(&mut self) {
        self.frames_left = 0;
    }

    pub fn tail(&self) -> Tail {
        if self.frames_left > 0 { Tail::Endless } else { Tail::NONE }
    }
}
