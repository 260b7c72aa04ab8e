//! Keeps a new sound from being heard through the game's walls before the game has cast a ray to it.
//!
//! Until then it counts as occluded. A one-shot would lose its attack that way, so it waits for its ray instead.

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_scheduler::{Placing, Tween};

use super::Stage;
use super::instance::Spot;
use crate::play::InstanceKey;

/// A game that has cast no rays for this long is not waited for, and no sound waits longer.
const PATIENCE_S: f64 = 0.1;

/// A play that the game has yet to cast a ray to.
pub(super) struct Unseen {
    since: u64,
    is_held: bool,
}

impl Stage {
    /// Marks a play that is starting or waking, if the game is casting rays and they will matter to it.
    pub(super) fn expect_ray(&mut self, key: InstanceKey, frame: u64) {
        let is_casting = self.world.last_cast.is_some_and(|last| frame < last + self.frames(PATIENCE_S));
        if !is_casting || !self.allows_occlusion() || self.line_of(key).is_none() {
            return;
        }
        if let Some(heard) = self.instances[key].heard() {
            heard.is_unseen = true;
            self.world.unseen.insert(key, Unseen { since: frame, is_held: false });
        }
    }

    /// Keeps an unseen play's voices from starting.
    pub(super) fn hold_for_ray(&mut self, key: InstanceKey) {
        let Some(unseen) = self.world.unseen.get_mut(&key) else { return };
        unseen.is_held = true;
        for voice in self.instances[key].voices.iter().filter_map(|part| part.voice) {
            // A pause is refused only for its tween.
            let _ = self.controller.pause(voice, Tween::default());
        }
    }

    /// Lets go of the plays whose rays have not come.
    pub(super) fn stop_waiting_for_rays(&mut self, frame: u64) {
        let patience = self.frames(PATIENCE_S);
        let overdue = self.world.unseen.iter().filter(|(_, unseen)| frame >= unseen.since + patience);
        let overdue: Vec<_> = overdue.map(|(&key, _)| key).collect();
        for key in overdue {
            self.reveal(key, frame);
        }
    }

    /// Sends a play's occlusion at once, without waiting for a tick, and starts it if it was held.
    pub(super) fn reveal(&mut self, key: InstanceKey, frame: u64) {
        let unseen = self.world.unseen.remove(&key);
        let blocks = (self.declick_frames() / BLOCK_FRAMES as u64) as u32;
        let now = self.world.conditions(&self.desk, frame, self.controller.settings().sample_rate);
        let instance = &mut self.instances[key];
        let voices = instance.voices.iter().filter_map(|part| part.voice);
        let held_since = unseen.filter(|unseen| unseen.is_held).map(|unseen| unseen.since);

        self.controller.begin_group();
        if let Some(Spot { shape, heard: Some(heard), .. }) = &mut instance.spot {
            let body = instance.emitter.map(|emitter| &self.emitters[emitter]);
            heard.trust_sightings();
            heard.update(shape, body, self.world.tones.at(instance.class, frame), &now);
            heard.ends_at = heard.ends_at.saturating_add(held_since.map_or(0, |since| frame.saturating_sub(since)));
            let (placement, is_culled) = (heard.placement, heard.is_culled);
            self.controller
                .place(voices.clone().map(|voice| Placing { voice, placement, blocks, is_culled }).collect());
        }
        if held_since.is_some() && !instance.is_paused {
            for voice in voices {
                let _ = self.controller.resume(voice, Tween::default());
            }
        }
        self.controller.end_group();
    }
}
