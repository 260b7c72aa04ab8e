//! The capture file: a line of text, a version, and then frames that each have their length and a checksum.
//!
//! A frame is written as soon as it is known, so a file that a crash has cut is good up to its last whole frame.

mod frames;
mod reader;
mod replay;
mod version_1;
mod writer;

#[cfg(feature = "inspector")]
pub(crate) use reader::Annotation;
pub use replay::Replay;
pub(crate) use writer::Capture;

pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");
