//! Gives a kernel the samples round a playhead, as the kind that it reads.

use tonegraph_graph::{BLOCK_FRAMES, Block, Playhead, Samples};

/// A block at top speed, and the widest kernel at that speed.
const LONGEST: usize = (BLOCK_FRAMES + 33) * Playhead::MAX_SPEED as usize;

/// Room for a window that must be converted, or pieced together round a clip's end.
pub(super) struct Windows {
    floats: Vec<f32>,
    ints: Vec<i16>,
}

impl Windows {
    pub const BYTES: usize = LONGEST * (size_of::<f32>() + size_of::<i16>());

    pub fn new() -> Self {
        Self { floats: vec![0.0; LONGEST], ints: vec![0; LONGEST] }
    }

    #[inline(always)]
    pub fn copy(&mut self, samples: Samples<'_>, playhead: &Playhead, output: &mut Block) {
        match samples {
            Samples::Float(samples) => {
                output.copy_from_slice(playhead.window(samples, 0, BLOCK_FRAMES, &mut self.floats))
            }
            Samples::Int(samples) => {
                let window = &playhead.window(samples, 0, BLOCK_FRAMES, &mut self.ints)[..BLOCK_FRAMES];
                convert(window, &mut output[..], Samples::to_float)
            }
        }
    }

    /// `length` samples, from `before` behind the playhead.
    #[inline(always)]
    pub fn floats<'a>(
        &'a mut self,
        samples: Samples<'a>,
        playhead: &Playhead,
        before: usize,
        length: usize,
    ) -> &'a [f32] {
        match samples {
            Samples::Float(samples) => playhead.window(samples, before, length, &mut self.floats),
            Samples::Int(samples) => {
                // Whole vectors are quicker to convert than a few samples less.
                let window = playhead.window(samples, before, length.next_multiple_of(32), &mut self.ints);
                convert(window, &mut self.floats, Samples::to_float);
                &self.floats[..length]
            }
        }
    }

    /// `length` samples, from `before` behind the playhead. Only those within a block's reach are sure to be right.
    #[inline(always)]
    pub fn ints<'a>(
        &'a mut self,
        samples: Samples<'a>,
        playhead: &Playhead,
        before: usize,
        length: usize,
    ) -> &'a [i16] {
        match samples {
            Samples::Int(samples) => playhead.window(samples, before, length, &mut self.ints),
            Samples::Float(samples) => {
                // A kernel's rounding can take it one frame further.
                let needed = playhead.frames_crossed(BLOCK_FRAMES - 1) + 2 * (before + 1) + 1;
                convert(playhead.window(samples, before, needed, &mut self.floats), &mut self.ints, Samples::to_int);
                &self.ints[..length]
            }
        }
    }
}

#[inline(always)]
fn convert<A: Copy, B>(inputs: &[A], outputs: &mut [B], convert: impl Fn(A) -> B) {
    for (output, &input) in outputs.iter_mut().zip(inputs) {
        *output = convert(input);
    }
}
