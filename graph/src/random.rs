//! Seeded randomness that is a pure function of its inputs.
//!
//! ```
//! use tonegraph_graph::random::{seed_for, unit};
//!
//! let seed = seed_for(7, "footstep");
//! assert!((0.0..1.0).contains(&unit(seed, 100)));
//! ```

/// The `index`th number of the sequence that `seed` names (SplitMix64).
pub fn nth(seed: u64, index: u64) -> u64 {
    let mut bits = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// [`nth`] as a number from 0 up to, but not including, 1.
pub fn unit(seed: u64, index: u64) -> f32 {
    (nth(seed, index) >> 40) as f32 / (1 << 24) as f32
}

/// A seed of its own for each name, so that adding one thing never changes another's numbers.
pub fn seed_for(seed: u64, name: &str) -> u64 {
    name.bytes().fold(nth(seed, 0), |seed, byte| nth(seed, byte.into()))
}
