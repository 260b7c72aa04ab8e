//! The control side: everything that may allocate, fail or take time.

mod collector;
mod controller;
mod edit;
mod inputs;
mod outbox;
mod play;
mod playback;
mod profile;
mod templates;

pub(crate) use collector::Garbage;
pub use controller::Controller;
pub use edit::Edit;
pub(crate) use outbox::MAX_BACKLOG;
pub use play::{Anchor, GroupLimit, Placing, Play, VoiceId};
pub use profile::Cost;
