//! The sinc kernels for AVX2 and AVX-512, which fold many frames' sums at once.
//!
//! They fold by interleaving. Adding neighbours would compile to horizontal adds, which are far slower.

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::{f32x8, f32x16, i16x16, i32x8, i32x16, kernel, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::sinc_int::{IntKernel, Place, SUM_SCALE};
use super::sinc_table::SincTable;

kernel!(
    #[inline]
    pub(super) fn convolve_ints<const VECTORS: usize>(
        simd: Avx2,
        kernel: &IntKernel<VECTORS>,
        window: &[i16],
        first: Place,
        step: Place,
        output: &mut Block,
    ) {
        let window = &window[..IntKernel::<VECTORS>::WINDOW];
        let load = |values: &[i16]| -> __m256i { i16x16::from_slice(simd, &values[..16]).into() };
        let fold = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let fold_again = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
        let mut place = first;
        let mut between = _mm256_set1_epi16(place.between());
        // The last fold has a pass of its own. At the end of one long chain, it would keep the next frames waiting.
        let mut halves = [_mm256_setzero_si256(); BLOCK_FRAMES / 4];
        for halves in &mut halves {
            let mut pairs = [_mm256_setzero_si256(); 4];
            for pairs in &mut pairs {
                let samples = &window[place.sample() % IntKernel::<VECTORS>::SPAN..];
                for (vector, taps) in kernel.0[place.phase()].iter().enumerate() {
                    let taps = _mm256_add_epi16(load(&taps.values), _mm256_mulhrs_epi16(load(&taps.slopes), between));
                    let shift = |pair: usize| IntKernel::<VECTORS>::shift(8 * vector + pair).cast_signed();
                    let products = _mm256_madd_epi16(taps, load(&samples[16 * vector..]));
                    *pairs = _mm256_add_epi32(*pairs, _mm256_srav_epi32(products, i32x8::from_fn(simd, shift).into()));
                }
                place = place.after(step, 1);
                between = _mm256_add_epi16(between, _mm256_set1_epi16(step.beyond_phase()));
            }
            *halves = fold_again(fold(pairs[0], pairs[1]), fold(pairs[2], pairs[3]));
        }
        for (output, &[early, late]) in output.as_chunks_mut::<8>().0.iter_mut().zip(halves.as_chunks::<2>().0) {
            let sums = _mm256_add_epi32(
                _mm256_blend_epi32::<0xF0>(early, late),
                _mm256_permute2x128_si256::<0x21>(early, late),
            );
            let sums: f32x8<_> = _mm256_cvtepi32_ps(sums).simd_into(simd);
            (sums * SUM_SCALE).store_slice(output);
        }
    }
);

kernel!(
    /// The same with two frames in a vector, four frames apart.
    #[inline]
    pub(super) fn convolve_ints_in_twos<const VECTORS: usize>(
        simd: Avx512,
        kernel: &IntKernel<VECTORS>,
        window: &[i16],
        first: Place,
        step: Place,
        output: &mut Block,
    ) {
        let window = &window[..IntKernel::<VECTORS>::WINDOW];
        let load = |values: &[i16]| -> __m256i { i16x16::from_slice(simd, &values[..16]).into() };
        let join = |low, high| _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high);
        let fold = |a, b| _mm512_add_epi32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
        let fold_again = |a, b| _mm512_add_epi32(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
        let mut place = first;
        let mut between = join(_mm256_set1_epi16(place.between()), _mm256_set1_epi16(place.after(step, 4).between()));
        let mut halves = [_mm512_setzero_si512(); BLOCK_FRAMES / 8];
        for halves in &mut halves {
            let mut pairs = [_mm512_setzero_si512(); 4];
            for pairs in &mut pairs {
                let later = place.after(step, 4);
                let early = &window[place.sample() % IntKernel::<VECTORS>::SPAN..];
                let late = &window[later.sample() % IntKernel::<VECTORS>::SPAN..];
                let early_taps = &kernel.0[place.phase()];
                let late_taps = &kernel.0[later.phase()];
                for vector in 0..VECTORS {
                    let values = join(load(&early_taps[vector].values), load(&late_taps[vector].values));
                    let slopes = join(load(&early_taps[vector].slopes), load(&late_taps[vector].slopes));
                    let taps = _mm512_add_epi16(values, _mm512_mulhrs_epi16(slopes, between));
                    let shift = |pair: usize| IntKernel::<VECTORS>::shift(8 * vector + pair % 8).cast_signed();
                    let products =
                        _mm512_madd_epi16(taps, join(load(&early[16 * vector..]), load(&late[16 * vector..])));
                    *pairs = _mm512_add_epi32(*pairs, _mm512_srav_epi32(products, i32x16::from_fn(simd, shift).into()));
                }
                place = place.after(step, 1);
                between = _mm512_add_epi16(between, _mm512_set1_epi16(step.beyond_phase()));
            }
            place = place.after(step, 4);
            between = _mm512_add_epi16(between, _mm512_set1_epi16(step.beyond_phase().wrapping_mul(4)));
            *halves = fold_again(fold(pairs[0], pairs[1]), fold(pairs[2], pairs[3]));
        }
        for (output, &[early, late]) in output.as_chunks_mut::<16>().0.iter_mut().zip(halves.as_chunks::<2>().0) {
            let sums =
                _mm512_add_epi32(_mm512_shuffle_i32x4::<0x88>(early, late), _mm512_shuffle_i32x4::<0xDD>(early, late));
            let sums: f32x16<_> = _mm512_cvtepi32_ps(sums).simd_into(simd);
            (sums * SUM_SCALE).store_slice(output);
        }
    }
);

kernel!(
    /// For a table of `VECTORS` times 8 taps and `PHASES` phases. `window` has `SPAN` samples and those taps.
    #[inline]
    pub(super) fn convolve_floats<const VECTORS: usize, const PHASES: usize, const SPAN: usize>(
        simd: Avx2,
        table: &SincTable,
        window: &[f32],
        fraction: u64,
        step: u64,
        output: &mut Block,
    ) {
        let window = &window[..SPAN + 8 * VECTORS];
        let rows = &table.rows.as_chunks::<VECTORS>().0[..PHASES];
        let load = |values: &[f32]| f32x8::from_slice(simd, &values[..8]);
        let halves = |a, b| _mm256_add_ps(_mm256_blend_ps::<0xF0>(a, b), _mm256_permute2f128_ps::<0x21>(a, b));
        let fold = |a, b| _mm256_add_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let fold_again = |a, b| _mm256_add_ps(_mm256_shuffle_ps::<0x44>(a, b), _mm256_shuffle_ps::<0xEE>(a, b));
        let mut low_bits = (fraction as u32) << PHASES.ilog2();
        for between in output.iter_mut() {
            *between = (low_bits >> 8).cast_signed() as f32 / (1 << 24) as f32;
            low_bits = low_bits.wrapping_add((step as u32) << PHASES.ilog2());
        }
        let mut position = fraction;
        // Until it is written, each frame holds how far it is on the way to the next phase.
        for output in output.as_chunks_mut::<8>().0 {
            let mut products = [_mm256_setzero_ps(); 8];
            for (products, &between) in products.iter_mut().zip(&*output) {
                let row = &rows[(position as u32 >> (32 - PHASES.ilog2())) as usize];
                let samples = &window[(position >> 32) as usize % SPAN..];
                let mut sum = f32x8::splat(simd, -0.0);
                for (vector, taps) in row.iter().enumerate() {
                    sum += (load(&taps.values) + load(&taps.slopes) * between) * load(&samples[8 * vector..]);
                }
                *products = sum.into();
                position += step;
            }
            let [a, b, c, d, e, f, g, h] = products;
            let sums = fold_again(fold(halves(a, e), halves(b, f)), fold(halves(c, g), halves(d, h)));
            f32x8::simd_from(simd, sums).store_slice(output);
        }
    }
);
