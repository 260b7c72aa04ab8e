//! Joins two stretches of one sound where they are most alike. Time stretch and pitch shift both rest on it.
//!
//! ```
//! use tonegraph_graph::splice::Splice;
//!
//! let wave: Vec<f32> = (0..600).map(|frame| (frame % 100) as f32).collect();
//! let splice = Splice::find(&wave[..256], &wave[60..410]);
//! assert_eq!(splice.lag.round(), 40.0);
//! ```

use crate::Ramp;

/// How many frames are compared.
pub const PATTERN_FRAMES: usize = 512;
/// How far the search goes. At 48 kHz it holds a cycle of 47 Hz.
pub const SEARCH_FRAMES: usize = 1024;
/// The length of the crossfade.
pub const FADE_BLOCKS: u32 = 4;
/// The search first tries lags this far apart, and then those round the best.
const STRIDE: usize = 4;

/// Where a pattern fits, and how well.
#[derive(Clone, Copy, Debug, Default)]
pub struct Splice {
    /// The frame of the window from which it fits, with a fraction.
    pub lag: f64,
    /// The correlation there, from 0 to 1.
    pub likeness: f32,
}

impl Splice {
    /// Searches `window` for `pattern`, whose length is a multiple of 16.
    pub fn find(pattern: &[f32], window: &[f32]) -> Self {
        let last = window.len() - pattern.len();
        let score = |lag: usize| {
            let candidate = &window[lag..][..pattern.len()];
            dot(pattern, candidate) / (dot(candidate, candidate) + 1e-20).sqrt()
        };
        // At either end the best lag may be no peak, with the true one just outside.
        let rough = best_of((STRIDE..=last.saturating_sub(STRIDE)).step_by(STRIDE), score);
        let best = best_of(rough.saturating_sub(STRIDE - 1)..=last.min(rough + STRIDE - 1), score);
        let peak = score(best);
        let mut lag = best as f64;
        if (1..last).contains(&best) {
            // Whole frames would put a tone out of tune, since each splice would err in the same way.
            let before = score(best - 1);
            let after = score(best + 1);
            let bend = 2.0 * peak - before - after;
            if bend > 0.0 {
                lag += f64::from(((after - before) / (2.0 * bend)).clamp(-0.5, 0.5));
            }
        }
        let likeness = peak / (dot(pattern, pattern) + 1e-20).sqrt();
        Self { lag, likeness: if likeness.is_finite() { likeness.clamp(0.0, 1.0) } else { 0.0 } }
    }

    /// The gains of the old stretch and the new in one block of the crossfade. They keep the power steady.
    pub fn gains(self, block: u32) -> [Ramp; 2] {
        let after = |blocks: u32| {
            let progress = blocks as f32 / FADE_BLOCKS as f32;
            let new = progress * progress * (3.0 - 2.0 * progress);
            let old = 1.0 - new;
            let level = (old * old + new * new + 2.0 * old * new * self.likeness).sqrt();
            [old / level, new / level]
        };
        let starts = after(block);
        let ends = after(block + 1);
        [0, 1].map(|side| Ramp { start: starts[side], end: ends[side] })
    }
}

/// The first of equals wins.
fn best_of(lags: impl Iterator<Item = usize>, score: impl Fn(usize) -> f32) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for lag in lags {
        let score = score(lag);
        if score > best.1 {
            best = (lag, score);
        }
    }
    best.0
}

/// It has a fixed order and width, so every CPU gives the same bits.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum()
}
