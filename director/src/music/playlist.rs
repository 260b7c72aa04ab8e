//! The `[[playlist]]` table.

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Boundary;

use crate::error::{Fault, MILLISECONDS, in_range, is_named};

/// When a playlist gives way, or a stinger comes in. Beats and bars count from the start of the playing track.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Switch {
    /// At once.
    #[default]
    Now,
    /// On the next beat.
    Beat,
    /// On the next bar.
    Bar,
    /// At the end of the track, or of this pass of its loop.
    End,
}

tonegraph_graph::deserialize_in_any_case!(Switch: Now, Beat, Bar, End);

impl From<Switch> for Boundary {
    fn from(switch: Switch) -> Self {
        match switch {
            Switch::Now => Self::Now,
            Switch::Beat => Self::Beat,
            Switch::Bar => Self::Bar,
            Switch::End => Self::End,
        }
    }
}

/// How a playlist treats the one that is playing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interrupt {
    /// It respects that one's `switch` and `min_play_s`.
    #[default]
    Wait,
    /// It cuts in at once.
    Now,
    /// It plays only if nothing else does.
    Never,
}

tonegraph_graph::deserialize_in_any_case!(Interrupt: Wait, Now, Never);

/// Where a playlist starts when it is entered again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reentry {
    /// From the top.
    #[default]
    Restart,
    /// Where it left off.
    Resume,
}

tonegraph_graph::deserialize_in_any_case!(Reentry: Restart, Resume);

/// A sound in a playlist. In a file it is the sound's name, or a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Track {
    pub(crate) sound: Name,
    pub(super) crossfade_ms: Option<f32>,
    pub(super) bpm: Option<f64>,
    pub(super) beats_per_bar: Option<u32>,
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
    }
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

/// A `[[playlist]]`: tracks for a state of the game, for a level, or to be chosen by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Playlist {
    pub(crate) name: Name,
    pub(super) state: Option<Name>,
    pub(super) level: Option<Name>,
    pub(crate) tracks: Vec<Track>,
    #[serde(rename = "loop")]
    pub(super) looping: bool,
    pub(super) shuffle: bool,
    pub(super) crossfade_ms: f32,
    pub(super) bpm: Option<f64>,
    pub(super) beats_per_bar: u32,
    pub(super) switch: Switch,
    pub(super) min_play_s: f32,
    pub(super) interrupt: Interrupt,
    pub(super) reentry: Reentry,
}

impl Default for Playlist {
    fn default() -> Self {
        Self::new("", [""; 0])
    }
}

impl Playlist {
    /// A playlist that loops, with crossfades of a second.
    pub fn new(name: &str, tracks: impl IntoIterator<Item = impl Into<Track>>) -> Self {
        Self {
            name: name.into(),
            state: None,
            level: None,
            tracks: tracks.into_iter().map(Into::into).collect(),
            looping: true,
            shuffle: false,
            crossfade_ms: 1000.0,
            bpm: None,
            beats_per_bar: 4,
            switch: Switch::Now,
            min_play_s: 0.0,
            interrupt: Interrupt::Wait,
            reentry: Reentry::Restart,
        }
    }

    tonegraph_graph::setters! {
        /// The state of the game that picks it, or any state below that.
        state: &str => Name::from,
        /// The level that picks it. With a state too, it needs both.
        level: &str => Name::from,
        /// Whether it starts over after its last track. In a file, the key is `loop`.
        looping: bool,
        /// Whether each round is in a new order.
        shuffle: bool,
        /// The equal-power crossfade on entering it, and between its tracks. 0 joins on the frame.
        crossfade_ms: f32,
        /// Its tempo.
        bpm: f64,
        /// Its metre.
        beats_per_bar: u32,
        /// When it gives way to another.
        switch: Switch,
        /// For how long it plays before it gives way.
        min_play_s: f32,
        /// How it treats the playlist that is playing.
        interrupt: Interrupt,
        /// Where it starts when it is entered again.
        reentry: Reentry,
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        is_named(&self.name)?;
        in_range("min_play_s", self.min_play_s, 0.0..=1e6)?;
        if self.tracks.is_empty() {
            return Err(("tracks", "there are none".into()));
        }
        self.tracks.iter().try_for_each(|track| {
            let bpm = track.bpm.or(self.bpm);
            if bpm.is_none() && matches!(self.switch, Switch::Beat | Switch::Bar) {
                return Err(("switch", "beats and bars need a `bpm`".into()));
            }
            in_range("bpm", bpm.map(|bpm| bpm as f32), 1.0..=1000.0)?;
            in_range("beats_per_bar", track.beats_per_bar.unwrap_or(self.beats_per_bar) as f32, 1.0..=64.0)?;
            in_range("crossfade_ms", track.crossfade_ms.unwrap_or(self.crossfade_ms), MILLISECONDS)
        })
    }
}
