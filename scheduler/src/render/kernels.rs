//! The renderer's own loops over samples. They work on each sample alone, so every SIMD level gives the same bits.
//!
//! They are inlined into the executor, which picks the instructions once for each block.

use tonegraph_graph::{BLOCK_FRAMES, Block, IoParts, Layout, Ramp};

/// Passes the main input by a node that has panicked.
#[cold]
pub(crate) fn bypass(parts: &mut IoParts<'_>) {
    let input = parts.inputs.first().copied().unwrap_or_default();
    parts.framed_outputs = 0;
    parts.outputs.fill(Block::SILENT);
    for (output, input) in parts.outputs.iter_mut().zip(input) {
        *output = *input;
    }
}

/// Adds `source` to `sum`, converting its layout.
#[inline(always)]
pub(crate) fn mix((sum, to): (&mut [Block], Layout), (source, from): (&[Block], Layout), gain: Ramp) {
    for (channel, source) in source.iter().enumerate() {
        if from == to {
            sum[channel].add_scaled(source, gain);
            continue;
        }
        for (target, share) in from.route(channel, to) {
            if share != 0.0 {
                sum[target].add_scaled(source, gain.times(Ramp::steady(share)));
            }
        }
    }
}

#[inline(always)]
pub(crate) fn add(sums: &mut [Block], first: &[Block], second: &[Block]) {
    for ((sum, first), second) in sums.iter_mut().zip(first).zip(second) {
        for frame in 0..BLOCK_FRAMES {
            sum[frame] = first[frame] + second[frame];
        }
    }
}

/// The largest magnitude, which is not finite if any sample is not.
#[inline(always)]
pub(crate) fn peak(channels: &[Block]) -> f32 {
    let mut bits = 0;
    for channel in channels {
        bits = bits.max(magnitude(channel.peak()));
    }
    f32::from_bits(bits.cast_unsigned())
}

/// Magnitudes order as their bits do, with NaN on top, and an integer maximum vectorises.
#[inline(always)]
fn magnitude(sample: f32) -> i32 {
    sample.to_bits().cast_signed() & i32::MAX
}

/// Writes `inputs` times `gain`, and returns the [`peak`] of that.
#[inline(always)]
pub(crate) fn scale(outputs: &mut [Block], inputs: &[Block], gain: Ramp) -> f32 {
    let mut peaks = [0; 16];
    for (output, input) in outputs.iter_mut().zip(inputs) {
        let scaled = if gain.is_steady() { input } else { &ramped(input, gain) };
        let factor = if gain.is_steady() { gain.end } else { 1.0 };
        for (output, input) in output.as_chunks_mut::<16>().0.iter_mut().zip(scaled.as_chunks::<16>().0) {
            *output = input.map(|sample| sample * factor);
            for (peak, sample) in peaks.iter_mut().zip(*output) {
                *peak = magnitude(sample).max(*peak);
            }
        }
    }
    f32::from_bits(peaks.into_iter().fold(0, i32::max).cast_unsigned())
}

#[inline(always)]
fn ramped(input: &Block, gain: Ramp) -> Block {
    let mut block = *input;
    block.scale(gain);
    block
}

#[inline(always)]
pub(crate) fn interleave(channels: &[Block], output: &mut [f32]) {
    // Whether a denormal or a negative zero got this far depends on the host's flush-to-zero mode.
    let clean = |sample: f32| if sample.abs() < f32::MIN_POSITIVE { 0.0 } else { sample };
    if let [left, right] = channels {
        for (frame, pair) in output.as_chunks_mut::<2>().0[..BLOCK_FRAMES].iter_mut().enumerate() {
            *pair = [clean(left[frame]), clean(right[frame])];
        }
        return;
    }
    for (frame, samples) in output.chunks_exact_mut(channels.len()).enumerate() {
        for (sample, channel) in samples.iter_mut().zip(channels) {
            *sample = clean(channel[frame]);
        }
    }
}
