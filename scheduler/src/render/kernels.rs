//! The renderer's own loops over samples. They work on each sample alone, so every SIMD level gives the same bits.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::{BLOCK_FRAMES, Block, Layout, Ramp, Simd};

#[derive(Clone, Copy)]
pub(super) struct Kernels(Level);

impl Kernels {
    pub fn new(simd: Simd) -> Self {
        Self(if simd == Simd::Baseline { Level::baseline() } else { Level::new() })
    }

    /// Adds `source` to `sum`, converting its layout.
    pub fn mix(self, (sum, to): (&mut [Block], Layout), (source, from): (&[Block], Layout), gain: Ramp) {
        dispatch!(self.0, _ => mix(sum, to, source, from, gain));
    }

    /// The largest magnitude, which is not finite if any sample is not.
    pub fn peak(self, channels: &[Block]) -> f32 {
        dispatch!(self.0, _ => peak(channels))
    }

    pub fn interleave(self, channels: &[Block], output: &mut [f32]) {
        dispatch!(self.0, _ => interleave(channels, output));
    }
}

#[inline(always)]
fn mix(sum: &mut [Block], to: Layout, source: &[Block], from: Layout, gain: Ramp) {
    for (channel, source) in source.iter().enumerate() {
        let route = if from == to { [(channel, 1.0), (channel, 0.0)] } else { from.route(channel, to) };
        for (target, share) in route {
            if share != 0.0 {
                sum[target].add_scaled(source, gain.times(Ramp::steady(share)));
            }
        }
    }
}

#[inline(always)]
fn peak(channels: &[Block]) -> f32 {
    let mut bits = 0;
    for channel in channels {
        bits = bits.max(channel.peak().to_bits());
    }
    f32::from_bits(bits)
}

#[inline(always)]
fn interleave(channels: &[Block], output: &mut [f32]) {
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
