//! Nodes that drive other nodes, through control and event ports.

mod clock;
mod envelope;
mod lfo;

pub use clock::Clock;
pub use envelope::Envelope;
pub use lfo::Lfo;
