//! Decides what plays, when and where: sounds, music, dialogue and the world.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! All of it runs on the control side, and counts time in engine frames. It predicts when a track or a line will end
//! instead of waiting to be told, so what it decides never depends on how far ahead of the renderer it runs.

mod clips;
mod clock;
mod curve;
mod desk;
mod dialogue;
mod director;
mod emitter;
mod error;
mod event;
mod held_clips;
mod journal;
mod mix_events;
mod music;
mod parameter;
mod play;
mod push;
mod sound;
mod stage;
mod twins;
mod world;

pub use clips::{ClipBank, ClipSize, LoadJob, Media, MemoryReport, Stream, resolve_path};
pub use curve::{Curve, CurveTarget};
pub use desk::{Desk, Goal, Steps};
pub use dialogue::LinePriority;
pub use director::Director;
pub use emitter::{Emitter, EmitterId};
pub use error::SoundError;
pub use event::{Event, EventKind};
pub use held_clips::HeldClips;
pub use journal::Journal;
pub use music::{Interrupt, MusicCommand, MusicState, Playlist, Reentry, Switch, Track};
pub use parameter::{MixCurve, Parameter};
pub use play::{Play, VoiceId};
pub use push::{PushSource, PushWriter};
pub use sound::{Definition, Localised, Playback, Sound, SoundId, SoundLayer, Variant};
pub use stage::{Explanation, FILTERED, GainStep, ListenerView, Stage, VoiceView, WallView, WorldView, ZoneView};
pub use twins::{match_twins, set_with_twin};
pub use world::{
    Environment, Hit, Listener, Portal, Pose, RayCaster, ReverbPreset, Rolloff, SourceClass, Survey, Tone, Vector,
    Wall, WorldConfig, Zone, ZoneWarning, ambisonic_of, audit_zones,
};
