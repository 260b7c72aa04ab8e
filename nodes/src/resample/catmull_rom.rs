//! What the cubic kernels share, so that they all round in the same way.

use std::ops::{Add, Mul, Sub};

pub(super) const CHUNK: usize = 16;

pub(super) const FRACTION_MASK: u32 = (1 << 24) - 1;

pub(super) const FRACTION_SCALE: f32 = 1.0 / (1 << 24) as f32;

/// The curve through four samples, at `t` between the middle two.
#[inline(always)]
pub(crate) fn catmull_rom<T>([y0, y1, y2, y3]: [T; 4], t: T) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Mul<f32, Output = T>,
{
    // A line and a bow, in differences. Their short chains of operations overlap, where Horner's one long chain would wait.
    let rise = y2 - y1;
    let bow = (t * t - t) * 0.5;
    let bend = rise - (y1 - y0);
    let twist = (y3 - y0) - rise * 3.0;
    (y1 + t * rise + bow * bend) + (bow * t) * twist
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
