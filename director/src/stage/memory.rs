//! The decoded clips that are held outside the bank: by nodes, and by plays whose clips have been unloaded.

use super::{Instance, Stage};
use crate::{HeldClips, MemoryReport, Play, VoiceId};

impl Stage {
    /// Those that count against the budget. It is empty if there is none, since finding them takes a search.
    pub fn clips_held_outside(&self) -> HeldClips {
        if self.clips.budget.is_none() {
            return HeldClips::default();
        }
        let mut held = self.node_clips();
        for (address, bytes) in self.clips.unloaded() {
            held.insert(address, bytes);
        }
        held
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    ///
    /// The others wait if what holds their room is on its way out, as the play `leaving` is, and otherwise fail for now.
    pub(crate) fn retry_crowded_clips(&mut self, leaving: Option<VoiceId>) -> bool {
        if !self.clips.has_crowded_out() {
            return false;
        }
        let mut lasting = self.node_clips();
        for (key, instance) in &self.instances {
            if self.goes_on(instance) && leaving.is_none_or(|leaving| leaving.key != key) {
                for voice in &instance.voices {
                    lasting.add_if_unloaded(&voice.clip, &self.clips);
                }
            }
        }
        self.clips.fail_crowded_out_beyond(self.clips.room(&lasting));
        self.clips.retry_crowded_out(self.clips.room(&self.clips_held_outside()))
    }

    /// Whether one of a play's clips will be loaded as soon as a fade has ended.
    pub(crate) fn waits_for_room(&self, play: &Play) -> bool {
        if !self.clips.is_waiting_for_room() {
            return false;
        }
        let Ok(Some((_, sound))) = self.sound_of(play) else { return false };
        let mut clips = sound.parts.iter().flat_map(|part| &part.choices).flat_map(|choice| &choice.clips);
        clips.any(|(number, _)| self.clips.waits_for_room(*number))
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

    /// Whether a play holds its clips for more than a fade.
    fn goes_on(&self, instance: &Instance) -> bool {
        let is_of_a_past_level = instance.number < self.first_play_of_level
            && self.bus_of(instance).is_some_and(|bus| !self.desk.mixer.is_persistent(&bus));

        instance.reason.is_none() && !instance.is_over && !is_of_a_past_level
    }
}
