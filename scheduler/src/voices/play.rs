//! A play in the renderer: one timeline, and the voices on it.

use super::level::LevelMeter;
use super::score_reader::ScoreReader;
use crate::score::{Length, Score};
use std::sync::Arc;

use basedrop::Owned;
use smallvec::SmallVec;
use tonegraph_graph::voice::{Course, Placement};
use tonegraph_graph::{BLOCK_FRAMES, Playhead};

use super::bank::VoiceAddress;
use super::context::{BLOCK, Context};
use super::gauges::{ClockGauge, Gauges, Mark};
use super::routing::Routing;
use super::timeline::Timeline;
use super::voice::{LaneGrant, Phase, Tail, Voice};
use crate::action::{Placing, PlayChange};
use crate::event::{PlayEvent, RefuseReason, StopReason};
use crate::feed::{Feed, Verdict};
use crate::ids::PlayId;
use crate::rules::{GROUPS_PER_PLAY, GroupLimit, Level, Start, VoiceRole};
use crate::tween::{Glide, Smoothed};

/// For how long a placed voice outlasts its clip, while its filters ring out.
const PLACED_TAIL_S: f64 = 0.005;
/// The same for a resampler, at a join.
const JOIN_TAIL_FRAMES: u64 = 2 * BLOCK_FRAMES as u64;
/// The most that Doppler quickens a voice.
const MAX_DOPPLER: f64 = 2.0;

/// A play, checked and in the renderer's units.
#[derive(Clone)]
pub(crate) struct PlaySpec {
    pub start: Start,
    pub position: f64,
    pub destination: u32,
    /// By [`Level`].
    pub levels: [f32; Level::ALL.len()],
    pub fade_in: Option<Glide>,
    pub priority: i32,
    pub keeps_time: bool,
    pub groups: [Option<GroupLimit>; GROUPS_PER_PLAY],
    pub placement: Option<Placement>,
    pub is_culled: bool,
    pub is_return: bool,
    pub score: Option<Arc<Score>>,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Waiting(Start),
    /// The music or the dialogue holds it until its turn.
    Queued,
    /// Its turn comes in this block, or so soon after that a resampler already rings.
    Entering(Handover),
    /// It will never start.
    Cancelled(RefuseReason, u64),
    Playing,
    /// Its stop has been reported, and its filters are ringing out.
    Over,
}

/// How a track or a line takes over from the one before it.
#[derive(Clone, Copy)]
pub(super) struct Handover {
    pub leader: Option<PlayId>,
    /// From the start of this block.
    pub frames: f64,
    /// The leader ends just there, so the two are to sound like one clip.
    pub is_join: bool,
}

/// Who decides a play's turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Free,
    Track,
    Line,
}

pub(crate) struct LivePlay {
    pub(super) id: PlayId,
    pub(super) kind: Kind,
    pub(super) state: State,
    pub(super) timeline: Timeline,
    pub(super) voices: SmallVec<[Voice; 1]>,
    pub(super) routing: Routing,
    pub(super) priority: i32,
    /// Counts plays, to tell the older of two.
    pub(super) arrival: u64,
    /// Whether it is on the list of plays that are looked at in every block.
    pub(super) is_watched: bool,
    /// Its voices are virtual loops and nothing is changing, so only their playheads move until it is next watched anew.
    pub(super) is_coasting: bool,
    pub(super) groups: [Option<GroupLimit>; GROUPS_PER_PLAY],
    pub(super) placement: Option<Placement>,
    /// It is out of earshot, and wants no lanes.
    pub(super) is_culled: bool,
    /// It carries on from one that was put to sleep or replaced, and so has begun already.
    pub(super) is_return: bool,
    /// The sample rate of the clip that its voices are joined to. Only those of that rate need an exact place.
    pub(super) joins_rate: Option<u32>,
    pub(super) stop_reason: Option<StopReason>,
    /// It is a track or a line, and the next has taken over. A seek must not bring it back.
    pub(super) has_had_its_turn: bool,
    keeps_time: bool,
    /// When and why the last of its voices that has ended did so.
    last_end: (u64, StopReason),
    gauge: Arc<ClockGauge>,
    score: Option<Box<ScoreReader>>,
    /// Only a line's is fed.
    pub(super) meter: LevelMeter,
}

impl LivePlay {
    /// One with no voices yet. Runs on the control side.
    pub fn new(id: PlayId, spec: &PlaySpec, gauge: Arc<ClockGauge>) -> Self {
        Self {
            id,
            kind: match spec.start {
                Start::Switch(..) | Start::NextTrack(..) | Start::Via(..) => Kind::Track,
                Start::Line(_) => Kind::Line,
                _ => Kind::Free,
            },
            state: State::Waiting(spec.start),
            timeline: Timeline::new(spec.position, spec.levels, spec.fade_in),
            voices: SmallVec::new(),
            routing: Routing::new(spec.destination),
            priority: spec.priority,
            arrival: 0,
            is_watched: false,
            is_coasting: false,
            groups: spec.groups,
            placement: spec.placement,
            is_culled: spec.is_culled,
            is_return: spec.is_return,
            joins_rate: None,
            stop_reason: None,
            has_had_its_turn: false,
            keeps_time: spec.keeps_time,
            last_end: (0, StopReason::Finished),
            gauge,
            score: spec.score.clone().map(|score| Box::new(ScoreReader::new(score))),
            meter: LevelMeter::default(),
        }
    }

    pub fn add_voice(&mut self, mut voice: Voice) {
        if voice.role == VoiceRole::Body {
            match &mut self.voices[..] {
                [lead_in] if lead_in.role == VoiceRole::LeadIn => voice.follow(Some(lead_in)),
                // Each of several layers has a level of its own, so none can stand for the lead-in.
                [_, first_layer] => first_layer.follow(None),
                _ => {}
            }
        }
        self.voices.push(voice);
    }

    pub fn id(&self) -> PlayId {
        self.id
    }

    pub fn gauge(&self) -> &Arc<ClockGauge> {
        &self.gauge
    }

    /// Drops its voices and returns true, unless that would free a clip or a stream, which takes time.
    pub fn clear_if_quick(&mut self) -> bool {
        let is_quick = self.voices.iter().all(Voice::is_quick_to_drop);
        if is_quick {
            self.voices.clear();
        }
        is_quick
    }

    /// The slots of its voice input, and of those that its voices have of their own.
    pub fn destinations(&self) -> impl Iterator<Item = u32> {
        self.voices.iter().filter_map(Voice::own_input).chain([self.routing.destination])
    }

    #[inline]
    pub(super) fn destination_of(&self, voice: &Voice) -> u32 {
        voice.own_input().unwrap_or(self.routing.destination)
    }

    pub(super) fn score(&self) -> Option<&Score> {
        Some(&self.score.as_ref()?.score)
    }

    /// Only a track is sure to know its own.
    pub(super) fn length(&self) -> Length {
        self.score().map(|score| score.length).unwrap_or_default()
    }

    /// Notes for the control side where it is on a frame of the coming block.
    pub(super) fn mark(&self, frame: u64) {
        let is_over = matches!(self.state, State::Over | State::Cancelled(..));
        let has_started = self.has_started();
        let position = if has_started { self.timeline.place(frame) } else { self.timeline.clock.position.max(0.0) };
        self.gauge.write_mark((!is_over).then_some(Mark { position, has_started }));
    }

    /// Its rule, while it waits.
    pub fn start_rule(&self) -> Option<Start> {
        if let State::Waiting(start) = self.state { Some(start) } else { None }
    }

    pub(super) fn has_started(&self) -> bool {
        matches!(self.state, State::Playing | State::Over)
    }

    pub(super) fn has_ending(&self) -> bool {
        self.voices.iter().any(|voice| voice.role == VoiceRole::Ending)
    }

    /// Whether none of it has been heard, so that there is no click to avoid.
    fn is_unheard(&self, frame: u64) -> bool {
        match self.state {
            State::Waiting(Start::AtFrame(start)) => !self.is_return || start > frame,
            _ => !self.has_started(),
        }
    }

    /// Whether it has been stopped, or has lost every voice.
    pub(super) fn is_stopping(&self) -> bool {
        let is_leaving = |voice: &Voice| voice.loss.is_some() || voice.phase == Phase::Done;
        // A seek may bring its voices back.
        self.stop_reason.is_some() || (self.main_voices().all(is_leaving) && !self.timeline.is_seeking())
    }

    /// Whether no more than a fade against clicks is left of it.
    pub(super) fn is_all_but_over(&self, declick: Glide) -> bool {
        let is_ending = |voice: &Voice| voice.outlasts_stop() && voice.phase != Phase::Done;
        match self.state {
            State::Over | State::Cancelled(..) => true,
            _ if self.stop_reason.is_none() => self.is_stopping(),
            _ => self.timeline.fade.blocks_left() <= declick.blocks && !self.voices.iter().any(is_ending),
        }
    }

    fn main_voices(&self) -> impl Iterator<Item = &Voice> {
        self.voices.iter().filter(|voice| voice.role != VoiceRole::Ending)
    }

    /// Whether a voice is worth keeping without lanes. A one-shot that can't be heard now is not heard late.
    pub(super) fn can_wait(&self, voice: &Voice) -> bool {
        // The lines behind a virtual one would wait in silence.
        let is_lasting = self.kind != Kind::Line && (self.keeps_time || voice.is_looping());
        self.stop_reason.is_none() && voice.loss.is_none() && (is_lasting || self.timeline.is_paused())
    }

    /// How loud a voice is meant to be, for ranking.
    pub(super) fn audibility(&self, voice: &Voice) -> f32 {
        if self.timeline.is_paused() {
            return 0.0;
        }
        let louder = |tween: &Smoothed| tween.value().max(tween.goal());
        let gain = voice.loudness() * louder(self.timeline.level(Level::Gain));
        let fade = if voice.role == VoiceRole::Ending { 1.0 } else { louder(&self.timeline.fade) };
        gain * self.placement.as_ref().map_or(1.0, Placement::gain) * fade
    }

    pub(super) fn change(&mut self, change: PlayChange, frame: u64, context: &mut Context<'_>) {
        let is_value =
            matches!(change, PlayChange::SetLevel { .. } | PlayChange::SetVoice { .. } | PlayChange::SetGraph { .. });
        if is_value && self.is_over() {
            return;
        }
        let is_unheard = self.is_unheard(context.frame);
        let is_silent = is_unheard || self.timeline.is_frozen();
        // One that is queued is not looked at until its turn, so its tweens could not run.
        let is_queued = matches!(self.state, State::Queued);
        let tween = |glide: Glide| if is_queued { Glide::default() } else { glide.unless_unheard(is_silent) };
        let offset = if is_silent { 0 } else { context.offset_of(frame) };
        match change {
            PlayChange::SetLevel { level, goal, glide } => {
                for voice in &mut self.voices {
                    voice.prepare_knee(level, offset, &self.timeline, context.banks);
                }
                self.timeline.set_level(level, goal, tween(glide).starting_at(offset))
            }
            PlayChange::SetVoice { voice, index, goal, glide } => self.voices[voice].set_param(
                index,
                goal,
                tween(glide).starting_at(offset),
                &self.timeline,
                context.banks,
            ),
            PlayChange::SetGraph { voice, index, goal, glide } => {
                self.voices[voice].set_graph_param(index, goal, tween(glide).starting_at(offset))
            }
            PlayChange::SetLength { voice, frames, repeats } => {
                self.voices[voice].set_length(frames, repeats, context.banks)
            }
            PlayChange::Stop { reason, glide } => self.stop(reason, glide, frame, context),
            PlayChange::Cancel if is_queued => self.state = State::Cancelled(RefuseReason::Cancelled, frame),
            PlayChange::Cancel => {}
            PlayChange::Pause(glide) => {
                self.timeline.set_paused(true, if is_unheard { Glide::default() } else { glide })
            }
            PlayChange::Resume(glide) if is_unheard => self.timeline.set_paused(false, tween(glide)),
            PlayChange::Resume(glide) => self.timeline.set_paused(false, glide),
            PlayChange::Route(destination) => self.routing.destination = destination,
        }
    }

    /// Whether its end has been reported, though its filters may still ring.
    ///
    /// It then takes no new place or value. A live engine sends those ahead of time, and an offline one would not have.
    pub(super) fn is_over(&self) -> bool {
        matches!(self.state, State::Over)
    }

    /// Follows the pause and the speed of its bus, and the pause of the music.
    #[inline]
    pub(super) fn follow_bus(&mut self, is_music_paused: bool, context: &Context<'_>) {
        let rules = context.destinations.rules(self.routing.destination);
        let speed = rules.speed.at(context.frame);
        // A push source comes at its own pace.
        if speed != self.timeline.bus_speed && !self.voices.iter().any(Voice::is_live) {
            self.timeline.bus_speed = speed;
        }
        let is_held = rules.is_paused || (self.kind == Kind::Track && is_music_paused);
        self.timeline.set_held(is_held, context.declick.unless_unheard(self.is_unheard(context.frame)));
    }

    /// Fades it out. The program's own stop also begins its ending, on `frame`, and if it names no fade, releases its envelopes.
    pub(super) fn stop(&mut self, reason: StopReason, glide: Glide, frame: u64, context: &mut Context<'_>) {
        if let State::Queued = self.state {
            self.state = State::Cancelled(RefuseReason::Cancelled, frame);
            return;
        }
        let is_unheard = self.is_unheard(context.frame);
        let was_stopping = self.stop_reason.is_some();
        let offset = if is_unheard { 0 } else { context.offset_of(frame) };
        let is_gentle = reason == StopReason::Explicit && glide.is_declick && !self.timeline.is_paused();
        for voice in &mut self.voices {
            voice.prepare_knee(Level::Gain, offset, &self.timeline, context.banks);
            if voice.is_releasing() && !is_gentle {
                voice.lose(reason, glide.starting_at(offset));
            } else if is_gentle && !was_stopping && voice.role != VoiceRole::Ending {
                voice.release(offset, &self.timeline, context.banks);
            }
        }
        self.timeline.fade_out(glide.unless_unheard(is_unheard).starting_at(offset), was_stopping);
        self.stop_reason.get_or_insert(reason);

        let mut has_begun_ending = false;
        for ending in self.voices.iter_mut().filter(|voice| voice.role == VoiceRole::Ending) {
            if ending.phase != Phase::Pending {
                ending.lose(reason, glide);
            } else if was_stopping || is_unheard || reason != StopReason::Explicit {
                ending.phase = Phase::Done;
            } else {
                ending.span.offset = self.timeline.clock.position_at(frame);
                has_begun_ending = true;
            }
        }
        if has_begun_ending {
            if self.timeline.is_frozen() {
                // The rest is silent already, and must stay so while the ending plays.
                self.timeline.fade_out(Glide::default(), false);
            }
            self.timeline.set_paused(false, Glide::default());
        }
    }

    /// Returns whether a voice gives up its lanes.
    pub(super) fn place(&mut self, placing: &Placing, context: &mut Context<'_>) -> bool {
        self.placement = Some(placing.placement);
        self.is_culled = placing.is_culled;
        let mut gives_way = false;
        for index in 0..self.voices.len() {
            let voice = &self.voices[index];
            let Phase::Rendered(first) = voice.phase else { continue };
            context.banks[voice.bank].place(first, &placing.placement, placing.blocks);
            if self.is_culled && voice.load > 0 && self.can_wait(voice) {
                self.voices[index].give_way(context.declick, context.banks);
                gives_way = true;
            }
        }
        gives_way
    }

    /// `feeds` has one for each streamed voice, from the new position.
    pub(super) fn seek(&mut self, position: f64, feeds: &mut [Option<Owned<Feed>>], context: &Context<'_>) {
        if self.has_had_its_turn || self.voices.iter().any(|voice| voice.is_live() || voice.is_releasing()) {
            return;
        }
        for (voice, feed) in self.voices.iter_mut().zip(feeds) {
            voice.prepare_seek(feed.take());
        }
        if self.is_unheard(context.frame) {
            self.timeline.clock.position = position;
            for voice in &mut self.voices {
                voice.take_next_feed();
            }
        } else {
            self.timeline.fade_for_seek(position, context.declick);
        }
    }

    /// Makes the jump of a seek that has faded out, once its streams are ready.
    #[inline]
    pub(super) fn jump_if_due(&mut self, context: &mut Context<'_>) {
        let Some(position) = self.timeline.due_seek() else { return };
        if !self.voices.iter_mut().all(|voice| voice.can_seek(context)) {
            return;
        }
        let distance = position - self.timeline.clock.position_at(context.frame);
        self.timeline.jump(context.frame, position, context.declick);
        self.joins_rate = None;
        for voice in &mut self.voices {
            voice.take_next_feed();
            voice.follow_pitch(&self.timeline);
            if voice.is_releasing() {
                // It was stopped during the seek's fade.
                voice.leave(Phase::Done, context);
            } else if voice.role == VoiceRole::Ending {
                voice.span.offset += distance;
            } else if voice.span.is_over_at(position) {
                voice.leave(Phase::Done, context);
            } else if position < voice.span.offset
                || voice.phase == Phase::Done
                || voice.loss.is_some()
                || voice.has_handed_on()
            {
                voice.leave(Phase::Pending, context);
            } else if voice.phase != Phase::Pending {
                voice.move_to(position, false, &self.timeline, context);
            }
        }
        self.last_end = (context.frame, StopReason::Finished);
    }

    /// Sets the clock by the lead-in's playhead, which Doppler moves too, so that what follows is joined to its real end.
    #[inline]
    pub(super) fn follow_lead_in(&mut self, context: &Context<'_>) {
        let Some(lead_in) = self.voices.first().filter(|voice| voice.role == VoiceRole::LeadIn) else { return };
        if lead_in.is_under_way() {
            let frames = lead_in.playhead(context.banks).position() as f64 / Playhead::ONE as f64;
            self.timeline.set_position(context.frame, frames / lead_in.span.speed);
            self.joins_rate = Some(lead_in.clip_rate());
        }
    }

    /// Readies a voice if the timeline reaches it in this block, from `frame` on. Returns whether it wants lanes now.
    pub(super) fn cue_voice(&mut self, index: usize, frame: u64, context: &mut Context<'_>) -> bool {
        let voice = &self.voices[index];
        let is_awaited = voice.role != VoiceRole::Ending || self.stop_reason.is_some();
        if voice.phase != Phase::Pending || !is_awaited || !self.timeline.is_running() {
            return false;
        }
        let position = self.timeline.clock.position_at(frame);
        if position < voice.span.offset && !self.comes_within_block(voice, frame, context) {
            return false;
        }

        let voice = &mut self.voices[index];
        if position > voice.span.offset && voice.span.is_over_at(position) {
            voice.phase = Phase::Done;
            self.last_end.0 = self.last_end.0.max(frame);
            return false;
        }
        let is_joined = self.joins_rate == Some(voice.clip_rate()) && voice.role != VoiceRole::Ending;
        voice.start_offset = (frame - context.frame) as usize;
        voice.move_to(position, is_joined, &self.timeline, context);
        if voice.role == VoiceRole::Body
            && let Some(lead_in) = self.voices.first_mut().filter(|voice| voice.role == VoiceRole::LeadIn)
        {
            // It is about to end, so it must not cost the voice that follows it a place.
            lead_in.uncount(context.banks);
        }
        true
    }

    /// Whether a voice that lies ahead of `frame` may be heard in this block. Its resampler rings before its first frame.
    fn comes_within_block(&self, voice: &Voice, frame: u64, context: &Context<'_>) -> bool {
        let doppler = if self.placement.is_some() { MAX_DOPPLER } else { 1.0 };
        let fastest_rate = f64::from(self.timeline.next_speed()) * doppler;
        let frames = (context.end() - frame) as f64 + voice.ring_frames(&self.timeline, context).max(1.0);
        voice.span.offset - self.timeline.clock.position_at(frame) < fastest_rate * frames
    }

    /// Has its voices no longer count towards any limit, since they are on their way out.
    pub(super) fn uncount(&mut self, context: &mut Context<'_>) {
        for voice in &mut self.voices {
            voice.uncount(context.banks);
        }
    }

    /// Gives a voice lanes, for which the budget has made room. `load` is what it counts for there.
    ///
    /// One that starts anywhere but on its clip's first frame fades in, by `fade_in`.
    pub(super) fn take_lanes(&mut self, index: usize, load: usize, fade_in: Glide, context: &mut Context<'_>) {
        let course_of = |voice: &Voice| match voice.phase {
            Phase::Rendered(first) => Some(context.banks[voice.bank].course(first)),
            _ => None,
        };
        // Voices of one play must glide together, or Doppler would pull them apart.
        let course = match self.voices.iter().find_map(course_of) {
            Some(course) => course,
            None => {
                self.routing = Routing::new(self.routing.destination);
                self.placement.map(|placement| {
                    let mut course = Course::default();
                    course.head_for(&placement, 0);
                    course
                })
            }
        };
        self.is_coasting = false;
        let lead_in_lane = self.voices[index].lane_to_follow(&self.voices[0], context.banks);
        if lead_in_lane.is_some() {
            self.voices[0].note_handed_on();
        }
        let voice = &mut self.voices[index];
        let position = self.timeline.clock.position_at(context.frame + voice.start_offset as u64);
        // A loop that has come round is back on its first frame, but is not starting.
        let has_come_round = voice.span.locate(position) >= i128::from(Playhead::ONE);
        let is_partway =
            voice.phase == Phase::Virtual || has_come_round || voice.playhead(context.banks).position() > 0;
        let is_silent = self.timeline.transport() == 0.0;
        let grant = LaneGrant {
            address: VoiceAddress { slot: self.id.slot(), index },
            timeline: &self.timeline,
            destination: self.routing.mixed_into,
            course,
            fade_in: (is_partway && !is_silent).then_some(fade_in),
            lead_in_lane,
        };
        voice.enter(grant, context);
        voice.load = load;
        context.banks.load += load;
        if matches!(voice.role, VoiceRole::LeadIn | VoiceRole::InnerLeadIn) {
            voice.ring_out(context.banks);
        }
        if let (Kind::Line, Phase::Rendered(first)) = (self.kind, voice.phase) {
            context.banks[voice.bank].meter(first);
        }
    }

    /// Ends a voice.
    pub(super) fn end_voice(&mut self, index: usize, frame: u64, reason: StopReason, context: &mut Context<'_>) {
        self.voices[index].leave(Phase::Done, context);
        if frame >= self.last_end.0 {
            self.last_end = (frame, reason);
        }
    }

    /// Notes that a voice's clip has ended. Its template's tail does so on frame `end`.
    pub(super) fn note_clip_end(&mut self, index: usize, end: u64, rings_out: bool, sample_rate: u32) {
        let ringing = self.filter_ring_frames(sample_rate) + if rings_out { JOIN_TAIL_FRAMES } else { 0 };
        let voice = &mut self.voices[index];
        let tail =
            if voice.has_graph() && !voice.has_handed_on() { Tail::OPEN } else { Tail { end, release: end + ringing } };
        voice.tail.get_or_insert(tail);
    }

    /// The same once a voice's graph has fallen silent for good.
    pub(super) fn note_silence(&mut self, index: usize, end: u64, sample_rate: u32) {
        self.voices[index].tail = Some(Tail { end, release: end + self.filter_ring_frames(sample_rate) });
    }

    fn filter_ring_frames(&self, sample_rate: u32) -> u64 {
        let blocks = (PLACED_TAIL_S * f64::from(sample_rate) / BLOCK).round().max(1.0);
        if self.placement.is_some() { (blocks * BLOCK) as u64 } else { 0 }
    }

    /// Ends the voices whose tails have passed by the end of this block.
    pub(super) fn release_tails(&mut self, context: &mut Context<'_>) {
        for index in 0..self.voices.len() {
            let voice = &self.voices[index];
            if let Some(tail) = voice.tail.filter(|tail| tail.release <= context.end()) {
                self.end_voice(index, tail.end, voice.loss.unwrap_or(StopReason::Finished), context);
            }
        }
    }

    /// When and why it stops, if nothing of it is left to play after frame `by`.
    pub(super) fn outcome(&self, by: u64) -> Option<(u64, StopReason)> {
        if self.timeline.is_seeking() && !(self.stop_reason.is_some() && self.timeline.fade.has_reached_zero()) {
            return None;
        }
        let (mut frame, mut reason) = self.last_end;
        for voice in &self.voices {
            let is_unwanted = voice.role == VoiceRole::Ending && self.stop_reason.is_none();
            match voice.tail {
                Some(tail) if tail.end > by => return None,
                Some(tail) if tail.end >= frame => {
                    (frame, reason) = (tail.end, voice.loss.unwrap_or(StopReason::Finished))
                }
                None if voice.phase != Phase::Done && !is_unwanted => return None,
                _ => {}
            }
        }
        Some((frame, self.stop_reason.unwrap_or(reason)))
    }

    /// Takes their lanes from the voices that have faded out.
    #[inline]
    pub(super) fn drop_faded_voices(&mut self, context: &mut Context<'_>) {
        let has_faded_out = self.stop_reason.is_some() && self.timeline.fade.has_reached_zero();
        for index in 0..self.voices.len() {
            let voice = &mut self.voices[index];
            if voice.phase == Phase::Done {
                continue;
            }
            let is_stopped = has_faded_out && !voice.outlasts_stop();
            if is_stopped || (voice.has_faded_away() && voice.loss.is_some()) {
                let reason = voice.loss.unwrap_or(StopReason::Explicit);
                self.end_voice(index, context.frame, reason, context);
            } else if voice.has_faded_away() && voice.tail.is_none() {
                voice.leave(Phase::Virtual, context);
                context.report(context.frame, self.id, PlayEvent::Virtualised);
            }
        }
    }

    /// Moves on through this block, and returns whether it must be looked at in the next.
    #[inline]
    pub(super) fn advance(&mut self, context: &mut Context<'_>) -> bool {
        let is_frozen = self.timeline.is_frozen();
        let mut is_changing =
            self.score.as_mut().is_some_and(|score| score.report_markers(self.id, &self.timeline, context));
        is_changing |= self.timeline.advance(context.frame);
        is_changing |= !context.destinations.rules(self.routing.destination).speed.is_over_at(context.frame);
        is_changing |= self.routing.advance(context.declick);
        self.gauge.write(self.timeline.clock);
        if self.kind == Kind::Line {
            self.gauge.write_level(self.meter.advance(context.sample_rate));
        }
        let mut needs_watching = false;
        for index in 0..self.voices.len() {
            let voice = &mut self.voices[index];
            // Tails duck nothing, as those of a bus's effects don't.
            let is_sounding = !self.timeline.is_paused() && voice.is_rendered() && voice.ringing().is_none();
            let sounds_in = is_sounding.then(|| voice.own_input().unwrap_or(self.routing.destination));
            voice.announce(sounds_in, context.destinations);
            match voice.review_feed(context) {
                Verdict::End => voice.lose(StopReason::Finished, Glide::default()),
                Verdict::Fail => voice.lose(StopReason::ClipFailed, context.declick),
                Verdict::FadeOut { is_starved: true } => {
                    Gauges::count(&context.gauges.underruns);
                    context.report(context.frame, self.id, PlayEvent::Starved);
                }
                _ => {}
            }
            if !is_frozen {
                is_changing |= voice.advance_params(&self.timeline, context);
            }
            needs_watching |= voice.update_lanes(&self.timeline, &self.routing, context);
            let end =
                if voice.phase == Phase::Virtual { voice.keep_time(&self.timeline, context.sample_rate) } else { None };
            voice.start_offset = 0;
            if let Some(end) = end {
                self.end_voice(index, context.frame + end as u64, StopReason::Finished, context);
            }
        }
        is_changing |= self.kind != Kind::Free || self.stop_reason.is_some();
        self.is_coasting = !is_changing && self.timeline.is_running() && self.voices.iter().all(Voice::can_coast);
        is_changing || needs_watching
    }

    /// [`advance`](Self::advance) for one that is coasting.
    #[inline]
    pub(super) fn coast(&mut self) {
        for voice in &mut self.voices {
            voice.coast();
        }
    }

    /// How many frames from the start of this block it ends, or comes round its loop, if it plays on as it is.
    pub(super) fn time_left(&self, context: &Context<'_>) -> TimeLeft {
        let mut left = TimeLeft { frames: 0.0, is_looping: false, clip_rate: None };
        let mut longest_loop = 0.0;
        let position = self.timeline.clock.position_at(context.frame);
        for voice in &self.voices {
            let is_awaited = voice.role != VoiceRole::Ending || self.stop_reason.is_some();
            if voice.phase == Phase::Done || voice.tail.is_some() || !is_awaited {
                continue;
            }
            let mut playhead = voice.next_playhead(&self.timeline, context);
            let mut frames = voice.start_offset as f64;
            if voice.phase == Phase::Pending {
                playhead.move_to(voice.span.locate(position).max(0));
                frames = (voice.span.offset - position).max(0.0) / f64::from(self.timeline.next_speed());
            }
            frames += playhead.frames_left();

            let is_longest_loop = voice.is_looping() && voice.span.end() >= longest_loop;
            if is_longest_loop || (!left.is_looping && frames >= left.frames) {
                left = TimeLeft { frames, is_looping: voice.is_looping(), clip_rate: Some(voice.clip_rate()) };
            }
            if is_longest_loop {
                longest_loop = voice.span.end();
            }
        }
        if !self.has_started() {
            // One that has been moved beyond its end still doesn't end before it starts.
            left.frames = left.frames.max(context.frames_until(self.timeline.clock.frame));
        }
        left
    }

    /// How many frames from the start of this block its clock gets to a position, if it plays on as it is.
    pub(super) fn frames_until(&self, position: f64, context: &Context<'_>) -> f64 {
        (position - self.timeline.clock.position_at(context.frame)) / f64::from(self.timeline.next_speed())
    }

    /// Where its clock is this many frames from the start of this block, if it plays on as it is.
    pub(super) fn position_after(&self, frames: f64, context: &Context<'_>) -> f64 {
        self.timeline.clock.position_at(context.frame) + frames * f64::from(self.timeline.next_speed())
    }

    /// For how many frames its resamplers ring beyond a join.
    pub(super) fn ring_frames(&self, context: &Context<'_>) -> f64 {
        self.main_voices().map(|voice| voice.ring_frames(&self.timeline, context)).fold(0.0, f64::max)
    }
}

/// What is left of a play.
#[derive(Clone, Copy)]
pub(super) struct TimeLeft {
    pub frames: f64,
    /// If so, `frames` is to the end of this pass of its longest loop.
    pub is_looping: bool,
    /// That of the voice that lasts longest.
    pub clip_rate: Option<u32>,
}
