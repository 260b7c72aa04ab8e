//! The kinds of event.

use std::sync::Arc;

use serde::Serialize;
use tonegraph_graph::Decibels;
use tonegraph_mixer_model::{Layer, Name};
use tonegraph_scheduler::{MusicState, RefuseReason, StopReason};

use crate::ids::VoiceId;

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
pub enum EventKind {
    /// The engine has begun to render.
    EngineReady,
    /// A level's clips have been loaded.
    #[non_exhaustive]
    LevelReady {
        /// The level's name.
        level: Name,
    },
    /// A group's clips have been loaded.
    #[non_exhaustive]
    GroupReady {
        /// The group's name.
        group: Name,
    },
    /// A clip can't be read, or doesn't fit in the budget.
    #[non_exhaustive]
    ClipFailed {
        /// The clip's path.
        clip: String,
        /// What is wrong.
        cause: String,
    },
    /// A play began.
    #[non_exhaustive]
    Started {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
        /// Its first clip, as the definition wrote it.
        clip: Arc<str>,
    },
    /// A play ended, and its handle is stale.
    #[non_exhaustive]
    Stopped {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
        /// Why.
        reason: StopReason,
    },
    /// A play never began.
    #[non_exhaustive]
    Refused {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
        /// Why.
        reason: RefuseReason,
    },
    /// A voice lost its place among those rendered, and keeps time in silence.
    #[non_exhaustive]
    Virtualised {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
    },
    /// A virtual voice is rendered again.
    #[non_exhaustive]
    Resumed {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
    },
    /// A stream or a push source ran dry, and faded out until there is more.
    #[non_exhaustive]
    Starved {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
    },
    /// Every voice was in use, and something had to give way. It comes once a second at most.
    #[non_exhaustive]
    PoolExhausted {
        /// How many voices can be rendered.
        capacity: usize,
    },
    /// One of the player's sliders moved.
    #[non_exhaustive]
    VolumeChanged {
        /// The bus's name.
        bus: Name,
        /// The gain before.
        old_db: Decibels,
        /// The gain now.
        new_db: Decibels,
    },
    /// A bus was muted or unmuted.
    #[non_exhaustive]
    MuteChanged {
        /// The bus, or none for the global mute.
        bus: Option<Name>,
        /// Whether it is muted now.
        muted: bool,
    },
    /// A layer's entries changed. The gains are the bus's after that layer, leaving out ducking.
    #[non_exhaustive]
    LayerChanged {
        /// The bus's name.
        bus: Name,
        /// The layer.
        layer: Layer,
        /// The gain before.
        old_db: Decibels,
        /// The gain now.
        new_db: Decibels,
    },
    /// A ducking rule began its attack, or ended its release.
    #[non_exhaustive]
    Ducking {
        /// The rule's name.
        rule: Name,
        /// Whether it is at work now.
        active: bool,
    },
    /// The music's state or its playlist changed.
    #[non_exhaustive]
    MusicState {
        /// What the music does now.
        state: MusicState,
        /// Its playlist, if it has one.
        playlist: Option<Name>,
    },
    /// The music reached a beat.
    #[non_exhaustive]
    Beat {
        /// The bar of the track, counted from 1. A pick-up is bar 0.
        bar: u64,
        /// The beat of that bar, counted from 1.
        beat: u32,
    },
    /// The music reached the first beat of a bar.
    #[non_exhaustive]
    Bar {
        /// The bar of the track, counted from 1. A pick-up is bar 0.
        bar: u64,
    },
    /// A play reached a marker of its sound's, or a cue point of its clip's.
    #[non_exhaustive]
    Marker {
        /// The play.
        voice: VoiceId,
        /// Its sound's name, or its label.
        sound: Arc<str>,
        /// The marker's name.
        name: Arc<str>,
    },
    /// A line with a text began.
    #[non_exhaustive]
    Subtitle {
        /// The play.
        voice: VoiceId,
        /// What is said, in the present locale.
        text: Arc<str>,
        /// Who says it.
        speaker: Option<Arc<str>>,
        /// How long the line lasts.
        duration_s: f64,
    },
    /// The listener is in another zone, or in the one named `outside`.
    #[non_exhaustive]
    ZoneEntered {
        /// The zone's name.
        zone: Name,
    },
    /// The engine is now playing on this device.
    #[non_exhaustive]
    DeviceChanged {
        /// The device's name.
        device: String,
    },
    /// A line of a running script was refused.
    #[non_exhaustive]
    CommandFailed {
        /// What is wrong.
        cause: String,
    },
    /// A node or voice effect put out NaN or infinity, and was silenced and reset. Each reports once a second at most.
    #[non_exhaustive]
    NodeReset {
        /// The node's name.
        node: Arc<str>,
    },
    /// A node or voice effect panicked, and is bypassed from now on.
    #[non_exhaustive]
    NodePanicked {
        /// The node's name.
        node: Arc<str>,
    },
    /// This many events or triggers did not fit in a queue.
    #[non_exhaustive]
    Overflow {
        /// How many.
        count: u64,
    },
}

impl EventKind {
    /// The play that it is about, if any.
    pub fn voice(&self) -> Option<VoiceId> {
        match self {
            Self::Started { voice, .. }
            | Self::Stopped { voice, .. }
            | Self::Refused { voice, .. }
            | Self::Virtualised { voice, .. }
            | Self::Resumed { voice, .. }
            | Self::Starved { voice, .. }
            | Self::Marker { voice, .. }
            | Self::Subtitle { voice, .. } => Some(*voice),
            _ => None,
        }
    }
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
