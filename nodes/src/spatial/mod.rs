//! Directions: among speakers, in an ambisonic bed, and at the ears.

mod bed_decoder;
mod bed_design;
pub(crate) mod fir;
pub(crate) mod harmonics;
mod hrtf;
mod measurements;
mod minimum_phase;
mod sofa;
pub(crate) mod speakers;

pub use bed_decoder::BedDecoder;
pub(crate) use fir::Ears;
pub use hrtf::Hrtf;
