//! One clip or source on a play's timeline, whether or not it has lanes.

use super::detours::Detours;
use basedrop::Owned;
use smallvec::SmallVec;
use tonegraph_graph::voice::{Ambisonic, Course, Destinations, Lane, MAX_VOICE_PARAMS};
use tonegraph_graph::voice::{GainKnee, Head, Sends};
use tonegraph_graph::{BLOCK_FRAMES, Clip, Playhead, Ramp};

use super::bank::{Bank, LaneRequest, VoiceAddress};
use super::banks::Banks;
use super::context::Context;
use super::feed_reader::{FeedFactors, FeedReader};
use super::own_graph::{GraphSpec, OwnGraph, Pitches};
use super::routing::Routing;
use super::span::Span;
use super::timeline::Timeline;
use crate::control::ENDLESS_FRAMES;
use crate::event::StopReason;
use crate::feed::{Feed, Verdict};
use crate::rules::{Level, VoiceRole};
use crate::tween::{Glide, Smoothed};
use tonegraph_graph::voice::stretch::{KEPT_FRAMES, Stretch, add_channels};

/// Every voice has gain, pitch and pan, ahead of its template's parameters.
pub(crate) const BUILT_IN_PARAMS: usize = 3;
const GAIN: usize = 0;
const PITCH: usize = 1;
const PAN: usize = 2;
/// 120 dB, which is the most that one gain can be.
const MAX_GAIN: f32 = 1e6;

/// A voice, checked and in the renderer's units.
#[derive(Clone)]
pub(crate) struct VoiceSpec {
    pub role: VoiceRole,
    pub span: Span,
    pub clip: Clip,
    pub bank: usize,
    /// One for each of its template's.
    pub params: SmallVec<[f32; BUILT_IN_PARAMS + MAX_VOICE_PARAMS]>,
    pub ambisonic: Option<Ambisonic>,
    pub graph: Option<Box<GraphSpec>>,
    /// The slot of its voice input, if not its play's.
    pub input: Option<u32>,
    pub sends: Option<Sends>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// The timeline has yet to reach it.
    Pending,
    /// It has lanes, of which this is the first.
    Rendered(usize),
    /// It keeps time without lanes.
    Virtual,
    /// It has ended, or was lost. A seek can bring it back.
    Done,
}

/// What is left of a voice once its clip has ended.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    /// The end of its template's tail, which is when the voice counts as over.
    pub end: u64,
    /// When its resampler and its filters have rung out too.
    pub release: u64,
}

impl Tail {
    /// That of a voice whose graph has yet to fall silent.
    pub const OPEN: Self = Self { end: u64::MAX, release: u64::MAX };
}

pub(crate) struct Voice {
    pub(super) role: VoiceRole,
    pub(super) span: Span,
    pub(super) phase: Phase,
    pub(super) bank: usize,
    /// For how many voices it counts towards `max_voices`. It is 0 for one that is fading out of its lanes.
    pub(super) load: usize,
    pub(super) tail: Option<Tail>,
    /// Why it is fading out, apart from its play.
    pub(super) loss: Option<StopReason>,
    /// The frames of this block before it starts.
    pub(super) start_offset: usize,
    /// The frame of this block on which a tween of its pan sets in.
    pan_offset: u8,
    clip: Clip,
    ambisonic: Option<Ambisonic>,
    feed: Option<Box<FeedReader>>,
    graph: Option<Box<OwnGraph>>,
    detours: Option<Box<Detours>>,
    stretch: Option<Stretch>,
    /// It is stale while the voice has lanes, since each of those has its own. Without a clip, it counts the engine's frames.
    playhead: Playhead,
    /// What the lanes' step was last worked out from.
    lane_pitch: f32,
    params: [Smoothed; BUILT_IN_PARAMS],
    /// The parameters of its template's effects.
    effects: Box<[Smoothed]>,
    /// The fade as it wins and loses its lanes.
    presence: Smoothed,
    /// The destination that counts it as sounding.
    sounds_in: Option<u32>,
}

impl Voice {
    /// Runs on the control side.
    pub fn new(spec: VoiceSpec, feed: Option<Owned<Feed>>) -> Self {
        Self {
            role: spec.role,
            span: spec.span,
            phase: Phase::Pending,
            bank: spec.bank,
            load: 0,
            tail: None,
            loss: None,
            start_offset: 0,
            pan_offset: 0,
            feed: feed.map(|feed| Box::new(FeedReader::new(feed, spec.clip.layout().channels()))),
            graph: spec.graph.map(|graph| Box::new(OwnGraph::new(&graph))),
            detours: Detours::new(spec.input, spec.sends),
            stretch: None,
            clip: spec.clip,
            ambisonic: spec.ambisonic,
            playhead: spec.span.playhead,
            lane_pitch: 0.0,
            params: std::array::from_fn(|index| Smoothed::new(spec.params[index])),
            effects: spec.params[BUILT_IN_PARAMS..].iter().copied().map(Smoothed::new).collect(),
            presence: Smoothed::new(1.0),
            sounds_in: None,
        }
    }

    pub(super) fn is_quick_to_drop(&self) -> bool {
        self.feed.is_none() && self.clip.is_shared()
    }

    /// The slot of its voice input, if not its play's.
    #[inline]
    pub(super) fn own_input(&self) -> Option<u32> {
        Some(self.detours.as_ref()?.routing?.destination)
    }

    #[inline]
    pub(super) fn own_routing(&mut self) -> Option<&mut Routing> {
        self.detours.as_mut()?.routing.as_mut()
    }

    pub(super) fn has_graph(&self) -> bool {
        self.graph.is_some()
    }

    /// Whether it is a lead-in whose graph has gone on to the voice that follows it.
    pub(super) fn has_handed_on(&self) -> bool {
        self.graph.as_ref().is_some_and(|graph| graph.has_handed_on)
    }

    /// Notes whether it is to carry on with a lead-in's effects. It can if it has the same ones, and is joined to that.
    pub(super) fn follow(&mut self, lead_in: Option<&Self>) {
        let Some(graph) = &mut self.graph else { return };
        graph.follows_lead_in = lead_in.is_some_and(|lead_in| {
            let is_joined = self.span.offset < lead_in.span.end() + 0.5;
            is_joined && lead_in.bank == self.bank && lead_in.graph.as_ref().is_some_and(|own| own.slot == graph.slot)
        });
    }

    /// The first lane of a lead-in whose instance it can take over now.
    pub(super) fn lane_to_follow(&self, lead_in: &Self, banks: &Banks) -> Option<usize> {
        let Phase::Rendered(first) = lead_in.phase else { return None };
        let follows = self.graph.as_ref().is_some_and(|graph| graph.follows_lead_in) && self.phase == Phase::Pending;
        let is_free = lead_in.is_under_way() && !lead_in.is_releasing() && !lead_in.has_handed_on();
        (follows && is_free && banks[self.bank].has_room_together(self.lanes(), first)).then_some(first)
    }

    pub(super) fn note_handed_on(&mut self) {
        if let Some(graph) = &mut self.graph {
            graph.has_handed_on = true;
        }
    }

    pub(super) fn note_ringing(&mut self, peak: f32) {
        if let Some(graph) = &mut self.graph {
            graph.note_ringing(peak);
        }
    }

    /// How loud its graph's tails are, once only those are left.
    #[inline]
    pub(super) fn ringing(&self) -> Option<f32> {
        self.graph.as_ref()?.ringing
    }

    /// Follows a change in how long its source lasts, or in each pass if that `repeats`.
    pub(super) fn set_length(&mut self, frames: usize, repeats: bool, banks: &mut Banks) {
        let Some(graph) = self.graph.as_mut().filter(|graph| graph.is_source) else { return };
        graph.repeats = repeats;
        graph.ringing = None;
        self.span.playhead = Playhead::new(frames, (repeats || frames >= ENDLESS_FRAMES).then_some(0..frames));
        let mut shape = self.span.playhead;
        if self.is_under_way() && !shape.is_looping() {
            // It has gone some way at the old pace. It is given as long as it could need, and ends when it falls silent.
            let old = self.playhead(banks);
            let old_end = if old.is_looping() { 0 } else { old.end() };
            shape = Playhead::new(old_end.max(old.frame().max(0) as usize + frames), None);
        }
        self.reshape(shape, banks);
        if let Phase::Rendered(first) = self.phase
            && let Some(instance) = banks[self.bank].instance(first)
        {
            instance.cue.repeats = repeats;
        }
    }

    /// Gives its playheads the end and the loop of `shape`.
    fn reshape(&mut self, mut shape: Playhead, banks: &mut Banks) {
        let old = self.playhead(banks);
        shape.set_step(old.step(), 1.0);
        shape.move_to(old.position().into());
        self.playhead = shape;
        if let Phase::Rendered(first) = self.phase {
            banks[self.bank].each_lane(first, |lane, _| lane.playhead = shape);
        }
    }

    /// Whether its graph makes its sound, and it has no clip.
    #[inline]
    fn is_generated(&self) -> bool {
        self.graph.as_ref().is_some_and(|graph| graph.is_source)
    }

    fn clip_channels(&self) -> usize {
        if self.is_generated() { 0 } else { self.clip.layout().channels() }
    }

    /// How many it needs: one for each channel of its clip, or of its graph's output if that has more.
    #[inline]
    pub(super) fn lanes(&self) -> usize {
        self.clip_channels().max(self.graph.as_ref().map_or(0, |graph| graph.layout.channels()))
    }

    #[inline]
    pub(super) fn has_room(&self, banks: &Banks) -> bool {
        match &self.graph {
            Some(graph) => banks.spares.has_spare(graph.slot) && banks[self.bank].has_room_together(self.lanes(), 0),
            None => banks[self.bank].has_room(self.lanes()),
        }
    }

    #[inline]
    pub(super) fn is_releasing(&self) -> bool {
        self.graph.as_ref().is_some_and(|graph| graph.fade_at_release.is_some())
    }

    /// Whether the fade of its play's stop passes it by.
    #[inline]
    pub(super) fn outlasts_stop(&self) -> bool {
        self.role == VoiceRole::Ending || self.is_releasing()
    }

    /// Releases the envelopes that its play has opened, if it has any and is heard.
    pub(super) fn release(&mut self, offset: usize, timeline: &Timeline, banks: &mut Banks) {
        let Some(graph) = self.graph.as_mut().filter(|graph| graph.has_gates && self.presence.goal() > 0.0) else {
            return;
        };
        let Phase::Rendered(first) = self.phase else { return };
        if let Some(instance) = banks[self.bank].instance(first) {
            graph.fade_at_release = Some(timeline.fade.value());
            instance.cue.release = Some(offset);
            instance.cue.reopenings = 0;
            instance.cue.is_released = true;
        }
    }

    pub(super) fn clip_rate(&self) -> u32 {
        self.clip.sample_rate()
    }

    pub(super) fn is_looping(&self) -> bool {
        self.span.playhead.is_looping()
    }

    pub(super) fn is_rendered(&self) -> bool {
        matches!(self.phase, Phase::Rendered(_))
    }

    /// Whether its playhead is moving through its clip.
    pub(super) fn is_under_way(&self) -> bool {
        matches!(self.phase, Phase::Rendered(_) | Phase::Virtual) && self.tail.is_none()
    }

    /// How loud it is meant to be, apart from its play.
    pub(super) fn loudness(&self) -> f32 {
        self.params[GAIN].value().max(self.params[GAIN].goal()) * self.ringing().unwrap_or(1.0)
    }

    pub(super) fn set_param(&mut self, index: usize, goal: f32, glide: Glide, timeline: &Timeline, banks: &mut Banks) {
        match index {
            GAIN | PAN => {
                let level = if index == GAIN { Level::Gain } else { Level::Pan };
                self.prepare_knee(level, glide.offset.into(), timeline, banks);
                self.params[index].set(goal, glide);
            }
            PITCH => self.params[index].set_between_blocks(goal, glide),
            _ => self.effects[index - BUILT_IN_PARAMS].set_between_blocks(goal, glide),
        }
    }

    pub(super) fn set_graph_param(&mut self, index: usize, goal: f32, glide: Glide) {
        if let Some(graph) = &mut self.graph {
            graph.set_param(index, goal, glide);
        }
    }

    /// Has its lanes keep to their way until this frame of the coming block, ahead of a change of its gain or its pan.
    #[inline]
    pub(super) fn prepare_knee(&mut self, level: Level, offset: usize, timeline: &Timeline, banks: &mut Banks) {
        let Phase::Rendered(first) = self.phase else { return };
        if offset == 0 {
            return;
        }
        let knee = GainKnee { offset: offset as u8, undisturbed_end: self.gain_by(timeline, Smoothed::next_value) };
        match level {
            Level::Gain => banks[self.bank].each_lane(first, |lane, _| _ = lane.gain_knee.get_or_insert(knee)),
            Level::Pan if self.pan_offset == 0 => self.pan_offset = knee.offset,
            _ => {}
        }
    }

    /// Takes over the tweens of the effects of a voice that it replaces.
    pub(super) fn inherit_effects(&mut self, old: &Self) {
        if self.bank == old.bank {
            self.effects.copy_from_slice(&old.effects);
        }
    }

    pub(super) fn playhead(&self, banks: &Banks) -> Playhead {
        match self.phase {
            Phase::Rendered(first) => banks[self.bank].lane(first).playhead,
            _ => self.playhead,
        }
    }

    /// Its playhead, with the step that it will have in this block.
    pub(super) fn next_playhead(&self, timeline: &Timeline, context: &Context<'_>) -> Playhead {
        let mut playhead = self.playhead(context.banks);
        if self.is_generated() {
            playhead.set_pitch(timeline.level(Level::Tempo).next_value() * timeline.bus_speed, 1, 1);
            return playhead;
        }
        playhead.set_pitch(
            self.params[PITCH].next_value() * timeline.next_speed(),
            self.clip_rate(),
            context.sample_rate,
        );
        if let Phase::Rendered(first) = self.phase {
            playhead.set_step(playhead.step(), context.banks[self.bank].doppler(first));
        }
        playhead
    }

    /// How many output frames its resampler rings for on either side of the clip.
    pub(super) fn ring_frames(&self, timeline: &Timeline, context: &Context<'_>) -> f64 {
        const LONGEST: f64 = 2.0 * BLOCK_FRAMES as f64;
        let playhead = self.next_playhead(timeline, context);
        if playhead.is_copying() || self.is_generated() {
            return 0.0;
        }
        (playhead.ring_frames() as f64 * Playhead::ONE as f64 / playhead.step() as f64).min(LONGEST)
    }

    /// A source's envelopes run in real time, so where a position lies in them depends on the pitch.
    pub(super) fn follow_pitch(&mut self, timeline: &Timeline) {
        if self.is_generated() {
            self.span.speed = f64::from(timeline.pitch()).recip();
        }
    }

    /// Puts its playhead where the timeline has it at `position`.
    ///
    /// Unless it must be `is_exact`, one that needs no resampler goes to the nearest frame, and so stays a plain copy.
    pub(super) fn move_to(&mut self, position: f64, is_exact: bool, timeline: &Timeline, context: &mut Context<'_>) {
        let mut place = self.span.locate(position);
        let is_between_frames = place as u32 != 0;
        if is_between_frames && !is_exact && self.next_playhead(timeline, context).step() == Playhead::ONE {
            place = (place + i128::from(Playhead::ONE / 2)) >> 32 << 32;
        }
        let pitches = self.pitches(timeline);
        if let Some(graph) = &mut self.graph {
            graph.forget_history(pitches);
            if graph.is_source {
                self.reshape(self.span.playhead, context.banks);
            }
        }
        self.playhead.move_to(place);
        if let Phase::Rendered(first) = self.phase {
            context.banks[self.bank].each_lane(first, |lane, _| lane.playhead.move_to(place));
            self.stretch = None;
            context.banks[self.bank].set_heads(first, None);
            self.start_graph(first, position, context.banks);
        }
        if let Some(reader) = self.feed.as_mut().filter(|reader| !reader.feed.is_live()) {
            reader.feed.start_from((place >> 32) as i64);
        }
        self.tail = None;
    }

    /// Has its graph start, with its envelopes as they would be by now.
    fn start_graph(&self, first_lane: usize, position: f64, banks: &mut Banks) {
        let Some((graph, instance)) = self.graph.as_ref().zip(banks[self.bank].instance(first_lane)) else { return };
        let by_timeline = graph.elapsed_frames(self.graph_positions(position));
        let by_playhead = (self.playhead.position() as f64 / Playhead::ONE as f64).max(0.0);
        let open_frames = if graph.is_source { by_playhead } else { by_timeline };
        graph.start(instance, self.start_offset, if graph.repeats { by_timeline } else { open_frames }, open_frames);
    }

    /// How far a position is beyond the one on which its graph began.
    #[inline]
    fn graph_positions(&self, position: f64) -> f64 {
        let follows_lead_in = self.graph.as_ref().is_some_and(|graph| graph.follows_lead_in);
        if follows_lead_in { position } else { position - self.span.offset }
    }

    #[inline]
    fn pitches(&self, timeline: &Timeline) -> Pitches {
        Pitches { of_play: timeline.pitch(), of_voice: self.params[PITCH].value() }
    }

    pub(super) fn ring_out(&mut self, banks: &mut Banks) {
        if let Phase::Rendered(first) = self.phase {
            banks[self.bank].each_lane(first, |lane, _| lane.playhead.ring_out());
        }
    }

    pub(super) fn is_live(&self) -> bool {
        self.feed.as_ref().is_some_and(|reader| reader.feed.is_live())
    }

    /// Takes the feed from where a seek is going.
    pub(super) fn prepare_seek(&mut self, feed: Option<Owned<Feed>>) {
        if let Some(reader) = &mut self.feed {
            reader.next = feed;
        }
    }

    pub(super) fn can_seek(&mut self, context: &Context<'_>) -> bool {
        let playhead = self.playhead(context.banks);
        self.feed.as_mut().is_none_or(|reader| reader.can_seek(&playhead, context.declick))
    }

    pub(super) fn take_next_feed(&mut self) {
        if let Some(reader) = &mut self.feed {
            reader.take_next();
        }
    }

    #[inline]
    pub(super) fn review_feed(&mut self, context: &Context<'_>) -> Verdict {
        let Some(reader) = &mut self.feed else { return Verdict::CarryOn };
        let playhead = match self.phase {
            Phase::Rendered(first) => &context.banks[self.bank].lane(first).playhead,
            Phase::Virtual => &self.playhead,
            Phase::Pending | Phase::Done => return Verdict::CarryOn,
        };
        reader.review(playhead, context.declick)
    }

    /// Fades out of its lanes, and then goes virtual.
    pub(super) fn give_way(&mut self, glide: Glide, banks: &mut Banks) {
        self.uncount(banks);
        self.presence.set(0.0, glide);
    }

    /// Fades out, and then ends.
    pub(super) fn lose(&mut self, reason: StopReason, glide: Glide) {
        if self.loss.is_none() || glide.blocks < self.presence.blocks_left() {
            self.presence.set(0.0, glide);
        }
        self.loss.get_or_insert(reason);
    }

    pub(super) fn has_faded_away(&self) -> bool {
        self.presence.has_reached_zero()
    }

    pub(super) fn uncount(&mut self, banks: &mut Banks) {
        banks.load -= std::mem::take(&mut self.load);
    }

    /// Takes lanes, with a fade if it has one. Its bank must have room.
    pub(super) fn enter(&mut self, grant: LaneGrant<'_>, context: &mut Context<'_>) {
        let LaneGrant { address, timeline, destination, course, fade_in, lead_in_lane } = grant;
        if let Some(own) = self.own_routing() {
            *own = Routing::new(own.destination);
        }
        let destination = self.own_input().unwrap_or(destination);
        self.presence = Smoothed::new(if fade_in.is_some() { 0.0 } else { 1.0 });
        self.presence.set(1.0, fade_in.unwrap_or_default());
        if self.start_offset > 0 {
            // A ramp spans a whole block, so a voice that joined one partway would start with a step.
            self.presence.wait();
        }
        self.stretch = None;
        self.lane_pitch = self.speed(timeline);
        self.playhead.set_pitch(self.lane_pitch, self.clip_rate(), context.sample_rate);

        let together_from = self.has_graph().then_some(lead_in_lane.unwrap_or(0));
        let request = LaneRequest { voice: address, channels: self.lanes(), destination, together_from };
        let fill = |lane: &mut Lane| {
            lane.clip = Some(self.clip.clone());
            lane.layout = self.graph.as_ref().map_or(self.clip.layout(), |graph| graph.layout);
            lane.has_graph = self.has_graph();
            lane.playhead = self.playhead;
            lane.start_offset = self.start_offset as u8;
            lane.step_at_rest = self.playhead.step();
            lane.ambisonic = self.ambisonic;
            lane.transport = Ramp::steady(timeline.transport());
            lane.gain = Ramp::steady(self.gain(timeline));
        };
        let bank = &mut context.banks[self.bank];
        let Some(first) = bank.occupy(request, fill) else { return };
        self.phase = Phase::Rendered(first);
        if let Some(course) = course {
            bank.set_course(first, course);
        }
        if let Some(sends) = self.detours.as_ref().and_then(|detours| detours.sends.as_ref()) {
            bank.set_sends(first, sends);
        }
        if self.feed.is_none() && self.effects.is_empty() && self.graph.is_none() {
            return;
        }
        let clip_channels = self.clip_channels();
        bank.each_lane(first, |lane, ramps| {
            lane.clip.take_if(|_| usize::from(lane.channel) >= clip_channels);
            if let Some(reader) = &mut self.feed {
                reader.exchange_window(lane);
            }
            for (ramp, param) in ramps.iter_mut().zip(&self.effects) {
                *ramp = Ramp::steady(param.value());
            }
        });
        if let Some(lead_in) = lead_in_lane {
            bank.hand_on(lead_in, first);
        } else if let Some(instance) = self.graph.as_ref().and_then(|graph| context.banks.spares.take(graph.slot)) {
            context.banks[self.bank].attach(first, instance);
            let position = timeline.clock.position_at(context.frame + self.start_offset as u64);
            self.start_graph(first, position, context.banks);
        }
    }

    /// Gives up any lanes, and goes on as `phase`.
    pub(super) fn leave(&mut self, phase: Phase, context: &mut Context<'_>) {
        self.uncount(context.banks);
        self.announce(None, context.destinations);
        if let Phase::Rendered(first) = self.phase {
            let bank = &mut context.banks[self.bank];
            self.playhead = bank.lane(first).playhead;
            if let Some(reader) = &mut self.feed {
                bank.each_lane(first, |lane, _| reader.exchange_window(lane));
            }
            bank.release(first);
            if let Some(instance) = self.graph.as_ref().and_then(|_| bank.detach(first)) {
                context.banks.spares.put_back(instance);
            }
        }
        if let Some(graph) = &mut self.graph {
            graph.has_handed_on = false;
            graph.ringing = None;
        }
        self.phase = phase;
        self.tail = None;
        self.loss = None;
        self.presence = Smoothed::new(1.0);
    }

    /// Keeps the destinations' counts of sounding voices up to date.
    #[inline]
    pub(super) fn announce(&mut self, sounds_in: Option<u32>, destinations: &mut Destinations) {
        if self.sounds_in == sounds_in {
            return;
        }
        if let Some(slot) = self.sounds_in {
            destinations.count_voices(slot, -1);
        }
        if let Some(slot) = sounds_in {
            destinations.count_voices(slot, 1);
        }
        self.sounds_in = sounds_in;
    }

    /// How fast its playhead moves, as a ratio.
    #[inline]
    fn speed(&self, timeline: &Timeline) -> f32 {
        if self.is_generated() {
            timeline.level(Level::Tempo).value() * timeline.bus_speed
        } else {
            self.params[PITCH].value() * timeline.speed()
        }
    }

    fn gain(&self, timeline: &Timeline) -> f32 {
        self.gain_by(timeline, Smoothed::value)
    }

    #[inline(always)]
    fn gain_by(&self, timeline: &Timeline, value: impl Fn(&Smoothed) -> f32) -> f32 {
        let gain = (value(&self.params[GAIN]) * value(timeline.level(Level::Gain))).min(MAX_GAIN);
        let fade = match self.graph.as_ref().and_then(|graph| graph.fade_at_release) {
            Some(fade) => fade,
            // An ending begins as the rest fades out.
            None if self.role == VoiceRole::Ending => 1.0,
            None => value(&timeline.fade),
        };
        gain * fade * value(&self.presence)
    }

    /// Moves its parameters on by a block, and returns whether any was moving.
    #[inline]
    pub(super) fn advance_params(&mut self, timeline: &Timeline, context: &mut Context<'_>) -> bool {
        let mut was_moving = false;
        for param in self.params.iter_mut().chain(&mut self.effects) {
            was_moving |= param.is_moving();
            param.advance();
        }
        if self.has_graph() {
            was_moving |= self.advance_graph(timeline, context);
        }
        was_moving
    }

    fn advance_graph(&mut self, timeline: &Timeline, context: &mut Context<'_>) -> bool {
        let positions = self.graph_positions(timeline.clock.position_at(context.frame));
        let pitches = self.pitches(timeline);
        let instance =
            if let Phase::Rendered(first) = self.phase { context.banks[self.bank].instance(first) } else { None };
        self.graph.as_mut().is_some_and(|graph| graph.advance(instance, positions, pitches))
    }

    /// Writes this block's values to its lanes, once the timeline has moved on. Returns whether it must be looked at again.
    #[inline]
    pub(super) fn update_lanes(&mut self, timeline: &Timeline, routing: &Routing, context: &mut Context<'_>) -> bool {
        let mut was_fading = self.presence.is_moving();
        self.presence.advance();
        let Phase::Rendered(first) = self.phase else {
            return self.phase == Phase::Virtual || (self.phase == Phase::Pending && self.role != VoiceRole::Ending);
        };
        let mut routing = *routing;
        if let Some(own) = self.own_routing() {
            was_fading |= own.advance(context.declick);
            routing = *own;
        }
        let factors = self.feed_factors();
        let gain = self.gain(timeline) * factors.gain;
        let pitch = self.speed(timeline) * factors.pitch;
        let pan_offset = std::mem::take(&mut self.pan_offset);
        let pan = (self.params[PAN].value() + timeline.level(Level::Pan).value()).clamp(-1.0, 1.0);
        let transport = timeline.transport() * factors.transport;
        let clip_rate = self.clip_rate();

        let bank = &mut context.banks[self.bank];
        let doppler = if self.is_generated() { 1.0 } else { bank.doppler(first) };
        bank.each_lane(first, |lane, ramps| {
            if pitch != self.lane_pitch {
                lane.playhead.set_pitch(pitch, clip_rate, context.sample_rate);
                lane.step_at_rest = lane.playhead.step();
                lane.playhead.set_step(lane.step_at_rest, doppler);
            }
            lane.transport = lane.transport.then(transport);
            lane.gain = lane.gain.then(gain);
            lane.pan = pan;
            lane.pan_offset = pan_offset;
            lane.destination = routing.mixed_into;
            lane.leaving = routing.leaving;
            for (ramp, param) in ramps.iter_mut().zip(&self.effects) {
                *ramp = ramp.then(param.value());
            }
        });
        self.lane_pitch = pitch;
        let tempo = timeline.level(Level::Tempo).value();
        if let Some(instance) = self.graph.as_ref().and_then(|_| bank.instance(first)) {
            instance.cue.pitch = self.params[PITCH].value() * timeline.pitch() * timeline.bus_speed;
            instance.cue.tempo = tempo * timeline.bus_speed;
            instance.cue.stretch = tempo;
        }
        let is_stretched = (tempo != 1.0 || self.stretch.is_some()) && !self.is_generated();
        let heads = if is_stretched { self.stretch(first, tempo, bank) } else { None };
        if let Some(reader) = &mut self.feed {
            bank.each_lane(first, |lane, _| reader.fill(lane, heads.as_ref()));
        }
        let lane = bank.lane(first);
        if let Some(reader) = self.feed.as_mut().filter(|_| lane.transport != Ramp::ZERO) {
            reader.feed.pass(&lane.playhead, BLOCK_FRAMES - self.start_offset);
        }
        let is_settling = !lane.gain.is_steady() || !lane.transport.is_steady() || pan_offset > 0 || is_stretched;
        was_fading || is_settling || self.feed.is_some() || self.tail.is_some() || self.load == 0 || self.loss.is_some()
    }

    /// Gives its lanes the heads of a time stretch, and returns those.
    fn stretch(&mut self, first_lane: usize, tempo: f32, bank: &mut Bank) -> Option<[Head; 2]> {
        let lane = bank.lane(first_lane);
        if lane.transport == Ramp::ZERO {
            return None;
        }
        self.stretch.take_if(|stretch| tempo == 1.0 && stretch.is_home());
        if let Some(reader) = &mut self.feed {
            reader.feed.keep(KEPT_FRAMES);
        }
        let playhead = lane.playhead;
        let read = |from: i64, sum: &mut [f32]| match &mut self.feed {
            Some(reader) => reader.feed.add_channels(from, sum),
            None => add_channels(&self.clip, &playhead.shifted(from << 32, Playhead::ONE), sum),
        };
        let stretch = if tempo == 1.0 { self.stretch.as_mut() } else { Some(self.stretch.get_or_insert_default()) };
        let heads = stretch.map(|stretch| stretch.advance(&playhead, tempo, BLOCK_FRAMES - self.start_offset, read));
        bank.set_heads(first_lane, heads);
        heads
    }

    fn feed_factors(&self) -> FeedFactors {
        self.feed.as_ref().map_or(FeedFactors::NONE, |reader| reader.factors())
    }

    pub(super) fn can_coast(&self) -> bool {
        self.phase == Phase::Virtual && self.is_looping() && self.feed.is_none() && self.loss.is_none()
    }

    /// [`keep_time`](Self::keep_time) at the last block's pitch.
    #[inline]
    pub(super) fn coast(&mut self) {
        self.playhead.advance(BLOCK_FRAMES);
    }

    /// Moves a virtual voice's playhead through the block. Returns the offset at which its clip ends, if it does.
    pub(super) fn keep_time(&mut self, timeline: &Timeline, sample_rate: u32) -> Option<usize> {
        let factors = self.feed_factors();
        if timeline.clock.rate == 0.0 || factors.transport == 0.0 {
            return None;
        }
        let frames = BLOCK_FRAMES - self.start_offset;
        self.playhead.set_pitch(self.speed(timeline) * factors.pitch, self.clip_rate(), sample_rate);
        if let Some(reader) = &mut self.feed {
            reader.feed.pass(&self.playhead, frames);
        }
        let end = self.playhead.ends_within(frames);
        self.playhead.advance(frames);
        end.map(|end| self.start_offset + end)
    }
}

/// What a voice takes from its play as it gets lanes.
pub(super) struct LaneGrant<'a> {
    pub address: VoiceAddress,
    pub timeline: &'a Timeline,
    pub destination: u32,
    pub course: Option<Course>,
    pub fade_in: Option<Glide>,
    /// The first lane of a lead-in whose instance it takes over.
    pub lead_in_lane: Option<usize>,
}
