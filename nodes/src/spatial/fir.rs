//! Short FIR filters, by overlap-save. A filter is cut into parts of one block, so it adds no latency.
//!
//! Signals are summed as spectra, so that many share the transform back.

use fearless_simd::Simd;
use tonegraph_graph::{BLOCK_FRAMES, Block};

use crate::fourier::{BlockTransform, Tile};

/// Room for the spectra of a filter of this many taps, or for those of the input that it reaches.
pub(crate) fn spectra_for(taps: usize) -> Box<[Tile]> {
    // Built here, it is never first asked for on the render thread.
    BlockTransform::shared();
    vec![Tile::default(); taps.div_ceil(BLOCK_FRAMES)].into()
}

/// Writes the spectra of `taps`, delayed by some frames.
#[inline(always)]
pub(crate) fn transform_filter<S: Simd>(simd: S, taps: &[f32], delay: usize, spectra: &mut [Tile]) {
    for (part, spectrum) in spectra.iter_mut().enumerate() {
        let first = part * BLOCK_FRAMES;
        let mut block = Block::SILENT;
        let places = block.get_mut(delay.saturating_sub(first)..).unwrap_or_default();
        for (place, tap) in places.iter_mut().zip(taps.get(first.saturating_sub(delay)..).unwrap_or_default()) {
            *place = tap / BlockTransform::GAIN;
        }
        BlockTransform::shared().forward(simd, &block, &Block::SILENT, spectrum);
    }
}

/// What a filter must know of its input's past.
#[derive(Clone)]
pub(crate) struct History {
    last_block: Block,
    /// Newest first. A filter of one part needs none.
    spectra: Box<[Tile]>,
}

impl History {
    pub fn new(taps: usize) -> Self {
        Self { last_block: Block::SILENT, spectra: spectra_for(taps.saturating_sub(BLOCK_FRAMES)) }
    }

    pub fn clear(&mut self) {
        self.last_block = Block::SILENT;
        self.spectra.fill(Tile::default());
    }

    /// Takes in a block, and gives `window` the spectrum that each part of a filter is to be multiplied by.
    #[inline(always)]
    pub fn slide<S: Simd>(&mut self, simd: S, block: &Block, window: &mut [Tile]) {
        BlockTransform::shared().forward(simd, &self.last_block, block, &mut window[0]);
        self.last_block = *block;
        if !self.spectra.is_empty() {
            window[1..].clone_from_slice(&self.spectra);
            self.spectra.clone_from_slice(&window[..window.len() - 1]);
        }
    }
}

/// The block of output that a sum of products stands for.
#[inline(always)]
pub(crate) fn output_of<S: Simd>(simd: S, sum: &Tile) -> Block {
    let mut output = Block::SILENT;
    BlockTransform::shared().later_block(simd, sum, &mut output);
    output
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;

    fn twin(taps: &[f32], delay: usize, input: &[f32], frame: usize) -> f64 {
        let sample = |tap: usize| frame.checked_sub(delay + tap).map_or(0.0, |frame| f64::from(input[frame]));
        taps.iter().enumerate().map(|(tap, &gain)| f64::from(gain) * sample(tap)).sum()
    }

    fn filtered<S: Simd>(simd: S, taps: &[f32], delay: usize, input: &[f32]) -> Vec<f32> {
        let mut filter = spectra_for(taps.len() + delay);
        let mut window = filter.clone();
        let mut history = History::new(taps.len() + delay);
        transform_filter(simd, taps, delay, &mut filter);
        let mut output = Vec::new();
        for block in input.as_chunks().0 {
            history.slide(simd, &Block(*block), &mut window);
            let mut sum = Tile::default();
            for (input, part) in window.iter().zip(&filter) {
                sum.add_product(input, part);
            }
            output.extend(output_of(simd, &sum).0);
        }
        output
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn the_kernel_matches_the_twin(seed: u64, length in 1usize..=256, delay in 0usize..300) {
            let taps = noise(seed, length);
            let input = noise(!seed, 6 * BLOCK_FRAMES);
            let outputs: Vec<_> =
                levels().into_iter().map(|level| dispatch!(level, simd => filtered(simd, &taps, delay, &input))).collect();
            let best = &outputs[1];
            prop_assert!(outputs.iter().all(|output| output == best));
            for (frame, &sample) in best.iter().enumerate() {
                prop_assert!((f64::from(sample) - twin(&taps, delay, &input, frame)).abs() < 1e-5);
            }
        }
    }
}
