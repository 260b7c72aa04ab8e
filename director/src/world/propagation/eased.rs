//! A value that takes a while to reach each new goal.

use glam::Vec3;
use tonegraph_acoustics::Bands;

/// Something that has values in between.
pub(super) trait Blend: Copy + PartialEq {
    fn blend(self, goal: Self, share: f32) -> Self;
}

impl Blend for f32 {
    fn blend(self, goal: Self, share: f32) -> Self {
        self + (goal - self) * share
    }
}

impl Blend for Vec3 {
    fn blend(self, goal: Self, share: f32) -> Self {
        self + (goal - self) * share
    }
}

impl Blend for Bands {
    fn blend(self, goal: Self, share: f32) -> Self {
        self.zip(goal, |from, to| from.blend(to, share))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Eased<T> {
    from: T,
    pub goal: T,
    start: u64,
    end: u64,
}

impl<T: Blend> Eased<T> {
    pub fn steady(value: T) -> Self {
        Self { from: value, goal: value, start: 0, end: 0 }
    }

    /// Turns towards a goal on `frame`, to get there in this many more.
    pub fn head_for(&mut self, goal: T, frame: u64, frames: u64) {
        if goal != self.goal || frames == 0 {
            *self = Self { from: self.at(frame), goal, start: frame, end: frame + frames };
        }
    }

    pub fn at(&self, frame: u64) -> T {
        if frame >= self.end {
            return self.goal;
        }
        self.from.blend(self.goal, frame.saturating_sub(self.start) as f32 / (self.end - self.start) as f32)
    }
}
