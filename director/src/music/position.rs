//! Where the music is, in bars and beats.

use serde::Serialize;
use tonegraph_mixer_model::Name;

use super::Music;
use crate::ids::VoiceId;
use crate::plays::{Context, Values};

/// Where the music is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MusicPosition {
    /// The playlist.
    pub playlist: Name,
    /// The sound of its track.
    pub track: Name,
    /// The track's place on its timeline. In a loop it comes round.
    pub position_s: f64,
    /// The same in bars and beats, if the track has a `bpm`.
    pub beat: Option<BeatPosition>,
}

/// A place in a track, as a musician counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BeatPosition {
    /// Counted from 1. A pick-up is bar 0.
    pub bar: u64,
    /// The beat of that bar, counted from 1.
    pub beat: u32,
    /// How much of that beat is over, from 0 to 1.
    pub fraction: f64,
    /// The tempo as it is heard, with the track's pitch and its bus's speed. It is 0 in a pause.
    pub bpm: f64,
}

impl Music {
    /// The play of the track, as of the last report.
    pub fn track(&self) -> Option<VoiceId> {
        self.current.as_ref().map(|current| current.play)
    }

    /// Where it is on a frame near the present one.
    pub fn position(&self, frame: u64, context: &Context<'_>) -> Option<MusicPosition> {
        let current = self.current.as_ref()?;
        let sent = context.plays.get(current.play.key)?.sent?;
        let position = context.controller.position_at(sent, frame)?;
        let pace = context.controller.pace(sent)?;
        let sample_rate = f64::from(context.sample_rate());
        let score = Values::of(current.play.key, context).score(context.sample_rate())?;
        let beat = score.beat_at(position).map(|(beat, fraction)| BeatPosition {
            bar: beat.bar,
            beat: beat.beat,
            fraction,
            bpm: 60.0 * sample_rate * pace / beat.frames,
        });
        Some(MusicPosition {
            playlist: current.cursor.playlist.name.clone(),
            track: current.cursor.track(context).sound.clone(),
            position_s: score.length.fold(position) / sample_rate,
            beat,
        })
    }
}
