//! Every playlist, where each was left, and which one the game's state and level call for.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::cursor::Cursor;
use super::{Playlist, Reentry};
use crate::error::SoundError;

struct Known {
    playlist: Arc<Playlist>,
    /// Its index in `names`.
    number: u32,
    bookmark: Option<Cursor>,
    /// The frame on which one of its tracks was last left, or a switch to it was called off.
    left_at: Option<u64>,
    /// It can't be entered. Reports may still name it.
    is_removed: bool,
}

#[derive(Default)]
pub(super) struct Playlists {
    known: BTreeMap<Name, Known>,
    names: Vec<Name>,
}

impl Playlists {
    /// One that has changed forgets where it was left.
    pub fn insert(&mut self, playlist: Playlist) {
        let old = self.known.get(&playlist.name);
        if old.is_some_and(|old| *old.playlist == playlist && !old.is_removed) {
            return;
        }
        let number = old.map_or(self.names.len() as u32, |old| old.number);
        if old.is_none() {
            self.names.push(playlist.name.clone());
        }
        self.known.insert(
            playlist.name.clone(),
            Known { playlist: Arc::new(playlist), number, bookmark: None, left_at: None, is_removed: false },
        );
    }

    pub fn remove(&mut self, name: &Name) {
        self.known.entry(name.clone()).and_modify(|known| known.is_removed = true);
    }

    pub fn defined(&self) -> impl DoubleEndedIterator<Item = &Arc<Playlist>> + Clone {
        self.known.values().filter(|known| !known.is_removed).map(|known| &known.playlist)
    }

    pub fn find(&self, name: &str) -> Result<Arc<Playlist>, SoundError> {
        let known = self.known.get(&Name::from(name)).filter(|known| !known.is_removed);
        let unknown = || SoundError::unknown("playlist", name, self.defined().map(|playlist| &playlist.name));
        Ok(known.ok_or_else(unknown)?.playlist.clone())
    }

    pub fn name(&self, number: u32) -> &Name {
        &self.names[number as usize]
    }

    /// A playlist for the state beats one for the level alone. Then the more exact state wins, then having the level.
    pub fn best(&self, state: &Name, level: Option<&Name>) -> Option<Arc<Playlist>> {
        let fits = |playlist: &&Arc<Playlist>| {
            (playlist.state.is_some() || playlist.level.is_some())
                && playlist.state.as_ref().is_none_or(|query| state.satisfies(query))
                && playlist.level.as_ref().is_none_or(|own| level == Some(own))
        };
        let exactness =
            |playlist: &&Arc<Playlist>| (playlist.state.as_ref().map(|state| state.len()), playlist.level.is_some());
        self.defined().rev().filter(fits).max_by_key(exactness).cloned()
    }

    /// Where a playlist starts if it is entered now.
    pub fn entry(&self, name: &Name) -> Cursor {
        let Known { playlist, bookmark, .. } = &self.known[name];
        match (bookmark, playlist.reentry) {
            (Some(bookmark), Reentry::Resume) => bookmark.clone(),
            (Some(bookmark), _) => bookmark.restarted(),
            (None, _) => self.top(name),
        }
    }

    /// Where it starts for the first time.
    pub fn top(&self, name: &Name) -> Cursor {
        let Known { playlist, number, .. } = &self.known[name];
        Cursor { playlist: playlist.clone(), playlist_number: *number, count: 0, position: 0.0, draw: None }
    }

    pub fn bookmarks(&self) -> impl Iterator<Item = &Cursor> {
        self.known.values().filter(|known| !known.is_removed).filter_map(|known| known.bookmark.as_ref())
    }

    /// Forgets where any other was left.
    pub fn set_bookmarks(&mut self, bookmarks: Vec<Cursor>) {
        for known in self.known.values_mut() {
            known.bookmark = None;
            known.left_at = None;
        }
        for cursor in bookmarks {
            self.known.entry(cursor.playlist.name.clone()).and_modify(|known| known.bookmark = Some(cursor));
        }
    }

    /// Notes that a track was left at a position, or with `None` that it played out.
    pub fn bookmark(&mut self, cursor: &Cursor, position: Option<f64>, frame: u64) {
        let Some(known) =
            self.known.get_mut(&cursor.playlist.name).filter(|known| Arc::ptr_eq(&known.playlist, &cursor.playlist))
        else {
            return;
        };
        known.left_at = Some(frame);
        known.bookmark = Some(match position {
            Some(position) => Cursor { position, draw: None, ..cursor.clone() },
            None => cursor.next().unwrap_or_else(|| cursor.restarted()),
        });
    }

    pub fn note_called_off(&mut self, name: &Name, frame: u64) {
        self.known.entry(name.clone()).and_modify(|known| known.left_at = Some(frame));
    }

    pub fn left_at(&self, name: &Name) -> Option<u64> {
        self.known[name].left_at
    }

    /// The place after a track, in its playlist's latest definition.
    pub fn after(&self, cursor: &Cursor) -> Option<Cursor> {
        Cursor { playlist: self.known[&cursor.playlist.name].playlist.clone(), ..cursor.clone() }.next()
    }
}
