//! The graph that a voice runs for itself: a sound's source and its effects.
//!
//! A [`VoiceGraph`] is compiled once to a `plan`, by the main compiler's first passes. Each voice that is heard borrows an
//! `instance`, which holds a processor for each node, and `run` takes that through a block. The control side's `pools`
//! make instances as plays need them, and the renderer's `spares` keep those that are not in use.

mod compiled;
mod instance;
mod length;
mod plan;
mod planner;
mod pools;
mod run;
mod spares;

pub use compiled::{GraphCompiler, VoiceGraph};
pub(crate) use instance::{Cue, Instance};
pub(crate) use plan::VoicePlan;
pub(crate) use pools::GraphPools;
pub(crate) use run::{Block as GraphBlock, Progress};
pub(crate) use spares::{SpareCommand, Spares};
