//! Gives the moves of one frame of a game the same time.
//!
//! The clock moves by whole callbacks, and one can fall between two bodies' moves. Their derived velocities would then
//! differ although they move together, and the pitch would warble.

/// A move that comes this long after its round began has a time of its own.
const LONGEST_ROUND_S: f32 = 0.05;

/// When a move counts as made. Every emitter has one, so it goes without padding.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub(crate) struct Moment {
    pub frame: u64,
    /// The round that it belongs to, or 0 for none.
    pub round: u32,
}

impl Moment {
    /// One that belongs to no round.
    pub fn at(frame: u64) -> Self {
        Self { frame, round: 0 }
    }

    /// Whether it is in the round after `other`'s.
    pub fn follows(self, other: Self) -> bool {
        other.round != 0 && self.round == other.round.wrapping_add(1)
    }
}

/// A round ends when any of its bodies moves again.
#[derive(Default)]
pub(crate) struct Rounds {
    current: Moment,
}

impl Rounds {
    /// The moment of a move on `frame`, by a body that last moved at `last`.
    pub fn moment(&mut self, last: Moment, frame: u64, sample_rate: f32) -> Moment {
        let age_s = frame.saturating_sub(self.current.frame) as f32 / sample_rate;
        if last.round == self.current.round || age_s > LONGEST_ROUND_S {
            self.current = Moment { frame, round: self.current.round.wrapping_add(1) };
        }
        let is_in_step = self.current.frame == frame || self.current.follows(last);
        if is_in_step { self.current } else { Moment::at(frame) }
    }
}
