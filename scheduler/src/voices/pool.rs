//! Every voice, from its play to its stop.
//!
//! A steady voice costs nothing here: only those on the watch list are looked at. No decision depends on a slot number,
//! because which slots are free depends on when the control side last read its events.

use std::sync::Arc;

use basedrop::Owned;
use tonegraph_graph::voice::{Destinations, LANES, Stealing, VoiceLimit};
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::bank::Finding;
use super::feed::Verdict;
use super::groups::Groups;
use super::ranking::Rank;
use super::voice::Phase;
use super::{Bank, Gauges, Voice};
use crate::message::{News, VoiceChange};
use crate::render::Reporter;
use crate::tween::Glide;
use crate::{Anchor, Placing, RefuseReason, Settings, StopReason, VoiceId};

pub(crate) const MAX_TEMPLATES: usize = 64;
/// Each time that the pool doubles, every template gets another bank.
const MAX_BANKS: usize = 18 * MAX_TEMPLATES;

/// How often virtual voices challenge the rendered ones.
const CHALLENGE_SECONDS: f64 = 0.05;

/// For how long a placed voice outlasts its clip, while its filters ring out.
const PLACED_TAIL_SECONDS: f64 = 0.005;

/// All that grows with the number of voices. The control side sends a larger one before this one could fill up.
#[derive(Default)]
pub(crate) struct VoiceTable {
    pub(super) slots: Vec<Option<Owned<Voice>>>,
    pub(super) watched: Vec<usize>,
    /// The voices that have started. One that is stopping stays in its groups until one of those is full.
    pub(super) groups: Groups,
    ended: Vec<(usize, u64)>,
    pub(super) challengers: Vec<(Rank, usize)>,
}

impl VoiceTable {
    pub fn with_capacity(voices: usize) -> Self {
        Self {
            slots: std::iter::repeat_with(|| None).take(voices).collect(),
            // Within a block, a voice can leave the list and then be put back at its end.
            watched: Vec::with_capacity(2 * voices),
            groups: Groups::with_capacity(voices),
            ended: Vec::with_capacity(voices),
            challengers: Vec::with_capacity(voices),
        }
    }
}

/// What the pool writes to.
pub(crate) struct Outlets<'a> {
    pub destinations: &'a mut Destinations,
    pub reporter: &'a mut Reporter,
}

pub(crate) struct Pool {
    pub(super) table: VoiceTable,
    #[expect(clippy::vec_box, reason = "a bank arrives in a box, which must not be freed here")]
    pub(super) banks: Vec<Box<Bank>>,
    wire: Box<[Block; LANES]>,
    /// The voices counted towards the limit.
    pub(super) load: usize,
    pub(super) limit: VoiceLimit,
    may_be_over_limit: bool,
    pub(super) gauges: Arc<Gauges>,
    arrivals: u64,
    pub(super) declick: Glide,
    challenge_frames: u64,
    next_challenge: u64,
    placed_tail_frames: u64,
    pub(super) sample_rate: u32,
    /// The first frame of the block under way.
    pub(super) frame: u64,
}

impl Pool {
    /// Runs on the control side.
    pub fn new(settings: &Settings, gauges: Arc<Gauges>) -> Self {
        Self {
            table: VoiceTable::default(),
            banks: Vec::with_capacity(MAX_BANKS),
            wire: Box::default(),
            load: 0,
            limit: VoiceLimit { voices: settings.max_voices, stealing: Stealing::default() },
            may_be_over_limit: false,
            gauges,
            arrivals: 0,
            declick: Glide::declick(settings.ramp_blocks()),
            challenge_frames: u64::from(settings.blocks(CHALLENGE_SECONDS)) * BLOCK_FRAMES as u64,
            next_challenge: 0,
            placed_tail_frames: u64::from(settings.blocks(PLACED_TAIL_SECONDS)) * BLOCK_FRAMES as u64,
            sample_rate: settings.sample_rate,
            frame: 0,
        }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut VoiceTable) {
        larger.slots[..self.table.slots.len()].swap_with_slice(&mut self.table.slots);
        larger.watched.extend_from_slice(&self.table.watched);
        larger.groups.adopt(&self.table.groups);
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
        self.may_be_over_limit |= matches!(change, VoiceChange::Route(_));
        self.visit(id, |voice, _| voice.change(change));
    }

    pub fn place(&mut self, placing: &Placing) {
        let slot = placing.voice.slot();
        let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| voice.id == placing.voice) else { return };
        let bank = &mut self.banks[voice.bank];
        voice.place(placing, bank);
        if voice.is_culled && voice.is_counted && voice.can_wait() {
            voice.give_way(self.declick);
            self.uncount(slot);
            self.watch(slot);
        }
    }

    /// Visits a voice, unless it has ended, and puts it on the watch list.
    pub fn visit(&mut self, id: VoiceId, visit: impl FnOnce(&mut Voice, Glide)) {
        if let Some(voice) = self.table.slots[id.slot()].as_mut().filter(|voice| voice.id == id) {
            // One that is returning has been playing all along, so a change takes its usual time.
            if voice.is_return && voice.phase == Phase::Waiting(self.frame) {
                voice.phase = Phase::Virtual;
            }
            visit(voice, self.declick);
            self.watch(id.slot());
        }
    }

    /// Visits the voices of one destination, and puts them on the watch list.
    pub fn each_in(&mut self, destination: u32, mut visit: impl FnMut(&mut Voice)) {
        // By way of the watch list and the lanes, so that the order of their events doesn't follow slot numbers.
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
                visit(voice);
            }
        }
        self.may_be_over_limit = true;
    }

    /// Has a destination's voices follow its new rules.
    pub fn review_input(&mut self, destination: u32) {
        self.each_in(destination, |_| ());
    }

    pub fn set_limit(&mut self, limit: VoiceLimit) {
        (self.limit, self.may_be_over_limit) = (limit, true);
    }

    pub(super) fn watch(&mut self, slot: usize) {
        if let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| !voice.is_watched) {
            voice.is_watched = true;
            self.table.watched.push(slot);
        }
    }

    pub fn render(&mut self, out: &mut Outlets<'_>) {
        if std::mem::take(&mut self.may_be_over_limit) {
            self.enforce_limits(out.destinations);
        }
        if self.frame >= self.next_challenge {
            self.next_challenge += self.challenge_frames;
            self.hear_challenges(out);
        }
        // All starts come first, so that a victim's fade begins in this block wherever it is on the list.
        (0..self.table.watched.len()).for_each(|index| self.wake(self.table.watched[index], out));
        self.banks.iter_mut().for_each(|bank| bank.glide());
        let (mut visited, mut kept) = (0, 0);
        while let Some(&slot) = self.table.watched.get(visited) {
            visited += 1;
            if self.attend(slot, out) {
                self.table.watched[kept] = slot;
                kept += 1;
            }
        }
        self.table.watched.truncate(kept);
        self.gauges.show_load(self.load);

        for (number, bank) in self.banks.iter_mut().enumerate() {
            bank.render(&mut self.wire, out.destinations, (self.frame, self.sample_rate), |finding| match finding {
                Finding::Ended { slot, offset } => self.table.ended.push((slot, self.frame + offset as u64)),
                Finding::Fault { stage, fault } => {
                    out.reporter.send(self.frame, News::StageFault { bank: number, stage, fault })
                }
            });
        }
        for index in 0..self.table.ended.len() {
            let (slot, frame) = self.table.ended[index];
            self.see_clip_end(slot, frame, out);
        }
        self.table.ended.clear();
        self.frame += BLOCK_FRAMES as u64;
    }

    /// Starts a waiting voice if it is due.
    fn wake(&mut self, slot: usize, out: &mut Outlets<'_>) {
        self.follow_anchor(slot);
        let Some(voice) = &mut self.table.slots[slot] else { return };
        let is_held = out.destinations.rules(voice.destination).is_paused;
        voice.hold(is_held, self.declick);
        let Phase::Waiting(start) = voice.phase else { return };
        let is_due = start < self.frame + BLOCK_FRAMES as u64 && !voice.is_paused();
        if let Some(reason) = voice.stop_reason.filter(|_| !is_due || voice.has_faded_out()) {
            let frame = if is_due { start } else { self.frame };
            out.reporter.send(frame, News::Started(voice.id));
            self.finish(slot, frame, reason, out);
        } else if is_due {
            voice.start_offset = (start - self.frame) as usize;
            self.start(slot, (start - self.frame) as usize, out);
        } else {
            voice.advance_params();
            voice.phase = Phase::Waiting(start.saturating_add(if voice.is_paused() { BLOCK_FRAMES as u64 } else { 0 }));
        }
    }

    /// Brings one watched voice up to date, and returns whether it must stay watched.
    fn attend(&mut self, slot: usize, out: &mut Outlets<'_>) -> bool {
        let Some(voice) = &mut self.table.slots[slot] else { return false };
        if let Phase::Waiting(_) = voice.phase {
            return true;
        }
        let offset = std::mem::take(&mut voice.start_offset);
        let bank = &mut self.banks[voice.bank];
        if voice.has_faded_out() {
            let reason = voice.stop_reason.unwrap_or(StopReason::Explicit);
            return self.finish(slot, self.frame, reason, out);
        } else if let Some(end) = voice
            .tail_end
            .filter(|&end| end + u64::from(voice.placement.is_some()) * self.placed_tail_frames <= self.frame)
        {
            return self.finish(slot, end, StopReason::Finished, out);
        } else if voice.phase != Phase::Virtual && voice.has_given_way() {
            voice.leave(bank);
            out.reporter.send(self.frame, News::Virtualised(voice.id));
        }
        voice.announce(out.destinations);
        match voice.review_supply(bank, self.declick) {
            Verdict::End => voice.stop(StopReason::Finished, Glide::default()),
            Verdict::Fail => voice.stop(StopReason::ClipFailed, self.declick),
            Verdict::FadeOut { is_starved: true } => {
                Gauges::count(&self.gauges.underruns);
                out.reporter.send(self.frame, News::Starved(voice.id));
            }
            _ => {}
        }
        let was_still = voice.is_still();
        let is_steady = voice.advance(bank, self.declick, self.sample_rate);
        if voice.phase == Phase::Virtual
            && !(was_still && voice.is_still())
            && let Some(end) = voice.keep_time(offset)
        {
            return self.finish(slot, self.frame + end as u64, StopReason::Finished, out);
        }
        voice.is_watched = !is_steady || voice.tail_end.is_some() || !voice.is_counted;
        voice.is_watched
    }

    /// Moves a waiting voice's start to where its anchor now is. If that has ended, the last such frame holds.
    fn follow_anchor(&mut self, slot: usize) {
        let Some(anchor) = self.table.slots[slot].as_ref().and_then(|voice| voice.anchor) else { return };
        let (Anchor::Elapsed(id, _) | Anchor::End(id, _)) = anchor;
        let leader = self.table.slots[id.slot()].as_ref().filter(|leader| leader.id == id);
        let frame =
            leader.and_then(|leader| leader.frame_of(anchor, &self.banks[leader.bank], self.frame, self.sample_rate));
        if let Some(voice) = &mut self.table.slots[slot] {
            match (&mut voice.phase, frame) {
                (Phase::Waiting(start), Some(frame)) => *start = frame.max(self.frame),
                _ => voice.anchor = None,
            }
        }
    }

    fn start(&mut self, slot: usize, offset: usize, out: &mut Outlets<'_>) {
        let Some(rank) = self.table.slots[slot].as_deref().map(Rank::of) else { return };
        let is_culled = self.table.slots[slot].as_ref().is_some_and(|voice| voice.is_culled && voice.can_wait());
        let admission = self.join_groups(slot, rank).and_then(|()| match is_culled {
            true => Err(RefuseReason::Inaudible),
            false => self.admit(slot, rank, offset, out.destinations),
        });
        self.enrol(slot);
        let Some(voice) = &mut self.table.slots[slot] else { return };
        let (id, frame) = (voice.id, self.frame + offset as u64);
        if voice.is_return {
            match admission {
                Ok(()) => out.reporter.send(frame, News::Resumed(id)),
                Err(_) => voice.phase = Phase::Virtual,
            }
            return;
        }
        let Err(reason) = admission else { return out.reporter.send(frame, News::Started(id)) };
        if reason != RefuseReason::Concurrency && !is_culled {
            Gauges::count(&self.gauges.misses);
        }
        if voice.can_wait() && reason != RefuseReason::Concurrency {
            voice.phase = Phase::Virtual;
            out.reporter.send(frame, News::Started(id));
            out.reporter.send(frame, News::Virtualised(id));
        } else {
            self.table.slots[slot] = None;
            self.table.groups.leave(slot);
            out.reporter.send(frame, News::Refused(id, reason));
        }
    }

    fn see_clip_end(&mut self, slot: usize, frame: u64, out: &mut Outlets<'_>) {
        let Some(voice) = self.table.slots[slot].as_mut().filter(|voice| !voice.is_seeking()) else { return };
        let tail = u64::from(self.banks[voice.bank].tail_frames);
        if tail > 0 || voice.placement.is_some() {
            voice.tail_end.get_or_insert(frame + tail);
            self.watch(slot);
            return;
        }
        if voice.is_watched {
            // Its slot may be reused before the next block looks at the list.
            self.table.watched.retain(|&watched| watched != slot);
        }
        self.finish(slot, frame, StopReason::Finished, out);
    }

    /// Ends a voice, whose memory goes to the collector. Returns `false`, for `attend`.
    fn finish(&mut self, slot: usize, frame: u64, reason: StopReason, out: &mut Outlets<'_>) -> bool {
        self.uncount(slot);
        self.table.groups.leave(slot);
        if let Some(mut voice) = self.table.slots[slot].take() {
            let bank = voice.bank;
            voice.leave(&mut self.banks[bank]);
            voice.announce(out.destinations);
            out.reporter.send(frame, News::Stopped(voice.id, voice.stop_reason.unwrap_or(reason)));
        }
        false
    }
}
