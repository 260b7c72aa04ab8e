//! A delay line that is read between frames, and emptied at no cost.

use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use super::ring::Ring;

const TAPS: usize = 8;
/// How many of them are newer than the whole part of the delay.
const NEWER: usize = 3;

/// A delay, with the weights that read it.
///
/// They are Lagrange's, which never raise any frequency, so a feedback loop stays stable.
#[derive(Clone, Copy)]
pub(crate) enum Tap {
    Whole(usize),
    /// Too short for the frames on its newer side to exist.
    Short(f64),
    Between {
        newest: usize,
        weights: [f32; TAPS],
    },
}

impl Tap {
    #[inline(always)]
    pub fn new(delay_frames: f64) -> Self {
        /// For each tap, the product of its distances from the others.
        const DIVISORS: [f32; TAPS] = [-5040.0, 720.0, -240.0, 144.0, -144.0, 240.0, -720.0, 5040.0];
        let whole = delay_frames as usize;
        let fraction = (delay_frames - whole as f64) as f32;
        if fraction == 0.0 {
            return Self::Whole(whole);
        } else if whole <= NEWER {
            return Self::Short(delay_frames);
        }
        let distances: [f32; TAPS] = std::array::from_fn(|tap| fraction + (NEWER as f32 - tap as f32));
        let mut weights = DIVISORS.map(f32::recip);
        let mut from_newer = 1.0;
        let mut from_older = 1.0;
        for tap in 0..TAPS {
            weights[tap] *= from_newer;
            weights[TAPS - 1 - tap] *= from_older;
            from_newer *= distances[tap];
            from_older *= distances[TAPS - 1 - tap];
        }
        Self::Between { newest: whole - NEWER, weights }
    }
}

/// One channel's recent frames.
pub(crate) struct Line {
    ring: Ring,
    /// The first frame of the block under way.
    frame: usize,
    /// How far back from there the ring is valid. What lies beyond counts as silence, and is zeroed as it is needed.
    known_frames: usize,
    capacity: usize,
}

impl Line {
    /// Room for a delay of `frames`.
    pub fn new(frames: usize) -> Self {
        Self { ring: Ring::new(frames + TAPS), frame: 0, known_frames: frames + TAPS, capacity: frames + TAPS }
    }

    pub fn bytes(frames: usize) -> usize {
        Ring::bytes(frames + TAPS)
    }

    /// Begins a block in which no delay is longer than this.
    #[inline]
    pub fn reach(&mut self, delay_frames: f64) {
        let needed = (delay_frames as usize + TAPS).min(self.capacity);
        for age in self.known_frames + 1..=needed {
            self.ring.set(self.frame.wrapping_sub(age), 0.0);
        }
        self.known_frames = self.known_frames.max(needed);
    }

    #[inline(always)]
    pub fn write(&mut self, offset: usize, sample: f32) {
        self.ring.set(self.frame.wrapping_add(offset), sample);
    }

    #[inline]
    pub fn write_block(&mut self, block: &Block) {
        self.ring.write_block(self.frame, block);
    }

    /// Reads a block that has been written, with straight lines between frames while the delay moves.
    pub fn read_block(&mut self, delay_frames: Ramp, block: &mut Block) {
        self.reach(delay_frames.start.max(delay_frames.end).into());
        if delay_frames.is_steady() {
            return self.ring.read_run(self.frame, (delay_frames.end + 0.5) as usize, &mut block.0);
        }
        // A short run of the ring holds all that a slow move reads.
        let whole = delay_frames.start.min(delay_frames.end) as usize;
        let beyond = Ramp { start: delay_frames.start - whole as f32, end: delay_frames.end - whole as f32 };
        if beyond.start.max(beyond.end) <= 2.0 {
            let mut run = [0.0; BLOCK_FRAMES + 2];
            self.ring.read_run(self.frame, whole + 2, &mut run);
            for (offset, sample) in block.iter_mut().enumerate() {
                let [oldest, middle, newest] = [run[offset], run[offset + 1], run[offset + 2]];
                let beyond = beyond.at(offset);
                *sample = newest + (middle - newest) * beyond.min(1.0) + (oldest - middle) * (beyond - 1.0).max(0.0);
            }
            return;
        }
        for (offset, sample) in block.iter_mut().enumerate() {
            let beyond = beyond.at(offset);
            let [newer, older] =
                [0, 1].map(|age| self.ring.get(self.frame.wrapping_add(offset), whole + beyond as usize + age));
            *sample = newer + (older - newer) * (beyond - (beyond as usize) as f32);
        }
    }

    /// The frame at `offset` in this block must have been written, since the shortest delays read it.
    #[inline(always)]
    pub fn read(&self, offset: usize, tap: &Tap) -> f32 {
        let frame = self.frame.wrapping_add(offset);
        match *tap {
            Tap::Whole(delay) => self.ring.get(frame, delay),
            Tap::Short(delay) => self.ring.interpolate(frame, delay),
            Tap::Between { newest, ref weights } => {
                let term = |tap: usize| self.ring.get(frame, newest + tap) * weights[tap];
                ((term(0) + term(7)) + (term(1) + term(6))) + ((term(2) + term(5)) + (term(3) + term(4)))
            }
        }
    }

    #[inline]
    pub fn end_block(&mut self) {
        self.frame = self.frame.wrapping_add(BLOCK_FRAMES);
        self.known_frames = (self.known_frames + BLOCK_FRAMES).min(self.capacity);
    }

    /// Forgets all but the latest frames.
    pub fn keep(&mut self, frames: usize) {
        self.known_frames = self.known_frames.min(frames);
    }
}
