//! tonegraph for C. The header is generated from these modules, and its opening comment has the rules for callers.

#![allow(unsafe_code, reason = "callers pass raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for all the calls")]

mod arguments;
mod handles;

pub mod debugging;
pub mod emitters;
pub mod engine;
pub mod events;
pub mod files;
pub mod geometry;
pub mod mixer;
pub mod music;
pub mod node;
pub mod plays;
pub mod project;
pub mod rendering;
pub mod result;
pub mod saving;
pub mod sounds;
