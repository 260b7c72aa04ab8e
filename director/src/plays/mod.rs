//! Every play, from its request to its end.
//!
//! A [`Play`] is the request. `start` makes a `PlayRecord` of it, and `recipe` turns that into what the renderer runs:
//! when it starts, when it wakes, and when it is reloaded. `control` has the commands on a play, and `reports` what comes back.

mod context;
pub(crate) mod control;
mod graph_values;
pub(crate) mod nodes;
mod push;
mod recipe;
mod record;
pub(crate) mod reload;
pub(crate) mod reports;
mod request;
pub(crate) mod sleep;
pub(crate) mod start;
mod status;
mod table;

pub(crate) use context::Context;
pub use control::VoiceParam;
pub use nodes::FindEmitter;
pub use push::{PushSource, PushWriter};
pub use recipe::FILTERED;
pub(crate) use recipe::Values;
pub(crate) use record::{PlayRecord, Purpose};
pub use request::Play;
pub use status::{PlayState, PlayStatus};
pub(crate) use table::{PlayOrigin, Plays};
