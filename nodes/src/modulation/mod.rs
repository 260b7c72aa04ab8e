//! Nodes that drive other nodes, through control and event ports.

mod clock;
mod envelope;
mod lfo;
mod selector;

pub use clock::Clock;
pub use envelope::Envelope;
pub use lfo::Lfo;
pub use selector::{Pick, Select, Selector};
