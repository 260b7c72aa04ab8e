//! Windowed-sinc interpolation of 16-bit samples, in integers. Those sum the same in any order, so every CPU gives the same bits.
//!
//! Taps have 15 bits of fraction, which alone would leave aliases at −68 dB. The small outer ones are therefore stored
//! scaled up, and each pair's sum is shifted down again.

use fearless_simd::{f32x4, i16x8, i32x4, prelude::*};
use tonegraph_graph::Block;

use crate::simd::transpose;

pub(super) const PHASES: usize = 128;
/// How many bits of a position lie between two phases.
const BETWEEN_BITS: u32 = 16;
const FRACTION_BITS: u32 = PHASES.ilog2() + BETWEEN_BITS;
/// What a sum is worth: both a sample and a tap have 15 bits of fraction.
pub(super) const SUM_SCALE: f32 = 1.0 / (1 << 30) as f32;

/// Sixteen taps halfway between two phases, and their change from there to the later phase.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct IntTaps {
    pub values: [i16; 16],
    pub slopes: [i16; 16],
}

/// A kernel of `VECTORS` times 16 taps.
pub(super) struct IntKernel<const VECTORS: usize>(pub Box<[[IntTaps; VECTORS]; PHASES]>);

pub(super) enum IntTable {
    Short(IntKernel<1>),
    Long(IntKernel<2>),
}

impl IntTable {
    /// From the taps at each phase and one more, unless there are too many taps.
    pub fn new(kernels: &[Vec<f64>]) -> Option<Self> {
        match kernels[0].len() {
            _ if kernels.len() != PHASES + 1 => None,
            ..=16 => Some(Self::Short(IntKernel::new(kernels))),
            17..=32 => Some(Self::Long(IntKernel::new(kernels))),
            _ => None,
        }
    }
}

impl<const VECTORS: usize> IntKernel<VECTORS> {
    pub const TAPS: usize = 16 * VECTORS;
    /// No block that it is for spans as many frames. Masking by it spares a check of each frame's place.
    pub const SPAN: usize = 256 * VECTORS;
    /// How many samples it must be given.
    pub const WINDOW: usize = Self::SPAN + Self::TAPS;

    #[inline(always)]
    pub fn behind(&self) -> usize {
        Self::TAPS / 2 - 1
    }

    #[inline(always)]
    pub fn window_length(&self) -> usize {
        Self::WINDOW
    }

    /// By how many bits a pair of taps is scaled up.
    pub const fn shift(pair: usize) -> u32 {
        match (2 * pair + 1).abs_diff(Self::TAPS / 2) {
            ..4 => 0,
            4..8 if VECTORS > 1 => 3,
            _ => 4,
        }
    }

    fn new(kernels: &[Vec<f64>]) -> Self {
        let padding = (Self::TAPS - kernels[0].len()) / 2;
        let scaled = |phase: usize, tap: usize| {
            let value = tap.checked_sub(padding).and_then(|tap| kernels[phase].get(tap)).unwrap_or(&0.0);
            value * f64::from(1 << (15 + Self::shift(tap / 2)))
        };
        let value = |phase: usize, tap: usize| (scaled(phase + 1, tap) + scaled(phase, tap)) / 2.0;
        let slope = |phase: usize, tap: usize| (scaled(phase + 1, tap) - scaled(phase, tap)) / 2.0;
        let taps = |phase: usize, vector: usize| IntTaps {
            values: std::array::from_fn(|tap| value(phase, 16 * vector + tap).round() as i16),
            slopes: std::array::from_fn(|tap| slope(phase, 16 * vector + tap).round() as i16),
        };
        Self(Box::new(std::array::from_fn(|phase| std::array::from_fn(|vector| taps(phase, vector)))))
    }

    /// `window` has [`WINDOW`](Self::WINDOW) samples, and starts [`behind`](Self::behind) the playhead.
    #[inline(always)]
    pub fn render<S: Simd>(&self, simd: S, window: &[i16], fraction: u64, step: u64, output: &mut Block) {
        let mut place = Place::of(fraction);
        let step = Place::of(step);
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(avx512) = simd.level().as_avx512() {
            return super::sinc_x86::convolve_ints_in_twos(avx512, self, window, place, step, output);
        } else if let Some(avx2) = simd.level().as_avx2() {
            return super::sinc_x86::convolve_ints(avx2, self, window, place, step, output);
        }
        let window = &window[..Self::WINDOW];
        for output in output.as_chunks_mut::<4>().0 {
            let places = [0, 1, 2, 3].map(|frame| place.after(step, frame));
            place = place.after(step, 4);
            let mut sums = i32x4::splat(simd, 0);
            for first in (0..Self::TAPS).step_by(8) {
                let mut pairs = [f32x4::splat(simd, 0.0); 4];
                for (place, pairs) in places.iter().zip(&mut pairs) {
                    let taps = &self.0[place.phase()][first / 16];
                    let samples = &window[place.sample() % Self::SPAN + first..][..8];
                    let taps = taps.between(simd, first % 16, place.between());
                    *pairs = taps.pairwise_dot_product(i16x8::from_slice(simd, samples)).bitcast();
                }
                for (pair, products) in (first / 2..).zip(transpose(pairs)) {
                    sums += products.bitcast::<i32x4<S>>() >> Self::shift(pair);
                }
            }
            (sums.to_float::<f32x4<S>>() * SUM_SCALE).store_slice(output);
        }
    }
}

impl IntTaps {
    /// Eight of them, at a place between their phases.
    #[inline(always)]
    fn between<S: Simd>(&self, simd: S, first: usize, between: i16) -> i16x8<S> {
        let (low, high) = i16x8::from_slice(simd, &self.slopes[first..][..8]).widening_mul(between);
        let half = 1 << 14;
        i16x8::from_slice(simd, &self.values[first..][..8]) + ((low + half) >> 15).relaxed_narrow((high + half) >> 15)
    }
}

/// A place in a window, or a step, in 32 bits. A block's worth of rounded steps strays by less than 0.00001 frames.
#[derive(Clone, Copy)]
pub(super) struct Place(u32);

impl Place {
    #[inline(always)]
    fn of(position: u64) -> Self {
        let dropped_bits = 32 - FRACTION_BITS;
        Self(((position + (1 << (dropped_bits - 1))) >> dropped_bits) as u32)
    }

    #[inline(always)]
    pub fn after(self, step: Self, frames: u32) -> Self {
        Self(self.0 + step.0 * frames)
    }

    #[inline(always)]
    pub fn sample(self) -> usize {
        (self.0 >> FRACTION_BITS) as usize
    }

    #[inline(always)]
    pub fn phase(self) -> usize {
        (self.0 >> BETWEEN_BITS) as usize % PHASES
    }

    /// Where it is between its phase and the next, from −1 to 1 with 15 bits of fraction.
    #[inline(always)]
    pub fn between(self) -> i16 {
        self.beyond_phase() ^ i16::MIN
    }

    /// For a step, what it adds to [`between`](Self::between), which wraps just as the phase moves on.
    #[inline(always)]
    pub fn beyond_phase(self) -> i16 {
        self.0 as i16
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;
    use tonegraph_graph::{Playhead, Samples};

    use super::*;
    use crate::Resampler;
    use crate::resample::sinc_table::SincTables;
    use crate::simd::twins::*;

    fn table(step: u64) -> &'static IntTable {
        SincTables::of(Resampler::Good).unwrap().for_step(step).ints.as_ref().unwrap()
    }

    /// It counts in 64 bits, so it differs if anything overflows.
    fn twin<const VECTORS: usize>(kernel: &IntKernel<VECTORS>, window: &[i16], position: u64) -> f32 {
        let row = &kernel.0[(position >> 16) as usize % PHASES];
        let between = position as i64 % 65_536 - 32_768;
        let product = |tap: usize| {
            let IntTaps { values, slopes } = row[tap / 16];
            let value = i64::from(values[tap % 16]) + ((i64::from(slopes[tap % 16]) * between + (1 << 14)) >> 15);
            value * i64::from(window[(position >> 23) as usize + tap])
        };
        let pair = |pair: usize| (product(2 * pair) + product(2 * pair + 1)) >> IntKernel::<VECTORS>::shift(pair);
        (0..8 * VECTORS).map(pair).sum::<i64>() as f32 * SUM_SCALE
    }

    fn compare<const VECTORS: usize>(kernel: &IntKernel<VECTORS>, window: &[i16], fraction: u64, step: u64) {
        let mut output = Block::SILENT;
        for level in levels() {
            dispatch!(level, simd => kernel.render(simd, window, fraction, step, &mut output));
            let position = |frame: usize| (fraction + 256) / 512 + (step + 256) / 512 * frame as u64;
            assert_eq!(output.0, std::array::from_fn(|frame| twin(kernel, window, position(frame))));
        }
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn the_kernel_matches_the_twin(seed: u64, fraction: u32, step in 1..=Playhead::ONE * 5 / 2, gain in 1f32..9.0) {
            let window: Vec<_> = noise(seed, 600).into_iter().map(|sample| Samples::to_int(sample * gain)).collect();
            match table(step) {
                IntTable::Short(kernel) => compare(kernel, &window, fraction.into(), step),
                IntTable::Long(kernel) => compare(kernel, &window, fraction.into(), step),
            }
        }
    }

    fn assert_room<const VECTORS: usize>(kernel: &IntKernel<VECTORS>) {
        for row in kernel.0.iter() {
            assert!(
                row.iter().flat_map(|taps| [taps.values, taps.slopes]).flatten().all(|tap| tap.unsigned_abs() < 32_000)
            );
            let size =
                |tap: usize| i32::from(row[tap / 16].values[tap % 16]).abs() >> IntKernel::<VECTORS>::shift(tap / 2);
            assert!((0..16 * VECTORS).map(size).sum::<i32>() < 64_000);
        }
    }

    #[test]
    fn no_tap_is_clipped_and_no_sum_can_overflow() {
        for edge in 1..=320 {
            match table(edge << 25) {
                IntTable::Short(kernel) => assert_room(kernel),
                IntTable::Long(kernel) => assert_room(kernel),
            }
        }
    }
}
