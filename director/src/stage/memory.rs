//! The decoded clips that are held outside the bank: by nodes, and by plays whose clips have been unloaded.

use super::{Instance, Stage};
use crate::{HeldClips, MemoryReport};

impl Stage {
    /// Those that count against the budget. It is empty if there is none, since finding them takes a search.
    pub fn clips_held_outside(&self) -> HeldClips {
        if self.clips.budget.is_none() {
            return HeldClips::default();
        }
        let mut held = self.node_clips();
        if self.clips.unloaded().next().is_some() {
            let lasting = self.instances.values().filter(|instance| self.goes_on(instance));
            for voice in lasting.flat_map(|instance| &instance.voices) {
                held.add_if_unloaded(&voice.clip, &self.clips);
            }
        }
        held
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    pub fn retry_crowded_clips(&mut self) -> bool {
        if !self.clips.has_crowded_out() {
            return false;
        }
        let room = self.clips.room(&self.clips_held_outside());
        self.clips.retry_crowded_out(room)
    }

    /// Who holds how much.
    pub fn memory(&self) -> MemoryReport {
        self.clips.report(self.node_clips())
    }

    fn node_clips(&self) -> HeldClips {
        let mut held = HeldClips::default();
        for clip in self.controller.graph().nodes().flat_map(|(_, _, node)| node.loaded_clips()) {
            held.add(&clip, &self.clips);
        }
        held
    }

    /// Whether a play holds its clips for more than a fade. One that is on its way out must not keep the next level's from
    /// loading. A script may be sent ahead of time, so for that only loops count, which don't end by themselves.
    fn goes_on(&self, instance: &Instance) -> bool {
        let is_of_a_past_level = instance.number < self.first_play_of_level
            && self.bus_of(instance).is_some_and(|bus| !self.desk.mixer.is_persistent(&bus));
        let is_loop = instance.voices.iter().any(|voice| !voice.repeat.is_empty());
        instance.reason.is_none() && !instance.is_over && !is_of_a_past_level && (is_loop || self.cue_frame.is_none())
    }
}
