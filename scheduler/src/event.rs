//! What the engine tells the program.

use std::sync::Arc;

use serde::Serialize;

use crate::ids::PlayId;

/// Something that happened in the renderer, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The frame on the engine's clock.
    pub frame: u64,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// Something happened to a play.
    Play(PlayId, PlayEvent),
    /// Something happened to the music.
    Music(MusicEvent),
    /// A node or voice effect went wrong.
    NodeFault(Arc<str>, Fault),
    /// A node's reading says that it has become active, or is no longer.
    Switched(Arc<str>, bool),
    /// Every play has been marked, for the request with this number.
    Marked(u64),
    /// This many events or triggers did not fit in a queue.
    Overflow(u64),
}

/// What happens to a play. Each gives either `Refused`, or one `Started` and then one `Stopped`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlayEvent {
    /// It began.
    Started,
    /// It ended.
    Stopped(StopReason),
    /// It is a line, and a more important one has cut in. Its stop follows.
    Interrupted,
    /// It never began.
    Refused(RefuseReason),
    /// One of its voices lost its place among those rendered, and keeps time in silence.
    Virtualised,
    /// A virtual voice is rendered again.
    Resumed,
    /// A voice's feed ran dry.
    Starved,
    /// Its timeline reached the marker with this number.
    Marker(u32),
}

/// What happens to the music. Tracks and playlists go by the numbers in their [`Track`](crate::Track).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MusicEvent {
    /// This track is the music now.
    Entered(u64),
    /// This track will never be.
    Dropped(u64),
    /// The track after this one is wanted.
    NearEnd {
        /// The track that is playing.
        track: u64,
        /// How soon, if nothing changes.
        frames_left: u64,
    },
    /// A track that is waiting will start from another place.
    Moved {
        /// That track.
        track: u64,
        /// That place.
        position: f64,
    },
    /// A track is no longer the music.
    Left {
        /// That track.
        track: u64,
        /// Where it was, unless it had played out.
        position: Option<f64>,
    },
    /// The track reached a beat.
    Beat {
        /// The bar, counted from 1. A pick-up is bar 0.
        bar: u64,
        /// The beat of that bar, counted from 1.
        beat: u32,
    },
    /// The state or the playlist changed.
    State(MusicState, Option<u32>),
}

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
    /// The music, or its track's bus, is paused.
    Paused,
    /// The last track is fading out.
    Stopping,
}

/// One block of one node, sampled about 25 times a second. The clock that times it changes no sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The time that it took.
    pub nanoseconds: u32,
    /// The peak of what it put out.
    pub peak: f32,
}

/// How a node went wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// It put out NaN or infinity, or was sent a huge sample. Each node reports that once a second at most.
    NotFinite,
    /// It panicked.
    Panic,
}

/// Why a voice stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// Its clip reached its end.
    Finished,
    /// The program stopped it.
    Explicit,
    /// A more important voice took its place.
    Reclaimed,
    /// The node that it played into was removed.
    InputRemoved,
    /// Its bus, or the engine, had more voices than its budget allows.
    Budget,
    /// Its level was left.
    LevelChange,
    /// The music faded it out.
    Faded,
    /// Its sound or its emitter had as many plays as it may.
    Concurrency,
    /// A more important line of dialogue cut in.
    Interrupted,
    /// The engine was shut down.
    Shutdown,
    /// Its stream could not be read any further.
    ClipFailed,
}

/// Why a play was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RefuseReason {
    /// Every voice was taken by something more important.
    NoVoice,
    /// Its bus had as many voices as its budget allows.
    Budget,
    /// Its sound or its emitter had as many plays as it may.
    Concurrency,
    /// Its sound was played too recently.
    Cooldown,
    /// There is no such sound.
    UnknownSound,
    /// Its clip can't be read.
    MissingClip,
    /// Its clip's group is not loaded.
    NotLoaded,
    /// It names something that doesn't exist, or a value that is out of range.
    Invalid,
    /// It was a line of dialogue, and waited too long.
    Expired,
    /// It was stopped while it waited for its turn or its clip.
    Cancelled,
    /// It would have started out of earshot.
    Inaudible,
    /// No listener is on its privacy channel.
    Private,
    /// Too many commands are waiting for a renderer that has stalled, or is suspended.
    Backlog,
    /// Chance left out every one of its layers.
    Chance,
}
