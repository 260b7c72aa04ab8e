//! A sound in a playlist, with its tempo and metre.

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Metre;

use super::{Interrupt, Playlist, Switch};
use crate::error::{Fault, MILLISECONDS, in_range};

const MAX_CHANGES: usize = 4096;

/// A new tempo or metre, from the start of one of a track's bars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MetreChange {
    bar: u32,
    bpm: Option<f64>,
    beats_per_bar: Option<u32>,
}

impl MetreChange {
    /// One that changes nothing. Bars count from 1.
    pub fn at_bar(bar: u32) -> Self {
        Self { bar, bpm: None, beats_per_bar: None }
    }

    tonegraph_graph::setters! {
        /// The new tempo.
        bpm: f64,
        /// The new metre.
        beats_per_bar: u32,
    }
}

/// A sound in a playlist. In a file it is the sound's name, or a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Track {
    pub(crate) sound: Name,
    pub(super) crossfade_ms: Option<f32>,
    pub(super) bpm: Option<f64>,
    pub(super) beats_per_bar: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pickup_beats: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<MetreChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) min_play_s: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) interrupt: Option<Interrupt>,
}

impl Track {
    /// A track with its playlist's settings.
    pub fn new(sound: &str) -> Self {
        Self { sound: sound.into(), ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// The crossfade into it.
        crossfade_ms: f32,
        /// Its tempo.
        bpm: f64,
        /// Its metre.
        beats_per_bar: u32,
        /// The beats that come ahead of its first bar. They play over the end of the music that it follows.
        pickup_beats: f64,
        /// For how long it plays before it gives way to another playlist.
        min_play_s: f32,
        /// How it treats what is playing, when its playlist is entered with it.
        interrupt: Interrupt,
    }

    /// Adds a change of tempo or metre, after any earlier one.
    pub fn change(mut self, change: MetreChange) -> Self {
        self.changes.push(change);
        self
    }

    /// It has none without a tempo.
    pub(super) fn metres(&self, playlist: &Playlist, sample_rate: u32) -> Vec<Metre> {
        let beat_frames = |bpm: f64| 60.0 * f64::from(sample_rate) / bpm;
        let Some(bpm) = self.bpm.or(playlist.bpm) else { return Vec::new() };
        let mut metre = Metre {
            bar: 1,
            position: self.pickup_beats.unwrap_or(0.0) * beat_frames(bpm),
            beat_frames: beat_frames(bpm),
            beats_per_bar: self.beats_per_bar.unwrap_or(playlist.beats_per_bar),
        };
        let mut metres = vec![metre];
        for change in &self.changes {
            let beats = (u64::from(change.bar) - metre.bar) * u64::from(metre.beats_per_bar);
            metre = Metre {
                bar: change.bar.into(),
                position: metre.position + beats as f64 * metre.beat_frames,
                beat_frames: change.bpm.map_or(metre.beat_frames, beat_frames),
                beats_per_bar: change.beats_per_bar.unwrap_or(metre.beats_per_bar),
            };
            metres.push(metre);
        }
        metres
    }

    pub(super) fn check(&self, playlist: &Playlist) -> Result<(), Fault> {
        let bpm = self.bpm.or(playlist.bpm);
        let beats_per_bar = self.beats_per_bar.unwrap_or(playlist.beats_per_bar);
        if bpm.is_none() && matches!(playlist.switch, Switch::Beat | Switch::Bar) {
            return Err(("switch", "beats and bars need a `bpm`".into()));
        } else if bpm.is_none() && (self.pickup_beats.is_some() || !self.changes.is_empty()) {
            return Err(("tracks", format!("`{}` needs a `bpm` for its `pickup_beats` or its `changes`", self.sound)));
        }
        check_metre(bpm, Some(beats_per_bar))?;
        in_range("crossfade_ms", self.crossfade_ms.unwrap_or(playlist.crossfade_ms), MILLISECONDS)?;
        in_range("min_play_s", self.min_play_s, 0.0..=1e6)?;
        in_range("pickup_beats", self.pickup_beats.map(|beats| beats as f32), 0.0..=beats_per_bar as f32)?;

        let bars = std::iter::once(1).chain(self.changes.iter().map(|change| change.bar));
        if self.changes.len() > MAX_CHANGES || !bars.is_sorted_by(|a, b| a < b && *b <= 1_000_000) {
            return Err((
                "changes",
                format!("there can be {MAX_CHANGES}, with each `bar` after the last, from 2 to 1000000"),
            ));
        }
        self.changes.iter().try_for_each(|change| check_metre(change.bpm, change.beats_per_bar))
    }
}

fn check_metre(bpm: Option<f64>, beats_per_bar: Option<u32>) -> Result<(), Fault> {
    in_range("bpm", bpm.map(|bpm| bpm as f32), 1.0..=1000.0)?;
    in_range("beats_per_bar", beats_per_bar.map(|beats| beats as f32), 1.0..=64.0)
}

impl From<&str> for Track {
    fn from(sound: &str) -> Self {
        Self::new(sound)
    }
}

impl From<String> for Track {
    fn from(sound: String) -> Self {
        Self::new(&sound)
    }
}

#[derive(Deserialize)]
#[serde(remote = "Track", deny_unknown_fields)]
struct TrackTable {
    sound: Name,
    crossfade_ms: Option<f32>,
    bpm: Option<f64>,
    beats_per_bar: Option<u32>,
    pickup_beats: Option<f64>,
    #[serde(default)]
    changes: Vec<MetreChange>,
    min_play_s: Option<f32>,
    interrupt: Option<Interrupt>,
}

impl<'de> Deserialize<'de> for Track {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = Track;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a sound's name, or { sound = ..., ... }")
            }

            fn visit_str<E>(self, sound: &str) -> Result<Track, E> {
                Ok(sound.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Track, A::Error> {
                TrackTable::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(NameOrTable)
    }
}
