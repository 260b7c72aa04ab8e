//! What the engine tells the program.

use std::sync::Arc;

use serde::Serialize;

use crate::VoiceId;

/// Something that happened, and when.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// The frame on the engine's clock.
    pub frame: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// The kinds of [`Event`]. Each play gives either `Refused`, or one `Started` and then one `Stopped`.
///
/// `sound` is the play's label and `clip` is the clip's name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the same throughout, and described above")]
pub enum EventKind {
    /// A voice began.
    #[non_exhaustive]
    Started { voice: VoiceId, sound: Arc<str>, clip: Arc<str> },
    /// A voice ended, and its handle is stale.
    #[non_exhaustive]
    Stopped { voice: VoiceId, sound: Arc<str>, reason: StopReason },
    /// A play never began.
    #[non_exhaustive]
    Refused { voice: VoiceId, sound: Arc<str>, reason: RefuseReason },
    /// A voice lost its place among those rendered, and keeps time in silence.
    #[non_exhaustive]
    Virtualised { voice: VoiceId, sound: Arc<str> },
    /// A virtual voice is rendered again.
    #[non_exhaustive]
    Resumed { voice: VoiceId, sound: Arc<str> },
    /// A node or voice effect put out NaN or infinity, and was silenced and reset. Each reports once a second at most.
    #[non_exhaustive]
    NodeReset { node: Arc<str> },
    /// This many events or triggers did not fit in a queue.
    #[non_exhaustive]
    Overflow { count: u64 },
}

/// Why a voice stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
}
