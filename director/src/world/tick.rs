//! The steps of one tick: who is awake, who matters most, and where each of those is now.

use smallvec::SmallVec;
use tonegraph_graph::voice::Placement;

use super::emitters::Emitters;
use super::hearing::Conditions;
use super::placed::{OwnFilters, PlacedPlays, Ranked};
use super::timer::TickTimer;
use super::{Attenuation, Slices};

use crate::ids::PlayKey;

/// Looking at a sleeper costs far less than updating a sound.
const LOOKS_PER_UPDATE: usize = 4;
const TICKS_PER_SURVEY: usize = 4;
/// A sound that is seldom updated still gets to where it should be within this many ticks.
const LONGEST_GLIDE_TICKS: usize = 8;

/// What is to be done about plays.
#[derive(Default)]
pub(crate) struct Tick {
    pub moves: Vec<Move>,
    /// Their rays have come, or are no longer waited for.
    pub revealed: Vec<PlayKey>,
    pub to_wake: Vec<PlayKey>,
    pub to_sleep: Vec<PlayKey>,
    /// They ended a while ago, and no longer count for anything.
    pub to_remove: Vec<PlayKey>,
}

/// A play's new placement.
pub(crate) struct Move {
    pub key: PlayKey,
    pub placement: Placement,
    pub blocks: u32,
    pub is_culled: bool,
}

/// Borrows what one tick works on.
pub(super) struct Ticker<'a> {
    pub placed: &'a mut PlacedPlays,
    pub timer: &'a mut TickTimer,
    pub emitters: &'a Emitters,
    pub now: &'a Conditions<'a>,
    /// Something has changed at a stroke, so every play must be looked at.
    pub refreshes_all: bool,
    pub tick: &'a mut Tick,
}

impl Ticker<'_> {
    /// Decides who is awake.
    pub fn choose(&mut self) {
        let urgent = Vec::from_iter(std::mem::take(&mut self.placed.urgent));
        self.drop_those_that_have_gone();
        self.judge_the_awake(&urgent);
        self.search_the_sleepers(urgent);
        self.rank();
    }

    fn drop_those_that_have_gone(&mut self) {
        let PlacedPlays { all, ranked, .. } = self.placed;
        ranked.retain(|ranked| {
            let Some(awake) = all.get(ranked.key).and_then(|play| play.awake.as_ref()) else { return false };
            let has_gone = awake.leaves_at.is_some_and(|frame| frame <= self.now.frame);
            self.tick.to_remove.extend(has_gone.then_some(ranked.key));
            !has_gone
        });
    }

    /// Works out the attenuation of those whose turn it is.
    fn judge_the_awake(&mut self, urgent: &[PlayKey]) {
        for &key in urgent {
            if let Some(awake) = self.placed.awake_mut(key) {
                awake.due = Some(1);
            }
        }
        let counts = |ranked: &&Ranked| self.placed.awake(ranked.key).is_some_and(|awake| awake.counts(self.now));
        let slices = Slices::new(self.placed.ranked.iter().filter(counts).count(), self.now.config.updates_per_tick);
        let mut rank = 0;
        for ranked in &mut self.placed.ranked {
            let play = &mut self.placed.all[ranked.key];
            let Some(awake) = &mut play.awake else { continue };
            let counts = awake.counts(self.now);
            if self.refreshes_all || !counts {
                awake.due = Some(1);
            } else if slices.is_due(rank, self.timer.ticks) {
                awake.due.get_or_insert(slices.period(rank).min(LONGEST_GLIDE_TICKS) as u32);
            }
            rank += usize::from(counts);
            if awake.due.is_some() {
                let emitter = self.emitters.get(play.emitter);
                awake.attenuation = Attenuation::new(&play.keys, emitter, self.now.listeners, self.now.config);
                let audibility = awake.attenuation.audibility(awake.blend);
                let has_own_filter = awake.has_own_filter;
                let importance = play.importance(audibility);
                ranked.importance = if has_own_filter { importance.as_holder() } else { importance };
            }
        }
        self.timer.allow_for(slices.longest_period());
    }

    /// Adds the sleepers that deserve a place. They get voices only if they still do after the ranking.
    fn search_the_sleepers(&mut self, mut sleepers: Vec<PlayKey>) {
        let Conditions { listeners, config, frame, .. } = *self.now;
        if self.refreshes_all || self.timer.ticks.is_multiple_of(TICKS_PER_SURVEY) {
            let points = listeners.iter().map(|listener| listener.vantage() / config.units_per_metre);
            self.placed.grid.survey(&points.collect::<SmallVec<[_; 4]>>());
        }
        let ticks = self.placed.grid.due(LOOKS_PER_UPDATE * config.updates_per_tick, self.timer.ticks, &mut sleepers);
        self.timer.allow_for(ticks);
        for key in sleepers {
            let Some(play) = self.placed.all.get(key).filter(|play| play.awake.is_none()) else { continue };
            let budget = &self.placed.budgets.all[play.budget];
            let attenuation = Attenuation::new(&play.keys, self.emitters.get(play.emitter), listeners, config);
            let is_paused = budget.paused_at.is_some_and(|paused_at| paused_at <= frame + self.timer.period());
            let beats_the_bar = budget.bar.is_none_or(|bar| play.importance(attenuation.gain()) > bar);
            if attenuation.is_in_earshot(1.0) && !is_paused && (self.refreshes_all || beats_the_bar) {
                self.placed.wake(key, attenuation);
            }
        }
    }

    /// Puts to sleep what is too far or too many, and gives the best their own binaural filters.
    fn rank(&mut self) {
        let PlacedPlays { all, budgets, ranked, own_filters, .. } = self.placed;
        ranked.sort_by(|a, b| b.importance.compare(&a.importance).then(b.number.cmp(&a.number)));
        for budget in budgets.all.values_mut() {
            budget.awake = 0;
            budget.bar = None;
        }
        *own_filters = OwnFilters { most: own_filters.most, taken: 0, least: None };
        ranked.retain(|&Ranked { key, importance, .. }| {
            let play = &mut all[key];
            let may_sleep = play.may_sleep();
            let Some(awake) = &mut play.awake else { return false };
            if may_sleep {
                let budget = &mut budgets.all[play.budget];
                if budget.awake == budget.room || awake.attenuation.is_far(&play.keys, awake.blend) {
                    play.awake = None;
                    self.tick.to_sleep.extend(std::mem::take(&mut play.has_voices).then_some(key));
                    return false;
                }
                budget.awake += 1;
                budget.bar = (budget.awake == budget.room).then(|| importance.as_holder());
            }
            if awake.counts(self.now) && awake.wants_filter() {
                let has_own_filter = own_filters.taken < own_filters.most && importance.audibility > 0.0;
                if has_own_filter {
                    own_filters.taken += 1;
                    own_filters.least = Some(importance);
                }
                if awake.has_own_filter != has_own_filter {
                    awake.has_own_filter = has_own_filter;
                    awake.due = Some(1);
                }
            }
            true
        });
    }

    /// Works out the placements of those whose turn it is.
    pub fn place(&mut self) {
        let frame = self.now.frame;
        let tick_blocks = if frame == 0 { 0 } else { self.timer.period_blocks };
        self.tick.moves.reserve(self.placed.ranked.len().min(self.now.config.updates_per_tick));
        for &Ranked { key, .. } in &self.placed.ranked {
            let play = &mut self.placed.all[key];
            let Some(awake) = &mut play.awake else { continue };
            let Some(ticks) = awake.due.take() else { continue };
            if !play.has_voices {
                self.tick.to_wake.push(key);
                continue;
            }
            let before = (awake.placement, awake.is_culled);
            awake.update(
                &play.keys,
                play.class,
                self.emitters.get(play.emitter),
                frame + self.timer.period(),
                self.now,
            );
            if (awake.placement, awake.is_culled) != before {
                self.tick.moves.push(Move {
                    key,
                    placement: awake.placement,
                    blocks: ticks * tick_blocks,
                    is_culled: awake.is_culled,
                });
            }
        }
    }
}
