//! What is fixed for the life of a controller and its renderer.

use tonegraph_graph::{BLOCK_FRAMES, Layout, SAMPLE_RATES, Setup, Simd, random};

use crate::error::ControlError;

pub(crate) const MAX_VOICES: usize = 65_536;

/// The fixed settings of a [`Controller`](crate::Controller).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Frames a second.
    pub sample_rate: u32,
    /// The output's layout.
    pub layout: Layout,
    /// The seed of every node's randomness.
    pub seed: u64,
    /// The vector instructions to use.
    pub simd: Simd,
    /// How many voices are rendered at once. A clip with more than two channels counts once for each pair.
    pub max_voices: usize,
    /// Whether clips are read on rayon's threads. The renderer then waits for those, so this is for offline use.
    pub is_parallel: bool,
    /// The number of the HRTF that nodes use.
    pub head: u64,
}

impl Settings {
    /// 256 voices and a seed of 0.
    pub fn new(sample_rate: u32, layout: Layout) -> Self {
        Self { sample_rate, layout, seed: 0, simd: Simd::Best, max_voices: 256, is_parallel: false, head: 0 }
    }

    /// Refuses a sample rate or a number of voices that is out of range.
    pub fn check(&self) -> Result<(), ControlError> {
        let rates = f64::from(*SAMPLE_RATES.start())..=f64::from(*SAMPLE_RATES.end());
        ControlError::check_range("sample_rate", self.sample_rate.into(), rates)?;
        ControlError::check_range("max_voices", self.max_voices as f64, 1.0..=MAX_VOICES as f64)
    }

    /// The same with room for `voices`. Playing voices stay in the old lanes, which are never freed, so a pool at least
    /// doubles, which keeps that waste below half.
    pub(crate) fn grown_for(&self, voices: usize) -> Self {
        Self { max_voices: voices.max(2 * self.max_voices).min(MAX_VOICES), ..*self }
    }

    /// The most voices of one graph that have lanes at once, with those that are fading out of theirs.
    pub(crate) fn most_heard_voices(&self) -> usize {
        self.max_voices + (self.max_voices / 4).max(64)
    }

    /// The length of a ramp that names no time of its own: the whole number of blocks nearest 10 ms.
    pub fn ramp_blocks(&self) -> u32 {
        self.blocks(0.010)
    }

    pub(crate) fn level(&self) -> fearless_simd::Level {
        if self.simd == Simd::Baseline { fearless_simd::Level::baseline() } else { fearless_simd::Level::new() }
    }

    /// A time in whole blocks, and at least one.
    pub fn blocks(&self, seconds: f64) -> u32 {
        ((seconds * f64::from(self.sample_rate) / BLOCK_FRAMES as f64).round() as u32).max(1)
    }

    pub(crate) fn setup(&self, name: &str, layout: Layout) -> Setup {
        let mut setup = Setup::new(self.sample_rate, layout);
        setup.engine_layout = self.layout;
        setup.seed = random::seed_for(self.seed, name);
        setup.simd = self.simd;
        setup.head = self.head;
        setup
    }
}
