//! Which voices get lanes: the engine's limit, and those of voice inputs.

use tonegraph_graph::voice::{Destinations, VoiceLimit};

use super::ranking::Rank;
use super::voice::Phase;
use super::{Gauges, Outlets, Pool, Voice, VoiceTable};
use crate::message::News;
use crate::{GroupLimit, RefuseReason, StopReason};

/// The voices that one limit is about: an input's and those below it, or all.
#[derive(Clone, Copy)]
struct Scope<'a> {
    limit: VoiceLimit,
    input: Option<u32>,
    destinations: &'a Destinations,
}

impl<'a> Scope<'a> {
    /// Those of the inputs from `input` upwards.
    fn around(input: u32, destinations: &'a Destinations) -> impl Iterator<Item = Self> {
        let scope =
            move |input| Some(Self { limit: destinations.rules(input).limit?, input: Some(input), destinations });
        destinations.lineage(input).filter_map(scope)
    }

    fn contains(&self, voice: &Voice) -> bool {
        self.input.is_none_or(|input| self.destinations.lineage(voice.destination).any(|slot| slot == input))
    }

    /// The engine counts pairs of channels, since those take its lanes. An input counts voices.
    fn cost(&self, voice: &Voice) -> usize {
        if self.input.is_some() { 1 } else { voice.load }
    }
}

impl Pool {
    fn engine_scope<'a>(&self, destinations: &'a Destinations) -> Scope<'a> {
        Scope { limit: self.limit, input: None, destinations }
    }

    /// Gives a voice lanes if there is room, or if it outranks enough of those that have them.
    pub(super) fn admit(
        &mut self,
        slot: usize,
        rank: Rank,
        offset: usize,
        destinations: &Destinations,
    ) -> Result<(), RefuseReason> {
        let voice = self.table.slots[slot].as_mut().ok_or(RefuseReason::NoVoice)?;
        voice.load = voice.channels().div_ceil(2).min(self.limit.voices);
        let (load, input) = (voice.load, voice.destination);
        let has_lanes = self.banks[voice.bank].has_room(voice.channels());
        let engine = self.engine_scope(destinations);
        // An input's victim makes room in the engine too, but the engine's may not be in the input.
        if !Scope::around(input, destinations).all(|scope| self.could_fit(scope, 1, rank)) {
            return Err(RefuseReason::Budget);
        } else if !has_lanes || !self.could_fit(engine, load, rank) {
            return Err(RefuseReason::NoVoice);
        }
        Scope::around(input, destinations).for_each(|scope| self.make_room(scope, 1, StopReason::Budget));
        self.make_room(engine, load, StopReason::Reclaimed);

        let voice = self.table.slots[slot].as_mut().ok_or(RefuseReason::NoVoice)?;
        let bank = &mut self.banks[voice.bank];
        voice.enter(bank, slot, offset, self.declick, self.sample_rate);
        voice.is_counted = true;
        self.load += load;
        Ok(())
    }

    /// Makes room for a voice in its groups. Their victims stop, since a virtual voice would still be in the group.
    pub(super) fn join_groups(&mut self, slot: usize, rank: Rank) -> Result<(), RefuseReason> {
        let Some(groups) = self.table.slots[slot].as_ref().map(|voice| voice.groups) else { return Ok(()) };
        for &group in groups.iter().flatten() {
            if self.is_full(group)
                && self.weakest_of(group).is_none_or(|(_, other)| !rank.displaces(&other, group.limit.stealing))
            {
                return Err(RefuseReason::Concurrency);
            }
        }
        for &group in groups.iter().flatten() {
            if self.is_full(group)
                && let Some((victim, _)) = self.weakest_of(group)
            {
                self.uncount(victim);
                self.table.slots[victim].iter_mut().for_each(|voice| voice.stop(StopReason::Concurrency, self.declick));
                self.watch(victim);
            }
        }
        Ok(())
    }

    /// Has a voice that is starting count in its groups.
    pub(super) fn enrol(&mut self, slot: usize) {
        if let Some(voice) = &self.table.slots[slot] {
            self.table.groups.join(slot, voice.groups.iter().flatten().map(|limit| limit.group));
        }
    }

    /// A voice that is stopping does not count.
    fn is_full(&mut self, GroupLimit { group, limit }: GroupLimit) -> bool {
        let VoiceTable { slots, groups, .. } = &mut self.table;
        if groups.size(group) >= limit.voices {
            groups.prune(group, |slot| slots[slot].as_ref().is_none_or(|voice| voice.stop_reason.is_some()));
        }
        groups.size(group) >= limit.voices
    }

    fn weakest_of(&self, GroupLimit { group, limit }: GroupLimit) -> Option<(usize, Rank)> {
        let rank = |slot: usize| Some((slot, Rank::of(self.table.slots[slot].as_deref()?)));
        self.table.groups.slots(group).filter_map(rank).min_by(|a, b| a.1.compare(&b.1, limit.stealing))
    }

    fn members(&self, scope: Scope<'_>) -> impl Iterator<Item = (usize, &Voice)> {
        let holders = self.banks.iter().flat_map(|bank| bank.holders());
        let voices = holders.filter_map(|slot| Some((slot, self.table.slots[slot].as_deref()?)));
        voices.filter(move |(_, voice)| voice.is_counted && scope.contains(voice))
    }

    /// By how much `cost` more would be over the limit.
    fn excess(&self, scope: Scope<'_>, cost: usize) -> usize {
        let load = if scope.input.is_some() { self.members(scope).count() } else { self.load };
        (load + cost).saturating_sub(scope.limit.voices)
    }

    fn could_fit(&self, scope: Scope<'_>, cost: usize, rank: Rank) -> bool {
        let excess = self.excess(scope, cost);
        let outranked = self.members(scope).filter(|(_, other)| rank.displaces(&Rank::of(other), scope.limit.stealing));
        outranked.map(|(_, other)| scope.cost(other)).take(excess).sum::<usize>() >= excess
    }

    fn make_room(&mut self, scope: Scope<'_>, cost: usize, reason: StopReason) {
        while self.excess(scope, cost) > 0 {
            let weakest =
                self.members(scope).min_by(|a, b| Rank::of(a.1).compare(&Rank::of(b.1), scope.limit.stealing));
            let Some((victim, _)) = weakest else { break };
            self.reclaim(victim, reason);
        }
    }

    /// Runs after a limit has changed, or a voice has moved.
    pub(super) fn enforce_limits(&mut self, destinations: &Destinations) {
        for input in destinations.limited() {
            Scope::around(input, destinations).take(1).for_each(|scope| self.make_room(scope, 0, StopReason::Budget));
        }
        self.make_room(self.engine_scope(destinations), 0, StopReason::Budget);
    }

    fn reclaim(&mut self, slot: usize, reason: StopReason) {
        self.uncount(slot);
        Gauges::count(&self.gauges.steals);
        match &mut self.table.slots[slot] {
            Some(voice) if voice.can_wait() => voice.give_way(self.declick),
            Some(voice) => voice.stop(reason, self.declick),
            None => {}
        }
        self.watch(slot);
    }

    pub(super) fn uncount(&mut self, slot: usize) {
        if let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| voice.is_counted) {
            voice.is_counted = false;
            self.load -= voice.load;
        }
    }

    /// Lets the best of the virtual voices try for lanes.
    pub(super) fn hear_challenges(&mut self, out: &mut Outlets<'_>) {
        let (table, VoiceLimit { voices: most, stealing }) = (&mut self.table, self.limit);
        let voices = table.watched.iter().filter_map(|&slot| Some((table.slots[slot].as_deref()?, slot)));
        let waiting = voices.filter(|(voice, _)| voice.phase == Phase::Virtual && !voice.is_about_to_stop());
        table.challengers.clear();
        table.challengers.extend(
            waiting
                .filter(|(voice, _)| !voice.is_paused() && !voice.is_culled)
                .map(|(voice, slot)| (Rank::of(voice), slot)),
        );
        // Twice as many, since some will be turned away by a full input while the engine has room.
        if table.challengers.len() > 2 * most {
            table.challengers.select_nth_unstable_by(2 * most, |a, b| b.0.compare(&a.0, stealing));
            table.challengers.truncate(2 * most);
        }
        table.challengers.sort_unstable_by(|a, b| b.0.compare(&a.0, stealing));
        let mut full_input = None;
        for index in 0..self.table.challengers.len() {
            let (rank, slot) = self.table.challengers[index];
            let Some((id, input)) = self.table.slots[slot].as_ref().map(|voice| (voice.id, voice.destination)) else {
                continue;
            };
            if full_input == Some(input) {
                continue;
            }
            match self.admit(slot, rank.as_challenger(), 0, out.destinations) {
                Ok(()) => out.reporter.send(self.frame, News::Resumed(id)),
                Err(RefuseReason::Budget) => full_input = Some(input),
                Err(_) => break,
            }
        }
    }
}
