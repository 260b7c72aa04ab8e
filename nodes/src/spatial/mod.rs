//! Directions: among speakers, in an ambisonic bed, and at the ears.

mod bed_decoder;
mod bed_design;
pub(crate) mod fir;
pub(crate) mod harmonics;
mod hrtf;
mod hrtf_panner;
mod measurements;
mod minimum_phase;
mod occlusion;
mod opening;
mod sofa;
mod spatialiser;
pub(crate) mod speakers;

pub use bed_decoder::BedDecoder;
pub(crate) use hrtf::Ears;
pub use hrtf::Hrtf;
pub use hrtf_panner::HrtfPanner;
pub use occlusion::{Occlusion, pole};
pub use opening::Opening;
pub use spatialiser::Spatialiser;
