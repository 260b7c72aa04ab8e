//! Compiles a graph to a flat plan and runs it.
//!
//! ```
//! use tonegraph_graph::{Graph, Layout, voice::VoiceTemplate};
//! use tonegraph_scheduler::{ControlError, Controller, Settings};
//!
//! fn render_a_block(graph: Graph, voice: VoiceTemplate) -> Result<[f32; 256], ControlError> {
//!     let (mut controller, _editor, mut renderer) = Controller::new(Settings::new(48_000, Layout::Stereo), graph, voice, None)?;
//!     controller.flush();
//!     let mut output = [0.0; 256];
//!     renderer.render(&mut output);
//!     Ok(output)
//! }
//! ```
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! A [`Controller`] stays with the program, and its [`Renderer`] goes to the audio thread. They share two lock-free
//! rings each way and nothing else that changes the sound. An [`Editor`] compiles, so that the controller's calls are short.
//!
//! `compile`, `editor` and `control` run on the control side; `renderer`, `render` and `voices` run on the render side.

mod action;
mod agenda;
mod audio_clock;
pub mod capture;
mod collector;
mod compile;
mod control;
mod editor;
mod error;
mod event;
mod feed;
mod ids;
mod message;
mod plan;
mod render;
mod renderer;
mod report;
mod rules;
mod running_graph;
mod score;
mod settings;
mod settled;
mod templates;
mod tween;
mod voice_graph;
mod voices;

pub use action::Placing;
pub use audio_clock::AudioClock;
pub use control::{Controller, ENDLESS_FRAMES, Garbage, GraphRecipe, PlayRecipe, PlaySender, VoiceRecipe, VoiceSource};
pub use editor::{Basis, Compiled, Edit, Editor};
pub use error::ControlError;
pub use event::{Cost, Event, EventKind, Fault, MusicEvent, MusicState, PlayEvent, RefuseReason, StopReason};
pub use feed::{Feed, FeedWriter, Stream};
pub use ids::PlayId;
pub use renderer::Renderer;
pub use rules::{
    Anchor, Boundary, GROUPS_PER_PLAY, GroupLimit, LeastTime, Level, LineRules, MOST_TRANSITIONS, MusicChange, Point,
    Start, SwitchRules, TEMPOS, Track, Transition, Urgency, VoiceRole,
};
pub use running_graph::{GraphSnapshot, ParamHandle};
pub use score::{Beat, Length, Marker, Metre, Score};
pub use settings::Settings;
pub use tween::{Easing, Tween};
pub use voice_graph::{GraphCompiler, VoiceGraph};
pub use voices::{Mark, PoolStats};
