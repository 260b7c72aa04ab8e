//! Periodic shapes. A phase is a `u64` that wraps once a cycle, so it never drifts.

use serde::Serialize;

/// The shape of an oscillator or an LFO. Each one swings between −1 and 1, and starts at 0 on its way up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Waveform {
    /// The fundamental alone.
    #[default]
    Sine,
    /// Odd harmonics, falling by 12 dB an octave.
    Triangle,
    /// Every harmonic, falling by 6 dB an octave.
    Saw,
    /// Odd harmonics, falling by 6 dB an octave.
    Square,
}

tonegraph_graph::deserialize_in_any_case!(Waveform: Sine, Triangle, Saw, Square);

/// A number of cycles as a step of phase.
pub(crate) fn phase_step(cycles: f64) -> u64 {
    (cycles.rem_euclid(1.0) * (u128::from(u64::MAX) + 1) as f64) as u64
}

impl Waveform {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sine => "sine",
            Self::Triangle => "triangle",
            Self::Saw => "saw",
            Self::Square => "square",
        }
    }

    /// The exact shape, with its corners.
    #[inline(always)]
    pub(crate) fn at(self, phase: u64) -> f32 {
        const HALF_CYCLE: f32 = (1u32 << 31) as f32;
        let saw = (phase >> 32) as i32;
        let folded = if saw.unsigned_abs() > 1 << 30 { i32::MIN.wrapping_sub(saw) } else { saw };
        let triangle = folded as f32 * (2.0 / HALF_CYCLE);
        match self {
            Self::Sine => sine(triangle * std::f32::consts::FRAC_PI_2),
            Self::Triangle => triangle,
            Self::Saw => saw as f32 / HALF_CYCLE,
            Self::Square => (saw as f32).signum(),
        }
    }

    /// The amplitude of the sine at this multiple of the fundamental.
    pub(super) fn harmonic(self, number: usize) -> f64 {
        use std::f64::consts::PI;
        let angle = PI * number as f64;
        let is_odd = number % 2 == 1;
        match self {
            Self::Sine if number == 1 => 1.0,
            Self::Triangle if is_odd => (if number % 4 == 1 { 8.0 } else { -8.0 }) / (angle * angle),
            Self::Saw => (if is_odd { 2.0 } else { -2.0 }) / angle,
            Self::Square if is_odd => 4.0 / angle,
            _ => 0.0,
        }
    }
}

/// Taylor's series, which is as exact as an `f32` within a quarter turn of 0.
#[inline(always)]
pub(crate) fn sine(angle: f32) -> f32 {
    let square = angle * angle;
    let terms = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0];
    angle + angle * terms.into_iter().fold(0.0, |sum, term| (sum + term) * square)
}
