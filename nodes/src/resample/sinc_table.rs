//! Kaiser-windowed sinc kernels, built once and shared by every engine.

use std::f64::consts::PI;
use std::sync::OnceLock;

use tonegraph_graph::Playhead;

use super::Resampler;

/// Above the normal speed a kernel is stretched, which lowers its cutoff. There is a table for each such stretch.
const STRETCHES_PER_OCTAVE: u32 = 8;

struct Design {
    taps: usize,
    /// As a fraction of the Nyquist frequency.
    cutoff: f64,
    kaiser_beta: f64,
    phase_bits: u32,
}

const GOOD: Design = Design { taps: 16, cutoff: 0.87, kaiser_beta: 9.3, phase_bits: 7 };
const BEST: Design = Design { taps: 32, cutoff: 0.95, kaiser_beta: 10.0, phase_bits: 8 };

/// Eight taps at one phase, and how they change on the way to the next phase.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Taps {
    pub values: [f32; 8],
    pub slopes: [f32; 8],
}

pub(super) struct SincTable {
    /// A multiple of 8.
    pub taps: usize,
    pub phase_bits: u32,
    /// `taps / 8` entries for each phase.
    pub rows: Vec<Taps>,
    fastest_step: u64,
}

pub(super) struct SincTables(Vec<SincTable>);

impl SincTables {
    pub fn of(resampler: Resampler) -> Option<&'static Self> {
        static TABLES: [OnceLock<SincTables>; 2] = [OnceLock::new(), OnceLock::new()];
        match resampler {
            Resampler::Fast => None,
            Resampler::Good => Some(TABLES[0].get_or_init(|| Self::new(&GOOD))),
            Resampler::Best => Some(TABLES[1].get_or_init(|| Self::new(&BEST))),
        }
    }

    fn new(design: &Design) -> Self {
        let last = Playhead::MAX_SPEED.ilog2() * STRETCHES_PER_OCTAVE;
        Self((0..=last).map(|index| design.table(index)).collect())
    }

    #[inline]
    pub fn for_step(&self, step: u64) -> &SincTable {
        self.0.iter().find(|table| step <= table.fastest_step).unwrap_or(&self.0[0])
    }
}

impl Design {
    fn table(&self, index: u32) -> SincTable {
        let stretch = libm::exp2(f64::from(index) / f64::from(STRETCHES_PER_OCTAVE));
        let taps = ((self.taps as f64 * stretch).ceil() as usize).next_multiple_of(8);
        // A stretched kernel is smoother, so fewer phases are as exact.
        let phase_bits = self.phase_bits - index / STRETCHES_PER_OCTAVE;
        let phases = 1 << phase_bits;
        let kernels: Vec<_> =
            (0..=phases).map(|phase| self.kernel(taps, stretch, f64::from(phase) / f64::from(phases))).collect();
        let rows = kernels.windows(2).flat_map(|pair| {
            (0..taps).step_by(8).map(|first| Taps {
                values: std::array::from_fn(|tap| pair[0][first + tap] as f32),
                slopes: std::array::from_fn(|tap| (pair[1][first + tap] - pair[0][first + tap]) as f32),
            })
        });
        SincTable { taps, phase_bits, rows: rows.collect(), fastest_step: (stretch * Playhead::ONE as f64) as u64 }
    }

    fn kernel(&self, taps: usize, stretch: f64, fraction: f64) -> Vec<f64> {
        let tap = |index: usize| {
            let distance = (index as f64 - (taps / 2 - 1) as f64 - fraction) / stretch;
            let angle = PI * self.cutoff * distance;
            let reach = distance / (self.taps / 2) as f64;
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
