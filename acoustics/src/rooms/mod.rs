//! What comes back off the walls: a room's decay, and the first echoes.

mod directions;
mod probe;
mod reflectors;

pub use probe::RoomProbe;
pub use reflectors::{Reflection, Reflectors};
