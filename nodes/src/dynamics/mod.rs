//! Nodes that follow a signal's level.

mod compressor;
mod gate;
mod limiter;
mod meter;
mod spectrum;
mod true_peak;
mod window;

pub use compressor::Compressor;
pub(crate) use compressor::reduction_db;
pub use gate::Gate;
pub use limiter::Limiter;
pub use meter::Meter;
pub use spectrum::Spectrum;
pub use window::HdrWindow;

/// The share of the remaining distance that an exponential with this time constant covers in `frames`.
fn smoothing(time_ms: f32, frames: usize, sample_rate: f32) -> f32 {
    -libm::expm1f(-1000.0 * frames as f32 / (time_ms * sample_rate))
}
