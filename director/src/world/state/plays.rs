//! How plays enter the world, change and leave it.

use std::sync::Arc;

use tonegraph_graph::voice::Placement;
use tonegraph_mixer_model::Name;

use super::World;
use crate::ids::{EmitterKey, PlayKey};
use crate::library::{SourceClass, SpatialKeys};
use crate::world::Attenuation;
use crate::world::bus_budgets::BusInfo;
use crate::world::hearing::{Caster, GRACE_S};
use crate::world::placed::{Admission, Arrival, PlacedPlays};
use crate::world::propagation::{Propagation, Scope};
use crate::world::ray_turns::line_of;
use crate::world::rays::occlusion_between;

impl World {
    /// Gives a new play its place.
    pub(crate) fn admit(&mut self, arrival: &Arrival<'_>) -> Admission {
        let admission = self.placed.admit(arrival, self.emitters.get(arrival.emitter), &self.view.conditions());
        match admission {
            Admission::Inaudible | Admission::Private => return admission,
            Admission::Awake => self.take_first_look(arrival.key),
            Admission::Asleep { is_urgent: true } => self.timer.hurry(self.view.frame),
            Admission::Asleep { .. } => {}
        }
        self.note_octave(arrival.key);
        self.mark_changed();
        admission
    }

    /// Works out where a play that is starting or waking is, walls included, so that it is right from its first frame.
    pub(crate) fn take_first_look(&mut self, key: PlayKey) {
        if self.has_propagation() {
            self.look_among_meshes(key);
        }
        let now = self.view.conditions();
        let line = line_of(key, &self.placed, &self.emitters, &now).filter(|_| self.view.features.occlusion);
        let play = &mut self.placed.all[key];
        let Some(awake) = &mut play.awake else { return };
        if let Some(line) = line.filter(|_| self.surroundings.can_occlude()) {
            self.surroundings.index();
            let metre = now.config.units_per_metre;
            let occlusion = occlusion_between(&mut &self.surroundings, line, metre, now.config.liquid_occlusion);
            awake.note_rays(Caster::Walls, now.frame, occlusion);
        }
        if line.is_some() && self.rays.is_game_casting(&now) {
            awake.awaits_ray = true;
            self.rays.awaited.insert(key, now.frame);
        }
        play.has_voices = true;
        awake.update(&play.keys, play.class, self.emitters.get(play.emitter), now.frame, &now);
    }

    /// Whether plays have a [`Travel`](crate::world::propagation::Travel).
    pub(super) fn has_propagation(&self) -> bool {
        self.surroundings.geometry.has_solids || self.view.features.neighbours || self.propagation.has_begun()
    }

    /// A game's own thread casts no rays. Its play waits for the next tick instead.
    fn look_among_meshes(&mut self, key: PlayKey) {
        let may_trace = self.is_offline || self.is_scripted;
        self.surroundings.index();
        self.propagation.take_changes(&mut self.surroundings, &self.view.config);
        let (propagation, placed, scope) = self.lend_to_propagation();
        propagation.take_first_look(key, &mut placed.all[key], may_trace, &scope);
        if self.placed.awake(key).is_some_and(|awake| awake.is_unseen()) {
            self.timer.hurry(self.view.frame);
        }
    }

    pub(super) fn lend_to_propagation(&mut self) -> (&mut Propagation, &mut PlacedPlays, Scope<'_>) {
        let scope = Scope {
            now: self.view.conditions(),
            surroundings: &self.surroundings,
            emitters: &self.emitters,
            tick_frames: self.timer.period(),
            blocks: if self.view.frame == 0 { 0 } else { self.timer.period_blocks },
        };
        (&mut self.propagation, &mut self.placed, scope)
    }

    /// What a play starts with: its own placement and whether that is out of earshot, or else that of a direct sound.
    pub(crate) fn placement(&self, key: PlayKey, class: SourceClass, keys: &SpatialKeys) -> (Option<Placement>, bool) {
        match self.placed.awake(key) {
            Some(awake) => (Some(awake.placement), awake.is_culled),
            None => (Some(self.direct_placement(class, keys)).filter(|direct| *direct != Placement::DIRECT), false),
        }
    }

    /// That of a sound that has no place. It has the first listener's tone.
    pub(crate) fn direct_placement(&self, class: SourceClass, keys: &SpatialKeys) -> Placement {
        let tone = self.view.listeners.all[0].tone.goal(class);
        Placement { reverb: tone.gain * keys.direct_reverb, ..tone.direct() }
    }

    /// Notes a bus whose direct sounds feed the rooms, so that the tails follow what happens to it.
    pub(crate) fn note_feeding_bus(&mut self, bus: &Name, buses: BusInfo<'_>) {
        self.placed.budgets.of(bus, buses, self.view.frame);
    }

    pub(super) fn file(&mut self, key: PlayKey) {
        let Some(emitter) = self.emitters.get(self.placed.all[key].emitter) else { return };
        self.placed.file(key, emitter, self.view.config.units_per_metre);
        self.note_octave(key);
    }

    pub(super) fn unfile(&mut self, key: PlayKey) -> bool {
        self.placed.unfile(key, self.placed.position_m(key, &self.emitters, self.view.config.units_per_metre))
    }

    /// Tells a loop's emitter how far it can move without leaving that loop's cell.
    fn note_octave(&mut self, key: PlayKey) {
        let play = &self.placed.all[key];
        if let Some(emitter) = play.emitter.filter(|_| play.may_sleep()) {
            let octave = play.octave();
            let finest = &mut self.emitters.all[emitter].finest_octave;
            *finest = Some(finest.map_or(octave, |finest| finest.min(octave)));
        }
    }

    /// Keeps a loop from ever sleeping again. Returns whether it was asleep, and so needs voices now.
    pub(crate) fn keep_awake(&mut self, key: PlayKey) -> bool {
        if !self.unfile(key) || self.placed.all[key].has_voices {
            return false;
        }
        let play = &self.placed.all[key];
        if play.awake.is_none() {
            let now = self.view.conditions();
            let attenuation = Attenuation::new(&play.keys, self.emitters.get(play.emitter), now.listeners, now.config);
            self.placed.wake(key, attenuation);
        }
        self.mark_changed();
        true
    }

    /// Gives a play that has a sound's `old` keys for 3D its `new` ones.
    pub(crate) fn replace_keys(&mut self, key: PlayKey, old: &Arc<SpatialKeys>, new: &Arc<SpatialKeys>) {
        if self.placed.all.get(key).is_some_and(|play| Arc::ptr_eq(&play.keys, old)) {
            let was_filed = self.unfile(key);
            self.placed.all[key].keys = new.clone();
            if was_filed {
                self.file(key);
            }
            self.mark_changed();
        }
    }

    /// Has a placed play glide to another `spatial_blend` or, with `index` 1, `spread`, by frame `end`.
    pub(crate) fn tween_spatial(&mut self, key: PlayKey, index: usize, value: f32, end: u64) {
        let frame = self.view.frame;
        if let Some(awake) = self.placed.awake_mut(key).filter(|awake| !awake.is_field) {
            awake.tweens[index] = Some((value, end));
            awake.updated_at = awake.updated_at.map(|_| frame);
        }
        self.placed.urgent.insert(key);
        self.timer.hurry(frame);
        self.timer.stay_until(end + self.view.frames(1.0));
    }

    /// Has a play leave the budgets on `frame`, by which it is expected to be over. It no longer sleeps.
    pub(crate) fn expect_end(&mut self, key: PlayKey, frame: u64) {
        self.unfile(key);
        if let Some(awake) = self.placed.awake_mut(key) {
            awake.expected_end = awake.expected_end.min(frame);
            self.timer.stay_until(frame);
        }
        if self.placed.all.contains_key(key) {
            self.mark_changed();
        }
    }

    /// Notes that a play has really ended on `frame`. Returns whether it may be removed now.
    ///
    /// A script that is sent ahead hears of an end later than one that is rendered offline. So that both decide alike, a
    /// play that ends while it counts in the budgets stays there for as long as that news can take.
    pub(crate) fn note_end(&mut self, key: PlayKey, frame: u64) -> bool {
        let news_frames = self.view.frames(GRACE_S / 2.0);
        let Some(awake) = self.placed.awake_mut(key) else { return true };
        let leaves_at = match frame.checked_sub(awake.expected_end) {
            Some(late) if late <= news_frames => return true,
            Some(_) => frame + news_frames,
            None => awake.expected_end.min(frame + news_frames),
        };
        awake.leaves_at = Some(leaves_at);
        // At rest, no tick would come to remove it, and none would be misled by its absence.
        let is_at_rest = self.timer.is_at_rest_by(frame);
        if !is_at_rest {
            self.timer.stay_until(leaves_at);
        }
        is_at_rest
    }

    /// Takes a play out of the world, to be admitted again. It stays on its emitter.
    pub(crate) fn withdraw(&mut self, key: PlayKey) {
        self.remove(key, None);
        self.placed.unrank(key);
    }

    pub(crate) fn remove(&mut self, key: PlayKey, emitter: Option<EmitterKey>) {
        self.unfile(key);
        self.placed.remove(key);
        self.rays.awaited.remove(&key);
        if let Some(emitter) = emitter {
            self.emitters.detach(emitter, key);
        }
    }
}
