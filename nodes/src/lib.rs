//! The built-in nodes and voice stages. They use the same public traits as anyone else's.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release.
//!
//! Each builder method has the name of the key that sets the same thing in a file.
//!
//! ```
//! use tonegraph_graph::Graph;
//! use tonegraph_nodes::{Filter, Oscillator};
//!
//! let mut graph = Graph::new();
//! graph.add("buzz", Oscillator::saw(110.0).gain_db(-12.0))?;
//! graph.add("muffle", Filter::lowpass(800.0).q(2.0))?;
//! graph.chain(["buzz", "muffle", "out"])?;
//! # Ok::<(), tonegraph_graph::GraphError>(())
//! ```

mod control;
mod custom;
mod dynamics;
mod effects;
mod filters;
mod fourier;
mod kinds;
mod mixing;
mod modulation;
mod prefetch;
mod resample;
mod simd;
mod sources;
mod space;
mod spatial;
mod tap;
mod voice;

pub use control::{Activity, Ducker, Follower, MixLayer};
pub use custom::{ChannelEffect, Fundsp, SampleEffect};
pub use dynamics::{Compressor, Gate, HdrWindow, Limiter, Meter, Spectrum};
pub use effects::{Chorus, Distortion, Flanger, Phaser, PitchShift, Shape};
pub use filters::{Equaliser, Filter};
pub use kinds::registry;
pub use mixing::{Crossfade, Gain, Invert, Pan, Remix, add_copy};
pub use modulation::{Clock, Envelope, Lfo, Pick, Select, Selector};
pub use resample::{Kernels, Resampler};
pub use sources::{ClipPlayer, Colour, Input, Noise, Oscillator, Waveform};
pub use space::{Convolution, Delay, Reflections, Reverb, Room};
pub use spatial::{BedDecoder, Hrtf, HrtfPanner, Occlusion, Opening, Spatialiser, pole};
pub use tap::{Tap, TapReader};
pub use voice::{ShelfDesign, VoiceLowpass, voice_template};

/// Checks a key that is not a parameter. The graph checks those itself.
fn check_range(key: &str, value: f32, range: std::ops::RangeInclusive<f32>) -> Result<(), tonegraph_graph::NodeError> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("`{key}` is {value}, and must be from {} to {}", range.start(), range.end()).into()),
    }
}
