//! The music as a saved game holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{MusicChange, Start, SwitchRules, Urgency};

use super::cursor::{Cursor, SentTrack};
use super::{Music, Request};
use crate::error::SoundError;

use crate::plays::{Context, Draw, Place};

/// The crossfade into music that is restored.
const RESTORING_S: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedMusic {
    state: Name,
    is_paused: bool,
    /// Where the playlist is that plays, or is about to.
    playing: Option<SavedCursor>,
    /// Where each playlist was left.
    bookmarks: Vec<SavedCursor>,

    /// The program has not stopped it. Only a checkpoint that has yet to settle goes by this.
    #[serde(skip)]
    is_wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedCursor {
    playlist: Name,
    count: u64,
    track: Name,
    position_s: f64,
    draw: Option<Draw>,
}

impl SavedCursor {
    fn of(cursor: &Cursor, context: &Context<'_>) -> Self {
        Self {
            playlist: cursor.playlist.name.clone(),
            count: cursor.count,
            track: cursor.track(context).sound.clone(),
            position_s: cursor.position / f64::from(context.sample_rate()),
            draw: cursor.draw.as_deref().cloned(),
        }
    }

    /// `is_marked` says that the renderer has just marked every play.
    fn of_playing(track: &SentTrack, is_marked: bool, context: &Context<'_>) -> Self {
        let mut saved = Self::of(&track.cursor, context);
        let Some(record) = context.plays.get(track.play.key) else { return saved };
        let mark = record.sent.filter(|_| is_marked).and_then(|sent| context.controller.mark_of(sent));
        let marked_s = mark.map(|mark| mark.position / f64::from(context.sample_rate()));
        saved.position_s = marked_s.unwrap_or_else(|| Place::of(track.play.key, context).seconds);
        saved.draw = Some(Draw::of(track.play.key, context));
        saved
    }
}

/// What [`SavedMusic`] comes to in the project as it now is.
pub(super) struct Restoring {
    is_paused: bool,
    playing: Option<Cursor>,
    bookmarks: Vec<Cursor>,
}

impl Music {
    /// What the program has asked for so far. [`save_progress`](Self::save_progress) adds the rest.
    pub fn save_requests(&self) -> SavedMusic {
        let of_request = |(_, request): &(u64, Request)| match request {
            Request::Enter(playlist) => Some(playlist.is_some()),
            Request::Stop { .. } => Some(false),
            Request::Restore(restoring) => Some(restoring.playing.is_some()),
            Request::Skip | Request::SetPaused(_) => None,
        };
        let is_wanted = self.backlog.iter().rev().find_map(of_request).unwrap_or(self.intended.is_some());
        SavedMusic { state: self.game_state.clone(), is_paused: self.is_paused, is_wanted, ..SavedMusic::default() }
    }

    /// Adds what has been reported so far. A script's later requests are left out, given the frame of its `mark`.
    pub fn save_progress(&self, saved: &mut SavedMusic, mark: Option<u64>, context: &Context<'_>) {
        let is_waiting = |track: &&SentTrack| track.is_entry && mark.is_none_or(|frame| track.landing_frame <= frame);
        let waiting = self.cued.iter().rfind(is_waiting).map(|track| SavedCursor::of(&track.cursor, context));
        let current = self.current.as_ref().map(|track| SavedCursor::of_playing(track, mark.is_some(), context));
        let stalled = self.stalled.as_ref().map(|cursor| SavedCursor::of(cursor, context));

        let bookmarks = self.playlists.bookmarks().map(|cursor| SavedCursor::of(cursor, context));
        let mut bookmarks: BTreeMap<_, _> = bookmarks.map(|cursor| (cursor.playlist.clone(), cursor)).collect();
        if let Some(leaving) = current.clone().filter(|_| waiting.is_some() || !saved.is_wanted) {
            bookmarks.insert(leaving.playlist.clone(), SavedCursor { draw: None, ..leaving });
        }
        saved.bookmarks = bookmarks.into_values().collect();
        saved.playing = waiting.or(current).or(stalled).filter(|_| saved.is_wanted);
    }

    /// Ends a value's use as a checkpoint that has yet to settle.
    pub fn seal(saved: &mut SavedMusic) {
        saved.is_wanted = false;
    }

    /// Goes over to saved music, and adds to `missing` what it can't.
    pub fn restore(&mut self, saved: &SavedMusic, missing: &mut Vec<String>, context: &mut Context<'_>) {
        self.game_state = saved.state.clone();
        let mut find = |cursor: &SavedCursor| {
            self.find_cursor(cursor, context).map_err(|error| missing.push(error.to_string())).ok()
        };
        let bookmarks = saved.bookmarks.iter().filter_map(&mut find).collect();
        let playing = saved.playing.as_ref().and_then(|playing| {
            let instead = || self.playlists.find(&playing.playlist).ok().or_else(|| self.best(context));
            find(playing).or_else(|| Some(self.playlists.top(&instead()?.name)))
        });
        let restoring = Restoring { is_paused: saved.is_paused, playing, bookmarks };
        self.request(Request::Restore(Box::new(restoring)), context);
    }

    /// A track that has moved in its playlist is found by its name.
    fn find_cursor(&self, saved: &SavedCursor, context: &Context<'_>) -> Result<Cursor, SoundError> {
        let playlist = self.playlists.find(&saved.playlist)?;
        tonegraph_scheduler::ControlError::check_seconds("position_s", saved.position_s)?;
        saved.draw.as_ref().map(Draw::check).transpose()?;
        let place = Cursor {
            position: context.frames(saved.position_s) as f64,
            draw: saved.draw.clone().map(Arc::new),
            ..self.playlists.top(&playlist.name)
        };
        let first = saved.count.min(u64::from(u32::MAX));
        let mut places =
            (first..first + 2 * playlist.tracks.len() as u64).map(|count| Cursor { count, ..place.clone() });
        let lost = || SoundError::Invalid(format!("playlist `{}` has no track `{}`", saved.playlist, saved.track));
        places.find(|cursor| cursor.track(context).sound == saved.track).ok_or_else(lost)
    }

    pub(super) fn carry_out_restoring(&mut self, restoring: Restoring, frame: u64, context: &mut Context<'_>) {
        for track in self.current.iter_mut().chain(&mut self.cued) {
            track.is_forgotten = true;
        }
        self.playlists.set_bookmarks(restoring.bookmarks);

        self.intend(restoring.playing.as_ref().map(|cursor| cursor.playlist.clone()));

        let rules = SwitchRules { frame, urgency: Urgency::Now, fade_frames: Some(context.frames(RESTORING_S)) };
        // A switch would wait for the end of a pause, but music that is stopped in one ends at once.
        if restoring.is_paused {
            context.controller.plays().change_music(MusicChange::SetPaused(true));
        }
        context.controller.plays().change_music(MusicChange::Stop(rules));
        if let Some(cursor) = restoring.playing {
            match cursor.send(|track| Start::Switch(track, rules), context) {
                Some(track) => self.cued.push(SentTrack { is_entry: true, ..track }),
                None => self.stalled = Some(cursor),
            }
        }
        context.controller.plays().change_music(MusicChange::SetPaused(restoring.is_paused));
    }
}

impl Restoring {
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }
}
