//! The rays that the walls or the game answer.

use super::World;
use crate::ids::PlayKey;
use crate::world::RayBatch;
use crate::world::hearing::Caster;
use crate::world::ray_turns::{self, Wanted};
use crate::world::surroundings::Surroundings;
use crate::world::tick::{Move, Tick};

impl World {
    pub(super) fn plan_batch(&mut self, caster: Caster, occlusion: bool) -> RayBatch {
        let room = self.view.config.estimate_room && self.surroundings.zones.current.zone.bounds().is_none();
        let wanted = Wanted { caster, occlusion, room };
        let (batch, ticks) = self.rays.plan(wanted, &mut self.placed, &self.emitters, &self.view.conditions());
        self.timer.allow_for(ticks);
        batch
    }

    pub(super) fn take_batch(&mut self, batch: &RayBatch, caster: Caster) -> ray_turns::Findings {
        let mut findings = ray_turns::take_findings(batch, caster, self.view.frame, &mut self.placed);
        if let Some(room) = batch.room.filter(|_| self.view.config.estimate_room) {
            let Surroundings { zones, geometry, .. } = &mut self.surroundings;
            findings.is_news |= zones.estimate.as_ref().is_none_or(|(last, _)| *last != room);
            zones.take_estimate(room, &geometry.zones);
        }
        findings
    }

    /// The rays that the game is to cast next.
    pub fn plan_rays(&mut self) -> RayBatch {
        self.rays.last_cast = Some(self.view.frame);
        self.plan_batch(Caster::Game, self.view.features.occlusion)
    }

    /// Takes what they found.
    pub(crate) fn take_rays(&mut self, batch: &RayBatch, declick_blocks: u32) -> Tick {
        self.steer();
        let findings = self.take_batch(batch, Caster::Game);
        if findings.is_news {
            self.mark_changed();
        }
        let mut tick = Tick::default();
        for key in findings.first_seen {
            self.reveal(key, declick_blocks, &mut tick);
        }
        tick
    }

    /// Stops waiting for the game's ray to a play.
    pub(super) fn reveal(&mut self, key: PlayKey, blocks: u32, tick: &mut Tick) {
        self.rays.awaited.remove(&key);
        if let Some(awake) = self.placed.awake_mut(key) {
            awake.trust_rays();
        }
        self.show(key, blocks, tick);
    }

    /// Has a play's placement sent at once, without waiting for its turn.
    pub(super) fn show(&mut self, key: PlayKey, blocks: u32, tick: &mut Tick) {
        if self.placed.awake(key).is_none_or(|awake| !awake.is_unseen()) {
            tick.revealed.push(key);
        }
        let now = self.view.conditions();
        let Some(play) = self.placed.all.get_mut(key) else { return };
        let Some(awake) = &mut play.awake else { return };
        awake.update(&play.keys, play.class, self.emitters.get(play.emitter), now.frame, &now);
        tick.moves.push(Move { key, placement: awake.placement, blocks, is_culled: awake.is_culled });
    }
}
