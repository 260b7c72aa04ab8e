//! Reads a clip at any speed. Every kernel is centred on the playhead, so resampling adds no delay.

mod catmull_rom;
mod cubic;
mod cubic_int;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod cubic_x86;
mod heads;
mod sinc;
mod sinc_design;
mod sinc_int;
mod sinc_table;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod sinc_x86;
mod windows;

use fearless_simd::prelude::*;
use serde::Serialize;
use tonegraph_graph::Samples;
use tonegraph_graph::{BLOCK_FRAMES, Block, Playhead};

use crate::prefetch::prefetch;
use sinc_int::IntTable;
use sinc_table::SincTables;
use windows::Windows;

/// How a clip is read at another pitch or sample rate. At the engine's rate and a pitch of 1, each one copies exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resampler {
    /// Four-point cubic. It aliases when a bright sound is pitched up.
    Fast,
    /// A 16-tap windowed sinc, which widens once the pitch is well up.
    #[default]
    Good,
    /// A 32-tap windowed sinc, which widens as the pitch rises.
    Best,
}

tonegraph_graph::deserialize_in_any_case!(Resampler: Fast, Good, Best);

/// The kernels that a voice reads with.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Kernels {
    /// Those of a resampler.
    Of(Resampler),
    /// One sinc of 16 taps, which is stretched as the pitch rises. Captures of version 1 were heard through it.
    Stretched16,
}

impl From<Resampler> for Kernels {
    fn from(resampler: Resampler) -> Self {
        Self::Of(resampler)
    }
}

impl Kernels {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Of(Resampler::Fast) => "fast",
            Self::Of(Resampler::Good) | Self::Stretched16 => "good",
            Self::Of(Resampler::Best) => "best",
        }
    }
}

/// One channel to read.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub samples: Samples<'a>,
    /// The playhead's place in `samples`, if those are an excerpt.
    pub view: Option<&'a Playhead>,
    /// Floats that have come from 16 bits are read as those would be, so that a stream sounds as its clip does.
    pub is_16_bit: bool,
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub fn whole(samples: Samples<'a>) -> Self {
        Self { samples, view: None, is_16_bit: matches!(samples, Samples::Int(_)) }
    }
}

pub(crate) struct Reader {
    tables: Option<&'static SincTables>,
    windows: Windows,
}

impl Reader {
    /// The memory that one holds.
    pub const BYTES: usize = Windows::BYTES;

    pub fn new(kernels: impl Into<Kernels>) -> Self {
        Self { tables: SincTables::of(kernels), windows: Windows::new() }
    }

    /// Renders `silent_frames` of silence and then the clip, and moves the playhead on.
    ///
    /// Returns the frame on which the clip ends, if it does so in this block.
    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        source: Source<'_>,
        playhead: &mut Playhead,
        silent_frames: usize,
        output: &mut Block,
    ) -> Option<usize> {
        self.read(simd, source, source.view.unwrap_or(playhead), output);
        let frames = BLOCK_FRAMES - silent_frames;
        if silent_frames > 0 {
            output.copy_within(..frames, silent_frames);
            output[..silent_frames].fill(0.0);
        }
        let end = playhead.ends_within(frames).map(|left| silent_frames + left);
        if let Some(end) = end.filter(|_| !playhead.rings_out()) {
            output[end..].fill(0.0);
        }
        playhead.advance(frames);
        match source.samples {
            Samples::Float(samples) => prefetch_block(samples, playhead),
            Samples::Int(samples) => prefetch_block(samples, playhead),
        }
        end
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, source: Source<'_>, playhead: &Playhead, output: &mut Block) {
        let Source { samples, is_16_bit, .. } = source;
        let Self { tables, windows } = self;
        if playhead.is_copying() {
            return windows.copy(samples, playhead, output);
        }
        let fraction = playhead.fraction();
        let step = playhead.step();
        let span = ((fraction + step * (BLOCK_FRAMES as u64 - 1)) >> 32) as usize;
        let Some(table) = tables.map(|tables| tables.for_step(step)) else {
            if is_16_bit && step <= cubic_int::MAX_STEP {
                let window = windows.ints(samples, playhead, 1, cubic_int::WINDOW);
                return cubic_int::render(simd, window, fraction, step, output);
            }
            let window = windows.floats(samples, playhead, cubic::BEHIND, cubic::BEHIND + span + cubic::AHEAD);
            return cubic::render(simd, window, fraction, step, output);
        };
        match &table.ints {
            Some(IntTable::Short(kernel)) if is_16_bit => {
                let window = windows.ints(samples, playhead, kernel.behind(), kernel.window_length());
                kernel.render(simd, window, fraction, step, output);
            }
            Some(IntTable::Long(kernel)) if is_16_bit => {
                let window = windows.ints(samples, playhead, kernel.behind(), kernel.window_length());
                kernel.render(simd, window, fraction, step, output);
            }
            _ => {
                let window = windows.floats(samples, playhead, table.taps / 2 - 1, sinc::window_length(table, span));
                sinc::render(simd, table, window, fraction, step, output);
            }
        }
    }
}

#[inline(always)]
fn prefetch_block<T>(samples: &[T], playhead: &Playhead) {
    let ahead = samples.get(playhead.frame() as usize..).unwrap_or_default();
    let line = 64 / size_of::<T>();
    prefetch(&ahead[..ahead.len().min(((playhead.step() * BLOCK_FRAMES as u64) >> 32) as usize + line)]);
}

pub(crate) use catmull_rom::catmull_rom;
pub(crate) use sinc_design::bessel_i0;
