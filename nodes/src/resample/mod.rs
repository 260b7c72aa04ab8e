//! Reads a clip at any speed. Every kernel is centred on the playhead, so resampling adds no delay.

mod catmull_rom;
mod cubic;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod cubic_x86;
mod heads;
mod sinc;
mod sinc_table;

use fearless_simd::{f32x16, prelude::*};
use serde::Serialize;
use tonegraph_graph::{BLOCK_FRAMES, Block, Playhead};

use crate::prefetch::prefetch;
use sinc_table::SincTables;

/// How a clip is read at another pitch or sample rate. At the engine's rate and a pitch of 1, each one copies exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resampler {
    /// Four-point cubic. It aliases when a bright sound is pitched up.
    Fast,
    /// A 16-tap windowed sinc, which widens as the pitch rises.
    #[default]
    Good,
    /// A 32-tap windowed sinc, which widens as the pitch rises.
    Best,
}

tonegraph_graph::deserialize_in_any_case!(Resampler: Fast, Good, Best);

impl Resampler {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Good => "good",
            Self::Best => "best",
        }
    }
}

/// A block at top speed, and the widest kernel at that speed.
const SCRATCH_SAMPLES: usize = (BLOCK_FRAMES + 33) * Playhead::MAX_SPEED as usize;

pub(crate) struct Reader {
    tables: Option<&'static SincTables>,
    scratch: Vec<f32>,
}

impl Reader {
    /// The memory that one holds.
    pub const BYTES: usize = SCRATCH_SAMPLES * size_of::<f32>();
    pub fn new(resampler: Resampler) -> Self {
        Self { tables: SincTables::of(resampler), scratch: vec![0.0; SCRATCH_SAMPLES] }
    }

    /// Renders `silent_frames` of silence and then the clip, and moves the playhead on.
    ///
    /// `view` is the playhead's place in `samples`, if those are an excerpt. Returns the frame on which the clip ends, if it does so in this block.
    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        (samples, view): (&[f32], Option<&Playhead>),
        playhead: &mut Playhead,
        silent_frames: usize,
        output: &mut Block,
    ) -> Option<usize> {
        self.read(simd, samples, view.unwrap_or(playhead), output);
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
        let ahead = samples.get(playhead.frame() as usize..).unwrap_or_default();
        prefetch(&ahead[..ahead.len().min(((playhead.step() * BLOCK_FRAMES as u64) >> 32) as usize + 16)]);
        end
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, samples: &[f32], playhead: &Playhead, output: &mut Block) {
        if playhead.is_copying() {
            let window = playhead.window(samples, 0, BLOCK_FRAMES, &mut self.scratch);
            for (output, samples) in output.as_chunks_mut::<16>().0.iter_mut().zip(window.as_chunks::<16>().0) {
                f32x16::from_slice(simd, samples).store_slice(output);
            }
            return;
        }
        let fraction = playhead.fraction();
        let step = playhead.step();
        let span = ((fraction + step * (BLOCK_FRAMES as u64 - 1)) >> 32) as usize;
        if let Some(tables) = self.tables {
            let table = tables.for_step(step);
            let window = playhead.window(samples, table.taps / 2 - 1, span + table.taps, &mut self.scratch);
            sinc::render(simd, table, window, fraction, step, output);
        } else {
            let window =
                playhead.window(samples, cubic::BEHIND, cubic::BEHIND + span + cubic::AHEAD, &mut self.scratch);
            cubic::render(simd, window, fraction, step, output);
        }
    }
}

pub(crate) use catmull_rom::catmull_rom;
pub(crate) use sinc_table::bessel_i0;
