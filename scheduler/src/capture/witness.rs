//! Copies out what a feed shows its voice, block by block.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rtrb::{Consumer, Producer, RingBuffer};

use super::format::{Feed, Record};

const MARKS: usize = 4096;

/// A block, the samples that were first seen in it, and whether those were the last.
type Mark = (u64, usize, bool);

/// The render side. It shows the voice only what it has room to record, so a record is never incomplete.
#[derive(Debug)]
pub(crate) struct Witness {
    samples: Producer<f32>,
    marks: Producer<Mark>,
    clock: Arc<AtomicU64>,
    last_block: Option<u64>,
}

/// The control side.
pub(super) struct Testimony {
    feed: u64,
    samples: Consumer<f32>,
    marks: Consumer<Mark>,
}

impl Witness {
    pub(super) fn new(feed: Feed, clock: Arc<AtomicU64>) -> (Self, Testimony) {
        let (samples, seen) = RingBuffer::new(2 * feed.channels * feed.capacity_frames);
        let (marks, noted) = RingBuffer::new(MARKS);
        (Self { samples, marks, clock, last_block: None }, Testimony { feed: feed.number, samples: seen, marks: noted })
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
        let (new_samples, is_complete) = ((frames - shown.1) * channels, arrived.0 && frames == arrived.1);
        if let (Ok(chunk), Ok(room)) =
            (ring.read_chunk(frames * channels), self.samples.write_chunk_uninit(new_samples))
        {
            let (first, second) = chunk.as_slices();
            room.fill_from_iter(first.iter().chain(second).skip(shown.1 * channels).copied());
        }
        let _ = self.marks.push((block, new_samples, is_complete));
        (is_complete, frames)
    }
}

impl Testimony {
    /// Returns whether there may be more to come.
    pub fn take(&mut self, mut record: impl FnMut(Record)) -> bool {
        let is_over = self.marks.is_abandoned();
        while let Ok((block, count, is_complete)) = self.marks.pop() {
            let samples = self.samples.read_chunk(count).into_iter().flatten().collect();
            record(Record::Samples { block, feed: self.feed, samples, are_last: is_complete });
        }
        !is_over
    }
}
