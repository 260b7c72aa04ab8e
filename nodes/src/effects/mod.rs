//! The effects that colour a sound.

mod chorus;
mod distortion;
mod fir;
mod oversampler;
mod phaser;
mod pitch_shift;
mod shifter;

pub use chorus::{Chorus, Flanger};
pub use distortion::{Distortion, Shape};
pub use phaser::Phaser;
pub use pitch_shift::PitchShift;
pub(crate) use shifter::Shifter;
