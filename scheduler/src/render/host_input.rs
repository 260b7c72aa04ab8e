//! Cuts the host's input into blocks, and copies those out for a capture.

use std::collections::VecDeque;

use rtrb::{Consumer, Producer, RingBuffer};
use tonegraph_graph::{BLOCK_FRAMES, Block, Layout, MAX_CHANNELS};

/// Ten seconds of stereo at 48 kHz, which is far longer than the control side ever takes.
const TAPPED_SAMPLES: usize = 1 << 20;

/// The interleaved input that has come ahead of its block.
pub(crate) struct InputQueue {
    waiting: VecDeque<f32>,
    layout: Layout,
    /// By how many frames the input is late.
    pub latency_frames: usize,
}

impl InputQueue {
    pub fn new() -> Self {
        Self { waiting: VecDeque::with_capacity(BLOCK_FRAMES * MAX_CHANNELS), layout: Layout::Mono, latency_frames: 0 }
    }

    /// Begins a call for `frames` frames, of which `rendered` have been rendered already.
    ///
    /// A block needs all of its input at once. Unless calls end where blocks do, the input must therefore be late.
    pub fn begin(&mut self, layout: Layout, frames: usize, rendered: usize) {
        let step = 1 << (frames | rendered | BLOCK_FRAMES).trailing_zeros();
        self.latency_frames = self.latency_frames.max(BLOCK_FRAMES - step);
        if std::mem::replace(&mut self.layout, layout) != layout {
            self.waiting.clear();
        }
        let due = self.latency_frames.saturating_sub(rendered) * layout.channels();
        self.waiting.resize(due, 0.0);
    }

    /// Fills a block from what has waited, and then from `fresh`. Beyond that is silence.
    pub fn fill(&mut self, fresh: &mut impl Iterator<Item = f32>, channels: &mut [Block]) -> Layout {
        for frame in 0..BLOCK_FRAMES {
            for channel in &mut channels[..self.layout.channels()] {
                channel[frame] = self.waiting.pop_front().or_else(|| fresh.next()).unwrap_or(0.0);
            }
        }
        self.layout
    }

    /// Keeps what a call has left over.
    pub fn keep(&mut self, fresh: impl Iterator<Item = f32>) {
        let room = BLOCK_FRAMES * self.layout.channels() - self.waiting.len();
        self.waiting.extend(fresh.take(room));
    }
}

/// The render side of the input's way into a capture.
pub(crate) struct InputTap {
    samples: Producer<f32>,
    blocks: Producer<(u64, Layout)>,
}

/// The control side.
pub(crate) struct InputTapReader {
    samples: Consumer<f32>,
    blocks: Consumer<(u64, Layout)>,
}

impl InputTap {
    pub fn new() -> (Self, InputTapReader) {
        let (samples, tapped) = RingBuffer::new(TAPPED_SAMPLES);
        let (blocks, noted) = RingBuffer::new(TAPPED_SAMPLES / BLOCK_FRAMES);
        (Self { samples, blocks }, InputTapReader { samples: tapped, blocks: noted })
    }

    /// Returns whether the block may be heard. Like a feed's, the tap admits only what it has room to record.
    pub fn admit(&mut self, block: u64, layout: Layout, channels: &[Block]) -> bool {
        let Ok(room) = self.samples.write_chunk_uninit(BLOCK_FRAMES * layout.channels()) else {
            return self.blocks.is_abandoned();
        };
        room.fill_from_iter(channels.iter().flat_map(|channel| channel.iter().copied()));
        self.blocks.push((block, layout)).is_ok()
    }
}

impl InputTapReader {
    /// The next block that had input, with that input's layout and its samples, one channel after another.
    pub fn take(&mut self) -> Option<(u64, Layout, Vec<f32>)> {
        let (block, layout) = self.blocks.pop().ok()?;
        let samples = self.samples.read_chunk(BLOCK_FRAMES * layout.channels()).ok()?;
        Some((block, layout, samples.into_iter().collect()))
    }
}
