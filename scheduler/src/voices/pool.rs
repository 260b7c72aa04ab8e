//! Every voice, from its play to its stop.
//!
//! A steady voice costs nothing here: only those on the watch list are looked at. No decision depends on a slot number,
//! because which slots are free depends on when the control side last read its events.

use basedrop::Owned;
use tonegraph_graph::voice::{Destinations, LANES};
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::bank::Finding;
use super::ranking::Rank;
use super::voice::Phase;
use super::{Bank, Voice};
use crate::message::{News, VoiceChange};
use crate::render::Reporter;
use crate::tween::Glide;
use crate::{RefuseReason, Settings, StopReason, VoiceId};

pub(crate) const MAX_TEMPLATES: usize = 64;

/// How often virtual voices challenge the rendered ones.
const CHALLENGE_SECONDS: f64 = 0.05;

/// All that grows with the number of voices. The control side sends a larger one before this one could fill up.
#[derive(Default)]
pub(crate) struct VoiceTable {
    slots: Vec<Option<Owned<Voice>>>,
    watched: Vec<usize>,
    ended: Vec<(usize, u64)>,
    challengers: Vec<(Rank, usize)>,
}

impl VoiceTable {
    pub fn with_capacity(voices: usize) -> Self {
        Self {
            slots: std::iter::repeat_with(|| None).take(voices).collect(),
            // Within a block, a voice can leave the list and then be put back at its end.
            watched: Vec::with_capacity(2 * voices),
            ended: Vec::with_capacity(voices),
            challengers: Vec::with_capacity(voices),
        }
    }
}

pub(crate) struct Pool {
    table: VoiceTable,
    #[expect(clippy::vec_box, reason = "a bank arrives in a box, which must not be freed here")]
    banks: Vec<Box<Bank>>,
    wire: Box<[Block; LANES]>,
    /// The voices counted towards `max_voices`.
    load: usize,
    max_voices: usize,
    arrivals: u64,
    declick: Glide,
    challenge_frames: u64,
    sample_rate: u32,
    /// The first frame of the block under way.
    frame: u64,
}

impl Pool {
    /// Runs on the control side.
    pub fn new(settings: &Settings) -> Self {
        Self {
            table: VoiceTable::default(),
            banks: Vec::with_capacity(MAX_TEMPLATES),
            wire: Box::default(),
            load: 0,
            max_voices: settings.max_voices,
            arrivals: 0,
            declick: Glide::declick(settings.ramp_blocks()),
            challenge_frames: u64::from(settings.blocks(CHALLENGE_SECONDS)) * BLOCK_FRAMES as u64,
            sample_rate: settings.sample_rate,
            frame: 0,
        }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut VoiceTable) {
        larger.slots[..self.table.slots.len()].swap_with_slice(&mut self.table.slots);
        larger.watched.extend_from_slice(&self.table.watched);
        std::mem::swap(&mut self.table, larger);
    }

    pub fn add_bank(&mut self, bank: &mut Option<Box<Bank>>) {
        self.banks.extend(bank.take());
    }

    pub fn add(&mut self, mut voice: Owned<Voice>) {
        self.arrivals += 1;
        voice.arrival = self.arrivals;
        if let Phase::Waiting(start) = &mut voice.phase {
            *start = self.frame.max(*start);
        }
        let slot = voice.id.slot();
        self.table.slots[slot] = Some(voice);
        self.watch(slot);
    }

    pub fn change(&mut self, id: VoiceId, change: VoiceChange) {
        if let Some(voice) = self.table.slots[id.slot()].as_mut().filter(|voice| voice.id == id) {
            voice.change(change, self.declick);
            self.watch(id.slot());
        }
    }

    pub fn close_input(&mut self, destination: u32) {
        // By way of the watch list and the lanes, so that the order of the stop events doesn't follow slot numbers.
        let VoiceTable { slots, watched, .. } = &mut self.table;
        for slot in self.banks.iter().flat_map(|bank| bank.holders()) {
            if let Some(voice) =
                slots[slot].as_mut().filter(|voice| voice.destination == destination && !voice.is_watched)
            {
                voice.is_watched = true;
                watched.push(slot);
            }
        }
        for &slot in watched.iter() {
            if let Some(voice) = slots[slot].as_mut().filter(|voice| voice.destination == destination) {
                voice.stop(StopReason::InputRemoved, self.declick);
            }
        }
    }

    fn watch(&mut self, slot: usize) {
        if let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| !voice.is_watched) {
            voice.is_watched = true;
            self.table.watched.push(slot);
        }
    }

    pub fn render(&mut self, destinations: &mut Destinations, reporter: &mut Reporter) {
        if self.frame.is_multiple_of(self.challenge_frames) {
            self.hear_challenges(reporter);
        }
        // A voice that starts can put its victim on the list, so the list may grow meanwhile.
        let (mut visited, mut kept) = (0, 0);
        while let Some(&slot) = self.table.watched.get(visited) {
            visited += 1;
            if self.attend(slot, reporter) {
                self.table.watched[kept] = slot;
                kept += 1;
            }
        }
        self.table.watched.truncate(kept);

        for (number, bank) in self.banks.iter_mut().enumerate() {
            bank.render(&mut self.wire, destinations, (self.frame, self.sample_rate), |finding| match finding {
                Finding::Ended { slot, offset } => self.table.ended.push((slot, self.frame + offset as u64)),
                Finding::Fault { stage } => reporter.send(self.frame, News::StageReset { bank: number, stage }),
            });
        }
        for index in 0..self.table.ended.len() {
            let (slot, frame) = self.table.ended[index];
            self.see_clip_end(slot, frame, reporter);
        }
        self.table.ended.clear();
        self.frame += BLOCK_FRAMES as u64;
    }

    /// Brings one watched voice up to date, and returns whether it must stay watched.
    fn attend(&mut self, slot: usize, reporter: &mut Reporter) -> bool {
        let Some(voice) = &mut self.table.slots[slot] else { return false };
        let mut offset = 0;
        if let Phase::Waiting(start) = voice.phase {
            let is_due = start < self.frame + BLOCK_FRAMES as u64 && !voice.is_paused();
            if let Some(reason) = voice.stop_reason.filter(|_| !is_due || voice.has_faded_out()) {
                let frame = if is_due { start } else { self.frame };
                reporter.send(frame, News::Started(voice.id));
                return self.finish(slot, frame, reason, reporter);
            } else if !is_due {
                voice.phase =
                    Phase::Waiting(start.saturating_add(if voice.is_paused() { BLOCK_FRAMES as u64 } else { 0 }));
                return true;
            }
            offset = (start - self.frame) as usize;
            self.start(slot, offset, reporter);
        }
        let Some(voice) = &mut self.table.slots[slot] else { return false };
        let bank = &mut self.banks[voice.bank];
        if voice.has_faded_out() {
            let reason = voice.stop_reason.unwrap_or(StopReason::Explicit);
            return self.finish(slot, self.frame, reason, reporter);
        } else if let Some(end) = voice.tail_end.filter(|&end| end <= self.frame) {
            return self.finish(slot, end, StopReason::Finished, reporter);
        } else if voice.phase != Phase::Virtual && voice.has_given_way() {
            voice.leave(bank);
            reporter.send(self.frame, News::Virtualised(voice.id));
        }
        let is_steady = voice.advance(bank, self.declick, self.sample_rate);
        if voice.phase == Phase::Virtual
            && let Some(end) = voice.keep_time(offset)
        {
            return self.finish(slot, self.frame + end as u64, StopReason::Finished, reporter);
        }
        voice.is_watched = !is_steady || voice.tail_end.is_some() || !voice.is_counted;
        voice.is_watched
    }

    fn start(&mut self, slot: usize, offset: usize, reporter: &mut Reporter) {
        let Some(rank) = self.table.slots[slot].as_deref().map(Rank::of) else { return };
        let has_lanes = self.admit(slot, rank, offset);
        let Some(voice) = &mut self.table.slots[slot] else { return };
        let (id, frame) = (voice.id, self.frame + offset as u64);
        if has_lanes {
            reporter.send(frame, News::Started(id));
        } else if voice.can_wait() {
            voice.phase = Phase::Virtual;
            reporter.send(frame, News::Started(id));
            reporter.send(frame, News::Virtualised(id));
        } else {
            self.table.slots[slot] = None;
            reporter.send(frame, News::Refused(id, RefuseReason::NoVoice));
        }
    }

    /// Gives a voice lanes if there is room, or if it outranks enough of those that have them.
    fn admit(&mut self, slot: usize, rank: Rank, offset: usize) -> bool {
        let Some(voice) = &self.table.slots[slot] else { return false };
        let cost = self.cost(voice);
        if !self.banks[voice.bank].has_room(voice.channels()) {
            return false;
        }
        if self.load + cost > self.max_voices {
            let outranked = self.counted().filter(|(_, other)| Rank::of(other).compare(&rank).is_lt());
            if self.load + cost
                > self.max_voices + outranked.map(|(_, other)| self.cost(other)).take(cost).sum::<usize>()
            {
                return false;
            }
        }
        while self.load + cost > self.max_voices {
            let weakest = self.counted().min_by(|a, b| Rank::of(a.1).compare(&Rank::of(b.1)));
            let Some((victim, _)) = weakest else { break };
            self.reclaim(victim);
        }
        let Some(voice) = &mut self.table.slots[slot] else { return false };
        let bank = &mut self.banks[voice.bank];
        voice.enter(bank, slot, offset, self.declick.unless_unheard(self.frame == 0), self.sample_rate);
        voice.is_counted = true;
        self.load += cost;
        true
    }

    fn counted(&self) -> impl Iterator<Item = (usize, &Voice)> {
        let holders = self.banks.iter().flat_map(|bank| bank.holders());
        holders
            .filter_map(|slot| Some((slot, self.table.slots[slot].as_deref()?)))
            .filter(|(_, voice)| voice.is_counted)
    }

    fn cost(&self, voice: &Voice) -> usize {
        voice.channels().div_ceil(2).min(self.max_voices)
    }

    fn reclaim(&mut self, slot: usize) {
        self.uncount(slot);
        match &mut self.table.slots[slot] {
            Some(voice) if voice.can_wait() => voice.give_way(self.declick),
            Some(voice) => voice.stop(StopReason::Reclaimed, self.declick),
            None => {}
        }
        self.watch(slot);
    }

    fn uncount(&mut self, slot: usize) {
        let cost = self.table.slots[slot].as_deref().map_or(0, |voice| self.cost(voice));
        if self.table.slots[slot].as_mut().is_some_and(|voice| std::mem::take(&mut voice.is_counted)) {
            self.load -= cost;
        }
    }

    fn hear_challenges(&mut self, reporter: &mut Reporter) {
        let VoiceTable { slots, watched, challengers, .. } = &mut self.table;
        let voices = watched.iter().filter_map(|&slot| Some((slots[slot].as_deref()?, slot)));
        let waiting = voices.filter(|(voice, _)| voice.phase == Phase::Virtual && voice.stop_reason.is_none());
        challengers.clear();
        challengers
            .extend(waiting.filter(|(voice, _)| !voice.is_paused()).map(|(voice, slot)| (Rank::of(voice), slot)));
        if challengers.len() > self.max_voices {
            challengers.select_nth_unstable_by(self.max_voices, |a, b| b.0.compare(&a.0));
            challengers.truncate(self.max_voices);
        }
        challengers.sort_unstable_by(|a, b| b.0.compare(&a.0));
        for index in 0..self.table.challengers.len() {
            let (rank, slot) = self.table.challengers[index];
            if !self.admit(slot, rank.as_challenger(), 0) {
                break;
            }
            self.table.slots[slot].iter().for_each(|voice| reporter.send(self.frame, News::Resumed(voice.id)));
        }
    }

    fn see_clip_end(&mut self, slot: usize, frame: u64, reporter: &mut Reporter) {
        let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| !voice.is_seeking()) else { return };
        let tail = u64::from(self.banks[voice.bank].tail_frames);
        if tail > 0 {
            voice.tail_end.get_or_insert(frame + tail);
            self.watch(slot);
            return;
        }
        if voice.is_watched {
            // Its slot may be reused before the next block looks at the list.
            self.table.watched.retain(|&watched| watched != slot);
        }
        self.finish(slot, frame, StopReason::Finished, reporter);
    }

    /// Ends a voice, whose memory goes to the collector. Returns `false`, for `attend`.
    fn finish(&mut self, slot: usize, frame: u64, reason: StopReason, reporter: &mut Reporter) -> bool {
        self.uncount(slot);
        if let Some(mut voice) = self.table.slots[slot].take() {
            let bank = voice.bank;
            voice.leave(&mut self.banks[bank]);
            reporter.send(frame, News::Stopped(voice.id, voice.stop_reason.unwrap_or(reason)));
        }
        false
    }
}
