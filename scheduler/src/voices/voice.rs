//! A logical voice: one play of one clip, whether or not it has lanes.

use basedrop::Owned;
use tonegraph_graph::voice::{Ambisonic, Destinations, Lane, MAX_VOICE_PARAMS, Placement};
use tonegraph_graph::{BLOCK_FRAMES, Clip, Playhead, Ramp};

use super::feed::Verdict;
use super::{Bank, Supply};
use crate::message::VoiceChange;
use crate::tween::{Glide, Smoothed};
use crate::{Anchor, Feed, GroupLimit, Placing, StopReason, VoiceId};

/// Every voice has gain, pitch and pan, ahead of its template's parameters.
pub(crate) const BUILT_IN_PARAMS: usize = 3;
const GAIN: usize = 0;
pub(crate) const PITCH: usize = 1;
const PAN: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// It starts on this frame.
    Waiting(u64),
    /// It has lanes, of which this is the first.
    Rendered(usize),
    /// It keeps time without lanes.
    Virtual,
}

/// A play, checked and in the renderer's units.
#[derive(Clone)]
pub(crate) struct VoiceStart {
    pub playhead: Playhead,
    pub frame: u64,
    pub anchor: Option<Anchor>,
    pub groups: [Option<GroupLimit>; 3],
    pub bank: usize,
    pub destination: u32,
    pub priority: i32,
    pub keeps_time: bool,
    pub params: [f32; BUILT_IN_PARAMS + MAX_VOICE_PARAMS],
    pub fade_in: Option<Glide>,
    pub placement: Option<Placement>,
    pub ambisonic: Option<Ambisonic>,
    pub elapsed: Option<u64>,
    pub is_culled: bool,
}

pub(crate) struct Voice {
    pub(super) id: VoiceId,
    pub(super) phase: Phase,
    pub(super) bank: usize,
    pub(super) destination: u32,
    pub(super) priority: i32,
    /// Counts plays, to tell the older of two.
    pub(super) arrival: u64,
    /// Whether it counts towards `max_voices`. One that is fading out of its lanes does not.
    pub(super) is_counted: bool,
    /// For how many voices it counts.
    pub(super) load: usize,
    /// Whether it is on the list of voices that are looked at every block.
    pub(super) is_watched: bool,
    pub(super) stop_reason: Option<StopReason>,
    /// Its clip has ended, and its template's tail does so on this frame.
    pub(super) tail_end: Option<u64>,
    /// The frames of this block before it starts.
    pub(super) start_offset: usize,
    pub(super) anchor: Option<Anchor>,
    pub(super) groups: [Option<GroupLimit>; 3],
    /// It takes over from one that the control side put to sleep, and so has begun already.
    pub(super) is_return: bool,
    /// It is out of earshot, and wants no lanes.
    pub(super) is_culled: bool,
    pub(super) placement: Option<Placement>,
    ambisonic: Option<Ambisonic>,
    clip: Clip,
    supply: Option<Box<Supply>>,
    /// Only while it has no lanes, which have both of their own.
    playhead: Playhead,
    elapsed: u64,
    params: [Smoothed; BUILT_IN_PARAMS + MAX_VOICE_PARAMS],
    /// The fade in at its start and out at its stop.
    fade: Smoothed,
    /// The fade as it wins and loses its lanes.
    presence: Smoothed,
    /// The fade around a pause or a seek.
    transport: Smoothed,
    keeps_time: bool,
    /// It was stopped while paused. Any other fade stands still during a pause.
    fades_while_paused: bool,
    is_paused: bool,
    /// Its destination is paused.
    is_held: bool,
    /// The destination that its lanes are mixed into, and the one that they are fading out of.
    routed: u32,
    leaving: (u32, Smoothed),
    /// The destination that counts it as sounding.
    sounds_in: Option<u32>,
    pending_seek: Option<u64>,
}

impl Voice {
    /// Runs on the control side.
    pub fn new(id: VoiceId, start: VoiceStart, clip: Clip, feed: Option<Owned<Feed>>) -> Self {
        let mut fade = Smoothed::new(if start.fade_in.is_some() { 0.0 } else { 1.0 });
        fade.set(1.0, start.fade_in.unwrap_or_default());
        Self {
            id,
            phase: Phase::Waiting(start.frame),
            bank: start.bank,
            destination: start.destination,
            priority: start.priority,
            arrival: 0,
            is_counted: false,
            load: 0,
            is_watched: false,
            stop_reason: None,
            tail_end: None,
            start_offset: 0,
            anchor: start.anchor,
            groups: start.groups,
            is_return: start.elapsed.is_some(),
            is_culled: start.is_culled,
            placement: start.placement,
            ambisonic: start.ambisonic,
            supply: feed.map(|feed| Box::new(Supply::new(feed, clip.layout().channels()))),
            clip,
            elapsed: start.elapsed.unwrap_or(0),
            playhead: start.playhead,
            params: start.params.map(Smoothed::new),
            fade,
            presence: Smoothed::new(1.0),
            transport: Smoothed::new(1.0),
            keeps_time: start.keeps_time,
            fades_while_paused: false,
            is_paused: false,
            is_held: false,
            routed: start.destination,
            leaving: (0, Smoothed::new(0.0)),
            sounds_in: None,
            pending_seek: None,
        }
    }

    pub(super) fn channels(&self) -> usize {
        self.clip.layout().channels()
    }

    /// How loud it is meant to be, for ranking.
    pub(super) fn audibility(&self) -> f32 {
        let gain = self.params[GAIN].value().max(self.params[GAIN].goal());
        let gain = gain * self.placement.as_ref().map_or(1.0, Placement::gain);
        if self.is_paused() { 0.0 } else { gain * self.fade.value().max(self.fade.goal()) }
    }

    /// Whether it is worth keeping without lanes. A one-shot that can't be heard now is not heard late.
    pub(super) fn can_wait(&self) -> bool {
        self.stop_reason.is_none() && (self.keeps_time || self.playhead.is_looping() || self.is_paused())
    }

    pub(super) fn is_paused(&self) -> bool {
        self.is_paused || self.is_held
    }

    /// Follows its destination's pause.
    pub(super) fn hold(&mut self, is_held: bool, declick: Glide) {
        let was_paused = self.is_paused();
        self.is_held = is_held;
        if self.is_paused() != was_paused {
            self.follow_pause(declick);
        }
    }

    fn follow_pause(&mut self, glide: Glide) {
        let is_unheard = matches!(self.phase, Phase::Waiting(_));
        if self.is_paused() {
            self.transport.set(0.0, if is_unheard { Glide::default() } else { glide });
        } else if !self.is_seeking() {
            self.transport.set(1.0, glide.unless_unheard(is_unheard));
        }
    }

    pub fn route(&mut self, destination: u32) {
        self.destination = destination;
    }

    pub(super) fn place(&mut self, Placing { placement, blocks, is_culled, .. }: &Placing, bank: &mut Bank) {
        (self.placement, self.is_culled) = (Some(*placement), *is_culled);
        if let Phase::Rendered(first) = self.phase {
            bank.place(first, placement, *blocks);
        }
    }

    /// Keeps its destination's count of sounding voices up to date.
    pub(super) fn announce(&mut self, destinations: &mut Destinations) {
        let is_sounding = matches!(self.phase, Phase::Rendered(_)) && !self.is_paused();
        let before = std::mem::replace(&mut self.sounds_in, is_sounding.then_some(self.destination));
        if before != self.sounds_in {
            before.into_iter().for_each(|slot| destinations.count_voices(slot, -1));
            self.sounds_in.into_iter().for_each(|slot| destinations.count_voices(slot, 1));
        }
    }

    pub(super) fn is_seeking(&self) -> bool {
        self.pending_seek.is_some()
    }

    pub(super) fn change(&mut self, change: VoiceChange) {
        let is_unheard = matches!(self.phase, Phase::Waiting(_));
        match change {
            VoiceChange::Set { index, goal, glide } => self.params[index].set(goal, glide.unless_unheard(is_unheard)),
            VoiceChange::Stop(glide) => self.stop(StopReason::Explicit, glide),
            VoiceChange::Pause(glide) => {
                self.is_paused = true;
                self.follow_pause(glide);
            }
            VoiceChange::Resume(glide) => {
                if std::mem::take(&mut self.is_paused) {
                    self.follow_pause(glide);
                }
            }
            VoiceChange::Route(destination) => self.route(destination),
        }
    }

    /// A fed voice can seek only with a feed from the new position.
    pub fn seek(&mut self, clip_frame: u64, feed: Option<Owned<Feed>>, declick: Glide) {
        let is_unheard = matches!(self.phase, Phase::Waiting(_));
        match (&mut self.supply, feed) {
            (Some(_), None) => return,
            (Some(supply), Some(feed)) if is_unheard => supply.feed = feed,
            (Some(supply), feed) => supply.next = feed,
            (None, _) => {}
        }
        if is_unheard {
            self.playhead.seek(clip_frame);
        } else if self.pending_seek.replace(clip_frame).is_none() {
            self.transport.set(0.0, declick);
        }
        self.tail_end = None;
    }

    /// Its playhead, the frames that it has played, and the frames of this block before it starts.
    fn progress(&self, bank: &Bank) -> (Playhead, u64, u64) {
        let Phase::Rendered(first) = self.phase else { return (self.playhead, self.elapsed, 0) };
        let lane = bank.lane(first);
        (lane.playhead, lane.elapsed, lane.start_offset.into())
    }

    /// The frame on which it reaches an anchor, if it plays on from the block at `now`.
    pub(super) fn frame_of(&self, anchor: Anchor, bank: &Bank, now: u64, sample_rate: u32) -> Option<u64> {
        let (mut playhead, elapsed, offset) = self.progress(bank);
        playhead.set_pitch(self.params[PITCH].value(), self.clip.sample_rate(), sample_rate);
        let start = if let Phase::Waiting(start) = self.phase { start } else { now + offset };
        match anchor {
            Anchor::Elapsed(_, frames) => Some(start.saturating_add(frames).saturating_sub(elapsed)),
            Anchor::End(_, delay) => {
                self.tail_end.is_none().then(|| start.saturating_add(playhead.frames_left()).saturating_add(delay))
            }
        }
    }

    pub(super) fn review_supply(&mut self, bank: &Bank, declick: Glide) -> Verdict {
        let playhead = self.progress(bank).0;
        self.supply.as_mut().map_or(Verdict::CarryOn, |supply| supply.review(&playhead, declick))
    }

    /// A second stop can only bring the end nearer.
    pub fn stop(&mut self, reason: StopReason, glide: Glide) {
        let glide = glide.unless_unheard(matches!(self.phase, Phase::Waiting(_)));
        if self.stop_reason.is_none() || glide.blocks < self.fade.blocks_left() {
            self.fade.set(0.0, glide);
        }
        self.stop_reason.get_or_insert(reason);
        self.fades_while_paused = self.is_paused();
    }

    /// A long fade out is still worth hearing.
    pub(super) fn is_about_to_stop(&self) -> bool {
        self.stop_reason.is_some() && self.fade.blocks_left() < 64
    }

    pub(super) fn has_faded_out(&self) -> bool {
        self.stop_reason.is_some() && self.fade.has_reached_zero()
    }

    pub(super) fn give_way(&mut self, declick: Glide) {
        self.presence.set(0.0, declick);
    }

    pub(super) fn has_given_way(&self) -> bool {
        self.presence.has_reached_zero()
    }

    /// Takes lanes, and starts `offset` frames into the block. A start anywhere but the clip's first frame fades in.
    pub(super) fn enter(&mut self, bank: &mut Bank, slot: usize, offset: usize, declick: Glide, sample_rate: u32) {
        let is_return = self.phase == Phase::Virtual;
        self.presence = Smoothed::new(1.0);
        if is_return || (self.is_return && self.elapsed > 0) || self.playhead.position() > 0 {
            self.presence = Smoothed::new(0.0);
            self.presence.set(1.0, declick);
        }
        if offset > 0 {
            // A ramp spans a whole block, so a voice that joined one partway would start with a step.
            self.presence.wait();
            self.fade.wait();
        }
        self.playhead.set_pitch(self.params[PITCH].value(), self.clip.sample_rate(), sample_rate);
        let mut lane = Lane::default();
        lane.clip = Some(self.clip.clone());
        (lane.playhead, lane.elapsed) = (self.playhead, self.elapsed);
        (lane.start_offset, lane.step_at_rest, lane.ambisonic) = (offset as u8, self.playhead.step(), self.ambisonic);
        (self.routed, self.leaving.1) = (self.destination, Smoothed::new(0.0));
        lane.destination = self.destination;
        lane.transport = Ramp::steady(self.transport.value());
        lane.gain = Ramp::steady(self.gain());
        if let Some(first) = bank.occupy(slot, self.channels(), &lane) {
            self.phase = Phase::Rendered(first);
            self.placement.iter().for_each(|placement| bank.place(first, placement, 0));
            bank.each_lane(first, |lane, ramps| {
                self.supply.iter_mut().for_each(|supply| supply.exchange_window(lane));
                ramps
                    .iter_mut()
                    .zip(&self.params[BUILT_IN_PARAMS..])
                    .for_each(|(ramp, param)| *ramp = Ramp::steady(param.value()));
            });
        }
    }

    pub(super) fn leave(&mut self, bank: &mut Bank) {
        if let Phase::Rendered(first) = std::mem::replace(&mut self.phase, Phase::Virtual) {
            (self.playhead, self.elapsed) = (bank.lane(first).playhead, bank.lane(first).elapsed);
            if let Some(supply) = &mut self.supply {
                bank.each_lane(first, |lane, _| supply.exchange_window(lane));
            }
            bank.release(first);
        }
    }

    fn gain(&self) -> f32 {
        self.params[GAIN].value() * self.fade.value() * self.presence.value()
    }

    /// A tween keeps its time while the voice waits to start.
    pub(super) fn advance_params(&mut self) {
        self.params.iter_mut().for_each(|param| _ = param.advance());
    }

    /// Moves every tween on by a block, and writes the result to its lanes. Returns whether all is now steady.
    pub(super) fn advance(&mut self, bank: &mut Bank, declick: Glide, sample_rate: u32) -> bool {
        let playhead = self.progress(bank).0;
        let seek = self.pending_seek.take_if(|_| {
            self.transport.has_reached_zero()
                && self.supply.as_mut().is_none_or(|supply| supply.complete_seek(&playhead, declick))
        });
        if seek.is_some() && !self.is_paused() {
            self.transport.set(1.0, declick);
        }
        // One move ends before the next begins, since a lane has only two destinations.
        if self.routed != self.destination && !self.leaving.1.is_moving() {
            self.leaving = (std::mem::replace(&mut self.routed, self.destination), Smoothed::new(1.0));
            self.leaving.1.set(0.0, declick);
        }
        if self.is_paused() && self.transport.has_reached_zero() && !self.fades_while_paused {
            self.fade.wait();
        }
        let left_before = self.leaving.1.value();
        let pitch_before = self.params[PITCH].value();
        let mut was_moving = self.is_seeking() || self.supply.is_some();
        let fades = [&mut self.fade, &mut self.presence, &mut self.transport, &mut self.leaving.1];
        for smoothed in self.params[..BUILT_IN_PARAMS + bank.params].iter_mut().chain(fades) {
            was_moving |= smoothed.is_moving();
            smoothed.advance();
        }
        let (fed_gain, fed_transport, correction) =
            self.supply.as_ref().map_or((1.0, 1.0, 1.0), |supply| supply.factors());
        let (gain, pitch, clip_rate) =
            (self.gain() * fed_gain, self.params[PITCH].value() * correction, self.clip.sample_rate());
        let Phase::Rendered(first) = self.phase else {
            seek.into_iter().for_each(|frame| self.playhead.seek(frame));
            self.playhead.set_pitch(pitch, clip_rate, sample_rate);
            return false;
        };
        let doppler = bank.doppler(first);
        bank.each_lane(first, |lane, ramps| {
            seek.into_iter().for_each(|frame| lane.playhead.seek(frame));
            if pitch != pitch_before || self.supply.is_some() {
                lane.playhead.set_pitch(pitch, clip_rate, sample_rate);
                lane.step_at_rest = lane.playhead.step();
                lane.playhead.set_step(lane.step_at_rest, doppler);
            }
            lane.transport = lane.transport.then(self.transport.value() * fed_transport);
            lane.gain = lane.gain.then(gain);
            lane.destination = self.routed;
            lane.leaving = (left_before > 0.0)
                .then_some((self.leaving.0, Ramp { start: left_before, end: self.leaving.1.value() }));
            lane.pan = self.params[PAN].value();
            ramps
                .iter_mut()
                .zip(&self.params[BUILT_IN_PARAMS..])
                .for_each(|(ramp, param)| *ramp = ramp.then(param.value()));
            self.supply
                .iter_mut()
                .for_each(|supply| supply.feed.fill(&mut lane.excerpt, lane.channel.into(), &lane.playhead));
        });
        if let Some(supply) = self.supply.as_mut().filter(|_| bank.lane(first).transport != Ramp::ZERO) {
            supply.feed.pass(&bank.lane(first).playhead, BLOCK_FRAMES - usize::from(bank.lane(first).start_offset));
        }
        !was_moving
    }

    /// A playhead moves in any block that this does not hold for from start to end.
    pub(super) fn is_still(&self) -> bool {
        self.transport.has_reached_zero() || self.supply.as_ref().is_some_and(|supply| supply.factors().1 == 0.0)
    }

    /// Moves a virtual voice's playhead through the block from `offset` on. Returns the offset at which its clip ends.
    pub(super) fn keep_time(&mut self, offset: usize) -> Option<usize> {
        self.supply.iter_mut().for_each(|supply| supply.feed.pass(&self.playhead, BLOCK_FRAMES - offset));
        self.elapsed += (BLOCK_FRAMES - offset) as u64;
        let end = self.playhead.ends_within(BLOCK_FRAMES - offset).filter(|_| !self.is_seeking());
        self.playhead.advance(BLOCK_FRAMES - offset);
        end.map(|end| offset + end)
    }
}
