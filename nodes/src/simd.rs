//! Picks the vector instructions. No kernel fuses a multiply with an add, so every level gives the same bits.

use fearless_simd::{Level, f32x4, prelude::*};

pub(crate) fn level(choice: tonegraph_graph::Simd) -> Level {
    if choice == tonegraph_graph::Simd::Baseline { Level::baseline() } else { Level::new() }
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}
