//! A place in a playlist, and sending the track that is there.

use std::sync::Arc;

use tonegraph_graph::random;
use tonegraph_nodes::{Select, Selector};
use tonegraph_scheduler::{self as scheduler, LeastTime, Start};

use super::{Interrupt, Playlist, Track};
use crate::ids::VoiceId;
use crate::plays::{Context, Draw, Orders, Play, Purpose};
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
    /// What that track had picked, in a game that has been restored.
    pub draw: Option<Arc<Draw>>,
}

/// A track that has been sent to the renderer.
pub(super) struct SentTrack {
    pub play: VoiceId,
    pub cursor: Cursor,
    /// The renderer doesn't get it before this frame.
    pub landing_frame: u64,
    /// It enters its playlist, and doesn't just follow another of its tracks.
    pub is_entry: bool,
    /// A game has been restored since it was sent, so it leaves no trace.
    pub is_forgotten: bool,
}

impl Cursor {
    pub fn track(&self, context: &Context<'_>) -> &Track {
        &self.playlist.tracks[self.index(context)]
    }

    fn index(&self, context: &Context<'_>) -> usize {
        let Playlist { name, tracks, shuffle, .. } = &*self.playlist;
        let seed = random::seed_for(context.controller.settings().seed, name);
        let selector = Selector::new(if *shuffle { Select::Shuffle } else { Select::Sequence }, tracks.len());
        selector.choose(seed, self.count)
    }

    /// How often its track's sound has come before in the playlist. A track picks by this, so that one which is sent ahead
    /// and then dropped changes no later pick.
    fn turn(&self, context: &Context<'_>) -> u64 {
        let tracks = &self.playlist.tracks;
        let index = self.index(context);
        let count_in = |some: &[Track]| some.iter().filter(|track| track.sound == tracks[index].sound).count() as u64;
        self.count / tracks.len() as u64 * count_in(tracks) + count_in(&tracks[..index])
    }

    pub fn crossfade_frames(&self, context: &Context<'_>) -> u64 {
        context.frames_ms(self.track(context).crossfade_ms.unwrap_or(self.playlist.crossfade_ms))
    }

    pub fn interrupt(&self, context: &Context<'_>) -> Interrupt {
        self.track(context).interrupt.unwrap_or(self.playlist.interrupt)
    }

    /// The positions ahead of its track's first bar line.
    pub fn pickup(&self, context: &Context<'_>) -> f64 {
        self.track(context).metres(&self.playlist, context.sample_rate()).first().map_or(0.0, |metre| metre.position)
    }

    pub fn next(&self) -> Option<Self> {
        let is_last = !self.playlist.looping && (self.count + 1).is_multiple_of(self.playlist.tracks.len() as u64);
        (!is_last).then(|| Self { count: self.count + 1, position: 0.0, draw: None, ..self.clone() })
    }

    /// The top of the next round.
    pub fn restarted(&self) -> Self {
        let count = (self.count + 1).next_multiple_of(self.playlist.tracks.len() as u64);
        Self { count, position: 0.0, draw: None, ..self.clone() }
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
            let orders = Orders {
                metres: cursor.track(context).metres(&self.playlist, context.sample_rate()),
                draw: cursor.draw.as_deref().cloned(),
                fixed_count: Some(cursor.turn(context)),
                ..Orders::default()
            };
            let cue = PlayOrigin {
                purpose: Purpose::Track,
                start: Some(rule(cursor.rules(play, context))),
                emitter: None,
                orders: Some(Arc::new(orders)),
            };
            if start::start(play, &request, cue, context) == Ok(true) {
                let landing_frame = context.controller.landing_frame();
                return Some(SentTrack { play, cursor, landing_frame, is_entry: false, is_forgotten: false });
            }
        }
        None
    }

    fn rules(&self, play: VoiceId, context: &Context<'_>) -> scheduler::Track {
        let least_time = match self.track(context).min_play_s {
            Some(seconds) => LeastTime::OfTrack(context.frames(seconds.into())),
            None => LeastTime::OfPlaylist(context.frames(self.playlist.min_play_s.into())),
        };
        scheduler::Track {
            number: play.number,
            playlist: self.playlist_number,

            boundary: self.playlist.switch.into(),
            least_time,
            next_pickup: self.next().map_or(0.0, |next| next.pickup(context)),
            crossfade_frames: self.crossfade_frames(context),
            next_crossfade_frames: self.next().map(|next| next.crossfade_frames(context)),
        }
    }
}
