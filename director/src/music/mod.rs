//! Music: playlists, and the state machine that plays them.

mod choice;
mod machine;
mod playing;
mod playlist;

use serde::{Deserialize, Serialize};

pub(crate) use machine::Music;
pub use playlist::{Interrupt, Playlist, Reentry, Switch, Track};

/// The bus of a track that names none.
pub(crate) const BUS: &str = "music";

/// What the music is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MusicState {
    /// Nothing plays.
    #[default]
    Idle,
    /// One track plays.
    Playing,
    /// A track is taking over from another.
    Crossfading,
    /// The music, or its bus, is paused.
    Paused,
    /// The last track is fading out.
    Stopping,
}

/// What the program can tell the music, beyond the game's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MusicCommand {
    /// Goes over to this playlist, until the state or the level next picks one.
    Play(String),
    /// Fades out, in the playlist's crossfade time.
    Stop,
    /// Fades out in a time of your own.
    FadeOut {
        /// That time.
        fade_ms: f32,
    },
    /// Goes back to the playlist that the state and the level pick.
    Auto,
    /// Goes on to the next track, when the playlist's `switch` allows.
    Next,
    /// Freezes the music.
    Pause,
    /// Undoes a pause.
    Resume,
}
