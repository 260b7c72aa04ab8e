//! The time of the music, or of the dialogue, which stands still while that is paused.

/// How long before its time a track or a line is sent. A command within that stretch takes effect after it.
pub(crate) const LEAD_S: f64 = 0.05;

#[derive(Default)]
pub(crate) struct Clock {
    paused_at: Option<u64>,
    frames_lost: u64,
}

impl Clock {
    pub fn is_paused(&self) -> bool {
        self.paused_at.is_some()
    }

    pub fn time(&self, frame: u64) -> u64 {
        self.paused_at.unwrap_or(frame).saturating_sub(self.frames_lost)
    }

    pub fn frame(&self, time: u64) -> u64 {
        time + self.frames_lost
    }

    /// A voice plays on through the `fade_frames` of its fade out.
    pub fn set_paused(&mut self, is_paused: bool, frame: u64, fade_frames: u64) {
        if is_paused {
            self.paused_at.get_or_insert(frame);
        } else if let Some(since) = self.paused_at.take() {
            self.frames_lost += frame.saturating_sub(since + fade_frames);
        }
    }
}
