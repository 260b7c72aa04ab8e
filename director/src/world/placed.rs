//! The plays that have a place, and which of them are awake.
//!
//! A plain loop that nobody would hear *sleeps*: it has no voices, since its position follows from its bus's clock.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use slotmap::SecondaryMap;
use tonegraph_mixer_model::Name;

use super::Attenuation;
use super::bus_budgets::{BudgetKey, BusBudgets, BusInfo, Importance};
use super::emitter::EmitterState;
use super::emitters::Emitters;
use super::grid::{Cell, Grid};
use super::hearing::{AwakeState, Conditions};
use crate::ids::{EmitterKey, PlayKey};
use crate::library::{SourceClass, SpatialKeys};

/// −80 dB. A one-shot that the distance would take below this is not played.
const INAUDIBLE: f32 = 1e-4;

/// A play's state in the world.
pub(crate) struct PlacedPlay {
    pub number: u64,
    pub emitter: Option<EmitterKey>,
    pub keys: Arc<SpatialKeys>,
    pub class: SourceClass,
    /// `None` while it sleeps.
    pub awake: Option<Box<AwakeState>>,
    pub(super) has_voices: bool,
    /// When it started, by its bus's clock.
    started: f64,
    pub budget: BudgetKey,
    priority: i32,
    /// The amplitude of its loudest voice.
    pub loudness: f32,
    /// For a loop that may sleep, its index in its cell of the grid.
    in_cell: Option<u32>,
    /// How far from its emitter's centre it can be heard, as of when it was put in the grid.
    range_m: f32,
    /// See [`Arrival::is_silent`].
    is_silent: bool,
}

impl PlacedPlay {
    pub(super) fn importance(&self, audibility: f32) -> Importance {
        Importance { priority: self.priority, audibility: self.loudness * audibility }
    }

    /// Which of the grids it is in.
    pub(super) fn octave(&self) -> i8 {
        Grid::octave(self.range_m)
    }

    pub fn may_sleep(&self) -> bool {
        self.in_cell.is_some()
    }
}

/// A new play, as far as the world is concerned.
pub(crate) struct Arrival<'a> {
    pub key: PlayKey,
    pub number: u64,
    pub emitter: Option<EmitterKey>,
    pub keys: &'a Arc<SpatialKeys>,
    pub class: SourceClass,
    pub bus: &'a Name,
    pub buses: BusInfo<'a>,
    /// The frame on which it is made, and the one on which it starts.
    pub now: u64,
    pub frame: u64,
    pub priority: i32,
    pub loudness: f32,
    pub is_spatial: bool,
    pub is_field: bool,
    pub is_live: bool,
    /// It has no voices of its own, and so no use for a filter.
    pub is_silent: bool,
    /// It is over soon, so it is not worth playing if it can't be heard now.
    pub is_fleeting: bool,
    /// Its position can be worked out from the clock alone, and nothing else needs its voices to exist.
    pub is_plain_loop: bool,
}

/// What the world makes of a new play.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Admission {
    Awake,
    /// It is a loop, and has no voices until it is needed.
    Asleep {
        /// It may deserve them already, so the next tick should not wait.
        is_urgent: bool,
    },
    Inaudible,
    /// No listener is on its privacy channel.
    Private,
}

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub key: PlayKey,
    pub number: u64,
    pub importance: Importance,
}

/// The binaural filters that plays can have to themselves.
#[derive(Default)]
pub(super) struct OwnFilters {
    pub most: usize,
    pub taken: usize,
    /// That of the least of their holders.
    pub least: Option<Importance>,
}

#[derive(Default)]
pub(crate) struct PlacedPlays {
    pub all: SecondaryMap<PlayKey, PlacedPlay>,
    pub budgets: BusBudgets,
    /// The loops that may sleep.
    pub(super) grid: Grid,
    /// Those that are awake, the most important first.
    pub(super) ranked: Vec<Ranked>,
    /// Those that the next tick must look at.
    pub(super) urgent: BTreeSet<PlayKey>,
    pub(super) own_filters: OwnFilters,
}

impl PlacedPlays {
    pub fn awake(&self, key: PlayKey) -> Option<&AwakeState> {
        self.all.get(key)?.awake.as_deref()
    }

    pub fn awake_mut(&mut self, key: PlayKey) -> Option<&mut AwakeState> {
        self.all.get_mut(key)?.awake.as_deref_mut()
    }

    /// Those that are awake, the most important first.
    pub fn in_order(&self) -> impl Iterator<Item = PlayKey> {
        self.ranked.iter().map(|ranked| ranked.key).filter(|&key| self.awake(key).is_some())
    }

    pub(super) fn admit(
        &mut self,
        arrival: &Arrival<'_>,
        emitter: Option<&EmitterState>,
        now: &Conditions<'_>,
    ) -> Admission {
        let keys = arrival.keys;
        let blend = if arrival.is_field { 1.0 } else { keys.blend * f32::from(arrival.is_spatial) };
        let attenuation = Attenuation::new(keys, emitter, now.listeners, now.config);
        let culls = keys.culls && emitter.is_none_or(|emitter| emitter.culls);
        if culls && arrival.is_fleeting && attenuation.audibility(blend) < INAUDIBLE {
            return attenuation.listener.map_or(Admission::Private, |_| Admission::Inaudible);
        }

        let budget_key = self.budgets.of(arrival.bus, arrival.buses, arrival.now);
        let budget = &mut self.budgets.all[budget_key];
        budget.plays += 1;
        let started = match budget.paused_at {
            Some(paused_at) => {
                budget.time(paused_at) + arrival.frame.saturating_sub(arrival.now) as f64 * f64::from(budget.speed.to)
            }
            None => budget.time(arrival.frame),
        };
        let mut play = PlacedPlay {
            number: arrival.number,
            emitter: arrival.emitter,
            keys: keys.clone(),
            class: arrival.class,
            awake: None,
            has_voices: false,
            started,
            budget: budget_key,
            priority: arrival.priority,
            loudness: arrival.loudness,
            in_cell: None,
            range_m: keys.max_m,
            is_silent: arrival.is_silent,
        };
        let importance = play.importance(attenuation.audibility(blend));
        let may_sleep = culls && arrival.is_plain_loop && arrival.is_spatial && blend == 1.0 && !arrival.is_field;
        let is_in_earshot = attenuation.is_in_earshot(blend);
        let mut admission = Admission::Awake;
        if may_sleep && !(is_in_earshot && budget.awake < budget.room) {
            let is_urgent = is_in_earshot && budget.bar.is_none_or(|bar| importance > bar);
            self.urgent.extend(is_urgent.then_some(arrival.key));
            admission = Admission::Asleep { is_urgent };
        } else {
            budget.awake += usize::from(may_sleep);
            let filters = &mut self.own_filters;
            let outranks = filters.taken < 2 * filters.most && filters.least.is_some_and(|least| importance > least);
            let mut awake = AwakeState::new(attenuation, keys, blend);
            awake.is_field = arrival.is_field;
            awake.is_live = arrival.is_live;
            awake.is_silent = arrival.is_silent;
            awake.has_own_filter = (filters.taken < filters.most || outranks) && awake.wants_filter();
            filters.taken += usize::from(awake.has_own_filter);
            play.awake = Some(Box::new(awake));
            play.has_voices = true;
            self.ranked.push(Ranked { key: arrival.key, number: arrival.number, importance });
        }
        self.all.insert(arrival.key, play);
        if let Some(emitter) = emitter.filter(|_| may_sleep) {
            self.file(arrival.key, emitter, now.config.units_per_metre);
        }
        admission
    }

    /// Makes a sleeper awake.
    pub(super) fn wake(&mut self, key: PlayKey, attenuation: Attenuation) {
        let play = &mut self.all[key];
        play.awake =
            Some(Box::new(AwakeState { is_silent: play.is_silent, ..AwakeState::new(attenuation, &play.keys, 1.0) }));
        self.ranked.push(Ranked { key, number: play.number, importance: play.importance(attenuation.gain()) });
    }

    /// The cell that a play has at a position, in metres.
    fn cell(&self, key: PlayKey, position_m: Vec3) -> Cell {
        Grid::cell(self.all[key].octave(), position_m)
    }

    /// Puts a loop in the grid, which lets it sleep.
    pub(super) fn file(&mut self, key: PlayKey, emitter: &EmitterState, metre: f32) {
        self.all[key].range_m = self.all[key].keys.max_m + emitter.size().length() / 2.0 / metre;
        let cell = self.cell(key, emitter.motion.position / metre);
        let play = &mut self.all[key];
        play.in_cell = Some(self.grid.insert(cell, play.range_m, key));
    }

    /// Takes a loop out of the grid, where it is filed under `position_m`. Returns whether it was there.
    pub(super) fn unfile(&mut self, key: PlayKey, position_m: Vec3) -> bool {
        let Some(index) = self.all.get_mut(key).and_then(|play| play.in_cell.take()) else { return false };
        if let Some(moved) = self.grid.remove(self.cell(key, position_m), index) {
            self.all[moved].in_cell = Some(index);
        }
        true
    }

    /// Moves an emitter's loops in the grid, from where it was.
    pub(super) fn refile(&mut self, emitter: &EmitterState, from: Vec3, metre: f32) {
        let from_m = from / metre;
        let to_m = emitter.motion.position / metre;
        let has_left = |octave: i8| Grid::cell(octave, from_m) != Grid::cell(octave, to_m);
        if emitter.finest_octave.is_some_and(has_left) {
            for &key in &emitter.plays {
                if self.unfile(key, from_m) {
                    self.file(key, emitter, metre);
                }
            }
        }
    }

    /// Where a play's emitter is, in metres.
    pub(super) fn position_m(&self, key: PlayKey, emitters: &Emitters, metre: f32) -> Vec3 {
        let emitter = self.all.get(key).and_then(|play| emitters.get(play.emitter));
        emitter.map_or(Vec3::ZERO, |emitter| emitter.motion.position / metre)
    }

    pub(super) fn remove(&mut self, key: PlayKey) {
        if let Some(play) = self.all.remove(key) {
            self.budgets.all[play.budget].plays -= 1;
            self.urgent.remove(&key);
        }
    }

    /// How far its bus's clock has run since a sleeper's start, by `frame`. Until it starts, that is negative.
    pub fn elapsed(&self, key: PlayKey, frame: u64) -> f64 {
        let play = &self.all[key];
        self.budgets.all[play.budget].time(frame) - play.started
    }

    /// The same in frames, at the speed that the bus has or is going to.
    pub fn frames_since_start(&self, key: PlayKey, frame: u64) -> i64 {
        let frames = self.elapsed(key, frame) / f64::from(self.budgets.all[self.all[key].budget].speed.to);
        (frames.round() as i64).max(-i64::MAX)
    }

    /// Takes a play out of the ranking at once, since it is about to be admitted again.
    pub(super) fn unrank(&mut self, key: PlayKey) {
        self.ranked.retain(|ranked| ranked.key != key);
    }
}
