//! What a processor can learn of the engine and the voice that it runs in.

use crate::{Block, Layout, Ramp};

/// What is the same for every node of an engine during one block.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct EngineContext {
    /// The host's audio. Only the first channels, those of `input_layout`, are in use.
    pub input: Vec<Block>,
    pub input_layout: Option<Layout>,

    pub occlusion: FullOcclusion,
}

impl EngineContext {
    /// That of an engine with no input.
    pub const fn new() -> Self {
        Self { input: Vec::new(), input_layout: None, occlusion: FullOcclusion::DEFAULT }
    }
}

impl Default for EngineContext {
    fn default() -> Self {
        Self::new()
    }
}

/// What full occlusion does to a sound.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FullOcclusion {
    pub gain_db: f32,
    pub cutoff_hz: f32,
}

impl FullOcclusion {
    pub const DEFAULT: Self = Self { gain_db: -6.0, cutoff_hz: 1000.0 };
}

/// The voice that a node runs in, during one block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VoiceContext {
    /// Its pitch as a ratio, with Doppler.
    pub pitch: Ramp,
    /// How fast its envelopes, clocks and LFOs run, as a ratio.
    pub tempo: f32,
    /// The part of that which keeps the pitch. The rest is its bus's speed, which `pitch` has too.
    #[doc(hidden)]
    pub stretch: f32,
    /// It is set in the first block after the processor's `reset`.
    pub start: Option<VoiceStart>,
}

impl VoiceContext {
    /// What a node sees outside a voice.
    pub const NONE: Self = Self { pitch: Ramp::UNITY, tempo: 1.0, stretch: 1.0, start: None };
}

/// How a voice starts, or starts again after a seek or a spell as a virtual voice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VoiceStart {
    /// The frame of this block on which it starts.
    pub offset: usize,
    /// For how many frames it would have sounded by then, at a tempo of 1.
    pub elapsed_frames: f64,
    /// Its mean pitch over that time.
    pub mean_pitch: f64,
    /// A seed of the play's and the node's own.
    pub seed: u64,
}
