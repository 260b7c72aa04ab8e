//! The mixers that a script has replaced ahead of time, and that are still being heard.

use std::collections::VecDeque;
use std::sync::Arc;

use super::MixerState;

/// A script that is only being checked is never heard, and must not keep them all.
const MOST_KEPT: usize = 64;

/// Each with the frame on which it ends, the earliest first.
#[derive(Default)]
pub(crate) struct Superseded(VecDeque<(u64, Arc<MixerState>)>);

impl Superseded {
    /// A change that is held for no frame is heard at once, so none of the earlier mixers holds any more.
    pub(super) fn add(&mut self, earlier: &Arc<MixerState>, held_frame: Option<u64>) {
        let Some(end) = held_frame else { return self.0.clear() };
        // Of several changes on one frame, only what came before the first is ever heard.
        if self.0.back().is_none_or(|(last_end, _)| *last_end < end) {
            self.0.push_back((end, earlier.clone()));
        }
        if self.0.len() > MOST_KEPT {
            self.0.pop_front();
        }
    }

    pub fn forget_until(&mut self, frame: u64) {
        self.0.retain(|(end, _)| *end > frame);
    }

    /// The one that is heard on a frame, unless that is the latest.
    pub(super) fn on(&self, frame: u64) -> Option<&Arc<MixerState>> {
        self.0.iter().find(|(end, _)| *end > frame).map(|(_, state)| state)
    }
}
