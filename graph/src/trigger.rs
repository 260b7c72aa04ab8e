//! What event ports carry.

use std::ops::Deref;

use crate::BLOCK_FRAMES;

/// Something that happens on one frame of a block, such as a note or a gate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trigger {
    /// The frame within the block.
    pub offset: usize,
    /// Its strength. By convention 0 means "off".
    pub value: f32,
    /// Which of several clips to play.
    pub choice: usize,
    /// At what pitch, as a ratio.
    pub pitch: f32,
    /// How long ago it happened, at a tempo of 1. It is 0 unless a voice is starting partway.
    pub age_frames: f64,
}

impl Trigger {
    /// A trigger on a frame of the current block.
    pub fn new(offset: usize, value: f32) -> Self {
        Self { offset: offset.min(BLOCK_FRAMES - 1), value, choice: 0, pitch: 1.0, age_frames: 0.0 }
    }

    /// The same trigger, as one that a voice which starts partway has missed by this many frames.
    pub fn aged(self, age_frames: f64) -> Self {
        Self { age_frames, ..self }
    }
}

/// One port's triggers for one block, in order of time. It never allocates.
#[derive(Clone, Debug)]
pub struct Triggers {
    items: [Trigger; Self::CAPACITY],
    len: usize,
    overflowed: u64,
}

impl Triggers {
    /// The most triggers that a port carries in a block. More are dropped and counted.
    pub const CAPACITY: usize = 64;

    /// Adds a trigger after any others on its frame.
    pub fn push(&mut self, trigger: Trigger) {
        if self.len == Self::CAPACITY {
            self.overflowed += 1;
            return;
        }
        let place = self.partition_point(|other| other.offset <= trigger.offset);
        self.items.copy_within(place..self.len, place + 1);
        self.items[place] = trigger;
        self.len += 1;
    }

    /// Empties the list, and returns how many triggers had not fitted.
    pub fn clear(&mut self) -> u64 {
        self.len = 0;
        std::mem::take(&mut self.overflowed)
    }
}

impl Default for Triggers {
    fn default() -> Self {
        Self { items: [Trigger::new(0, 0.0); Self::CAPACITY], len: 0, overflowed: 0 }
    }
}

impl Deref for Triggers {
    type Target = [Trigger];

    fn deref(&self) -> &[Trigger] {
        &self.items[..self.len]
    }
}
