//! Copies out what a feed shows its voice, block by block.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rtrb::{Consumer, Producer, RingBuffer};

use super::Feed;

const MARKS: usize = 4096;

/// The samples that were first seen in a block.
#[derive(Debug)]
struct Mark {
    block: u64,
    samples: usize,
    are_last: bool,
}

/// The render side. It shows the voice only what it has room to record, so a record is never incomplete.
#[derive(Debug)]
pub(crate) struct FeedTap {
    samples: Producer<f32>,
    marks: Producer<Mark>,
    clock: Arc<AtomicU64>,
    last_block: Option<u64>,
}

/// The control side.
pub(crate) struct FeedTapReader {
    samples: Consumer<f32>,
    marks: Consumer<Mark>,
}

impl FeedTap {
    pub fn new(feed: &Feed, clock: Arc<AtomicU64>) -> (Self, FeedTapReader) {
        let (samples, seen) = RingBuffer::new(2 * feed.channels() * feed.capacity_frames());
        let (marks, noted) = RingBuffer::new(MARKS);
        (Self { samples, marks, clock, last_block: None }, FeedTapReader { samples: seen, marks: noted })
    }

    /// Each pair is whether the feed is complete, and its frames. Returns what the voice is to see.
    pub fn admit(
        &mut self,
        ring: &mut Consumer<f32>,
        channels: usize,
        shown: (bool, usize),
        arrived: (bool, usize),
    ) -> (bool, usize) {
        let block = self.clock.load(Ordering::Relaxed);
        if self.last_block.replace(block) == Some(block) || arrived == shown || self.marks.is_full() {
            return shown;
        }
        let frames = arrived.1.min(shown.1 + self.samples.slots() / channels);
        let new_samples = (frames - shown.1) * channels;
        let is_complete = arrived.0 && frames == arrived.1;
        if let (Ok(chunk), Ok(room)) =
            (ring.read_chunk(frames * channels), self.samples.write_chunk_uninit(new_samples))
        {
            let (first, second) = chunk.as_slices();
            room.fill_from_iter(first.iter().chain(second).skip(shown.1 * channels).copied());
        }
        let _ = self.marks.push(Mark { block, samples: new_samples, are_last: is_complete });
        (is_complete, frames)
    }
}

impl FeedTapReader {
    /// Gives `record` each block, its samples and whether those were the last. Returns whether there may be more to come.
    pub fn take(&mut self, mut record: impl FnMut(u64, Vec<f32>, bool)) -> bool {
        let is_over = self.marks.is_abandoned();
        while let Ok(mark) = self.marks.pop() {
            let samples = self.samples.read_chunk(mark.samples).into_iter().flatten().collect();
            record(mark.block, samples, mark.are_last);
        }
        !is_over
    }
}
