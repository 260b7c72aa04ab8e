//! Catmull-Rom interpolation.
//!
//! Positions are worked out in chunks of 16 frames, in 8.24 fixed point from each chunk's first sample. All the kernels
//! round in the same way, and differ only in how they fetch the samples.

use fearless_simd::{f32x4, f32x8, f32x16, i32x4, i32x16, prelude::*, u32x4};
use tonegraph_graph::{Block, Playhead};

use super::catmull_rom::{CHUNK, FRACTION_MASK, FRACTION_SCALE, catmull_rom, chunk_offsets};
use crate::simd::transpose;

/// How far behind and ahead of a frame's position a kernel may load.
pub(super) const BEHIND: usize = 2;
pub(super) const AHEAD: usize = REACH + 12;
/// More samples than a chunk spans near the normal speed.
const REACH: usize = 32;

/// `window` starts [`BEHIND`] samples behind the playhead.
#[inline(always)]
pub(super) fn render<S: Simd>(simd: S, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
    let is_near_unity = (Playhead::ONE * 67 / 100..=Playhead::ONE * 133 / 100).contains(&step);
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if super::cubic_x86::render(simd.level(), is_near_unity, &window[1..], (fraction, step), output) {
        return;
    }
    if (Playhead::ONE * 86 / 100..=Playhead::ONE * 114 / 100).contains(&step) {
        blend::<S, 8>(simd, window, fraction, step, output);
    } else if is_near_unity {
        blend::<S, 4>(simd, window, fraction, step, output);
    } else {
        gather(simd, &window[1..], fraction, step, output);
    }
}

/// Near the normal speed, `RUN` frames in a row slip by one sample at most. So each tap is a choice between two loads.
#[inline(always)]
fn blend<S: Simd, const RUN: usize>(simd: S, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
    let offsets = chunk_offsets(step);
    let is_slow = step < Playhead::ONE;
    let mut firsts = [0; CHUNK];
    let mut drifts = [0; CHUNK];
    for frame in 0..CHUNK {
        firsts[frame] = offsets[frame / RUN * RUN] as i32;
        drifts[frame] = offsets[frame] as i32 - (((frame % RUN) as i32 - i32::from(is_slow)) << 24);
    }
    for (chunk, output) in output.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let position = fraction + step * (chunk * CHUNK) as u64;
        let samples = &window[(position >> 32) as usize + usize::from(!is_slow)..][..AHEAD];
        let start = (position as u32 >> 8) as i32;
        let run = |frame: usize, tap: usize| &samples[((start + firsts[frame]) >> 24) as usize % REACH + tap..][..RUN];
        let mut loads = [f32x16::splat(simd, 0.0); 5];
        for (tap, load) in loads.iter_mut().enumerate() {
            let mut halves = [f32x8::splat(simd, 0.0); 2];
            for (half, frame) in halves.iter_mut().zip([0, 8]) {
                *half = match RUN {
                    8 => f32x8::from_slice(simd, run(frame, tap)),
                    _ => f32x4::from_slice(simd, run(frame, tap)).combine(f32x4::from_slice(simd, run(frame + 4, tap))),
                };
            }
            *load = halves[0].combine(halves[1]);
        }
        let drift = i32x16::from_slice(simd, &drifts) + start;
        let last_unslipped = (i32x16::from_slice(simd, &firsts) + start) | FRACTION_MASK as i32;
        let slips = drift.simd_gt(last_unslipped);
        let [a, b, c, d, e] = loads;
        let taps = [slips.select(b, a), slips.select(c, b), slips.select(d, c), slips.select(e, d)];
        let t = (drift & FRACTION_MASK as i32).to_float::<f32x16<S>>() * FRACTION_SCALE;
        catmull_rom(taps, t).store_slice(output);
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
    let offsets = chunk_offsets(step);
    for (chunk, output) in output.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let position = fraction + step * (chunk * CHUNK) as u64;
        let window = &window[(position >> 32) as usize..];
        let start = position as u32 >> 8;
        for (quarter, output) in output.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut rows = [f32x4::splat(simd, 0.0); 4];
            for (frame, row) in rows.iter_mut().enumerate() {
                let index = (u64::from(start) + ((step * (quarter * 4 + frame) as u64) >> 8)) >> 24;
                *row = f32x4::from_slice(simd, &window[index as usize..][..4]);
            }
            let fractions = (u32x4::from_slice(simd, &offsets[quarter * 4..][..4]) + start) & FRACTION_MASK;
            let t = fractions.bitcast::<i32x4<S>>().to_float::<f32x4<S>>() * FRACTION_SCALE;
            catmull_rom(transpose(rows), t).store_slice(output);
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;

    fn twin(window: &[f32], fraction: u64, step: u64) -> Block {
        Block(std::array::from_fn(|frame| {
            let chunk = fraction + step * (frame / CHUNK * CHUNK) as u64;
            let position = (chunk >> 8) + ((step * (frame % CHUNK) as u64) >> 8);
            let first = (position >> 24) as usize + BEHIND - 1;
            catmull_rom(
                [0, 1, 2, 3].map(|tap| window[first + tap]),
                (position as u32 & FRACTION_MASK) as f32 * FRACTION_SCALE,
            )
        }))
    }

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn every_kernel_matches_the_twin(seed: u64, fraction: u32, step in steps()) {
                let window = noise(seed, 4200);
    let mut output = Block::SILENT;
                for level in levels() {
                    dispatch!(level, simd => render(simd, &window, fraction.into(), step, &mut output));
                    prop_assert_eq!(output, twin(&window, fraction.into(), step));
                }
            }
        }
}
