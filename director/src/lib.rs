//! Decides what plays, when and where: sounds, music, dialogue and the world.
//!
//! ```
//! use tonegraph_director::{Director, Play, SoundError};
//!
//! fn fire(director: &mut Director) -> Result<(), SoundError> {
//!     director.play(&Play::new("shot").pose([2.0, 0.0, -5.0]))?;
//!     director.controller.flush();
//!     Ok(())
//! }
//! ```
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! All of it runs on the control side. It chooses, and the renderer keeps time: a track or a line is sent ahead with a rule
//! for its start, so nothing here predicts when a sound will end. The [`Director`] owns the parts. Each uses only those
//! above it in this list:
//!
//! | Module | Owns |
//! |---|---|
//! | `events` | What the program is told. |
//! | `library` | Definitions, clips, game parameters and the locale. |
//! | `world` | Emitters, listeners, zones and meshes, and which plays are awake. |
//! | `mixing` | The mixer, as the renderer has been told of it. |
//! | `plays` | Every play, from its request to its recipe. |
//! | `music`, `dialogue`, `ambience` | What to play next. |
//! | `saved` | What a game saves of the rest. |
//! | `explain` | Nothing: it describes the rest. |

mod ambience;
mod definition;
mod dialogue;
mod director;
mod error;
mod events;
mod explain;
mod ids;
mod library;
mod mixing;
mod music;
mod plays;
mod saved;
mod world;

pub use definition::{Definition, DefinitionKey};
pub use dialogue::LinePriority;
pub use director::{Director, Limits, SoundBuses};
pub use error::SoundError;
pub use events::{Event, EventKind, EventLog};
pub use explain::{
    Explainer, Explanation, GainStep, ListenerView, Moment, NoteListeners, PlayNote, SubtitleView, VoiceView, WallView,
    WorldView, ZoneView,
};
pub use ids::{EmitterId, ParameterId, SoundId, VoiceId};
pub use library::{
    Audience, ClipBank, ClipRequest, ClipSize, Curve, CurveTarget, Keeping, Library, LoadJob, Localised, Media,
    MemoryReport, MixCurve, Parameter, ParameterRef, Playback, Progress, Rolloff, Scatter, Sound, SoundGraphs,
    SoundLayer, SourceClass, Spatial, Takes, Variant, ambisonic_of, registry, resolve_path,
};
pub use mixing::{MixerState, Mixing, match_twins, set_with_twin, wire_reverb_feeds};
pub use music::{
    BeatPosition, Interrupt, MetreChange, MusicCommand, MusicPosition, Playlist, Reentry, Switch, Track, Transition,
};
pub use plays::{FILTERED, FindEmitter, Play, PlayState, PlayStatus, PushSource, PushWriter, VoiceParam};
pub use saved::{HandleNames, Restored, SavedGame};
pub use world::{
    Emitter, Environment, FloorPlan, Geometry, Hit, Listener, Material, Mesh, Portal, Pose, Ray, RayBatch, RayCaster,
    ReverbPreset, Survey, Tone, Tracing, Vector, Wall, World, WorldConfig, Zone, ZoneWarning, audit_zones,
};
