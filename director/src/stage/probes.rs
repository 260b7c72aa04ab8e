//! Decides whose turn it is for ray casts: the built-in walls' on each tick, and the game's when it asks.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Stage;
use super::instance::{Instance, Spot};
use super::world::World;
use crate::play::InstanceKey;
use crate::world::{FAN_RAYS, Probe, ROOM_RAYS, occlusion_between};
use crate::{Hit, RayCaster, Survey};

const WALLS: usize = 0;
const GAME: usize = 1;
const ESTIMATE_PERIOD_S: f64 = 0.25;

struct BuiltIn<'a>(&'a World);

impl RayCaster for BuiltIn<'_> {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        self.0.walls.cast(from.into(), to.into(), &self.0.openings)
    }

    fn is_in_liquid(&mut self, point: [f32; 3]) -> bool {
        self.0.zones.is_in_liquid(point.into())
    }
}

impl Stage {
    /// Brings the look-ups of zones and walls up to date with their definitions and the level.
    pub(super) fn index_world(&mut self) {
        let level = self.desk.mixer.level().map(|level| level.name());
        self.world.zones.index(level);
        self.world.walls.index(level);
    }

    pub(super) fn allows_occlusion(&self) -> bool {
        self.desk.mixer.profile().is_none_or(|profile| profile.occlusion)
    }

    fn has_walls(&self) -> bool {
        self.allows_occlusion() && (!self.world.walls.is_empty() || self.world.zones.has_liquid)
    }

    /// The listener's end and the source's, if a wall between them would matter.
    pub(super) fn line_of(&self, key: InstanceKey) -> Option<[Vec3; 2]> {
        let Instance { spot: Some(Spot { shape, heard: Some(heard), .. }), emitter: Some(emitter), .. } =
            self.instances.get(key)?
        else {
            return None;
        };
        let (head, body) = (self.world.listeners.heads.get(heard.reach.listener?)?, &self.emitters[*emitter]);
        let matters = body.is_placed && shape.occlusion * heard.blend * heard.reach.horizon > 0.0;
        matters.then(|| [head.vantage(), body.motion.position])
    }

    pub(super) fn probe_walls_for(&mut self, key: InstanceKey, frame: u64) {
        let Some(line) = self.line_of(key).filter(|_| self.has_walls()) else { return };
        self.index_world();
        let config = &self.world.config;
        let occlusion =
            occlusion_between(&mut BuiltIn(&self.world), line, config.units_per_metre, config.liquid_occlusion);
        self.instances[key].heard().into_iter().for_each(|heard| heard.sight(WALLS, frame, occlusion));
    }

    /// Those that have never had a turn go first. Then those that have waited longest, the important ones counting more.
    fn plan_survey(&mut self, source: usize, frame: u64, probes_sounds: bool) -> Survey {
        let (config, mut waiting) = (&self.world.config, Vec::new());
        let is_outside = self.world.zones.current.zone.bounds().is_none();
        let estimates = config.estimate_room
            && is_outside
            && frame >= self.world.next_estimate
            && self.world.last_cast.is_some() == (source == GAME);
        for ranked in self.world.ranked.iter().filter(|_| probes_sounds) {
            let heard = self.instances.get(ranked.key).and_then(|instance| instance.spot.as_ref()?.heard.as_ref());
            if let Some((heard, line)) = heard.filter(|heard| heard.ends_at > frame).zip(self.line_of(ranked.key)) {
                let waited = heard.sightings[source]
                    .map_or(f32::INFINITY, |sighting| frame.saturating_sub(sighting.frame) as f32);
                waiting.push((waited / (waiting.len() as f32 + 4.0).sqrt(), ranked.number, line));
            }
        }
        let turns = (config.rays_per_update - if estimates { ROOM_RAYS } else { 0 }) / FAN_RAYS;
        self.world.pace.allow_for(2 * waiting.len() * FAN_RAYS / config.rays_per_update);
        if waiting.len() > turns {
            waiting.select_nth_unstable_by(turns, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            waiting.truncate(turns);
        }
        let survey = Survey {
            probes: waiting
                .into_iter()
                .map(|(_, play, line)| Probe { play, ends: line.map(Vec3::into), occlusion: 0.0 })
                .collect(),
            room: None,
            room_from: estimates.then(|| self.world.listeners.heads[0].vantage().into()),
            metre: config.units_per_metre,
            liquid_floor: config.liquid_occlusion,
        };
        if estimates {
            self.world.next_estimate = frame + self.frames(ESTIMATE_PERIOD_S);
        }
        survey
    }

    /// Returns whether it brought anything new.
    fn take_findings(&mut self, source: usize, frame: u64, survey: &Survey) -> bool {
        let findings: FxHashMap<_, _> = survey.probes.iter().map(|probe| (probe.play, probe.occlusion)).collect();
        let mut is_news =
            survey.room.is_some_and(|room| self.world.zones.estimate.as_ref().is_none_or(|(last, _)| *last != room));
        let mut first_seen = Vec::new();
        for (key, &occlusion) in
            self.world.ranked.iter().filter_map(|ranked| Some((ranked.key, findings.get(&ranked.number)?)))
        {
            if let Some(heard) = self.instances.get_mut(key).and_then(Instance::heard) {
                is_news |= heard.sightings[source].is_none_or(|last| last.occlusion != occlusion);
                if source == GAME && heard.sightings[source].is_none() && (heard.is_unseen || occlusion > 0.0) {
                    first_seen.push(key);
                }
                heard.sight(source, frame, occlusion.clamp(0.0, 1.0));
            }
        }
        for key in first_seen {
            self.reveal(key, frame);
        }
        survey
            .room
            .into_iter()
            .filter(|_| self.world.config.estimate_room)
            .for_each(|room| self.world.zones.take_estimate(room));
        is_news
    }

    pub(super) fn probe_walls(&mut self, frame: u64) {
        if self.has_walls() || self.world.config.estimate_room {
            let mut survey = self.plan_survey(WALLS, frame, self.has_walls());
            survey.carry_out(&mut BuiltIn(&self.world));
            self.take_findings(WALLS, frame, &survey);
        }
    }

    /// The rays that the game is to cast next.
    pub fn plan_rays(&mut self) -> Survey {
        self.world.last_cast = Some(self.time());
        self.plan_survey(GAME, self.time(), self.allows_occlusion())
    }

    /// Takes what they found.
    pub fn take_rays(&mut self, survey: &Survey) {
        self.steer();
        if self.take_findings(GAME, self.time(), survey) {
            self.world.pace.stir(self.time());
        }
    }
}
