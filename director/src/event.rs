//! What the engine tells the program.

use std::sync::Arc;

use serde::Serialize;
use tonegraph_graph::Decibels;
use tonegraph_mixer_model::{Layer, Name};
use tonegraph_scheduler::{RefuseReason, StopReason};

use crate::{MusicState, VoiceId};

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
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub enum EventKind {
    /// The engine has begun to render.
    EngineReady,
    /// A level's clips have been loaded.
    #[non_exhaustive]
    LevelReady { level: Name },
    /// A group's clips have been loaded.
    #[non_exhaustive]
    GroupReady { group: Name },
    /// A clip can't be read, or doesn't fit in the budget.
    #[non_exhaustive]
    ClipFailed { clip: String, cause: String },
    /// A play began. `clip` is its first clip, as the definition wrote it.
    #[non_exhaustive]
    Started { voice: VoiceId, sound: Arc<str>, clip: Arc<str> },
    /// A play ended, and its handle is stale.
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
    /// A stream or a push source ran dry, and faded out until there is more.
    #[non_exhaustive]
    Starved { voice: VoiceId, sound: Arc<str> },
    /// Every voice was in use, and something had to give way. It comes once a second at most.
    #[non_exhaustive]
    PoolExhausted { capacity: usize },
    /// One of the player's sliders moved.
    #[non_exhaustive]
    VolumeChanged { bus: Name, old_db: Decibels, new_db: Decibels },
    /// A bus was muted or unmuted. No bus means the global mute.
    #[non_exhaustive]
    MuteChanged { bus: Option<Name>, muted: bool },
    /// A layer's entries changed. The gains are the bus's after that layer, leaving out ducking.
    #[non_exhaustive]
    LayerChanged { bus: Name, layer: Layer, old_db: Decibels, new_db: Decibels },
    /// A ducking rule began its attack, or ended its release.
    #[non_exhaustive]
    Ducking { rule: Name, active: bool },
    /// The music's state or its playlist changed.
    #[non_exhaustive]
    MusicState { state: MusicState, playlist: Option<Name> },
    /// The music reached a beat. Both count from 1, from the start of the track.
    #[non_exhaustive]
    Beat { bar: u64, beat: u32 },
    /// The music reached the first beat of a bar.
    #[non_exhaustive]
    Bar { bar: u64 },
    /// A line with a text began.
    #[non_exhaustive]
    Subtitle { voice: VoiceId, text: Arc<str>, speaker: Option<Arc<str>>, duration_s: f64 },
    /// The listener is in another zone, or in the one named `outside`.
    #[non_exhaustive]
    ZoneEntered { zone: Name },
    /// The engine is now playing on this device.
    #[non_exhaustive]
    DeviceChanged { device: String },
    /// A line of a running script was refused.
    #[non_exhaustive]
    CommandFailed { cause: String },
    /// A node or voice effect put out NaN or infinity, and was silenced and reset; or it panicked, and is bypassed from
    /// now on. Each reports once a second at most.
    #[non_exhaustive]
    NodeReset { node: Arc<str> },
    /// This many events or triggers did not fit in a queue.
    #[non_exhaustive]
    Overflow { count: u64 },
}

#[doc(hidden)]
impl EventKind {
    pub fn device_changed(device: String) -> Self {
        Self::DeviceChanged { device }
    }

    pub fn command_failed(cause: String) -> Self {
        Self::CommandFailed { cause }
    }

    pub fn clip_failed(clip: String, cause: String) -> Self {
        Self::ClipFailed { clip, cause }
    }
}
