//! Picks the vector instructions. No kernel fuses a multiply with an add, so every level gives the same bits.

use fearless_simd::{Level, f32x4, prelude::*};

pub(crate) fn level(choice: tonegraph_graph::Simd) -> Level {
    if choice == tonegraph_graph::Simd::Baseline { Level::baseline() } else { Level::new() }
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (ac_low, ac_high) = a.interleave(c);
    let (bd_low, bd_high) = b.interleave(d);
    let (first, second) = ac_low.interleave(bd_low);
    let (third, fourth) = ac_high.interleave(bd_high);
    [first, second, third, fourth]
}

/// What the tests need that hold each kernel to its plain scalar twin, bit for bit.
#[cfg(test)]
pub(crate) mod twins {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    pub fn levels() -> [super::Level; 2] {
        [super::Level::baseline(), super::Level::new()]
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

    /// A playhead's steps, most of them near the normal speed.
    pub fn steps() -> impl Strategy<Value = u64> {
        prop_oneof![3 => 1u64 << 31..2 << 32, 1 => 1u64..=32 << 32]
    }
}
