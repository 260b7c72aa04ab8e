//! Which voices get lanes: the engine's limit, and those of voice inputs.

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::voice::{Destinations, Stealing, VoiceLimit};

use super::bank::VoiceAddress;
use super::context::Context;
use super::gauges::Gauges;
use super::play::LivePlay;
use super::ranking::Rank;
use super::table::PlayTable;
use super::voice::{Phase, Voice};
use crate::event::{PlayEvent, RefuseReason, StopReason};
use crate::ids::PlayId;
use crate::settings::Settings;

/// How often virtual voices challenge the rendered ones.
const CHALLENGE_S: f64 = 0.05;
/// A virtual voice whose fade out has fewer blocks left is not worth lanes.
const BRIEF_FADE_BLOCKS: u32 = 64;

/// The voices that one limit is about: an input's and those below it, or all.
#[derive(Clone, Copy)]
struct Scope {
    limit: VoiceLimit,
    input: Option<u32>,
}

impl Scope {
    fn of_input(input: u32, destinations: &Destinations) -> Option<Self> {
        Some(Self { limit: destinations.rules(input).limit?, input: Some(input) })
    }

    /// Those of the inputs from `input` upwards.
    fn around(input: u32, destinations: &Destinations) -> impl Iterator<Item = Self> {
        destinations.lineage(input).filter_map(|input| Self::of_input(input, destinations))
    }

    /// The engine counts pairs of channels, since those take its lanes. An input counts voices.
    fn cost(self, voice: &Voice) -> usize {
        if self.input.is_some() { 1 } else { voice.load }
    }

    /// Its voices that count, with the rank and the cost of each.
    fn members<'a>(self, table: &'a PlayTable, context: &'a Context<'_>) -> impl Iterator<Item = Member> + 'a {
        let contains = move |play: &LivePlay, voice: &Voice| {
            let mut lineage = context.destinations.lineage(play.destination_of(voice));
            self.input.is_none_or(|input| lineage.any(|slot| slot == input))
        };
        context.banks.holders().filter_map(move |address| {
            let (play, voice) = table.voice(address).filter(|(play, voice)| voice.load > 0 && contains(play, voice))?;
            Some(Member { play: play.id, address, rank: Rank::of_voice(play, address.index), cost: self.cost(voice) })
        })
    }

    /// By how much `cost` more would be over the limit.
    fn excess(self, cost: usize, table: &PlayTable, context: &Context<'_>) -> usize {
        let load = if self.input.is_some() { self.members(table, context).count() } else { context.banks.load };
        (load + cost).saturating_sub(self.limit.voices)
    }

    fn could_fit(self, cost: usize, rank: Rank, table: &PlayTable, context: &Context<'_>) -> bool {
        let excess = self.excess(cost, table, context);

        let outranked = self.members(table, context).filter(|other| rank.displaces(&other.rank, self.limit.stealing));
        outranked.map(|other| other.cost).take(excess).sum::<usize>() >= excess
    }

    fn make_room(self, cost: usize, reason: StopReason, table: &mut PlayTable, context: &mut Context<'_>) {
        while self.excess(cost, table, context) > 0 {
            let weakest = self.members(table, context).min_by(|a, b| a.rank.compare(&b.rank, self.limit.stealing));
            let Some(victim) = weakest else { break };
            let Some(play) = table.watch(victim.play) else { break };
            let can_wait = play.can_wait(&play.voices[victim.address.index]);
            let voice = &mut play.voices[victim.address.index];
            if can_wait {
                voice.give_way(context.declick, context.banks);
            } else {
                voice.uncount(context.banks);
                voice.lose(reason, context.declick);
            }
            Gauges::count(&context.gauges.steals);
        }
    }
}

struct Member {
    play: PlayId,
    address: VoiceAddress,
    rank: Rank,
    cost: usize,
}

/// A voice that asks for lanes.
#[derive(Clone, Copy)]
pub(super) struct Applicant {
    pub play: PlayId,
    pub index: usize,
    pub rank: Rank,
}

pub(super) struct Budget {
    limit: VoiceLimit,
    /// A limit has changed, or a play has moved.
    pub may_be_exceeded: bool,
    /// It is filled and emptied within a block, and never grows.
    pub challengers: Vec<Applicant>,
    challenge_frames: u64,
    next_challenge: u64,
}

impl Budget {
    pub fn new(settings: &Settings) -> Self {
        Self {
            limit: VoiceLimit { voices: settings.max_voices, stealing: Stealing::default() },
            may_be_exceeded: false,
            challengers: Vec::new(),
            challenge_frames: u64::from(settings.blocks(CHALLENGE_S)) * BLOCK_FRAMES as u64,
            next_challenge: 0,
        }
    }

    pub fn set_limit(&mut self, limit: VoiceLimit) {
        self.limit = limit;
        self.may_be_exceeded = true;
    }

    fn engine(&self) -> Scope {
        Scope { limit: self.limit, input: None }
    }

    /// Makes room for a voice, if there is any or it outranks enough of those that have lanes. Returns what it will count for.
    pub fn make_room(
        &self,
        applicant: Applicant,
        table: &mut PlayTable,
        context: &mut Context<'_>,
    ) -> Result<usize, RefuseReason> {
        let Applicant { play: id, index, rank } = applicant;
        let play = table.get(id).ok_or(RefuseReason::NoVoice)?;
        let voice = &play.voices[index];
        let input = play.destination_of(voice);
        let load = voice.lanes().div_ceil(2).min(self.limit.voices);
        let has_lanes = voice.has_room(context.banks);

        let is_unlimited = Scope::around(input, context.destinations).next().is_none();
        if has_lanes && is_unlimited && context.banks.load + load <= self.limit.voices {
            return Ok(load);
        }

        // An input's victim makes room in the engine too, but the engine's may not be in the input.
        if !Scope::around(input, context.destinations).all(|scope| scope.could_fit(1, rank, table, context)) {
            return Err(RefuseReason::Budget);
        } else if !has_lanes || !self.engine().could_fit(load, rank, table, context) {
            return Err(RefuseReason::NoVoice);
        }
        for depth in 0.. {
            let Some(scope) = Scope::around(input, context.destinations).nth(depth) else { break };
            scope.make_room(1, StopReason::Budget, table, context);
        }
        self.engine().make_room(load, StopReason::Reclaimed, table, context);

        Ok(load)
    }

    /// Has voices give way to a limit that has changed, and now and then lets the virtual ones try for lanes.
    #[inline]
    pub fn review(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        if self.may_be_exceeded {
            self.may_be_exceeded = false;
            self.enforce_limits(table, context);
        }
        if context.frame >= self.next_challenge {
            self.next_challenge += self.challenge_frames;
            self.find_challengers(table);
            self.hear_challengers(table, context);
        }
    }

    fn enforce_limits(&self, table: &mut PlayTable, context: &mut Context<'_>) {
        let mut last = None;
        while let Some(input) = context.destinations.next_limited(last) {
            if let Some(scope) = Scope::of_input(input, context.destinations) {
                scope.make_room(0, StopReason::Budget, table, context);
            }
            last = Some(input);
        }
        self.engine().make_room(0, StopReason::Budget, table, context);
    }

    /// Lists the best of the virtual voices, best first.
    fn find_challengers(&mut self, table: &PlayTable) {
        let best_first = |a: &Applicant, b: &Applicant| b.rank.compare(&a.rank, self.limit.stealing);
        // Twice as many as fit, since some will be turned away by a full input while the engine has room.
        let most = (2 * self.limit.voices).min(self.challengers.capacity() / 2);
        let keep_the_best = |challengers: &mut Vec<Applicant>| {
            if challengers.len() > most {
                challengers.select_nth_unstable_by(most, best_first);
                challengers.truncate(most);
            }
        };
        self.challengers.clear();
        for play in table.watched.iter().filter_map(|&id| table.get(id)) {
            let is_leaving = play.stop_reason.is_some() && play.timeline.fade.blocks_left() < BRIEF_FADE_BLOCKS;
            if is_leaving || play.timeline.is_paused() || play.is_culled {
                continue;
            }
            for (index, voice) in play.voices.iter().enumerate() {
                if voice.phase == Phase::Virtual && voice.loss.is_none() {
                    if self.challengers.len() == self.challengers.capacity() {
                        keep_the_best(&mut self.challengers);
                    }
                    self.challengers.push(Applicant { play: play.id, index, rank: Rank::of_voice(play, index) });
                }
            }
        }
        keep_the_best(&mut self.challengers);
        self.challengers.sort_unstable_by(best_first);
    }

    fn hear_challengers(&self, table: &mut PlayTable, context: &mut Context<'_>) {
        let mut full_input = None;
        for &challenger in &self.challengers {
            let input = table.get(challenger.play).map(|play| play.destination_of(&play.voices[challenger.index]));
            if input == full_input {
                continue;
            }
            let applicant = Applicant { rank: challenger.rank.as_challenger(), ..challenger };
            match self.make_room(applicant, table, context) {
                Ok(load) => {
                    if let Some(play) = table.get_mut(challenger.play) {
                        play.take_lanes(challenger.index, load, context.declick, context);
                    }
                    context.report(context.frame, challenger.play, PlayEvent::Resumed);
                }
                Err(RefuseReason::Budget) => full_input = input,
                Err(_) => break,
            }
        }
    }
}
