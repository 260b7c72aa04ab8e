//! Decides when one track gives way to another. The control side chooses the tracks, and sends each ahead of its turn.

mod track;

use tonegraph_graph::BLOCK_FRAMES;

use self::track::{Cued, Current};
use super::context::{BLOCK, Context};
use super::play::{Handover, Kind, LivePlay, State};
use super::table::PlayTable;
use crate::event::{MusicEvent, MusicState, RefuseReason, StopReason};
use crate::ids::PlayId;
use crate::report::News;
use crate::rules::{Anchor, Boundary, MusicChange, Point, Start, SwitchRules, Track, Urgency};
use crate::tween::{Easing, Glide};

/// How long before its turn the playlist's next track is asked for.
const NOTICE_S: f64 = 1.0;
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

#[derive(Default)]
pub(super) struct MusicSequencer {
    current: Option<Current>,
    /// The playlist's next track.
    next: Option<Cued>,
    wanted: Option<Wanted>,
    /// For how long the playlist has played, as of the start of this block.
    played_frames: f64,
    /// Of the earlier tracks that are fading out, the one that takes longest.
    fading: Option<PlayId>,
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

    pub fn change(&mut self, change: MusicChange, table: &mut PlayTable, context: &mut Context<'_>) {
        match change {
            // It is silent already, and must not come back when the pause ends.
            MusicChange::Stop(_) if self.is_silenced_by_pause(table, context) => self.cut(table, context),
            MusicChange::Stop(SwitchRules { fade_frames: Some(0), .. }) => self.cut(table, context),
            MusicChange::Stop(rules) => {
                let own_fade = self.current.as_ref().map(|current| current.track.crossfade_frames);
                if let Some(frames) = rules.fade_frames.or(own_fade) {
                    hurry_earlier_tracks(frames, table, context);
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
            MusicChange::SetPaused(is_paused) => self.is_paused = is_paused,
        }
    }

    fn want(&mut self, wanted: Option<Wanted>, table: &mut PlayTable, context: &mut Context<'_>) {
        if let Some(Wanted::Switch(cued, _)) = self.wanted {
            drop_track(cued, table, context);
        }
        self.wanted = wanted;
    }

    fn is_silenced_by_pause(&self, table: &PlayTable, context: &Context<'_>) -> bool {
        let heard = self.current.as_ref().map(|current| current.play).or(self.fading).and_then(|id| table.get(id));
        self.is_paused || heard.is_some_and(|play| is_paused(play, context))
    }

    /// Ends every track at once, and the pause with them.
    fn cut(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        self.want(None, table, context);
        self.leave(0.0, table, context);
        for index in 0..table.watched.len() {
            let Some(play) = table.get_mut(table.watched[index]).filter(|play| play.kind == Kind::Track) else {
                continue;
            };
            play.timeline.set_paused(true, context.declick);
            play.stop(StopReason::Faded, context.declick, context.frame, context);
        }
        self.fading = None;
        self.is_paused = false;
    }

    /// The tracks whose turn has yet to come.
    pub fn queued(&self) -> [Option<PlayId>; 2] {
        let incoming = if let Some(Wanted::Switch(cued, _)) = self.wanted { cued } else { None };
        [self.next, incoming].map(|cued| Some(cued?.play))
    }

    pub fn rename(&mut self, old: PlayId, new: PlayId) {
        let incoming = if let Some(Wanted::Switch(cued, _)) = &mut self.wanted { cued.as_mut() } else { None };
        let cued = incoming.into_iter().chain(&mut self.next).map(|cued| &mut cued.play);
        let heard = self.current.iter_mut().map(|current| &mut current.play).chain(&mut self.fading);
        for play in cued.chain(heard).filter(|play| **play == old) {
            *play = new;
        }
    }

    /// The rule for a play that is to start on a boundary of the track, from `frame` on.
    pub fn quantise(&self, boundary: Boundary, frame: u64, table: &PlayTable, context: &Context<'_>) -> Start {
        let playing = self.current.as_ref().and_then(|current| Some((current, table.get(current.play)?)));
        let Some((current, play)) = playing.filter(|_| boundary != Boundary::Now) else { return Start::AtFrame(frame) };
        let earliest = context.frames_until(frame);
        let frames = current.next_boundary(boundary, earliest, 0, play, context);
        let frames = if frames.is_finite() { frames } else { earliest };
        let point = if current.handover(play, context) == Some(frames) {
            Point::End(-(current.overlap_frames as i64))
        } else {
            let position =
                play.timeline.clock.position_at(context.frame) + frames.ceil() * f64::from(play.timeline.next_speed());
            Point::Position(current.on_grid(boundary, earliest, play, context).unwrap_or(position))
        };
        Start::After(Anchor { leader: current.play, point, frame: context.frame_after(frames) })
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
        let is_last = self.current.as_ref().is_some_and(|current| current.track.next_crossfade_frames.is_none());
        let can_go_on = self.next.is_some() || is_last;
        let natural = self.natural_end(table, context).filter(|_| can_go_on);
        let wanted =
            self.wanted_time(table, context).filter(|_| can_go_on || !matches!(self.wanted, Some(Wanted::Skip(_))));
        let frames = natural.into_iter().chain(wanted).reduce(f64::min)?;
        let switch = match self.wanted {
            Some(Wanted::Switch(cued, rules)) if wanted == Some(frames) => Some((cued, rules)),
            _ => None,
        };
        let incoming = switch.map_or(self.next, |(cued, _)| cued);

        let leader = self.current.as_ref().and_then(|current| table.get(current.play));
        let left = leader.map(|play| play.time_left(context)).filter(|left| !left.is_looping).map(|left| left.frames);
        let is_join = left == Some(frames);
        let rings = leader.into_iter().chain(incoming.and_then(|cued| table.get(cued.play))).filter(|_| is_join);
        if frames > BLOCK + rings.map(|play| play.ring_frames(context)).fold(0.0, f64::max) {
            return None;
        }

        if wanted == Some(frames) {
            self.wanted = None;
        }
        let own_fade = incoming.map(|cued| cued.track).or(self.current.as_ref().map(|current| current.track));
        let own_fade = own_fade.map_or(0, |track| track.crossfade_frames);
        let fade_frames = match switch {
            // At the very start there is nothing to fade from.
            _ if context.frame_after(frames) == 0 => 0,
            Some((_, rules)) => rules.fade_frames.unwrap_or(own_fade),
            // Within a playlist the fade is cut to fit what is left of the track.
            None if leader.is_none() => 0,
            None => left.map_or(own_fade, |left| own_fade.min((left - frames).round() as u64)),
        };
        if switch.is_some() {
            self.played_frames = -frames.ceil();
        } else {
            self.next = None;
        }
        let leader = leader.map(|play| play.id);
        self.hand_over(incoming, Handover { leader, frames, is_join }, fade_frames, table, context);
        Some(frames)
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

    /// When the change that is wanted may happen. It waits for the end of a pause.
    fn wanted_time(&self, table: &PlayTable, context: &Context<'_>) -> Option<f64> {
        let wanted = self.wanted.filter(|_| !self.is_paused)?;
        let (Wanted::Switch(_, SwitchRules { frame, .. }) | Wanted::Skip(frame)) = wanted;
        let earliest = context.frames_until(frame);
        let playing = self.current.as_ref().and_then(|current| Some((current, table.get(current.play)?)));
        let Some((current, play)) = playing.filter(|(_, play)| !play.is_all_but_over(context.declick)) else {
            let incoming = if let Wanted::Switch(cued, _) = wanted { cued } else { None };
            let is_held = incoming.and_then(|cued| table.get(cued.play)).is_some_and(|play| is_paused(play, context));
            return (!is_held).then_some(earliest);
        };
        let track = &current.track;
        match wanted {
            _ if is_paused(play, context) => None,
            Wanted::Switch(_, rules) if rules.urgency != Urgency::Wait => Some(earliest),
            _ if play.timeline.is_seeking() => None,
            Wanted::Switch(cued, rules) => {
                let earliest = earliest.max(track.min_play_frames as f64 - self.played_frames);
                let overlap = rules.fade_frames.or(cued.map(|cued| cued.track.crossfade_frames)).unwrap_or(0);
                Some(current.next_boundary(track.boundary, earliest, overlap, play, context))
            }
            Wanted::Skip(_) => {
                let overlap = track.next_crossfade_frames.unwrap_or(0);
                Some(current.next_boundary(track.boundary, earliest, overlap, play, context))
            }
        }
    }

    fn hand_over(
        &mut self,
        incoming: Option<Cued>,
        handover: Handover,
        fade_frames: u64,
        table: &mut PlayTable,
        context: &mut Context<'_>,
    ) {
        let crossfade = crossfade(fade_frames, context);
        self.leave(handover.frames, table, context);
        if let Some(old) = handover.leader.filter(|_| !handover.is_join).and_then(|leader| table.watch(leader)) {
            old.stop(StopReason::Faded, crossfade.unwrap_or(context.declick), context.frame, context);
            let old = old.id;
            let fade_left = |id: PlayId| table.get(id).map_or(0, |play| play.timeline.fade.blocks_left());
            if crossfade.is_some() && fade_left(old) >= self.fading.map_or(0, fade_left) {
                self.fading = Some(old);
            }
        }

        let Some(cued) = incoming else { return };
        let frame = context.frame_after(handover.frames);
        table.hand_over(cued.play, handover, frame);
        let Some(play) = table.get_mut(cued.play) else { return };
        play.follow_pauses(self.is_paused, context);
        if let Some(crossfade) = crossfade {
            play.timeline.fade_in(crossfade);
        }
        self.current = Some(Current::new(cued, play.time_left(context).frames - handover.frames.ceil()));
        context.reporter.send(frame, News::Music(MusicEvent::Entered(cued.track.number)));
    }

    /// Lets go of the playing track, `frames` from the block's start, and of any that was to follow it.
    fn leave(&mut self, frames: f64, table: &mut PlayTable, context: &mut Context<'_>) {
        let Some(mut current) = self.current.take() else { return };
        let mut position = None;
        if let Some(play) = table.get_mut(current.play) {
            play.has_had_its_turn = true;
            current.report_beats(frames.ceil(), play, context);
            if current.handover(play, context).is_none_or(|handover| frames < handover) {
                let rate = if play.timeline.is_running() { play.timeline.next_speed() } else { 0.0 };
                position = Some((play.timeline.clock.position_at(context.frame) + frames * f64::from(rate)).max(0.0));
            }
        }
        let event = MusicEvent::Left { track: current.track.number, position };
        context.reporter.send(context.frame_after(frames), News::Music(event));
        drop_track(self.next.take(), table, context);
        cancel_stingers(current.play, context.frame_after(frames), table);
    }

    fn ask_for_next(&mut self, table: &PlayTable, context: &mut Context<'_>) {
        let is_skipping = matches!(self.wanted, Some(Wanted::Skip(_)));
        let frames_left = if is_skipping { Some(0.0) } else { self.natural_end(table, context) };
        let Some(current) = &mut self.current else {
            self.wanted.take_if(|_| is_skipping);
            return;
        };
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
        self.fading = self.fading.filter(|&id| table.get(id).is_some_and(is_audible));
        let state = match (self.current.is_some(), self.fading.is_some()) {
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

/// Gives `None` for one that is shorter than the fade against clicks.
fn crossfade(frames: u64, context: &Context<'_>) -> Option<Glide> {
    let blocks = (frames as f64 / BLOCK).round() as u32;
    let is_long_enough = frames >= u64::from(context.declick.blocks) * BLOCK_FRAMES as u64;
    is_long_enough.then_some(Glide { blocks, easing: Easing::EqualPower, ..Glide::default() })
}

/// Has the tracks that are fading out already take no longer than `frames`.
fn hurry_earlier_tracks(frames: u64, table: &mut PlayTable, context: &mut Context<'_>) {
    let glide = crossfade(frames, context).unwrap_or(context.declick);
    for index in 0..table.watched.len() {
        let play = table.get_mut(table.watched[index]).filter(|play| play.kind == Kind::Track);
        if let Some(play) = play.filter(|play| play.stop_reason.is_some()) {
            play.stop(StopReason::Faded, glide, context.frame, context);
        }
    }
}

/// Cancels the stingers that wait for a beat of `track` which it will not reach, since it is left on `frame`.
fn cancel_stingers(track: PlayId, frame: u64, table: &mut PlayTable) {
    for index in 0..table.watched.len() {
        let Some(play) = table.get_mut(table.watched[index]) else { continue };
        // Its frame was worked out a block ago.
        if let Some(Start::After(anchor)) = play.start_rule()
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
