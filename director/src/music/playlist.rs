//! The `[[playlist]]` table.

use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Boundary;

use super::Track;
use crate::error::{Fault, in_range, is_named};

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
    /// On the track's next marker, or else at that end.
    Marker,
}

tonegraph_graph::deserialize_in_any_case!(Switch: Now, Beat, Bar, End, Marker);

impl From<Switch> for Boundary {
    fn from(switch: Switch) -> Self {
        match switch {
            Switch::Now => Self::Now,
            Switch::Beat => Self::Beat,
            Switch::Bar => Self::Bar,
            Switch::End => Self::End,
            Switch::Marker => Self::Marker,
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

/// A `[[playlist]]`: tracks for a state of the game, for a level, or to be chosen by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Playlist {
    pub(crate) name: Name,
    pub(crate) state: Option<Name>,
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
        self.tracks.iter().try_for_each(|track| track.check(self))
    }
}
