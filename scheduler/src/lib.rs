//! Compiles a graph to a flat plan and runs it.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! A [`Controller`] stays with the program, and its [`Renderer`] goes to the audio thread. They share two lock-free
//! rings each way and nothing else that changes the sound.
//!
//! `compile` and `control` run on the control side; `render` and `voices` run on the render side.

pub mod capture;
mod compile;
mod control;
mod error;
mod event;
mod message;
mod plan;
mod render;
mod settings;
mod tween;
mod voices;

pub use control::{Anchor, Controller, Cost, Edit, GroupLimit, Placing, Play, VoiceId};
pub use error::ControlError;
pub use event::{Event, EventKind, Fault, RefuseReason, StopReason};
pub use render::Renderer;
pub use settings::Settings;
pub use tween::{Easing, Tween};
pub use voices::{Feed, FeedWriter, PoolStats};
