//! Cubic kernels for moderate speeds, which load a run of samples and permute it instead of gathering.

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::{Level, f32x8, f32x16, kernel, prelude::*, u32x8, u32x16};
use tonegraph_graph::{Block, Playhead};

use super::catmull_rom::{CHUNK, FRACTION_MASK, FRACTION_SCALE, catmull_rom, chunk_offsets};

/// Returns whether there is a kernel here that beats the portable ones. `window` starts one sample behind.
#[inline(always)]
pub(super) fn render(
    level: Level,
    is_near_unity: bool,
    window: &[f32],
    (fraction, step): (u64, u64),
    output: &mut Block,
) -> bool {
    match (level.as_avx512(), level.as_avx2()) {
        // A chunk's last frame and its three neighbours must lie within 32 samples.
        (Some(avx512), _) if step <= Playhead::ONE * 9 / 5 => permute_16(avx512, window, fraction, step, output),
        _ if is_near_unity => return false,
        (_, Some(avx2)) if step <= Playhead::ONE => permute_8::<false>(avx2, window, fraction, step, output),
        (_, Some(avx2)) if step <= Playhead::ONE * 2 => permute_8::<true>(avx2, window, fraction, step, output),
        _ => return false,
    }
    true
}

kernel!(
    #[inline]
    fn permute_16(simd: Avx512, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
        let offsets = u32x16::from_slice(simd, &chunk_offsets(step));
        for (chunk, output) in output.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
            let position = fraction + step * (chunk * CHUNK) as u64;
            let run = &window[(position >> 32) as usize..][..32];
            let low = f32x16::from_slice(simd, &run[..16]);
            let high = f32x16::from_slice(simd, &run[16..]);
            let positions = offsets + (position as u32 >> 8);
            let mut taps = [low; 4];
            for (tap, samples) in taps.iter_mut().enumerate() {
                let indices = (positions >> 24) + tap as u32;
                *samples = _mm512_permutex2var_ps(low.into(), indices.into(), high.into()).simd_into(simd);
            }
            let t: f32x16<_> = _mm512_cvtepi32_ps((positions & FRACTION_MASK).into()).simd_into(simd);
            catmull_rom(taps, t * FRACTION_SCALE).store_slice(output);
        }
    }
);

kernel!(
    #[inline]
    fn permute_8<const SPANS_TWO: bool>(simd: Avx2, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
        let offsets = chunk_offsets(step);
        for (chunk, output) in output.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
            let position = fraction + step * (chunk * CHUNK) as u64;
            for (offsets, output) in offsets.as_chunks::<8>().0.iter().zip(output.as_chunks_mut::<8>().0) {
                let start = position as u32 >> 8;
                let skipped = (start + offsets[0]) >> 24;
                let run = &window[(position >> 32) as usize + skipped as usize..][..19];
                let positions = u32x8::from_slice(simd, offsets) + start.wrapping_sub(skipped << 24);
                let indices = (positions >> 24).into();
                // The blend reads the sign bit, to which this moves the index's eights.
                let is_high = _mm256_castsi256_ps((positions << 4).into());
                let mut taps = [f32x8::splat(simd, 0.0); 4];
                for (tap, samples) in taps.iter_mut().enumerate() {
                    let mut picked =
                        _mm256_permutevar8x32_ps(f32x8::from_slice(simd, &run[tap..][..8]).into(), indices);
                    if SPANS_TWO {
                        let high = f32x8::from_slice(simd, &run[tap + 8..][..8]);
                        picked = _mm256_blendv_ps(picked, _mm256_permutevar8x32_ps(high.into(), indices), is_high);
                    }
                    *samples = picked.simd_into(simd);
                }
                let t: f32x8<_> = _mm256_cvtepi32_ps((positions & FRACTION_MASK).into()).simd_into(simd);
                catmull_rom(taps, t * FRACTION_SCALE).store_slice(output);
            }
        }
    }
);
