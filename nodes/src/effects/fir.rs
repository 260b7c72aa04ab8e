//! Short FIR filters, along time.

use fearless_simd::{f32x8, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block};

/// A filter's length is a multiple of this.
pub(super) const SECTION: usize = 32;
const VECTORS: usize = 8;

/// Adds `input`, filtered by `taps`, to `output`. `input` ends with this block, and has `taps.len()` frames before it.
///
/// Taps that are eight apart meet the same vectors of input, so four of them share each load.
#[inline(always)]
pub(super) fn add_filtered<S: Simd>(simd: S, taps: &[f32], input: &[f32], output: &mut Block) {
    let input = &input[input.len() - BLOCK_FRAMES - taps.len()..];
    for (chunk, output) in output.as_chunks_mut::<{ 8 * VECTORS }>().0.iter_mut().enumerate() {
        let mut sums = [f32x8::splat(simd, 0.0); VECTORS];
        for (sum, output) in sums.iter_mut().zip(output.as_chunks::<8>().0) {
            *sum = f32x8::from_slice(simd, output);
        }
        for (number, section) in taps.as_chunks::<SECTION>().0.iter().enumerate() {
            let reach = &input[taps.len() + chunk * 8 * VECTORS - (number + 1) * SECTION..][..SECTION + 8 * VECTORS];
            for phase in 0..8 {
                let samples = &reach[8 - phase..][..8 * (VECTORS + 3)];
                let gains = [section[phase + 24], section[phase + 16], section[phase + 8], section[phase]];
                let mut loads = [f32x8::splat(simd, 0.0); VECTORS + 3];
                for (load, samples) in loads.iter_mut().zip(samples.as_chunks::<8>().0) {
                    *load = f32x8::from_slice(simd, samples);
                }
                for (vector, sum) in sums.iter_mut().enumerate() {
                    let product = |lag: usize| loads[vector + lag] * gains[lag];
                    *sum += (product(0) + product(1)) + (product(2) + product(3));
                }
            }
        }
        for (sum, output) in sums.iter().zip(output.as_chunks_mut::<8>().0) {
            sum.store_slice(output);
        }
    }
}

/// Makes `window` the frames of `history` followed by `block`, and moves `history` on.
#[inline(always)]
pub(super) fn slide(history: &mut [f32], block: &Block, window: &mut [f32]) {
    let (past, present) = window.split_at_mut(history.len());
    past.copy_from_slice(history);
    present.copy_from_slice(&block.0);
    history.copy_from_slice(&window[BLOCK_FRAMES..]);
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;

    fn twin(taps: &[f32], input: &[f32], frame: usize) -> f32 {
        let product = |tap: usize| taps[tap] * input[input.len() - BLOCK_FRAMES + frame - tap];
        let firsts = (0..taps.len()).filter(|tap| tap % SECTION < 8);
        firsts.fold(0.0, |sum, tap| sum + ((product(tap + 24) + product(tap + 16)) + (product(tap + 8) + product(tap))))
    }

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn the_kernel_matches_the_twin(seed: u64, sections in 1usize..=8, spare in 0usize..64) {
                let taps = noise(seed, sections * SECTION);
    let input = noise(!seed, sections * SECTION + spare + BLOCK_FRAMES);
                for level in levels() {
                    let mut output = Block::SILENT;
                    dispatch!(level, simd => add_filtered(simd, &taps, &input, &mut output));
                    prop_assert_eq!(output.0, std::array::from_fn(|frame| twin(&taps, &input, frame)));
                }
            }
        }
}
