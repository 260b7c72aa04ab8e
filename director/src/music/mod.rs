//! Chooses the music's tracks. The renderer decides on which frame each takes over, and reports that.
//!
//! A script runs ahead of those reports. So that it chooses the same however far ahead it is, nothing here goes by what
//! is playing *now*: a request is sent with the rule that decides it, and a reply is timed from the frame of its report.

mod command;
mod cursor;
mod playlist;
mod playlists;
mod position;
mod saved;
mod track;
mod transition;
mod ways;

use std::collections::VecDeque;
use std::sync::Arc;

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{MusicChange, MusicEvent, PlayEvent, Start, StopReason, SwitchRules, Urgency};

pub use self::command::MusicCommand;
use self::cursor::{Cursor, SentTrack};
pub use self::playlist::{Interrupt, Playlist, Reentry, Switch};
use self::playlists::Playlists;
pub use self::position::{BeatPosition, MusicPosition};
use self::saved::Restoring;
pub(crate) use self::saved::SavedMusic;
pub use self::track::{MetreChange, Track};
pub use self::transition::Transition;
use self::transition::Transitions;
use crate::error::{MILLISECONDS, SoundError, blame, in_range};
use crate::events::EventKind;
use crate::ids::VoiceId;
use crate::library::check_level;
use crate::plays::{Context, Purpose};

/// The next track is chosen this long after it is asked for, by when a script that is sent ahead has heard of that.
const REPLY_S: f64 = 0.25;
/// If the track is short it is chosen sooner, so as to be at least this far ahead.
const MARGIN_S: f64 = 0.15;
/// Time enough for a live engine to hear a report and reply. What needs such a reply waits this long offline too.
const RECOVERY_S: f64 = 0.05;

enum Request {
    /// With `None`, silence.
    Enter(Option<Arc<Playlist>>),
    Stop {
        fade_frames: Option<u64>,
    },
    Skip,
    SetPaused(bool),
    Restore(Box<Restoring>),
}

/// A request for a playlist that may or may not have been left by the request's frame.
struct Return {
    playlist: Arc<Playlist>,
    frame: u64,
}

#[derive(Default)]
pub(crate) struct Music {
    playlists: Playlists,
    transitions: Transitions,
    game_state: Name,
    /// By the last request.
    is_paused: bool,
    /// The playlist of the last request, until it ends.
    intended: Option<Arc<Playlist>>,
    /// As of the last report.
    current: Option<SentTrack>,
    /// The tracks of which the renderer has yet to say whether they play.
    cued: Vec<SentTrack>,
    /// Which of those is to follow `current` in its playlist.
    next: Option<VoiceId>,
    /// The frame on which that one is to be chosen.
    next_due: Option<u64>,
    /// A track that starts by this frame is about to be skipped, and so needs its next one at once.
    skips_until: Option<u64>,
    /// The frame of a script's last request for a playlist.
    last_entry: Option<u64>,
    returning: Option<Return>,
    /// A script's later requests, each with its frame, which wait until `returning` is settled.
    backlog: VecDeque<(u64, Request)>,
    /// A place from which no track could be played. It is tried again when more clips have been loaded.
    stalled: Option<Cursor>,
    /// How many tracks in a row the renderer could not play.
    failures: usize,
}

/// Requests.
impl Music {
    pub fn define(&mut self, playlist: Playlist, context: &Context<'_>) -> Result<(), SoundError> {
        let name = playlist.name.clone();
        let blame = blame("playlist", &name);
        playlist.check().map_err(&blame)?;
        for track in &playlist.tracks {
            context.library.sounds.id(&track.sound).map_err(|error| blame(("tracks", error.to_string())))?;
        }
        check_level(playlist.level.as_ref(), context.mixing.mixer()).map_err(&blame)?;
        self.playlists.insert(playlist);
        Ok(())
    }

    /// If it is the one that plays, the music stops.
    pub fn remove(&mut self, name: &Name, context: &mut Context<'_>) {
        self.playlists.remove(name);
        if self.intended.as_ref().is_some_and(|intended| intended.name == *name) {
            self.request(Request::Stop { fade_frames: None }, context);
        }
    }

    pub fn playlists(&self) -> impl Iterator<Item = &Arc<Playlist>> {
        self.playlists.defined()
    }

    pub fn remove_transition(&mut self, from: &Name, to: &Name) {
        self.transitions.remove(from, to);
    }

    /// The sounds of the playlist that was last asked for.
    pub fn possible_tracks(&self) -> impl Iterator<Item = &Name> {
        let waiting = self.backlog.iter().rev().find_map(|(_, request)| match request {
            Request::Enter(playlist) => playlist.as_ref(),
            _ => None,
        });
        waiting.or(self.intended.as_ref()).into_iter().flat_map(|playlist| &playlist.tracks).map(|track| &track.sound)
    }

    pub fn game_state(&self) -> &Name {
        &self.game_state
    }

    /// A state that has no playlist ends the music.
    pub fn set_state(&mut self, state: Name, context: &mut Context<'_>) {
        self.game_state = state;
        self.request(Request::Enter(self.best(context)), context);
    }

    fn best(&self, context: &Context<'_>) -> Option<Arc<Playlist>> {
        self.playlists.best(&self.game_state, context.mixing.level())
    }

    pub fn obey(&mut self, command: &MusicCommand, context: &mut Context<'_>) -> Result<(), SoundError> {
        let request = match command {
            MusicCommand::Play(name) => Request::Enter(Some(self.playlists.find(name)?)),
            MusicCommand::Auto => Request::Enter(self.best(context)),
            MusicCommand::Stop => Request::Stop { fade_frames: None },
            MusicCommand::FadeOut { fade_ms } => {
                in_range("fade_ms", *fade_ms, MILLISECONDS)
                    .map_err(|(key, cause)| SoundError::Invalid(format!("`{key}`: {cause}")))?;
                Request::Stop { fade_frames: Some(context.frames_ms(*fade_ms)) }
            }
            MusicCommand::Next => Request::Skip,
            MusicCommand::Pause => Request::SetPaused(true),
            MusicCommand::Resume => Request::SetPaused(false),
        };
        self.request(request, context);
        Ok(())
    }

    /// Ends the music with the level, if its track is on one of the level's buses. Returns whether it is.
    pub fn leave_level(&mut self, context: &mut Context<'_>) -> bool {
        let is_the_levels = |track: &SentTrack| {
            let input = context.plays.get(track.play.key).and_then(|record| record.input.as_ref());
            let bus = input.and_then(|input| context.mixing.bus_of_input(input));
            bus.is_some_and(|bus| !context.mixing.mixer().is_persistent(&bus))
        };
        let is_cut = self.tracks().any(|track| self.is_intended(&track.cursor.playlist) && is_the_levels(track));
        if is_cut {
            // The level's own fade has begun already, and a longer one leaves that as it is.
            self.request(Request::Stop { fade_frames: Some(u64::from(u32::MAX)) }, context);
        }
        is_cut
    }

    /// Goes over to a new level's playlist. Other music carries on, and music that was stopped stays so.
    ///
    /// `was_cut` is what [`leave_level`](Self::leave_level) gave.
    pub fn enter_level(&mut self, was_cut: bool, context: &mut Context<'_>) {
        let was_the_levels = was_cut || self.intended.as_ref().is_some_and(|playlist| playlist.level.is_some());
        if let Some(best) = self.best(context).filter(|best| best.level.is_some() || was_the_levels) {
            self.request(Request::Enter(Some(best)), context);
        }
    }

    fn request(&mut self, request: Request, context: &mut Context<'_>) {
        self.is_paused = match &request {
            Request::SetPaused(is_paused) => *is_paused,
            Request::Stop { .. } => false,
            Request::Restore(restoring) => restoring.is_paused(),
            Request::Enter(_) | Request::Skip => self.is_paused,
        };
        let Some(asked_at) = context.controller.held_frame() else { return self.carry_out(request, context) };
        // The last request may turn out to be a return, and this one can't be sent until that is known.
        let frame = match self.last_entry {
            Some(entry) if asked_at <= entry => entry,
            Some(entry) => asked_at.max(entry + context.frames(RECOVERY_S)),
            None => asked_at,
        };
        if let Request::Enter(Some(_)) | Request::Restore(_) = request {
            self.last_entry = Some(frame);
        }
        if !self.backlog.is_empty() || self.is_unsettled_before(frame, context) {
            self.backlog.push_back((frame, request));
        } else {
            context.controller.hold(Some(frame));
            self.carry_out(request, context);
            context.controller.hold(Some(asked_at));
        }
    }

    /// Whether a return is still open, in an earlier block than that of `frame`.
    fn is_unsettled_before(&self, frame: u64, context: &Context<'_>) -> bool {
        let block = |frame: u64| frame / BLOCK_FRAMES as u64;
        let is_open = |returning: &Return| {
            (block(context.events.released_until())..block(frame)).contains(&block(returning.frame))
        };
        self.returning.as_ref().is_some_and(is_open)
    }

    fn carry_out(&mut self, request: Request, context: &mut Context<'_>) {
        let frame = context.controller.time();
        match request {
            Request::Enter(Some(playlist)) => self.enter(playlist, frame, context),
            Request::Enter(None) => {
                self.intend(None);
                context.controller.plays().change_music(MusicChange::FadeOut(SwitchRules {
                    frame,
                    urgency: Urgency::Wait,
                    fade_frames: None,
                }));
            }
            Request::Stop { fade_frames } => {
                self.intend(None);
                context.controller.plays().change_music(MusicChange::Stop(SwitchRules {
                    frame,
                    urgency: Urgency::Now,
                    fade_frames,
                }));
            }
            Request::Restore(restoring) => self.carry_out_restoring(*restoring, frame, context),
            Request::Skip => {
                self.skips_until = Some(frame);
                self.returning.take_if(|returning| returning.frame < context.events.released_until());
                self.cue_next(context);
                context.controller.plays().change_music(MusicChange::Skip(frame));
            }
            Request::SetPaused(is_paused) => context.controller.plays().change_music(MusicChange::SetPaused(is_paused)),
        }
    }

    fn intend(&mut self, playlist: Option<Arc<Playlist>>) {
        self.intended = playlist;
        self.returning = None;
        self.stalled = None;
        self.failures = 0;
    }

    fn is_intended(&self, playlist: &Playlist) -> bool {
        self.intended.as_ref().is_some_and(|intended| intended.name == playlist.name)
    }

    fn tracks(&self) -> impl Iterator<Item = &SentTrack> {
        self.current.iter().chain(&self.cued)
    }

    /// Whether any of a playlist's tracks is playing, or may be by now.
    fn is_under_way(&self, playlist: &Playlist) -> bool {
        self.tracks().any(|track| !track.is_forgotten && track.cursor.playlist.name == playlist.name)
    }

    fn enter(&mut self, playlist: Arc<Playlist>, frame: u64, context: &mut Context<'_>) {
        let was_intended = self.is_intended(&playlist);
        if !self.is_under_way(&playlist) {
            let cursor = self.playlists.entry(&playlist.name);
            self.intend(Some(playlist));
            self.switch_to(cursor, frame, context);
        } else if !was_intended {
            // If the switch away from it has happened by then, a report will say so, and where it was left.
            self.intend(Some(playlist.clone()));
            self.returning = Some(Return { playlist, frame });
            context.controller.plays().change_music(MusicChange::CancelSwitch);
        } else if !playlist.looping && self.returning.is_none() {
            // It may have played out by then.
            self.returning = Some(Return { playlist, frame });
        }
    }

    fn switch_to(&mut self, cursor: Cursor, frame: u64, context: &mut Context<'_>) {
        let urgency = match cursor.interrupt(context) {
            Interrupt::Now => Urgency::Now,
            Interrupt::Never => Urgency::OnlyInSilence,
            Interrupt::Wait => Urgency::Wait,
        };
        // A script can't know where a playlist was left until that has been reported.
        let left_at =
            self.playlists.left_at(&cursor.playlist.name).filter(|_| context.controller.held_frame().is_some());
        let frame = left_at.map_or(frame, |left_at| frame.max(left_at + context.frames(RECOVERY_S)));
        let rules = SwitchRules { frame, urgency, fade_frames: None };
        if let Some(track) = cursor.send(|track| Start::Switch(track, rules), context) {
            self.send_ways(&track.cursor, frame, context);
            self.cued.push(SentTrack { is_entry: true, ..track });
            return;
        }
        if urgency != Urgency::OnlyInSilence {
            let fade_frames = Some(cursor.crossfade_frames(context));
            context.controller.plays().change_music(MusicChange::FadeOut(SwitchRules { fade_frames, ..rules }));
        }
        self.stalled = Some(cursor);
    }

    /// Sends the track that follows the playing one, unless it has been.
    fn cue_next(&mut self, context: &mut Context<'_>) {
        self.next_due = None;
        let Some(current) = self.current.as_ref().filter(|current| self.next.is_none() && !current.is_forgotten) else {
            return;
        };
        let leader = current.play;
        let cursor = self.playlists.after(&current.cursor).or_else(|| current.cursor.next());
        let Some(cursor) = cursor else { return };
        let gives_up = self.failures >= cursor.playlist.tracks.len();
        let rule = |track| Start::NextTrack(track, leader.number);
        if let Some(track) = if gives_up { None } else { cursor.send(rule, context) } {
            self.next = Some(track.play);
            self.cued.push(track);
        } else {
            context.controller.plays().change_music(MusicChange::NoNextTrack(leader.number));
            self.stalled = Some(cursor).filter(|cursor| self.is_intended(&cursor.playlist));
        }
    }

    /// Tries again a playlist of which no track could be played.
    pub fn retry(&mut self, context: &mut Context<'_>) {
        let Some(cursor) = self.stalled.take() else { return };
        self.failures = 0;
        if self.current.as_ref().is_some_and(|current| current.cursor.playlist.name == cursor.playlist.name) {
            self.cue_next(context);
        } else {
            self.switch_to(cursor, context.controller.time(), context);
        }
    }

    /// Forgets all, after every play has been ended.
    pub fn shut_down(&mut self, context: &mut Context<'_>) {
        self.backlog.clear();
        self.carry_out(Request::Stop { fade_frames: Some(0) }, context);
        self.next_due = None;
        context
            .events
            .schedule(context.controller.now(), EventKind::MusicState { state: Default::default(), playlist: None });
    }
}

/// Reports.
impl Music {
    pub fn follow(&mut self, event: MusicEvent, frame: u64, context: &mut Context<'_>) {
        match event {
            MusicEvent::Entered(number) => {
                self.current = self.take_cued(number);
                if self.skips_until.is_some_and(|until| frame <= until) {
                    self.next_due = Some(frame);
                }
            }
            MusicEvent::Dropped(number) => self.follow_drop(number, frame),
            MusicEvent::NearEnd { track, frames_left } if self.is_current(track) && self.next.is_none() => {
                let wait = match frames_left {
                    0 => context.frames(RECOVERY_S),
                    _ => frames_left.saturating_sub(context.frames(MARGIN_S)).min(context.frames(REPLY_S)),
                };
                self.next_due = Some(self.next_due.map_or(frame + wait, |due| due.min(frame + wait)));
            }
            MusicEvent::NearEnd { .. } => {}
            MusicEvent::Moved { track, position } => self.follow_move(track, position, context),
            MusicEvent::Left { position, .. } => self.follow_leaving(position, frame, context),
            MusicEvent::Beat { bar, beat } => {
                if beat == 1 {
                    context.events.schedule(frame, EventKind::Bar { bar });
                }
                context.events.schedule(frame, EventKind::Beat { bar, beat });
            }
            MusicEvent::State(state, playlist) => {
                let playlist = playlist.map(|number| self.playlists.name(number).clone());
                context.events.schedule(frame, EventKind::MusicState { state, playlist });
            }
        }
    }

    fn is_current(&self, number: u64) -> bool {
        self.current.as_ref().is_some_and(|current| current.play.number == number)
    }

    fn take_cued(&mut self, number: u64) -> Option<SentTrack> {
        self.next.take_if(|next| next.number == number);
        let index = self.cued.iter().position(|track| track.play.number == number)?;
        Some(self.cued.remove(index))
    }

    fn follow_drop(&mut self, number: u64, frame: u64) {
        let was_next = self.next.is_some_and(|next| next.number == number);
        let Some(track) = self.take_cued(number) else { return };
        let playlist = &track.cursor.playlist;
        if track.is_entry && !track.is_forgotten {
            self.playlists.note_called_off(&playlist.name, frame);
        }
        if was_next {
            self.next_due = Some(frame);
        } else if self.is_intended(playlist)
            && self.returning.is_none()
            && !self.is_under_way(playlist)
            && self.stalled.is_none()
        {
            // It was not allowed to interrupt.
            self.intended = self.current.as_ref().map(|current| current.cursor.playlist.clone());
        }
    }

    fn follow_leaving(&mut self, position: Option<f64>, frame: u64, context: &mut Context<'_>) {
        // A next track that was sent ahead for a later frame has come too late, and the renderer will drop it.
        let next = self.next.take();
        self.cued.retain(|track| Some(track.play) != next || track.landing_frame <= frame);
        self.next_due = None;
        let Some(track) = self.current.take() else { return };
        if context.plays.get(track.play.key).is_some() {
            context.plays[track.play.key].is_stopping = true;
        }
        // A return that came in time must not restart the playlist when that is left much later, for another reason.
        self.returning.take_if(|returning| frame > returning.frame + context.frames(REPLY_S));
        if track.is_forgotten {
            return;
        }
        self.playlists.bookmark(&track.cursor, position, frame);
        let has_played_out = position.is_none() && track.cursor.next().is_none();
        let is_asked_for_again = self.returning.as_ref().is_some_and(|returning| frame <= returning.frame);
        if has_played_out && self.is_intended(&track.cursor.playlist) && !is_asked_for_again {
            self.intend(None);
        }
    }

    /// Counts the tracks that the renderer could not play, so that a playlist of those is not tried for ever.
    pub fn follow_play(&mut self, purpose: Purpose, event: PlayEvent) {
        use tonegraph_scheduler::RefuseReason::Cancelled;
        match event {
            _ if purpose != Purpose::Track => {}
            PlayEvent::Refused(Cancelled) => {}
            PlayEvent::Refused(_) | PlayEvent::Stopped(StopReason::ClipFailed | StopReason::InputRemoved) => {
                self.failures += 1
            }
            PlayEvent::Stopped(_) => self.failures = 0,
            _ => {}
        }
    }

    /// Acts on what the reports so far have settled.
    pub fn settle(&mut self, context: &mut Context<'_>) {
        let held_frame = context.controller.held_frame();
        loop {
            let has_left = self.returning.as_ref().is_some_and(|returning| !self.is_under_way(&returning.playlist));
            if let Some(Return { playlist, frame }) = self.returning.take_if(|_| has_left) {
                context.controller.hold(Some(frame));
                self.switch_to(self.playlists.entry(&playlist.name), frame, context);
            }
            let Some(frame) = self.first_waiting().filter(|&frame| !self.is_unsettled_before(frame, context)) else {
                break;
            };
            context.controller.hold(Some(frame));
            if let Some((_, request)) = self.backlog.pop_front() {
                self.carry_out(request, context);
            }
        }
        context.controller.hold(held_frame);
    }

    /// How long after a track has been cut short the next takes over.
    pub fn recovery_frames(sample_rate: u32) -> u64 {
        seconds_to_frames(RECOVERY_S, sample_rate)
    }

    /// The frame of a script's first request that waits for a report.
    pub fn first_waiting(&self) -> Option<u64> {
        self.backlog.front().map(|(frame, _)| *frame)
    }

    /// The frame on which the next track is to be chosen.
    pub fn next_step(&self) -> Option<u64> {
        self.next_due
    }

    /// Chooses it.
    pub fn step(&mut self, context: &mut Context<'_>) {
        self.cue_next(context);
    }

    /// Whether a report may call for an answer.
    pub fn is_active(&self) -> bool {
        self.tracks().next().is_some() || !self.backlog.is_empty()
    }

    /// The track that is about to give way.
    pub fn leaving(&self) -> Option<VoiceId> {
        self.current.as_ref().filter(|current| !self.is_intended(&current.cursor.playlist)).map(|current| current.play)
    }
}
