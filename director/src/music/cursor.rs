//! A place in a playlist, and sending the track that is there.

use std::sync::Arc;

use tonegraph_graph::random;
use tonegraph_nodes::{Select, Selector};
use tonegraph_scheduler::{self as scheduler, Metre, Start};

use super::{Playlist, Track};
use crate::ids::VoiceId;
use crate::plays::{Context, Play, Purpose};
use crate::plays::{PlayOrigin, start};

#[derive(Clone)]
pub(super) struct Cursor {
    pub playlist: Arc<Playlist>,
    /// What the renderer's reports call that.
    pub playlist_number: u32,
    /// Counts tracks, on through every round.
    pub count: u64,
    /// On the track's timeline.
    pub position: f64,
}

/// A track that has been sent to the renderer.
pub(super) struct SentTrack {
    pub play: VoiceId,
    pub cursor: Cursor,
    /// The renderer doesn't get it before this frame.
    pub landing_frame: u64,
}

impl SentTrack {
    /// Puts back its picks, since it will not be played. What is heard later then doesn't depend on whether it was sent.
    pub fn withdraw(&self, context: &mut Context<'_>) {
        if let Some(record) = context.plays.get(self.play.key)
            && let Some(sound) = &record.sound
        {
            context.library.put_back(sound, &record.picks);
        }
    }
}

impl Cursor {
    fn track(&self, context: &Context<'_>) -> &Track {
        let Playlist { name, tracks, shuffle, .. } = &*self.playlist;
        let seed = random::seed_for(context.controller.settings().seed, name);
        let selector = Selector::new(if *shuffle { Select::Shuffle } else { Select::Sequence }, tracks.len());
        &tracks[selector.choose(seed, self.count)]
    }

    pub fn crossfade_frames(&self, context: &Context<'_>) -> u64 {
        context.frames_ms(self.track(context).crossfade_ms.unwrap_or(self.playlist.crossfade_ms))
    }

    pub fn next(&self) -> Option<Self> {
        let is_last = !self.playlist.looping && (self.count + 1).is_multiple_of(self.playlist.tracks.len() as u64);
        (!is_last).then(|| Self { count: self.count + 1, position: 0.0, ..self.clone() })
    }

    /// The top of the next round.
    pub fn restarted(&self) -> Self {
        let count = (self.count + 1).next_multiple_of(self.playlist.tracks.len() as u64);
        Self { count, position: 0.0, ..self.clone() }
    }

    /// Sends the first track from here on that can be played, to start by `rule`. Each one that can't be is reported.
    pub fn send(&self, rule: impl Fn(scheduler::Track) -> Start, context: &mut Context<'_>) -> Option<SentTrack> {
        for cursor in std::iter::successors(Some(self.clone()), Self::next).take(self.playlist.tracks.len()) {
            let request =
                Play::new(&*cursor.track(context).sound).start_s(cursor.position / f64::from(context.sample_rate()));
            // The room that it waits for may be held by the very track that it is to replace.
            if start::waits_for_room(&request, context) {
                return None;
            }
            let play = start::reserve(&request, context);
            let cue =
                PlayOrigin { purpose: Purpose::Track, start: Some(rule(cursor.rules(play, context))), emitter: None };
            if start::start(play, &request, cue, context) == Ok(true) {
                return Some(SentTrack { play, cursor, landing_frame: context.controller.landing_frame() });
            }
        }
        None
    }

    fn rules(&self, play: VoiceId, context: &Context<'_>) -> scheduler::Track {
        let track = self.track(context);
        let metre = |bpm: f64| Metre {
            beat_frames: 60.0 * f64::from(context.sample_rate()) / bpm,
            beats_per_bar: track.beats_per_bar.unwrap_or(self.playlist.beats_per_bar),
        };
        scheduler::Track {
            number: play.number,
            playlist: self.playlist_number,
            metre: track.bpm.or(self.playlist.bpm).map(metre),
            boundary: self.playlist.switch.into(),
            min_play_frames: context.frames(self.playlist.min_play_s.into()),
            crossfade_frames: self.crossfade_frames(context),
            next_crossfade_frames: self.next().map(|next| next.crossfade_frames(context)),
        }
    }
}
