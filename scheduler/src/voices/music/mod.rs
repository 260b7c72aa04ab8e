//! Decides when one track gives way to another. The control side chooses the tracks, and sends each ahead of its turn.

mod outgoing;
mod track;
mod transitions;

use tonegraph_graph::BLOCK_FRAMES;

use self::outgoing::{Lingering, Outgoing, crossfade};
use self::track::{Cued, Current, pickup_frames};
use self::transitions::{Transitions, Way};
use super::context::{BLOCK, Context};
use super::play::{Handover, Kind, LivePlay, State};
use super::table::PlayTable;
use crate::event::{MusicEvent, MusicState, RefuseReason, StopReason};
use crate::ids::PlayId;
use crate::report::News;
use crate::rules::{Anchor, Boundary, LeastTime, MusicChange, Point, Start, SwitchRules, Track, Urgency};

/// How long before its turn the playlist's next track is asked for.
const NOTICE_S: f64 = 1.0;
/// How long before a switch that keeps the position that position is settled, so that a stream can be opened there.
const MEETING_NOTICE_S: f64 = 0.1;
/// No block has more handovers than this, however short the tracks are.
const MOST_HANDOVERS: usize = 2;

/// A change that is waiting for its moment.
#[derive(Clone, Copy)]
enum Wanted {
    /// To another playlist, or with `None` to silence.
    Switch(Option<Cued>, SwitchRules),
    /// To the playlist's next track, from this frame on.
    Skip(u64),
}

/// A change of track that is to be made in this block.
struct Turn {
    /// With `None`, silence.
    incoming: Option<Cued>,
    handover: Handover,
    /// When the playing track gives way. The incoming one starts sooner by its pick-up.
    boundary: f64,
    /// `None` if the playing track ends there by itself.
    fade_out_frames: Option<u64>,
    /// The frame from which it fades, if there is no pick-up.
    fade_out_from: u64,
    fade_in_frames: u64,
}

#[derive(Default)]
pub(super) struct MusicSequencer {
    current: Option<Current>,
    /// The playlist's next track.
    next: Option<Cued>,
    wanted: Option<Wanted>,
    transitions: Transitions,
    /// For how long the playlist has played, as of the start of this block.
    played_frames: f64,
    outgoing: Outgoing,
    /// By a command of its own, apart from any bus.
    pub is_paused: bool,
    reported: (MusicState, Option<u32>),
}

impl MusicSequencer {
    /// Takes a track that is to replace whatever plays.
    pub fn cue_switch(
        &mut self,
        play: PlayId,
        track: Track,
        rules: SwitchRules,
        table: &mut PlayTable,
        context: &mut Context<'_>,
    ) {
        self.want(Some(Wanted::Switch(Some(Cued { play, track }), rules)), table, context);
    }

    /// Takes the track that is to follow the one numbered `leader`.
    pub fn cue_next(
        &mut self,
        play: PlayId,
        track: Track,
        leader: u64,
        table: &mut PlayTable,
        context: &mut Context<'_>,
    ) {
        let cued = Some(Cued { play, track });
        let is_wanted = self.current.as_ref().is_some_and(|current| current.track.number == leader);
        let unwanted = if is_wanted { std::mem::replace(&mut self.next, cued) } else { cued };
        drop_track(unwanted, table, context);
    }

    /// Takes the piece that leads from the playlist numbered `from` to the switch that is waiting.
    pub fn cue_via(&mut self, play: PlayId, track: Track, from: u32, table: &mut PlayTable, context: &Context<'_>) {
        if !self.transitions.add_via(from, Cued { play, track }) {
            table.cancel(play, RefuseReason::Cancelled, context.frame);
        }
    }

    pub fn change(&mut self, change: MusicChange, table: &mut PlayTable, context: &mut Context<'_>) {
        match change {
            // It is silent already, and must not come back when the pause ends.
            MusicChange::Stop(_) if self.is_silenced_by_pause(table, context) => self.cut(table, context),
            MusicChange::Stop(SwitchRules { fade_frames: Some(0), .. }) => self.cut(table, context),
            MusicChange::Stop(rules) => {
                let own_fade = self.current.as_ref().map(|current| current.track.crossfade_frames);
                if let Some(frames) = rules.fade_frames.or(own_fade) {
                    self.outgoing.hurry(frames, table, context);
                }
                self.want(Some(Wanted::Switch(None, rules)), table, context);
            }
            MusicChange::FadeOut(rules) => self.want(Some(Wanted::Switch(None, rules)), table, context),
            MusicChange::CancelSwitch => self.want(None, table, context),
            MusicChange::NoNextTrack(number) => {
                if let Some(current) = self.current.as_mut().filter(|current| current.track.number == number) {
                    current.track.next_crossfade_frames = None;
                    current.overlap_frames = 0;
                }
            }
            MusicChange::Skip(frame) => _ = self.wanted.get_or_insert(Wanted::Skip(frame)),
            MusicChange::AddTransition(rule) => self.transitions.add(rule),
            MusicChange::SetPaused(is_paused) => self.is_paused = is_paused,
        }
    }

    fn want(&mut self, wanted: Option<Wanted>, table: &mut PlayTable, context: &mut Context<'_>) {
        if let Some(Wanted::Switch(cued, _)) = self.wanted {
            drop_track(cued, table, context);
        }
        self.transitions.clear(table, context.frame);
        self.wanted = wanted;
    }

    fn is_silenced_by_pause(&self, table: &PlayTable, context: &Context<'_>) -> bool {
        let heard =
            self.current.as_ref().map(|current| current.play).or(self.outgoing.fading).and_then(|id| table.get(id));
        self.is_paused || heard.is_some_and(|play| is_paused(play, context))
    }

    /// Ends every track at once, and the pause with them.
    fn cut(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        self.want(None, table, context);
        self.leave(0.0, 0.0, table, context);
        for index in 0..table.watched.len() {
            let Some(play) = table.get_mut(table.watched[index]).filter(|play| play.kind == Kind::Track) else {
                continue;
            };
            play.timeline.set_paused(true, context.declick);
            play.stop(StopReason::Faded, context.declick, context.frame, context);
        }
        self.outgoing = Outgoing::default();
        self.is_paused = false;
    }

    /// The tracks whose turn has yet to come.
    pub fn queued(&self) -> impl Iterator<Item = PlayId> + use<> {
        let tracks = [self.next, self.incoming()].map(|cued| Some(cued?.play));
        tracks.into_iter().chain(self.transitions.vias()).flatten()
    }

    /// The track of the switch that is waiting.
    fn incoming(&self) -> Option<Cued> {
        if let Some(Wanted::Switch(cued, _)) = self.wanted { cued } else { None }
    }

    pub fn rename(&mut self, old: PlayId, new: PlayId) {
        let incoming = if let Some(Wanted::Switch(cued, _)) = &mut self.wanted { cued.as_mut() } else { None };
        let cued = incoming.into_iter().chain(&mut self.next).map(|cued| &mut cued.play);
        let heard = self.current.iter_mut().map(|current| &mut current.play).chain(&mut self.outgoing.fading);
        let lingering = self.outgoing.lingering.iter_mut().map(|lingering| &mut lingering.play);
        for play in cued.chain(heard).chain(lingering).filter(|play| **play == old) {
            *play = new;
        }
    }

    /// The rule for a play that is to start on a boundary of the track, from `frame` on.
    pub fn quantise(
        &self,
        boundary: Boundary,
        frame: u64,
        is_stinger: bool,
        table: &PlayTable,
        context: &Context<'_>,
    ) -> Start {
        let playing = self.current.as_ref().and_then(|current| Some((current, table.get(current.play)?)));
        let Some((current, play)) = playing.filter(|_| boundary != Boundary::Now) else { return Start::AtFrame(frame) };
        let earliest = context.frames_until(frame);
        let frames = current.next_boundary(boundary, earliest, 0, play, context);
        let frames = if frames.is_finite() { frames } else { earliest };
        let point = if current.handover(play, context) == Some(frames) {
            Point::End(-(current.overlap_frames as i64))
        } else {
            let position = play.position_after(frames.ceil(), context);
            Point::Position(current.on_grid(boundary, earliest, play, context).unwrap_or(position))
        };
        Start::After(Anchor { leader: current.play, point, frame: context.frame_after(frames), is_stinger })
    }

    /// Makes the changes of this block, and reports its beats.
    pub fn step(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        if self.current.is_none() && self.wanted.is_none() && self.reported.0 == MusicState::Idle {
            return;
        }
        self.forget_stopped_tracks(table, context);
        let mut changed_at = 0.0;
        for _ in 0..MOST_HANDOVERS {
            let Some(frames) = self.hand_over_if_due(table, context) else { break };
            changed_at = frames;
        }
        self.outgoing.fade_if_due(table, context);
        self.ask_for_next(table, context);
        if let Some(current) = &mut self.current
            && let Some(play) = table.get(current.play)
        {
            let limit = current.handover(play, context).map_or(BLOCK, |handover| handover.ceil().min(BLOCK));
            current.report_beats(limit, play, context);
            if play.timeline.is_running() {
                self.played_frames += BLOCK;
            }
        }
        self.report_state(context.frame_after(changed_at), table, context);
    }

    /// Lets go of cued tracks that something else has stopped, such as the end of their level.
    fn forget_stopped_tracks(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        let stopped = self.next.take_if(|cued| !table.is_queued(cued.play));
        drop_track(stopped, table, context);
        if let Some(Wanted::Switch(Some(cued), rules)) = self.wanted {
            let is_unwelcome = rules.urgency == Urgency::OnlyInSilence && self.current.is_some();
            if is_unwelcome || !table.is_queued(cued.play) {
                self.want(None, table, context);
            }
        }
    }

    /// Returns how far from the block's start the music changes, if it does so now.
    fn hand_over_if_due(&mut self, table: &mut PlayTable, context: &mut Context<'_>) -> Option<f64> {
        let is_last = |current: &Current| current.track.next_crossfade_frames.is_none() || current.is_via();
        let can_go_on = self.next.is_some() || self.current.as_ref().is_some_and(is_last);
        let natural = self.natural_end(table, context).filter(|_| can_go_on);
        let wanted =
            self.wanted_time(table, context).filter(|_| can_go_on || !matches!(self.wanted, Some(Wanted::Skip(_))));
        let boundary = natural.into_iter().chain(wanted).reduce(f64::min)?;
        let is_wanted = wanted == Some(boundary);
        let switch = match self.wanted {
            Some(Wanted::Switch(cued, rules)) if is_wanted => Some((cued, rules)),
            _ => None,
        };
        let target = switch.map_or(self.next, |(cued, _)| cued);
        let way = switch.and_then(|_| self.way(table, context));
        let via = way.and_then(|way| way.via);
        let incoming = via.or(target).and_then(|cued| table.get(cued.play));

        let is_at_once = is_wanted && self.wanted_boundary(table, context) == Boundary::Now;
        let pickup = incoming.filter(|_| !is_at_once).map_or(0.0, |play| pickup_frames(play, context));
        let frames = boundary - pickup.min(boundary);
        let leader = self.current.as_ref().and_then(|current| table.get(current.play));
        let left = leader.map(|play| play.time_left(context)).filter(|left| !left.is_looping).map(|left| left.frames);
        let is_join = left == Some(frames);
        let rings = leader.into_iter().chain(incoming).filter(|_| is_join);
        if frames > BLOCK + rings.map(|play| play.ring_frames(context)).fold(0.0, f64::max) {
            return None;
        }

        let own_fade = target.map(|cued| cued.track).or(self.current.as_ref().map(|current| current.track));
        let own_fade = own_fade.map_or(0, |track| track.crossfade_frames);
        let crossfade = match switch {
            // At the very start there is nothing to fade from.
            _ if context.frame_after(frames) == 0 => 0,
            Some((_, rules)) => rules.fade_frames.unwrap_or(own_fade),
            // Within a playlist the fade is cut to fit what is left of the track.
            None if leader.is_none() => 0,
            None => left.map_or(own_fade, |left| own_fade.min((left - boundary).round() as u64)),
        };
        let after_via = self.current.as_ref().and_then(|current| current.leads_to_fade).filter(|_| switch.is_none());
        let turn = Turn {
            incoming: via.or(target),
            handover: Handover { leader: leader.map(|play| play.id), frames, is_join },
            boundary,
            fade_out_frames: (left != Some(boundary)).then(|| way.map_or(crossfade, |way| way.rule.fade_out_frames)),
            // The two sides of a crossfade start with one block, so that their powers add up.
            fade_out_from: if way.is_some() { context.frame_after(frames) } else { context.frame },
            fade_in_frames: match way {
                Some(Way { via: Some(_), .. }) => 0,
                Some(Way { rule, .. }) => rule.fade_in_frames,
                None => after_via.unwrap_or(crossfade),
            },
        };
        if switch.is_some() {
            self.played_frames = -frames.ceil();
        } else {
            self.next = None;
        }
        self.hand_over(&turn, table, context);
        self.enter(&turn, via.and(way).map(|way| way.rule.fade_in_frames), table, context);
        if via.is_some() {
            self.next = target;
        }
        if is_wanted {
            self.wanted = None;
            self.transitions.clear(table, context.frame);
        }
        Some(frames)
    }

    /// The track that is the music, with its play, unless no more than a fade against clicks is left of that.
    fn playing<'a>(&'a self, table: &'a PlayTable, context: &Context<'_>) -> Option<(&'a Current, &'a LivePlay)> {
        let current = self.current.as_ref()?;
        Some((current, table.get(current.play).filter(|play| !play.is_all_but_over(context.declick))?))
    }

    /// The transition by which the switch that is waiting would be made now.
    fn way(&self, table: &PlayTable, context: &Context<'_>) -> Option<Way> {
        let (current, _) = self.incoming().and(self.playing(table, context))?;
        let mut way = self.transitions.way_from(current.track.playlist, table)?;
        if current.is_via() {
            // A piece between two playlists has no place in either.
            way.rule.boundary = None;
            way.rule.keeps_position = false;
        }
        Some(way)
    }

    /// The kind of place that the change which is wanted waits for.
    fn wanted_boundary(&self, table: &PlayTable, context: &Context<'_>) -> Boundary {
        let Some((current, _)) = self.playing(table, context) else { return Boundary::Now };
        let cuts_in = matches!(self.wanted, Some(Wanted::Switch(_, rules)) if rules.urgency != Urgency::Wait);
        let own = if cuts_in { Boundary::Now } else { current.track.boundary };
        self.way(table, context).and_then(|way| way.rule.boundary).unwrap_or(own)
    }

    /// When the playing track gives way to its playlist's next, if it is on its way to that.
    fn natural_end(&self, table: &PlayTable, context: &Context<'_>) -> Option<f64> {
        let current = self.current.as_ref()?;
        match table.get(current.play).filter(|play| !play.is_all_but_over(context.declick)) {
            Some(play) if play.timeline.is_running() && !play.timeline.is_seeking() => current.handover(play, context),
            Some(_) => None,
            None => Some(0.0),
        }
    }

    /// When the change that is wanted happens, if that is known.
    fn wanted_time(&mut self, table: &mut PlayTable, context: &mut Context<'_>) -> Option<f64> {
        if !self.way(table, context).is_some_and(|way| way.rule.keeps_position) {
            return self.first_chance(0.0, table, context);
        }
        let frames = self.first_chance((MEETING_NOTICE_S * f64::from(context.sample_rate)).round(), table, context)?;
        self.transitions.meet(frames, self.current.as_ref()?, self.incoming()?, table, context)
    }

    /// When it may happen, from `notice` frames on. It waits for the end of a pause.
    fn first_chance(&self, notice: f64, table: &PlayTable, context: &Context<'_>) -> Option<f64> {
        let wanted = self.wanted.filter(|_| !self.is_paused)?;
        let (Wanted::Switch(_, SwitchRules { frame, .. }) | Wanted::Skip(frame)) = wanted;
        let mut earliest = context.frames_until(frame).max(notice);
        let Some((current, play)) = self.playing(table, context) else {
            let incoming = self.incoming().and_then(|cued| table.get(cued.play));
            return (!incoming.is_some_and(|play| is_paused(play, context))).then_some(earliest);
        };
        let boundary = self.wanted_boundary(table, context);
        let cuts_in = matches!(wanted, Wanted::Switch(_, rules) if rules.urgency != Urgency::Wait);
        if is_paused(play, context) {
            return None;
        } else if cuts_in && boundary == Boundary::Now {
            return Some(earliest);
        } else if play.timeline.is_seeking() {
            return None;
        }

        let way = self.way(table, context);
        let via = way.and_then(|way| way.via);
        let (incoming, overlap) = match (wanted, way) {
            (Wanted::Skip(_), _) => (self.next, current.track.next_crossfade_frames),
            _ if via.is_some() || current.is_via() => (via.or(self.incoming()), None),
            (Wanted::Switch(cued, _), Some(way)) => (cued, Some(way.rule.fade_in_frames)),
            (Wanted::Switch(cued, rules), None) => {
                (cued, rules.fade_frames.or(cued.map(|cued| cued.track.crossfade_frames)))
            }
        };
        if let Some(incoming) = incoming.and_then(|cued| table.get(cued.play)).filter(|_| boundary != Boundary::Now) {
            earliest += pickup_frames(incoming, context);
        }
        if matches!(wanted, Wanted::Switch(..)) && !cuts_in {
            let least_frames = match current.track.least_time {
                LeastTime::OfPlaylist(frames) => frames as f64,
                LeastTime::OfTrack(frames) => current.entered_after + frames as f64,
            };
            earliest = earliest.max(least_frames - self.played_frames);
        }
        Some(current.next_boundary(boundary, earliest, overlap.unwrap_or(0), play, context))
    }

    /// Has the playing track give way.
    fn hand_over(&mut self, turn: &Turn, table: &mut PlayTable, context: &mut Context<'_>) {
        self.outgoing.stop_lingering(table, context);
        self.leave(turn.handover.frames, turn.boundary, table, context);
        let Some((play, fade_frames)) = turn.handover.leader.zip(turn.fade_out_frames) else { return };
        if turn.boundary == turn.handover.frames {
            self.outgoing.fade(play, fade_frames, turn.fade_out_from, table, context);
        } else if let Some(position) = table.get(play).map(|play| play.position_after(turn.boundary, context)) {
            self.outgoing.lingering = Some(Lingering { play, position, fade_frames });
        }
    }

    /// Makes the incoming track the music. See [`Current::leads_to_fade`].
    fn enter(&mut self, turn: &Turn, leads_to_fade: Option<u64>, table: &mut PlayTable, context: &mut Context<'_>) {
        let Some(cued) = turn.incoming else { return };
        let frames = turn.handover.frames;
        let frame = context.frame_after(frames);
        if let Some(play) = table.get_mut(cued.play) {
            play.follow_bus(self.is_paused, context);
        }
        table.hand_over(cued.play, turn.handover, frame);
        let Some(play) = table.get_mut(cued.play) else { return };
        if let Some(crossfade) = crossfade(turn.fade_in_frames, context) {
            play.timeline.fade_in(crossfade);
        }
        let mut current = Current::new(cued, play.time_left(context).frames - frames.ceil());
        current.entered_after = self.played_frames + frames.ceil();
        current.leads_to_fade = leads_to_fade;
        current.has_asked_for_next = current.is_via();
        if !current.is_via() {
            context.reporter.send(frame, News::Music(MusicEvent::Entered(cued.track.number)));
        }
        self.current = Some(current);
    }

    /// Lets go of the playing track, `frames` from the block's start, and of any that was to follow it. It is heard as
    /// before until `boundary`.
    fn leave(&mut self, frames: f64, boundary: f64, table: &mut PlayTable, context: &mut Context<'_>) {
        let Some(mut current) = self.current.take() else { return };
        let mut position = None;
        if let Some(play) = table.get_mut(current.play) {
            play.has_had_its_turn = true;
            current.report_beats(frames.ceil(), play, context);
            if current.handover(play, context).is_none_or(|handover| boundary < handover) {
                let rate = if play.timeline.is_running() { play.timeline.next_speed() } else { 0.0 };
                position = Some((play.timeline.clock.position_at(context.frame) + boundary * f64::from(rate)).max(0.0));
            }
        }
        if !current.is_via() {
            let event = MusicEvent::Left { track: current.track.number, position };
            context.reporter.send(context.frame_after(frames), News::Music(event));
        }
        drop_track(self.next.take(), table, context);
        cancel_stingers(current.play, context.frame_after(boundary), table);
    }

    fn ask_for_next(&mut self, table: &PlayTable, context: &mut Context<'_>) {
        let is_skipping = matches!(self.wanted, Some(Wanted::Skip(_)));
        let frames_left = if is_skipping { Some(0.0) } else { self.natural_end(table, context) };
        let Some(current) = &mut self.current else {
            self.wanted.take_if(|_| is_skipping);
            return;
        };
        let speed = table.get(current.play).map_or(1.0, |play| play.timeline.next_speed());
        let frames_left = frames_left.map(|frames| frames - current.track.next_pickup / f64::from(speed));
        let is_near = |frames: &f64| *frames <= NOTICE_S * f64::from(context.sample_rate);
        let is_needed = !current.has_asked_for_next && current.track.next_crossfade_frames.is_some();
        if let Some(frames) = frames_left.filter(is_near).filter(|_| is_needed) {
            current.has_asked_for_next = true;
            let event = MusicEvent::NearEnd { track: current.track.number, frames_left: frames as u64 };
            context.reporter.send(context.frame, News::Music(event));
        }
    }

    fn report_state(&mut self, frame: u64, table: &PlayTable, context: &mut Context<'_>) {
        let is_audible = |play: &LivePlay| !play.timeline.fade.has_reached_zero();
        self.outgoing.fading = self.outgoing.fading.filter(|&id| table.get(id).is_some_and(is_audible));
        let state = match (self.current.is_some(), self.outgoing.fading.is_some()) {
            (false, false) => MusicState::Idle,
            _ if self.is_silenced_by_pause(table, context) => MusicState::Paused,
            (true, false) => MusicState::Playing,
            (true, true) => MusicState::Crossfading,
            (false, true) => MusicState::Stopping,
        };
        let playlist = self.current.as_ref().map(|current| current.track.playlist);
        if self.reported != (state, playlist) {
            self.reported = (state, playlist);
            context.reporter.send(frame, News::Music(MusicEvent::State(state, playlist)));
        }
    }
}

/// Cancels the stingers that wait for a beat of `track` which it will not reach, since it is left on `frame`.
fn cancel_stingers(track: PlayId, frame: u64, table: &mut PlayTable) {
    for index in 0..table.watched.len() {
        let Some(play) = table.get_mut(table.watched[index]) else { continue };
        // Its frame was worked out a block ago.
        if let Some(Start::After(anchor)) = play.start_rule()
            && anchor.is_stinger
            && anchor.leader == track
            && anchor.frame > frame + BLOCK_FRAMES as u64
        {
            play.state = State::Cancelled(RefuseReason::Cancelled, frame);
        }
    }
}

/// Whether a play is paused by itself or by its bus, even if it has yet to follow that.
fn is_paused(play: &LivePlay, context: &Context<'_>) -> bool {
    play.timeline.is_paused_itself() || context.destinations.rules(play.routing.destination).is_paused
}

fn drop_track(cued: Option<Cued>, table: &mut PlayTable, context: &mut Context<'_>) {
    if let Some(Cued { play, track }) = cued {
        table.cancel(play, RefuseReason::Cancelled, context.frame);
        context.reporter.send(context.frame, News::Music(MusicEvent::Dropped(track.number)));
    }
}
