//! What the engine tells the program.

use std::sync::Arc;

use serde::Serialize;

use crate::VoiceId;

/// Something that happened in the renderer, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The frame on the engine's clock.
    pub frame: u64,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`]. Each play gives either `Refused`, or one `Started` and then one `Stopped`.
#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A voice began.
    Started(VoiceId),
    /// A voice ended, and its handle is stale.
    Stopped(VoiceId, StopReason),
    /// A play never began.
    Refused(VoiceId, RefuseReason),
    /// A voice lost its place among those rendered, and keeps time in silence.
    Virtualised(VoiceId),
    /// A virtual voice is rendered again.
    Resumed(VoiceId),
    /// A voice's feed ran dry.
    Starved(VoiceId),
    /// A node or voice effect went wrong.
    NodeFault(Arc<str>, Fault),
    /// A node's reading says that it has become active, or is no longer.
    Switched(Arc<str>, bool),
    /// This many events or triggers did not fit in a queue.
    Overflow(u64),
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
    /// It was a line of dialogue, and was stopped while it waited.
    Cancelled,
    /// It would have started out of earshot.
    Inaudible,
    /// No listener is on its privacy channel.
    Private,
    /// Too many commands are waiting for a renderer that has stalled, or is suspended.
    Backlog,
}
