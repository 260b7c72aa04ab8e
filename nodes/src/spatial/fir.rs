//! Short FIR filters, along time.

use fearless_simd::{f32x8, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block};

/// A filter's length is a multiple of this.
pub(crate) const SECTION: usize = 32;
const VECTORS: usize = 8;

/// Adds `input`, filtered by `taps`, to `output`. `input` ends with this block, and has `taps.len()` frames before it.
///
/// Taps that are eight apart meet the same vectors of input, so four of them share each load.
#[inline(always)]
pub(crate) fn add_filtered<S: Simd>(simd: S, taps: &[f32], input: &[f32], output: &mut Block) {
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
                for (lag, gain) in gains.into_iter().enumerate() {
                    for (vector, sum) in sums.iter_mut().enumerate() {
                        *sum += f32x8::from_slice(simd, &samples[8 * (vector + lag)..][..8]) * gain;
                    }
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
pub(crate) fn slide(history: &mut [f32], block: &Block, window: &mut [f32]) {
    let (past, present) = window.split_at_mut(history.len());
    past.copy_from_slice(history);
    present.copy_from_slice(&block.0);
    history.copy_from_slice(&window[BLOCK_FRAMES..]);
}
