//! Joins two stretches of one sound where they are most alike. Time stretch and pitch shift both rest on it.
//!
//! ```
//! use tonegraph_graph::splice::{Splice, SpliceSize};
//!
//! let wave: Vec<f32> = (0..600).map(|frame| (frame % 100) as f32).collect();
//! let splice = Splice::find(&wave[..256], &wave[60..410], SpliceSize::default());
//! assert_eq!(splice.lag.round(), 40.0);
//! ```

use crate::Ramp;

/// The length of the crossfade.
pub const FADE_BLOCKS: u32 = 4;

/// How much of a sound a splice looks at. It must hold a whole cycle, or the sound goes out of tune.
///
/// A larger one moves the sound further in time, so it is kept for the low notes that need it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpliceSize {
    doublings: u8,
}

impl SpliceSize {
    /// It holds a cycle of 12 Hz at 48 kHz.
    pub const LARGEST: Self = Self { doublings: 2 };
    /// How many frames [`for_sound`](Self::for_sound) needs.
    pub const SOUND_FRAMES: usize = Self::LARGEST.window_frames();

    /// How many frames are compared.
    pub const fn pattern_frames(self) -> usize {
        512 << self.doublings
    }

    /// How far the search goes.
    pub const fn search_frames(self) -> usize {
        1024 << self.doublings
    }

    /// How many frames the search reads.
    pub const fn window_frames(self) -> usize {
        self.pattern_frames() + self.search_frames()
    }

    /// The search first tries lags this far apart, and then those round the best.
    fn stride(self) -> usize {
        4 << self.doublings
    }

    /// The smallest one, unless the sound clearly repeats only over a longer cycle than that holds.
    pub fn for_sound(sound: &[f32; Self::SOUND_FRAMES]) -> Self {
        // Whole-frame lags alone leave a high tone this far from a perfect fit.
        const CLOSE_ENOUGH: f32 = 0.03;
        // A sound that repeats worse than this has no cycle to keep.
        const WORST_MISFIT: f32 = 0.1;
        const CLEAR_LEAD: f32 = 4.0;

        let mut best = Self::default();
        let mut best_misfit = best.misfit(sound);
        for doublings in 1..=Self::LARGEST.doublings {
            if best_misfit < CLOSE_ENOUGH {
                break;
            }
            let larger = Self { doublings };
            let misfit = larger.misfit(sound);
            if misfit < WORST_MISFIT && misfit * CLEAR_LEAD < best_misfit {
                best = larger;
                best_misfit = misfit;
            }
        }
        best
    }

    /// How badly a sound repeats, from 0 to 1, at the best lag in the top octave of this size.
    ///
    /// Every shorter cycle has a multiple there. The lags stop short of the search's end, so that a cycle beyond it fits badly.
    fn misfit(self, sound: &[f32; Self::SOUND_FRAMES]) -> f32 {
        let longest_lag = self.search_frames() * 7 / 8;
        let shortest_lag = longest_lag / 2;
        let middle = &sound[(Self::SOUND_FRAMES - self.window_frames()) / 2..];
        let window = &middle[shortest_lag..longest_lag + self.pattern_frames()];
        let lag = shortest_lag + Splice::find(&middle[..self.pattern_frames()], window, self).lag.round() as usize;
        // A short piece of a slow wave fits in many places, so the whole sound is the judge.
        let earlier = &sound[..sound.len() - lag];
        let later = &sound[lag..];
        1.0 - (dot(earlier, later) / (dot(earlier, earlier) * dot(later, later) + 1e-20).sqrt()).max(0.0)
    }
}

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
    pub fn find(pattern: &[f32], window: &[f32], size: SpliceSize) -> Self {
        let stride = size.stride();
        let last = window.len() - pattern.len();
        let score = |lag: usize| {
            let candidate = &window[lag..][..pattern.len()];
            dot(pattern, candidate) / (dot(candidate, candidate) + 1e-20).sqrt()
        };
        // At either end the best lag may be no peak, with the true one just outside.
        let rough = best_of((stride..=last.saturating_sub(stride)).step_by(stride), score);
        let best = best_of(rough.saturating_sub(stride - 1)..=last.min(rough + stride - 1), score);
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
