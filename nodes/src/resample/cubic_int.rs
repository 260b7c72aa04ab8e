//! Catmull-Rom interpolation of 16-bit samples, in integers.
//!
//! Frames are taken in runs of four, whose taps lie within eight samples, so that a byte shuffle gathers them. The weights
//! add up to exactly 1, which keeps the noise of their rounding below the curve's own distortion.

use fearless_simd::{f32x8, i16x8, i16x16, prelude::*, u8x32, u16x16, u32x8};
use tonegraph_graph::{Block, Playhead};

use crate::simd::{interleave_halves, rounded_product};

/// Any faster, and a run would need more samples.
pub(super) const MAX_STEP: u64 = Playhead::ONE * 133 / 100;
/// No block spans as many frames. Masking by it spares a check of each run's place.
const SPAN: usize = 256;
/// How many samples it must be given.
pub(super) const WINDOW: usize = SPAN + 8;

/// A position within a run has 16 bits, of which these are its fraction.
const FRACTION_BITS: u32 = 13;
/// Both a sample and a weight have 15 bits of fraction. The weights are negated, since 16 bits hold −1 and not 1.
const SUM_SCALE: f32 = -1.0 / (1 << 30) as f32;

/// `window` starts one sample behind the playhead.
#[inline(always)]
pub(super) fn render<S: Simd>(simd: S, window: &[i16], fraction: u64, step: u64, output: &mut Block) {
    let window = &window[..WINDOW];
    // Sixteen frames are worked on in the order that interleaving puts right.
    let runs = u32x8::load_array(simd, [0, 0, 2, 2, 1, 1, 3, 3]);
    let mut run_fractions = runs * (4 * step) as u32 + fraction as u32;
    let high_halves = u8x32::from_fn(simd, |byte| (byte % 16 / 4 * 4 + 2 + byte % 2) as u8);
    let offset = |frame: u64| ((step * frame) >> (32 - FRACTION_BITS)) as u32;
    let offsets = u32x8::from_fn(simd, |pair| [offset(1) << 16, offset(2) | offset(3) << 16][pair % 2]);
    let mut position = fraction;

    for output in output.as_chunks_mut::<16>().0 {
        let starts: u16x16<S> = run_fractions.swizzle_dyn_within_blocks(high_halves).bitcast();
        let places = (starts >> (16 - FRACTION_BITS)) + offsets.bitcast::<u16x16<S>>();
        run_fractions += (16 * step) as u32;

        // The two bytes of each frame's first tap.
        let picks: i16x16<S> = ((places >> FRACTION_BITS) * 0x0202 + 0x0100).bitcast();
        let picks = interleave_halves(picks, picks + 0x0202);
        let [first, second, third, fourth] = weights(((places << (15 - FRACTION_BITS)) & 0x7FFF).bitcast());
        let early_weights = interleave_halves(first, second);
        let late_weights = interleave_halves(third, fourth);

        for (half, output) in output.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let samples = run(simd, window, position).combine(run(simd, window, position + 4 * step));
            position += 8 * step;
            let early = samples.swizzle_dyn_within_blocks(picks[half].to_bytes());
            let late = samples.swizzle_dyn_within_blocks((picks[half] + 0x0404).to_bytes());
            let sums = early.pairwise_dot_product(early_weights[half]) + late.pairwise_dot_product(late_weights[half]);
            (sums.to_float::<f32x8<S>>() * SUM_SCALE).store_slice(output);
        }
    }
}

#[inline(always)]
fn run<S: Simd>(simd: S, window: &[i16], position: u64) -> i16x8<S> {
    i16x8::from_slice(simd, &window[(position >> 32) as usize % SPAN..][..8])
}

/// The negated weights of four samples, at `t` between the middle two.
#[inline(always)]
fn weights<S: Simd>(t: i16x16<S>) -> [i16x16<S>; 4] {
    let bow = (t - rounded_product(t, t)) >> 1;
    let fourth = rounded_product(bow, t);
    let first = bow - fourth;
    let third = (first - t) - (fourth + fourth);
    let second = (i16x16::splat(t.simd, i16::MIN) - bow) - third;
    [first, second, third, fourth]
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;
    use tonegraph_graph::Samples;

    use super::*;
    use crate::resample::catmull_rom;
    use crate::simd::twins::*;

    fn twin_weights(t: i64) -> [i64; 4] {
        let product = |a: i64, b: i64| (a * b + (1 << 14)) >> 15;
        let bow = (t - product(t, t)) >> 1;
        let fourth = product(bow, t);
        let third = bow - t - 3 * fourth;
        [bow - fourth, -32_768 - bow - third, third, fourth]
    }

    fn twin(window: &[i16], fraction: u64, step: u64, frame: u64) -> f32 {
        let place = ((fraction + step * (frame / 4 * 4)) >> 19) + ((step * (frame % 4)) >> 19);
        let weights = twin_weights((place % 8192 * 4) as i64);
        let products = weights.iter().zip(&window[place as usize / 8192..]);
        products.map(|(weight, &sample)| weight * i64::from(sample)).sum::<i64>() as f32 * SUM_SCALE
    }

    #[test]
    fn every_weight_fits_and_follows_the_curve() {
        for t in (0..32_768).step_by(4) {
            for (tap, weight) in twin_weights(t).into_iter().enumerate() {
                let impulse = std::array::from_fn(|index| if index == tap { -32_768.0 } else { 0.0 });
                assert!(i16::try_from(weight).is_ok());
                // At worst, a weight has twice the bow's error of 0.75, and three times a product's 0.5.
                assert!((weight as f32 - catmull_rom(impulse, t as f32 / 32_768.0)).abs() <= 3.0);
            }
        }
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn the_kernel_matches_the_twin(seed: u64, fraction: u32, step in 1..=MAX_STEP, gain in 1f32..9.0) {
            let window: Vec<_> = noise(seed, WINDOW).into_iter().map(|sample| Samples::to_int(sample * gain)).collect();
            let mut output = Block::SILENT;
            for level in levels() {
                dispatch!(level, simd => render(simd, &window, fraction.into(), step, &mut output));
                prop_assert_eq!(output.0, std::array::from_fn(|frame| twin(&window, fraction.into(), step, frame as u64)));
            }
        }
    }
}
