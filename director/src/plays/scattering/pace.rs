//! The clock and the fade of a play that has no voices to keep them.

use tonegraph_graph::units::db_to_amplitude;

/// Where a timeline was on a frame, and how fast it has run since.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub frame: u64,
    pub position: f64,
    rate: f64,
}

impl Pace {
    pub fn standing(frame: u64, position: f64) -> Self {
        Self { frame, position, rate: 0.0 }
    }

    pub fn position_at(self, frame: u64) -> f64 {
        self.position + frame.saturating_sub(self.frame) as f64 * self.rate
    }

    /// Gives `None` while it stands.
    pub fn frame_of(self, position: f64) -> Option<u64> {
        (self.rate > 0.0).then(|| self.frame.saturating_add(((position - self.position) / self.rate).round() as u64))
    }

    pub fn set_rate(&mut self, frame: u64, rate: f64) {
        if rate != self.rate {
            *self = Self { frame: frame.max(self.frame), position: self.position_at(frame), rate };
        }
    }

    pub fn jump(&mut self, frame: u64, position: f64) {
        *self = Self { frame: frame.max(self.frame), position, ..*self };
    }
}

/// A gain on its way to the one that the program has asked for.
#[derive(Clone, Copy)]
pub(super) struct GainFade {
    pub from: f32,
    pub start: u64,
    pub frames: u64,
}

impl GainFade {
    pub fn from_silence(start: u64, frames: u64) -> Self {
        Self { from: 0.0, start, frames }
    }

    pub fn frames_left(self, frame: u64) -> u64 {
        self.frames.saturating_sub(frame.saturating_sub(self.start))
    }

    pub fn amplitude_at(self, frame: u64, goal_db: f32) -> f32 {
        let goal = db_to_amplitude(goal_db);
        goal + (self.from - goal) * (self.frames_left(frame) as f32 / self.frames.max(1) as f32)
    }
}
