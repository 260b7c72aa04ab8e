//! What the engine tells the program.

mod event;
mod log;

pub use event::{Event, EventKind};
pub use log::EventLog;
