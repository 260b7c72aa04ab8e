//! Echoes and rooms. Each node puts out only the wet signal.

mod absorption;
mod convolution;
mod delay;
mod line;
mod network;
mod reflections;
mod reverb;
mod ring;
mod room;
mod shelves;
mod tank;

pub use convolution::Convolution;
pub use delay::Delay;
pub(crate) use line::{Line, Tap};
pub use reflections::Reflections;
pub use reverb::Reverb;
pub(crate) use ring::Ringing;
pub use room::Room;

/// 96 dB above full scale, which lets through floats that are scaled like 16-bit integers. These nodes remember their input
/// for seconds, so one louder sample would drown the mix for as long.
pub(crate) const LOUDEST_INPUT: f32 = 65_536.0;
