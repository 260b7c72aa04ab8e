//! Decides whose turn it is for ray casts: the built-in walls' on each tick, and the game's when it asks.

use std::collections::BTreeMap;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::emitters::Emitters;
use super::estimate::ROOM_RAYS;
use super::hearing::{Caster, Conditions};
use super::placed::PlacedPlays;
use super::rays::{FAN_RAYS, Probe, RayBatch};
use crate::ids::PlayKey;

const ESTIMATE_PERIOD_S: f32 = 0.25;
/// A game that has cast no rays for this long is not waited for, and no sound waits longer.
const PATIENCE_S: f32 = 0.1;

#[derive(Default)]
pub(super) struct RayTurns {
    next_estimate: u64,
    /// When the game last cast rays.
    pub last_cast: Option<u64>,
    /// The plays that the game has yet to cast a ray to, and since when. Until then each counts as occluded.
    pub awaited: BTreeMap<PlayKey, u64>,
}

/// The listener's end and the source's, if a wall between them would matter.
pub(super) fn line_of(
    key: PlayKey,
    placed: &PlacedPlays,
    emitters: &Emitters,
    now: &Conditions<'_>,
) -> Option<[Vec3; 2]> {
    let play = placed.all.get(key)?;
    let awake = play.awake.as_ref()?;
    let listener = now.listeners.get(awake.attenuation.listener?)?;
    let emitter = emitters.get(play.emitter).filter(|emitter| emitter.is_placed)?;
    let matters = play.keys.occlusion * awake.blend * awake.attenuation.horizon > 0.0 && emitter.occlusion().is_none();
    matters.then(|| [listener.vantage(), emitter.nearest_to(listener.vantage())])
}

/// What a batch of rays is to find out.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub caster: Caster,
    pub occlusion: bool,
    pub room: bool,
}

impl RayTurns {
    pub fn is_game_casting(&self, now: &Conditions<'_>) -> bool {
        self.last_cast.is_some_and(|last| now.frame < last + (PATIENCE_S * now.sample_rate) as u64)
    }

    /// The plays whose rays have not come.
    pub fn overdue(&self, now: &Conditions<'_>) -> Vec<PlayKey> {
        let patience = (PATIENCE_S * now.sample_rate) as u64;
        self.awaited.iter().filter(|(_, since)| now.frame >= **since + patience).map(|(&key, _)| key).collect()
    }

    /// Those that have never had a turn go first. Then those that have waited longest, the important ones counting more.
    ///
    /// Also returns within how many batches all have had two turns.
    pub fn plan(
        &mut self,
        wanted: Wanted,
        placed: &mut PlacedPlays,
        emitters: &Emitters,
        now: &Conditions<'_>,
    ) -> (RayBatch, usize) {
        let config = now.config;
        let is_whose_job = self.last_cast.is_some() == (wanted.caster == Caster::Game);
        let estimates = wanted.room && is_whose_job && now.frame >= self.next_estimate;
        if estimates {
            self.next_estimate = now.frame + (ESTIMATE_PERIOD_S * now.sample_rate) as u64;
        }

        let mut waiting = Vec::new();
        for ranked in placed.ranked.iter().filter(|_| wanted.occlusion) {
            let awake = placed.awake(ranked.key).filter(|awake| awake.counts(now));
            let Some((awake, line)) = awake.zip(line_of(ranked.key, placed, emitters, now)) else { continue };
            let last = awake.ray_results[wanted.caster as usize].map(|last| last.frame);
            // A game that answers later must not be asked for the same rays meanwhile.
            let last = last.max(awake.asked_at.filter(|_| wanted.caster == Caster::Game));
            let waited = last.map_or(f32::INFINITY, |last| now.frame.saturating_sub(last) as f32);
            let urgency = waited / (waiting.len() as f32 + 4.0).sqrt();
            waiting.push((
                urgency,
                Probe { play: ranked.number, ends: line.map(Vec3::into), occlusion: 0.0 },
                ranked.key,
            ));
        }
        let batches = 2 * waiting.len() * FAN_RAYS / config.rays_per_update;
        let turns = (config.rays_per_update - if estimates { ROOM_RAYS } else { 0 }) / FAN_RAYS;
        if waiting.len() > turns {
            waiting.select_nth_unstable_by(turns, |a, b| b.0.total_cmp(&a.0).then(a.1.play.cmp(&b.1.play)));
            waiting.truncate(turns);
        }
        for &(_, _, key) in waiting.iter().filter(|_| wanted.caster == Caster::Game) {
            if let Some(awake) = placed.awake_mut(key) {
                awake.asked_at = Some(now.frame);
            }
        }
        let batch = RayBatch {
            probes: waiting.into_iter().map(|(_, probe, _)| probe).collect(),
            room: None,
            room_from: estimates.then(|| now.listeners[0].vantage().into()),
            metre: config.units_per_metre,
            liquid_floor: config.liquid_occlusion,
        };
        (batch, batches)
    }
}

/// What a batch of rays brought.
#[derive(Default)]
pub(super) struct Findings {
    pub is_news: bool,
    /// The plays whose first ray from the game must be heard at once.
    pub first_seen: Vec<PlayKey>,
}

/// Gives each play what the rays found for it.
pub(super) fn take_findings(batch: &RayBatch, caster: Caster, frame: u64, placed: &mut PlacedPlays) -> Findings {
    let occlusions: FxHashMap<u64, f32> = batch.probes.iter().map(|probe| (probe.play, probe.occlusion)).collect();
    let mut findings = Findings::default();
    for ranked in &placed.ranked {
        let Some(&occlusion) = occlusions.get(&ranked.number) else { continue };
        let Some(awake) = placed.all.get_mut(ranked.key).and_then(|play| play.awake.as_mut()) else { continue };
        let last = awake.ray_results[caster as usize];
        findings.is_news |= last.is_none_or(|last| last.occlusion != occlusion);
        if caster == Caster::Game && last.is_none() && (awake.awaits_ray || occlusion > 0.0) {
            findings.first_seen.push(ranked.key);
        }
        awake.note_rays(caster, frame, occlusion.clamp(0.0, 1.0));
    }
    findings
}
