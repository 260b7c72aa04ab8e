//! Finds the peaks that lie between samples, by oversampling four times.
//!
//! A long filter gives the midpoints. The signal then has so much room above it that a short one does for the quarters.

use std::f64::consts::PI;

use tonegraph_graph::{BLOCK_FRAMES, Block};

/// The samples on each side of a midpoint that its filter takes, where there is time for them.
const MOST_REACH: usize = 16;
/// Lagrange's interpolator of six points, from the middle outwards.
const QUARTER_TAPS: [f32; 3] = [150.0 / 256.0, -25.0 / 256.0, 3.0 / 256.0];
/// A block's quarters need the midpoint before its first and the one after its last. This is the next whole vector.
const MIDPOINTS: usize = BLOCK_FRAMES + 8;

pub(super) struct TruePeak {
    /// One side of the midpoints' filter, from the middle outwards.
    taps: Vec<f32>,
    /// The history, the block, and zeros for the midpoints that are not used.
    window: Vec<f32>,
    most_gain: f32,
}

impl TruePeak {
    /// One that needs no more than `frames` of history, and is late by half of that. With under four, it finds only samples.
    pub fn new(frames: usize) -> Self {
        let reach = (frames / 2).saturating_sub(1).min(MOST_REACH);
        let windowed_sinc = |tap: usize| {
            let distance = tap as f64 + 0.5;
            let hann = 0.5 + 0.5 * libm::cos(PI * distance / (reach as f64 + 0.5));
            hann * libm::sin(PI * distance) / (PI * distance)
        };
        let sum: f64 = 2.0 * (0..reach).map(windowed_sinc).sum::<f64>();
        let taps: Vec<f32> = (0..reach).map(|tap| (windowed_sinc(tap) / sum) as f32).collect();

        let of_midpoints = 2.0 * taps.iter().map(|tap| tap.abs()).sum::<f32>();
        let of_quarters = (1.0 + of_midpoints) * QUARTER_TAPS.iter().map(|tap| tap.abs()).sum::<f32>();
        Self { window: vec![0.0; 2 * reach + 2 + MIDPOINTS], most_gain: of_midpoints.max(of_quarters), taps }
    }

    /// By how many frames its findings are late.
    pub fn delay(&self) -> usize {
        if self.taps.is_empty() { 0 } else { self.taps.len() + 1 }
    }

    /// No true peak is more than this times the samples round it.
    pub fn most_gain(&self) -> f32 {
        self.most_gain.max(1.0)
    }

    /// Raises each of `peaks` to the channel's highest point from a frame up to the next. `earlier` ends where `input` starts.
    #[inline(always)]
    pub fn raise(&mut self, earlier: &[f32], input: &Block, peaks: &mut Block) {
        let delay = self.delay();
        if delay == 0 {
            for (peak, sample) in peaks.iter_mut().zip(input.iter()) {
                *peak = peak.max(sample.abs());
            }
            return;
        }
        self.window[..2 * delay].copy_from_slice(&earlier[earlier.len() - 2 * delay..]);
        self.window[2 * delay..][..BLOCK_FRAMES].copy_from_slice(&input.0);

        // Both start one frame ahead of the first that is looked at, and each midpoint follows its sample.
        let first = delay - 1;
        let samples = &self.window[first..][..MIDPOINTS];
        let mut midpoints = [0.0; MIDPOINTS];
        for (distance, tap) in self.taps.iter().enumerate() {
            let before = &self.window[first - distance..][..MIDPOINTS];
            let after = &self.window[first + 1 + distance..][..MIDPOINTS];
            for index in 0..MIDPOINTS {
                midpoints[index] += tap * (before[index] + after[index]);
            }
        }

        let [near, middle, far] = QUARTER_TAPS;
        for frame in 0..BLOCK_FRAMES {
            let s0 = samples[frame];
            let s1 = samples[frame + 1];
            let s2 = samples[frame + 2];
            let s3 = samples[frame + 3];
            let m0 = midpoints[frame];
            let m1 = midpoints[frame + 1];
            let m2 = midpoints[frame + 2];
            let first_quarter = near * (s1 + m1) + middle * (m0 + s2) + far * (s0 + m2);
            let last_quarter = near * (m1 + s2) + middle * (s1 + m2) + far * (m0 + s3);
            for point in [s1, first_quarter, m1, last_quarter] {
                // A sum of huge samples can be NaN, which this passes over.
                peaks[frame] = if point.abs() > peaks[frame] { point.abs() } else { peaks[frame] };
            }
        }
    }
}
