//! Nodes that follow a signal's level.

mod compressor;
mod limiter;
mod meter;
mod true_peak;

pub use compressor::Compressor;
pub(crate) use compressor::reduction_db;
pub use limiter::Limiter;
pub use meter::Meter;

/// The share of the remaining distance that an exponential with this time constant covers in `frames`.
fn smoothing(time_ms: f32, frames: usize, sample_rate: f32) -> f32 {
    -libm::expm1f(-1000.0 * frames as f32 / (time_ms * sample_rate))
}
