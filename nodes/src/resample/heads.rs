//! Reads a clip that is time-stretched.

use fearless_simd::Simd;
use tonegraph_graph::Samples;
use tonegraph_graph::voice::Head;
use tonegraph_graph::{BLOCK_FRAMES, Block, Playhead, Ramp};

use super::{Reader, Source};

impl Reader {
    /// [`play`](Self::play) from heads near the playhead. A stream has half of `excerpts` for each head.
    #[inline(never)]
    pub fn play_heads<S: Simd>(
        &mut self,
        simd: S,
        (source, excerpts): (Source<'_>, &[f32]),
        playhead: &mut Playhead,
        heads: &[Head; 2],
        silent_frames: usize,
        output: &mut Block,
    ) -> Option<usize> {
        let (first_half, second_half) = excerpts.split_at(excerpts.len() / 2);
        let mut block = Block::SILENT;
        *output = Block::SILENT;
        for (head, excerpt) in heads.iter().zip([first_half, second_half]).filter(|(head, _)| head.gain != Ramp::ZERO) {
            let mut shifted = playhead.shifted(head.offset, head.step);
            let view = shifted.in_excerpt(excerpt.len());
            let source = if excerpt.is_empty() {
                source
            } else {
                Source { samples: Samples::Float(excerpt), view: Some(&view), ..source }
            };
            simd.vectorize(
                #[inline(always)]
                || self.play(simd, source, &mut shifted, silent_frames, &mut block),
            );
            output.add_scaled(&block, head.gain);
        }

        // A head may be short of the clip's end when the playhead gets there, so it fades out over the last block.
        let frames = BLOCK_FRAMES - silent_frames;
        if let Some(left) = playhead.ends_within(frames + BLOCK_FRAMES) {
            for (frame, sample) in output[silent_frames..].iter_mut().enumerate() {
                *sample *= (left.saturating_sub(frame) as f32 / BLOCK_FRAMES as f32).min(1.0);
            }
        }
        let end = playhead.ends_within(frames).map(|left| silent_frames + left);
        playhead.advance(frames);
        end
    }
}
