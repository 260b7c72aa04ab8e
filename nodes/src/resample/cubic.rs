//! Catmull-Rom interpolation.
//!
//! Positions are worked out in chunks of 16 frames, in 8.24 fixed point from each chunk's first sample. The x86 kernels
//! round in the same way, and differ only in how they fetch the samples.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f32x4, prelude::*, u32x4};
use tonegraph_graph::Block;

use crate::simd::transpose;

pub(super) const CHUNK: usize = 16;
pub(super) const FRACTION_MASK: u32 = (1 << 24) - 1;
pub(super) const FRACTION_SCALE: f32 = 1.0 / (1 << 24) as f32;

/// How far past the last frame's position a kernel may load. The widest loads two vectors of 16.
pub(super) const REACH: usize = 32;

/// The curve through four samples, at `t` between the middle two.
#[inline(always)]
pub(crate) fn catmull_rom<T>([y0, y1, y2, y3]: [T; 4], t: T) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Mul<f32, Output = T>,
{
    let (slope, fall) = ((y2 - y0) * 0.5, y1 - y2);
    let bend = slope + fall;
    let cubic = bend + fall + (y3 - y1) * 0.5;
    ((cubic * t - (bend + cubic)) * t + slope) * t + y1
}

/// Each frame's distance from the start of its chunk.
#[inline(always)]
pub(super) fn chunk_offsets(step: u64) -> [u32; CHUNK] {
    let mut offsets = [0; CHUNK];
    for (frame, offset) in offsets.iter_mut().enumerate() {
        // It wraps above 17 times the speed, where only its fraction is used.
        *offset = ((step * frame as u64) >> 8) as u32;
    }
    offsets
}

/// `window` starts one sample behind the playhead.
#[inline(always)]
pub(super) fn render<S: Simd>(simd: S, window: &[f32], fraction: u64, step: u64, output: &mut Block) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if super::cubic_x86::render(simd.level(), window, fraction, step, output) {
        return;
    }
    let offsets = chunk_offsets(step);
    for (chunk, output) in output.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        let position = fraction + step * (chunk * CHUNK) as u64;
        let (window, start) = (&window[(position >> 32) as usize..], position as u32 >> 8);
        for (quarter, output) in output.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut rows = [f32x4::splat(simd, 0.0); 4];
            for (frame, row) in rows.iter_mut().enumerate() {
                let index = (u64::from(start) + ((step * (quarter * 4 + frame) as u64) >> 8)) >> 24;
                *row = f32x4::from_slice(simd, &window[index as usize..][..4]);
            }
            let fractions = (u32x4::from_slice(simd, &offsets[quarter * 4..][..4]) + start) & FRACTION_MASK;
            let t = fractions.bitcast::<fearless_simd::i32x4<S>>().to_float::<f32x4<S>>() * FRACTION_SCALE;
            catmull_rom(transpose(rows), t).store_slice(output);
        }
    }
}
