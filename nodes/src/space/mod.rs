//! Echoes and rooms. Each node puts out only the wet signal.

mod absorption;
mod convolution;
mod delay;
mod network;
mod reverb;
mod ring;
mod room;
mod tank;

pub use convolution::Convolution;
pub use delay::Delay;
pub use reverb::Reverb;
pub use room::Room;
