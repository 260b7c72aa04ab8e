//! The track that is playing, and the times that follow from it. All are on the music's own clock.

use std::sync::Arc;

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_mixer_model::Name;
use tonegraph_nodes::{Select, Selector};

use super::{Playlist, Switch, Track};
use crate::VoiceId;
use crate::stage::{Launched, Stage};

/// A place in a playlist.
#[derive(Clone)]
pub(super) struct Cursor {
    pub playlist: Arc<Playlist>,
    /// Counts tracks, on through every round.
    pub count: u64,
    pub position_s: f64,
}

impl Cursor {
    pub fn track(&self, stage: &Stage) -> &Track {
        let Playlist { name, tracks, shuffle, .. } = &*self.playlist;
        let seed = tonegraph_graph::random::seed_for(stage.controller.settings().seed, name);
        &tracks[Selector::new(if *shuffle { Select::Shuffle } else { Select::Sequence }, tracks.len())
            .pick(seed, self.count)
            .choice]
    }

    pub fn crossfade(&self, stage: &Stage) -> u64 {
        stage.frames_ms(self.track(stage).crossfade_ms.unwrap_or(self.playlist.crossfade_ms))
    }

    pub fn next(&self) -> Option<Self> {
        let is_last = !self.playlist.looping && (self.count + 1).is_multiple_of(self.playlist.tracks.len() as u64);
        (!is_last).then(|| Self { playlist: self.playlist.clone(), count: self.count + 1, position_s: 0.0 })
    }

    /// The top of the next round.
    pub fn restarted(&self) -> Self {
        let count = (self.count + 1).next_multiple_of(self.playlist.tracks.len() as u64);
        Self { playlist: self.playlist.clone(), count, position_s: 0.0 }
    }
}

pub(super) struct Playing {
    pub cursor: Cursor,
    pub bus: Name,
    pub voice: VoiceId,
    pub launched: Launched,
    pub start: u64,
    /// When its playlist was entered.
    pub entered: u64,
    /// The frames of the track that were skipped, by resuming partway.
    pub skipped: u64,
    /// The frames in a beat, and the beats in a bar.
    pub metre: Option<(f64, u32)>,
    pub next_beat: u64,
}

impl Playing {
    pub fn end(&self) -> Option<u64> {
        // An empty track must still take some time, or a playlist of them would never end.
        self.launched.loop_frames.is_none().then(|| self.start + self.launched.frames.max(BLOCK_FRAMES as u64))
    }

    /// When it has finished, or its crossfade to the playlist's next track begins.
    pub fn handover(&self, stage: &Stage) -> Option<u64> {
        let overlap = self.cursor.next().map_or(0, |next| next.crossfade(stage)).min(self.launched.frames / 2);
        self.end().map(|end| end - overlap)
    }

    pub fn beat_time(&self, beat: u64) -> Option<u64> {
        self.metre.map(|(frames, _)| (self.start + (beat as f64 * frames).round() as u64).saturating_sub(self.skipped))
    }

    /// The number of the first beat from `time` on that is a multiple of `stride`.
    pub fn beat_from(&self, time: u64, stride: u32) -> u64 {
        let (frames, elapsed) =
            (self.metre.map_or(1.0, |(frames, _)| frames), time.max(self.start) - self.start + self.skipped);
        ((elapsed as f64 - 0.5) / (frames * f64::from(stride))).ceil() as u64 * u64::from(stride)
    }

    /// The first point from `earliest` on at which a crossfade of `overlap` may begin.
    pub fn next_point(&self, switch: Switch, earliest: u64, overlap: u64) -> u64 {
        let on_grid = |stride| self.beat_time(self.beat_from(earliest, stride)).unwrap_or(earliest);
        match switch {
            Switch::Now => earliest,
            Switch::Beat => on_grid(1),
            Switch::Bar => on_grid(self.metre.map_or(1, |(_, beats)| beats)),
            Switch::End => {
                let first = self.start + self.launched.frames;
                let passes = self
                    .launched
                    .loop_frames
                    .map_or(0, |pass| earliest.saturating_sub(first).next_multiple_of(pass.max(1)));
                (first + passes).saturating_sub(overlap).max(earliest)
            }
        }
    }

    /// Where to pick up again, if it is left at `time`.
    pub fn bookmark(&self, time: u64, stage: &Stage) -> Cursor {
        if self.handover(stage).is_some_and(|handover| time >= handover) {
            return self.cursor.next().unwrap_or_else(|| self.cursor.restarted());
        }
        let played_s = time.saturating_sub(self.start) as f64 / f64::from(stage.sample_rate());
        Cursor { position_s: self.cursor.position_s + played_s * f64::from(self.launched.pitch), ..self.cursor.clone() }
    }
}
