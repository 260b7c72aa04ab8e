//! The engine's calls for keeping a picture in time with the sound.

use std::ops::Range;

use super::{Core, Engine};
use crate::sounds::MusicPosition;
use crate::{AudioClock, Event};

impl Core {
    /// Tells the clock of the output chain's latency, which an edit may have changed.
    pub(super) fn note_latency(&self) {
        self.director.controller.audio_clock().set_latency(self.output_latency());
    }
}

impl Engine {
    /// The clock of what is leaving the speakers. Keep it, and ask it from any thread.
    pub fn clock(&self) -> AudioClock {
        let core = self.lock();
        core.note_latency();
        core.director.controller.audio_clock().clone()
    }

    /// Where the music is on a frame near the present one, such as [the one that is heard](AudioClock::heard_frame).
    ///
    /// It is `None` in silence, and during a transition's `via`.
    pub fn music_position(&self, frame: u64) -> Option<MusicPosition> {
        self.lock().director.music_position(frame)
    }

    /// The `Beat`, `Bar` and `Marker` events that a stretch of frames will have, if every play goes on as it is.
    ///
    /// It sees as far as the end of the track that is playing. The events themselves still come in their time.
    pub fn forecast(&self, frames: Range<u64>) -> Vec<Event> {
        self.lock().director.forecast(frames)
    }
}
