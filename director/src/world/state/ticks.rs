//! What the world does in each tick.

use tonegraph_mixer_model::Name;

use super::{View, World};
use crate::world::hearing::Caster;
use crate::world::propagation::{NodeOrder, Tracing};
use crate::world::surroundings::Surroundings;
use crate::world::tick::{Tick, Ticker};

/// What the listener's move between zones has brought.
pub(crate) struct ZoneChange {
    pub entered: Option<Name>,
    /// The tones have changed, over this many frames.
    pub tone_frames: Option<u64>,
}

impl World {
    /// The first half of a tick: moves what glides, and follows the listener through the zones.
    pub(crate) fn follow_listener(&mut self) -> ZoneChange {
        let View { frame, sample_rate, .. } = self.view;
        let metre = self.view.config.units_per_metre;
        let elapsed = self.timer.tick(frame);
        let period = self.timer.period();
        let gliding = self.emitters.glide(frame, period, sample_rate);
        let mut is_changing = self.view.listeners.glide(frame, period, sample_rate) || !gliding.is_empty();
        for (key, from) in gliding {
            self.placed.refile(&self.emitters.all[key], from, metre);
        }

        self.surroundings.index();
        let Surroundings { geometry, zones, doors, .. } = &mut self.surroundings;
        is_changing |= doors.glide(frame, period, sample_rate);
        let openings = doors.openness();
        let elapsed_ms = if frame == 0 { f32::INFINITY } else { elapsed as f32 * 1000.0 / sample_rate };
        let before = zones.current.zone.name.clone();
        is_changing |= zones.follow(&geometry.zones, self.view.listeners.all[0].vantage(), metre, openings, elapsed_ms);
        self.view.zone_occlusion = zones.blended(|zone| zone.occlusion);
        if is_changing {
            self.timer.mark_changed(frame);
        }

        let entered = Some(&zones.current.zone.name).filter(|name| **name != before).cloned();
        ZoneChange { entered, tone_frames: self.follow_tones() }
    }

    /// Gives each listener the tones of its own zone. Returns the frames that the first one's take to change, if they do.
    fn follow_tones(&mut self) -> Option<u64> {
        let View { frame, sample_rate, .. } = self.view;
        let Surroundings { geometry, zones, tones, .. } = &self.surroundings;
        let mut of_the_first = None;
        for index in 0..self.view.listeners.all.len() {
            let place = if index == 0 {
                &zones.current
            } else {
                zones.at(self.view.listeners.all[index].vantage(), &geometry.zones)
            };
            let frames = if frame == 0 {
                0
            } else {
                self.view.frames(place.zone.transition_ms / 1000.0).max(self.timer.period())
            };
            if self.view.listeners.all[index].tone.enter(&place.zone, tones, (frame, frame + frames), sample_rate) {
                self.timer.stay_until(frame + frames + self.view.frames(1.0));
                of_the_first = of_the_first.or((index == 0).then_some(frames));
            }
        }
        of_the_first
    }

    /// The rays that this tick has to cast among the meshes, if any.
    pub(crate) fn lend_tracer(&mut self) -> Option<Tracing> {
        // How often a live engine ticks before it has started must not change what it later finds.
        let is_idling = self.view.frame == 0 && !self.is_scripted && self.placed.ranked.is_empty();
        if !self.has_propagation() || is_idling {
            return None;
        }
        self.propagation.take_changes(&mut self.surroundings, &self.view.config);
        let refreshes_all = self.refreshes_all;
        let (propagation, placed, scope) = self.lend_to_propagation();
        propagation.lend(placed, refreshes_all, &scope)
    }

    /// Takes what they found.
    pub(crate) fn take_tracer_back(&mut self, tracing: Tracing) {
        self.surroundings.index();
        let (propagation, placed, scope) = self.lend_to_propagation();
        propagation.take_back(tracing, placed, &scope);
    }

    /// Fades out the echoes, and lets go of the rooms next door.
    pub(crate) fn clear_tails(&mut self) {
        let (propagation, _, scope) = self.lend_to_propagation();
        propagation.clear(&scope);
        self.refresh_all();
    }

    /// The changes that the world's own nodes are due.
    pub(crate) fn take_orders(&mut self) -> Vec<NodeOrder> {
        std::mem::take(&mut self.propagation.orders)
    }

    /// The second half of a tick. It returns what is to be done about plays. `declick_blocks` is the time of a move that can't wait.
    pub(crate) fn choose_and_place(&mut self, declick_blocks: u32) -> Tick {
        let mut tick = Tick::default();
        for key in self.rays.overdue(&self.view.conditions()) {
            self.reveal(key, declick_blocks, &mut tick);
        }
        let refreshes_all = std::mem::take(&mut self.refreshes_all) || self.view.frame == 0;
        let now = self.view.conditions();
        let Self { placed, timer, emitters, .. } = self;
        Ticker { placed, timer, emitters, now: &now, refreshes_all, tick: &mut tick }.choose();

        let occludes = self.view.features.occlusion && self.surroundings.can_occlude();
        if occludes || self.view.config.estimate_room {
            let mut batch = self.plan_batch(Caster::Walls, occludes);
            batch.cast_among(&mut &self.surroundings);
            self.take_batch(&batch, Caster::Walls);
        }
        if self.has_propagation() {
            self.follow_propagation(declick_blocks, &mut tick);
        }

        let now = self.view.conditions();
        let Self { placed, timer, emitters, .. } = self;
        Ticker { placed, timer, emitters, now: &now, refreshes_all, tick: &mut tick }.place();
        self.timer.plan_next(now.frame);
        tick
    }

    fn follow_propagation(&mut self, declick_blocks: u32, tick: &mut Tick) {
        let (propagation, placed, scope) = self.lend_to_propagation();
        for key in propagation.follow(placed, &scope) {
            self.show(key, declick_blocks, tick);
        }
        if std::mem::take(&mut self.propagation.is_busy) {
            self.timer.stay_until(self.view.frame + self.view.frames(0.3));
        }
    }
}
