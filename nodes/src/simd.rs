//! Picks the vector instructions. No kernel fuses a multiply with an add, so every level gives the same bits.

use fearless_simd::{Level, f32x4, f32x8, f32x16, i16x16, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block};

pub(crate) fn level(choice: tonegraph_graph::Simd) -> Level {
    if choice == tonegraph_graph::Simd::Baseline { Level::baseline() } else { Level::new() }
}

/// Runs rare work in a function of its own, so that it takes no registers from the loop that it is in.
#[cold]
#[inline(never)]
pub(crate) fn out_of_line<S: Simd>(simd: S, work: impl FnOnce()) {
    simd.vectorize(work);
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (ac_low, ac_high) = a.interleave(c);
    let (bd_low, bd_high) = b.interleave(d);
    let (first, second) = ac_low.interleave(bd_low);
    let (third, fourth) = ac_high.interleave(bd_high);
    [first, second, third, fourth]
}

/// Transposes the low halves of four vectors, and their high halves.
#[inline(always)]
fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = simd.level().as_avx2() {
        let [a, b, c, d] = x86::transpose_halves(avx2, [a.to_array(), b.to_array(), c.to_array(), d.to_array()]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let [a, b, c, d] = [simd.split_f32x8(a), simd.split_f32x8(b), simd.split_f32x8(c), simd.split_f32x8(d)];
    let low = transpose([a.0, b.0, c.0, d.0]);
    let high = transpose([a.1, b.1, c.1, d.1]);
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

#[inline(always)]
pub(crate) fn transpose_eight<S: Simd>(simd: S, mut rows: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    let upper = transpose_halves(simd, [rows[0], rows[1], rows[2], rows[3]]);
    let lower = transpose_halves(simd, [rows[4], rows[5], rows[6], rows[7]]);
    for index in 0..4 {
        let (upper_left, upper_right) = upper[index].split();
        let (lower_left, lower_right) = lower[index].split();
        rows[index] = upper_left.combine(lower_left);
        rows[index + 4] = upper_right.combine(lower_right);
    }
    rows
}

/// The product of two numbers with 15 bits of fraction, rounded. They must not both be −1.
#[inline(always)]
pub(crate) fn rounded_product<S: Simd>(a: i16x16<S>, b: i16x16<S>) -> i16x16<S> {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = a.simd.level().as_avx2() {
        return x86::rounded_product(avx2, a.to_array(), b.to_array()).simd_into(a.simd);
    }
    let (low, high) = a.widening_mul(b);
    let half = 1 << 14;
    ((low + half) >> 15).relaxed_narrow((high + half) >> 15)
}

/// Interleaves the low halves of two vectors, and their high halves. The first result has the first four pairs of each.
#[inline(always)]
pub(crate) fn interleave_halves<S: Simd>(a: i16x16<S>, b: i16x16<S>) -> [i16x16<S>; 2] {
    let (a_low, a_high) = a.split();
    let (b_low, b_high) = b.split();
    let low = a_low.interleave(b_low);
    let high = a_high.interleave(b_high);
    [low.0.combine(high.0), low.1.combine(high.1)]
}

/// Runs `tick` on each frame of each group of eight lanes, which is how a recursive filter vectorises.
///
/// It is given the group, the frame and those lanes' samples. The groups take turns, so that one's wait for its last
/// result is spent on the other.
#[inline(always)]
pub(crate) fn across_lanes<S: Simd>(
    simd: S,
    lanes: &mut [Block; 16],
    wanted_groups: [bool; 2],
    mut tick: impl FnMut(usize, usize, f32x8<S>) -> f32x8<S>,
) {
    let [first_group, second_group] = lanes.as_chunks_mut::<8>().0 else { return };
    for quarter in 0..BLOCK_FRAMES / 4 {
        if wanted_groups[0] {
            tick_four_frames(simd, first_group, 0, quarter, &mut tick);
        }
        if wanted_groups[1] {
            tick_four_frames(simd, second_group, 1, quarter, &mut tick);
        }
    }
}

#[inline(always)]
fn tick_four_frames<S: Simd>(
    simd: S,
    lanes: &mut [Block; 8],
    group: usize,
    quarter: usize,
    tick: &mut impl FnMut(usize, usize, f32x8<S>) -> f32x8<S>,
) {
    let mut columns = load_four_frames(simd, lanes, quarter);
    for (offset, column) in columns.iter_mut().enumerate() {
        *column = tick(group, 4 * quarter + offset, *column);
    }
    store_four_frames(simd, columns, lanes, quarter);
}

/// As [`across_lanes`], with all 16 in one vector. It suits a long filter, on a CPU whose registers are that wide.
#[inline(always)]
pub(crate) fn across_all_lanes<S: Simd>(
    simd: S,
    lanes: &mut [Block; 16],
    mut tick: impl FnMut(f32x16<S>) -> f32x16<S>,
) {
    let [first_group, second_group] = lanes.as_chunks_mut::<8>().0 else { return };
    for quarter in 0..BLOCK_FRAMES / 4 {
        let mut first = load_four_frames(simd, first_group, quarter);
        let mut second = load_four_frames(simd, second_group, quarter);
        for (first, second) in first.iter_mut().zip(&mut second) {
            (*first, *second) = tick(first.combine(*second)).split();
        }
        store_four_frames(simd, first, first_group, quarter);
        store_four_frames(simd, second, second_group, quarter);
    }
}

/// Each frame as a vector of its eight lanes.
#[inline(always)]
fn load_four_frames<S: Simd>(simd: S, lanes: &[Block; 8], quarter: usize) -> [f32x8<S>; 4] {
    let frames = 4 * quarter..4 * quarter + 4;
    let mut rows = [f32x8::splat(simd, 0.0); 4];
    for (lane, row) in rows.iter_mut().enumerate() {
        let low = f32x4::from_slice(simd, &lanes[lane][frames.clone()]);
        *row = low.combine(f32x4::from_slice(simd, &lanes[lane + 4][frames.clone()]));
    }
    transpose_halves(simd, rows)
}

#[inline(always)]
fn store_four_frames<S: Simd>(simd: S, columns: [f32x8<S>; 4], lanes: &mut [Block; 8], quarter: usize) {
    let frames = 4 * quarter..4 * quarter + 4;
    for (lane, row) in transpose_halves(simd, columns).iter().enumerate() {
        let (low, high) = row.split();
        low.store_slice(&mut lanes[lane][frames.clone()]);
        high.store_slice(&mut lanes[lane + 4][frames.clone()]);
    }
}

/// Whether 16 floats fit in one register.
#[inline(always)]
pub(crate) fn is_wide<S: Simd>() -> bool {
    S::f32s::LEN >= 16
}

/// A value for each of 16 lanes, as [`across_lanes`] groups them.
#[inline(always)]
pub(crate) fn load_groups<S: Simd>(simd: S, values: &[f32; 16]) -> [f32x8<S>; 2] {
    [f32x8::from_slice(simd, &values[..8]), f32x8::from_slice(simd, &values[8..])]
}

/// The way back, for a filter's state.
#[inline(always)]
pub(crate) fn store_flushed<S: Simd>([first, second]: [f32x8<S>; 2], values: &mut [f32; 16]) {
    first.combine(second).store_slice(values);
    for value in values {
        *value = tonegraph_graph::units::flush(*value);
    }
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::*;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::*;

    use fearless_simd::{f32x8, i16x16, kernel, prelude::*};

    kernel!(
        #[inline(always)]
        pub(super) fn rounded_product(simd: Avx2, a: [i16; 16], b: [i16; 16]) -> [i16; 16] {
            let load = |values: [i16; 16]| -> __m256i { i16x16::load_array(simd, values).into() };
            i16x16::simd_from(simd, _mm256_mulhrs_epi16(load(a), load(b))).to_array()
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn transpose_halves(simd: Avx2, rows: [[f32; 8]; 4]) -> [[f32; 8]; 4] {
            let load = |row: usize| -> __m256 { f32x8::load_array(simd, rows[row]).into() };
            let store = |row: __m256| f32x8::simd_from(simd, row).to_array();
            let early_upper = _mm256_unpacklo_ps(load(0), load(1));
            let late_upper = _mm256_unpackhi_ps(load(0), load(1));
            let early_lower = _mm256_unpacklo_ps(load(2), load(3));
            let late_lower = _mm256_unpackhi_ps(load(2), load(3));
            [
                store(_mm256_shuffle_ps::<0x44>(early_upper, early_lower)),
                store(_mm256_shuffle_ps::<0xEE>(early_upper, early_lower)),
                store(_mm256_shuffle_ps::<0x44>(late_upper, late_lower)),
                store(_mm256_shuffle_ps::<0xEE>(late_upper, late_lower)),
            ]
        }
    );
}

/// What the tests need that hold each kernel to its plain scalar twin, bit for bit.
#[cfg(test)]
pub(crate) mod twins {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// A CPU with AVX-512 can run the kernels for AVX2 too.
    pub fn levels() -> Vec<super::Level> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let between = super::Level::new().as_avx2().map(super::Level::Avx2);
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let between = None;
        [super::Level::baseline(), super::Level::new()].into_iter().chain(between).collect()
    }

    pub fn seeded() -> ProptestConfig {
        ProptestConfig {
            cases: 128,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    pub fn noise(seed: u64, length: usize) -> Vec<f32> {
        (0..length as u64)
            .map(|index| (tonegraph_graph::random::nth(seed, index) >> 40) as f32 / (1 << 23) as f32 - 1.0)
            .collect()
    }

    pub fn noisy_lanes(seed: u64) -> [super::Block; 16] {
        std::array::from_fn(|lane| super::Block(noise(seed ^ lane as u64, super::BLOCK_FRAMES).try_into().unwrap()))
    }

    /// A playhead's steps, most of them near the normal speed.
    pub fn steps() -> impl Strategy<Value = u64> {
        prop_oneof![3 => 1u64 << 31..2 << 32, 1 => 1u64..=32 << 32]
    }
}
