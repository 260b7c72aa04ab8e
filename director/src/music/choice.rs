//! Which playlist is wanted.

use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{StopReason, Tween};

use super::machine::Wanted;
use super::playing::Cursor;
use super::{Interrupt, Music, MusicCommand, Playlist, Reentry, Switch};
use crate::error::{MILLISECONDS, blame, in_range};
use crate::{SoundError, Stage};

impl Music {
    pub fn define(&mut self, playlist: Playlist, stage: &Stage) -> Result<(), SoundError> {
        let name = playlist.name.clone();
        let blame = blame("playlist", &name);
        playlist.check().map_err(&blame)?;
        playlist
            .tracks
            .iter()
            .try_for_each(|track| stage.sounds.id(&track.sound).map(drop))
            .map_err(|error| blame(("tracks", error.to_string())))?;
        playlist
            .level
            .iter()
            .try_for_each(|level| stage.desk.mixer.check_level(level))
            .map_err(|error| blame(("level", error.to_string())))?;
        self.bookmarks.remove(&name);
        self.playlists.insert(name.clone(), Arc::new(playlist));
        Ok(())
    }

    /// A playlist for the state beats one for the level alone. Then the more exact state wins, then having the level.
    fn best(&self, stage: &Stage) -> Option<Arc<Playlist>> {
        let fits = |playlist: &&Arc<Playlist>| {
            (playlist.state.is_some() || playlist.level.is_some())
                && playlist.state.as_ref().is_none_or(|query| self.game_state.satisfies(query))
                && playlist.level.as_ref().is_none_or(|level| stage.level() == Some(level))
        };
        let exactness =
            |playlist: &&Arc<Playlist>| (playlist.state.as_ref().map(|state| state.len()), playlist.level.is_some());
        self.playlists.values().rev().filter(fits).max_by_key(exactness).cloned()
    }

    /// A state that has no playlist ends the music.
    pub fn set_state(&mut self, state: Name, stage: &mut Stage) {
        self.game_state = state;
        self.request(self.best(stage), stage);
    }

    /// The music carries on, unless it or the new level's is a level's own.
    pub fn change_level(&mut self, stage: &mut Stage) {
        let mixer = &stage.desk.mixer;
        if self
            .current
            .as_ref()
            .is_some_and(|current| mixer.has_bus(&current.bus) && !mixer.is_persistent(&current.bus))
        {
            self.cut(StopReason::LevelChange, stage);
        }
        if let Some(best) = self
            .best(stage)
            .filter(|best| best.level.is_some() || self.playlist().is_none_or(|current| current.level.is_some()))
        {
            self.request(Some(best), stage);
        }
    }

    pub fn obey(&mut self, command: &MusicCommand, stage: &mut Stage) -> Result<(), SoundError> {
        let now = self.earliest(stage);
        match command {
            MusicCommand::Play(name) => {
                let unknown = || SoundError::unknown("playlist", name, self.playlists.keys());
                self.request(Some(self.playlists.get(&Name::from(&**name)).ok_or_else(unknown)?.clone()), stage);
            }
            MusicCommand::Auto => self.request(self.best(stage), stage),
            // It is silent already, and must not come back when the pause ends.
            MusicCommand::Stop | MusicCommand::FadeOut { .. } if self.is_paused() => self.cut(StopReason::Faded, stage),
            MusicCommand::Stop => {
                self.wanted = Some(Wanted { cursor: None, earliest: now, switch: Switch::Now, fade: None })
            }
            MusicCommand::FadeOut { fade_ms: ms } => {
                in_range("fade_ms", *ms, MILLISECONDS)
                    .map_err(|(key, cause)| SoundError::Invalid(format!("`{key}`: {cause}")))?;
                self.wanted =
                    Some(Wanted { cursor: None, earliest: now, switch: Switch::Now, fade: Some(stage.frames_ms(*ms)) });
            }
            MusicCommand::Next => {
                let next = |cursor: &Cursor| Wanted {
                    cursor: cursor.next(),
                    earliest: now,
                    switch: cursor.playlist.switch,
                    fade: None,
                };
                self.wanted = self.wanted.take().or(self.current.as_ref().map(|current| next(&current.cursor)));
            }
            MusicCommand::Pause | MusicCommand::Resume => {
                self.is_held = *command == MusicCommand::Pause;
                let voices = self.current.iter().map(|current| current.voice).chain(self.retiring.iter().copied());
                voices
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|voice| stage.set_paused(voice, self.is_held, Tween::default()))?;
            }
        }
        Ok(())
    }

    pub fn retry(&mut self, stage: &Stage) {
        if self.wanted.is_none() && self.stalled.is_some() {
            self.wanted = Some(Wanted {
                cursor: self.stalled.take(),
                earliest: self.earliest(stage),
                switch: Switch::Now,
                fade: None,
            });
        }
    }

    fn request(&mut self, playlist: Option<Arc<Playlist>>, stage: &Stage) {
        self.stalled = None;
        let (now, interrupt) =
            (self.earliest(stage), playlist.as_ref().map_or(Interrupt::Wait, |playlist| playlist.interrupt));
        let (earliest, switch) = match (&self.current, interrupt) {
            _ if self.playlist().map(|current| &current.name) == playlist.as_ref().map(|playlist| &playlist.name) => {
                return self.wanted = None;
            }
            (None, _) | (_, Interrupt::Now) => (now, Switch::Now),
            (Some(_), Interrupt::Never) => return self.wanted = None,
            (Some(current), _) => {
                let playlist = &current.cursor.playlist;
                (now.max(current.entered + stage.frames(playlist.min_play_s.into())), playlist.switch)
            }
        };
        let cursor = playlist.map(|playlist| match (self.bookmarks.get(&playlist.name), playlist.reentry) {
            (Some(bookmark), Reentry::Resume) => bookmark.clone(),
            (Some(bookmark), _) => bookmark.restarted(),
            (None, _) => Cursor { playlist, count: 0, position_s: 0.0 },
        });
        self.wanted = Some(Wanted { cursor, earliest, switch, fade: None });
    }
}
