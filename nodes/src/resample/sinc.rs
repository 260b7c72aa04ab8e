//! Windowed-sinc interpolation. Eight running sums are folded in a fixed order, however wide the CPU's vectors are.

use fearless_simd::{f32x4, f32x8, prelude::*};
use tonegraph_graph::Block;

use super::sinc_table::SincTable;
use crate::simd::transpose;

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
        ((a + b) + (c + d)).store_slice(output);
    }
}
