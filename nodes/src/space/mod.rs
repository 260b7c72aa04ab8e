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

/// 96 dB above full scale, which lets through floats that are scaled like 16-bit integers. These nodes remember their input
/// for seconds, so one louder sample would drown the mix for as long.
const LOUDEST_INPUT: f32 = 65_536.0;
