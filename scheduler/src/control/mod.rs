//! The control side: everything that may allocate, fail or take time.

mod collector;
mod controller;
mod edit;
mod inputs;
mod merging;
mod outbox;
mod play;
mod playback;
mod profile;
mod templates;
mod tweens;

pub(crate) use collector::Garbage;
pub use controller::Controller;
pub use edit::Edit;
pub(crate) use outbox::MAX_BACKLOG;
pub(crate) use play::VoiceKey;
pub use play::{Anchor, GroupLimit, Placing, Play, VoiceId};
pub use profile::Cost;
pub(crate) use templates::Templates;
