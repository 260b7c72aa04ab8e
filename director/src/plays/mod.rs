//! Every play, from its request to its end.
//!
//! A [`Play`] is the request. `start` makes a `PlayRecord` of it, and `recipe` turns that into what the renderer runs:
//! when it starts, when it wakes, and when it is reloaded. `control` has the commands on a play, and `reports` what comes back.

mod context;
pub(crate) mod control;
pub(crate) mod distance;
pub(crate) mod forecast;
mod graph_values;
pub(crate) mod nodes;
mod orders;
mod push;
mod recipe;
mod record;
pub(crate) mod reload;
pub(crate) mod reports;
mod request;
mod saved;
pub(crate) mod scattering;
pub(crate) mod sleep;
pub(crate) mod start;
mod status;
mod table;
mod timeline;

pub(crate) use context::Context;
pub use control::VoiceParam;
pub use nodes::FindEmitter;
pub(crate) use orders::{Draw, Orders};
pub use push::{PushSource, PushWriter};
pub use recipe::FILTERED;
pub(crate) use recipe::Values;
pub(crate) use record::{PlayRecord, Purpose};
pub use request::Play;
pub(crate) use saved::{Place, SavedPlay};
pub use status::{PlayState, PlayStatus};
pub(crate) use table::{PlayOrigin, Plays};
