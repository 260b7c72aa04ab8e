//! The Kaiser-windowed sinc kernels that each resampler uses at each speed.

use std::f64::consts::PI;

use tonegraph_graph::Playhead;

/// `good` has a kernel for each band of steps. The bands' edges are whole multiples of this share of the normal step.
pub(super) const EDGES_PER_UNIT: u32 = 128;
const TOP_EDGE: u32 = EDGES_PER_UNIT * Playhead::MAX_SPEED as u32;
/// Up to these edges, 16 and 32 taps are enough.
const EDGE_OF_16_TAPS: u32 = 157;
const EDGE_OF_32_TAPS: u32 = 320;
/// Between the first of those and this one, the kernel grows by degrees, so that a sweep doesn't step in brightness.
const EDGE_OF_FULL_WIDTH: u32 = 224;

pub(super) struct Design {
    /// The fastest step that it is for, in [`EDGES_PER_UNIT`]ths.
    pub edge: u32,
    /// The window's length, in the clip's frames.
    pub width: f64,
    /// As a fraction of the clip's Nyquist frequency.
    cutoff: f64,
    kaiser_beta: f64,
    pub phase_bits: u32,
}

/// Only what would land below three quarters of the output's Nyquist frequency must go, which is 18 kHz at 48 kHz.
/// So as the step rises the cutoff falls, and the kernel need not grow as fast.
pub(super) fn good() -> impl Iterator<Item = Design> {
    // No edge lies on the normal step, round which Doppler wavers.
    let next_edge = |&edge: &u32| {
        let next = match edge {
            TOP_EDGE => return None,
            ..EDGE_OF_16_TAPS => edge + 2,
            EDGE_OF_16_TAPS..EDGE_OF_32_TAPS => (edge + edge / 32).min(EDGE_OF_32_TAPS),
            EDGE_OF_32_TAPS..512 => edge + edge / 32,
            _ => edge + edge / 11,
        };
        Some(next.min(TOP_EDGE))
    };
    std::iter::successors(Some(EDGES_PER_UNIT - 1), next_edge).map(|edge| {
        let step = f64::from(edge) / f64::from(EDGES_PER_UNIT);
        let growth = f64::from(edge.saturating_sub(EDGE_OF_16_TAPS)) / f64::from(EDGE_OF_FULL_WIDTH - EDGE_OF_16_TAPS);
        let stretch = f64::from(edge) / f64::from(EDGE_OF_32_TAPS);
        let width = (16.0 + 16.0 * growth.min(1.0)) * stretch.max(1.0);
        let half_transition = 6.1 / width;
        Design {
            edge,
            width,
            cutoff: (1.25 / step - half_transition).min(0.87),
            kaiser_beta: if edge < EDGES_PER_UNIT { 10.0 } else { 9.3 },
            // A stretched kernel is smoother, so fewer phases are as exact.
            phase_bits: if edge <= EDGE_OF_32_TAPS { 7 } else { 7 - (edge / EDGES_PER_UNIT).ilog2() },
        }
    })
}

pub(super) const BEST: Design =
    Design { edge: EDGES_PER_UNIT, width: 32.0, cutoff: 0.95, kaiser_beta: 10.0, phase_bits: 8 };
pub(super) const SHORT: Design =
    Design { edge: EDGES_PER_UNIT, width: 16.0, cutoff: 0.87, kaiser_beta: 9.3, phase_bits: 7 };

/// One kernel, stretched in eighths of an octave.
pub(super) fn stretched(normal: Design) -> impl Iterator<Item = Design> {
    (0..=8 * Playhead::MAX_SPEED.ilog2()).map(move |eighths| {
        let stretch = libm::exp2(f64::from(eighths) / 8.0);
        Design {
            edge: (stretch * f64::from(normal.edge)) as u32,
            width: normal.width * stretch,
            cutoff: normal.cutoff / stretch,
            phase_bits: normal.phase_bits - eighths / 8,
            ..normal
        }
    })
}

impl Design {
    /// The taps at each phase, and at the first of the next frame. `taps` is even, and at least the width.
    pub fn kernels(&self, taps: usize) -> Vec<Vec<f64>> {
        let phases = 1 << self.phase_bits;
        let mut kernels: Vec<_> =
            (0..=phases / 2).map(|phase| self.kernel(taps, phase as f64 / phases as f64)).collect();
        for phase in (0..phases / 2).rev() {
            kernels.push(kernels[phase].iter().rev().copied().collect());
        }
        kernels
    }

    fn kernel(&self, taps: usize, fraction: f64) -> Vec<f64> {
        let tap = |index: usize| {
            let distance = index as f64 - (taps / 2 - 1) as f64 - fraction;
            let angle = PI * self.cutoff * distance;
            let reach = 2.0 * distance / self.width;
            let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
            // Less its pedestal, the window meets zero at its ends, so that one phase runs smoothly into the next.
            sinc * (bessel_i0(self.kaiser_beta * (1.0 - reach * reach).max(0.0).sqrt()) - 1.0)
        };
        let kernel: Vec<_> = (0..taps).map(tap).collect();
        let sum: f64 = kernel.iter().sum();
        kernel.into_iter().map(|tap| tap / sum).collect()
    }
}

pub(crate) fn bessel_i0(x: f64) -> f64 {
    let mut term = 1.0;
    let mut sum = 1.0;
    let mut k = 1.0;
    while term > sum * 1e-10 {
        term *= x * x / (4.0 * k * k);
        sum += term;
        k += 1.0;
    }
    sum
}
