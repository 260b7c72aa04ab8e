//! Nodes that make sound.

mod clip_player;
mod input;
mod noise;
mod oscillator;
mod waveform;
mod wavetable;

pub use clip_player::ClipPlayer;
pub use input::Input;
pub use noise::{Colour, Noise};
pub use oscillator::Oscillator;
pub use waveform::Waveform;
pub(crate) use waveform::{phase_step, sine};
