//! The voice input that a play goes into, and its crossfade to another.

use tonegraph_graph::Ramp;

use crate::tween::{Glide, Smoothed};

#[derive(Clone, Copy)]
pub(super) struct Routing {
    /// The slot that it belongs to.
    pub destination: u32,
    /// The slot that its lanes are mixed into. It lags behind while an earlier move ends, since a lane has only two.
    pub mixed_into: u32,
    /// The slot that its lanes are fading out of, and the share that goes there in this block.
    pub leaving: Option<(u32, Ramp)>,
    left: u32,
    left_share: Smoothed,
}

impl Routing {
    pub fn new(destination: u32) -> Self {
        Self { destination, mixed_into: destination, leaving: None, left: 0, left_share: Smoothed::new(0.0) }
    }

    /// Moves on by a block, and returns whether a move was under way.
    #[inline]
    pub fn advance(&mut self, declick: Glide) -> bool {
        if self.mixed_into != self.destination && !self.left_share.is_moving() {
            self.left = self.mixed_into;
            self.mixed_into = self.destination;
            self.left_share = Smoothed::new(1.0);
            self.left_share.set(0.0, declick);
        }
        let was_moving = self.left_share.is_moving();
        let share = Ramp { start: self.left_share.value(), end: self.left_share.advance() };
        self.leaving = (share.start > 0.0).then_some((self.left, share));
        was_moving
    }
}
