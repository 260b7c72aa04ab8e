//! Windowed-sinc interpolation. Eight running sums are folded in a fixed order, however wide the CPU's vectors are.

use fearless_simd::{f32x4, f32x8, prelude::*};
use tonegraph_graph::Block;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
use tonegraph_graph::{BLOCK_FRAMES, Playhead};

use super::sinc_table::SincTable;
use crate::simd::transpose;

/// The common kernels are given a window of this length and their taps, if that covers a block. Masking by it spares a
/// check of each frame's place.
const SPAN: usize = 256;

/// How many samples a table needs for a block whose last frame is `span` samples beyond its first.
#[inline(always)]
pub(super) fn window_length(table: &SincTable, span: usize) -> usize {
    table.taps + span.max(SPAN)
}

/// `window` starts `taps / 2 - 1` samples behind the playhead.
#[inline(always)]
pub(super) fn render<S: Simd>(
    simd: S,
    table: &SincTable,
    window: &[f32],
    fraction: u64,
    step: u64,
    output: &mut Block,
) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| step < Playhead::ONE * (SPAN / BLOCK_FRAMES) as u64) {
        use super::sinc_x86::convolve_floats;
        match (table.taps / 8, 1 << table.phase_bits) {
            (2, 128) => return convolve_floats::<2, 128, SPAN>(avx2, table, window, fraction, step, output),
            (3, 128) => return convolve_floats::<3, 128, SPAN>(avx2, table, window, fraction, step, output),
            (4, 128) => return convolve_floats::<4, 128, SPAN>(avx2, table, window, fraction, step, output),
            (4, 256) => return convolve_floats::<4, 256, SPAN>(avx2, table, window, fraction, step, output),
            (5, 256) => return convolve_floats::<5, 256, SPAN>(avx2, table, window, fraction, step, output),
            _ => {}
        }
    }
    // A constant length lets the compiler unroll the common kernels.
    match table.taps / 8 {
        2 => convolve(simd, table, 2, window, (fraction, step), output),
        3 => convolve(simd, table, 3, window, (fraction, step), output),
        4 => convolve(simd, table, 4, window, (fraction, step), output),
        vectors => convolve(simd, table, vectors, window, (fraction, step), output),
    }
}

#[inline(always)]
fn convolve<S: Simd>(
    simd: S,
    table: &SincTable,
    vectors: usize,
    window: &[f32],
    (mut position, step): (u64, u64),
    output: &mut Block,
) {
    for output in output.as_chunks_mut::<4>().0 {
        let mut sums = [f32x4::splat(simd, 0.0); 4];
        for folded in &mut sums {
            let phase = (position as u32 >> (32 - table.phase_bits)) as usize;
            let between = (((position as u32) << table.phase_bits) >> 8) as f32 / (1 << 24) as f32;
            let row = &table.rows[phase * vectors..][..vectors];
            let samples = window[(position >> 32) as usize..][..vectors * 8].as_chunks::<8>().0;
            let mut sum = f32x8::splat(simd, -0.0);
            for (taps, samples) in row.iter().zip(samples) {
                let taps = f32x8::from_slice(simd, &taps.values) + f32x8::from_slice(simd, &taps.slopes) * between;
                sum += taps * f32x8::from_slice(simd, samples);
            }
            let (low, high) = sum.split();
            *folded = low + high;
            position += step;
        }
        let [a, b, c, d] = transpose(sums);
        ((a + c) + (b + d)).store_slice(output);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::Resampler;
    use crate::resample::sinc_table::SincTables;
    use crate::simd::twins::*;

    fn twin(table: &SincTable, window: &[f32], position: u64) -> f32 {
        let phase = (position as u32 >> (32 - table.phase_bits)) as usize;
        let between = (((position as u32) << table.phase_bits) >> 8) as f32 / (1 << 24) as f32;
        let mut sums = [0.0; 8];
        for tap in 0..table.taps {
            let taps = &table.rows[(phase * table.taps + tap) / 8];
            sums[tap % 8] +=
                (taps.values[tap % 8] + taps.slopes[tap % 8] * between) * window[(position >> 32) as usize + tap];
        }
        let [a, b, c, d] = [0, 1, 2, 3].map(|sum| sums[sum] + sums[sum + 4]);
        (a + c) + (b + d)
    }

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn the_kernel_matches_the_twin(seed: u64, fraction: u32, step in steps(), is_best: bool) {
                let table = SincTables::of(if is_best { Resampler::Best } else { Resampler::Good }).unwrap().for_step(step);
                let window = noise(seed, 5200);
    let mut output = Block::SILENT;
                for level in levels() {
                    dispatch!(level, simd => render(simd, table, &window, fraction.into(), step, &mut output));
                    prop_assert_eq!(output.0, std::array::from_fn(|frame| twin(table, &window, u64::from(fraction) + step * frame as u64)));
                }
            }
        }
}
