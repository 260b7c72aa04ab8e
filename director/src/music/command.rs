//! What the program can tell the music.

use serde::{Deserialize, Serialize};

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
