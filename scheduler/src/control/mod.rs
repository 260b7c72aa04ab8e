//! The control side: short calls that check a command and send it.
//!
//! The [`Controller`] owns the parts below. `plays` and `params` make commands, `outbox` sends them, and `inbox` reads what comes back.

mod controller;
mod inbox;
mod merging;
mod ordering;
mod outbox;
mod params;
mod plays;
mod recipe;
mod sent_plays;
mod voice_spec;

pub use controller::{Controller, Garbage};
pub use plays::PlaySender;
pub use recipe::{ENDLESS_FRAMES, GraphRecipe, PlayRecipe, VoiceRecipe, VoiceSource};
