//! Conversions that give the same bits on every platform.
//!
//! ```
//! use tonegraph_graph::units::{db_to_amplitude, seconds_to_frames};
//!
//! assert_eq!(db_to_amplitude(0.0), 1.0);
//! assert_eq!(seconds_to_frames(0.5, 48_000), 24_000);
//! ```

/// The amplitude of a gain in decibels. Exactly 1 at 0 dB, and 0 below −300 dB.
pub fn db_to_amplitude(db: f32) -> f32 {
    if db < -300.0 { 0.0 } else { libm::exp10f(db / 20.0) }
}

/// An amplitude in decibels; `-inf` for 0.
pub fn amplitude_to_db(amplitude: f32) -> f32 {
    20.0 * libm::log10f(amplitude)
}

/// The nearest whole number of frames.
pub fn seconds_to_frames(seconds: f64, sample_rate: u32) -> u64 {
    (seconds * f64::from(sample_rate)).round() as u64
}

/// Zero for anything under −300 dB.
///
/// Apply it to the state of a feedback loop. Denormals are slow, and whether the CPU flushes them is up to the host.
#[inline(always)]
pub fn flush(value: f32) -> f32 {
    if value.abs() < 1e-15 { 0.0 } else { value }
}
