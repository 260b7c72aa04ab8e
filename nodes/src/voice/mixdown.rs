//! Adds many lanes to the same channels in one pass, with the sums held in registers.
//!
//! The lanes are added in the order given, with the bits that [`Block::add_scaled`] would give.

use crate::prefetch::prefetch_beyond;
use fearless_simd::{f32x16, i16x16, prelude::*};

use tonegraph_graph::voice::{Destinations, LANES};
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp, Samples};

/// The frames whose sums fit in the registers, as vectors.
const VECTORS: usize = 2;
const CHUNK: usize = 16 * VECTORS;

/// Two channels of a slot, which may be the same one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Target {
    pub slot: u32,
    pub channels: [u16; 2],
}

/// One block of a lane, on its wire or still in its clip.
#[derive(Clone, Copy)]
pub(super) enum Signal<'a> {
    Float(&'a [f32; BLOCK_FRAMES]),
    Int(&'a [i16; BLOCK_FRAMES]),
}

impl<'a> Signal<'a> {
    /// The block that starts on this frame, if there is a whole one.
    #[inline(always)]
    pub fn within(samples: Samples<'a>, first: usize) -> Option<Self> {
        match samples {
            Samples::Float(samples) => samples.get(first..)?.first_chunk().map(Self::Float),
            Samples::Int(samples) => samples.get(first..)?.first_chunk().map(Self::Int),
        }
    }

    pub fn to_block(self) -> Block {
        match self {
            Self::Float(samples) => Block(*samples),
            Self::Int(samples) => Block(samples.map(Samples::to_float)),
        }
    }

    /// What a sample of 1 that [`load`](Self::load) gives is worth. It is a power of two, so a gain can take it in.
    #[inline(always)]
    fn unit(self) -> f32 {
        if let Self::Int(_) = self { Samples::to_float(1) } else { 1.0 }
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, chunk: usize) -> [f32x16<S>; VECTORS] {
        let mut vectors = [f32x16::splat(simd, 0.0); VECTORS];
        match self {
            Self::Float(samples) => {
                for (vector, samples) in
                    vectors.iter_mut().zip(samples.as_chunks::<CHUNK>().0[chunk].as_chunks::<16>().0)
                {
                    *vector = f32x16::from_slice(simd, samples);
                }
            }
            Self::Int(samples) => {
                let samples = &samples.as_chunks::<CHUNK>().0[chunk];
                // Spread over the mixing like this, it costs next to nothing.
                prefetch_beyond(&samples[0], BLOCK_FRAMES);
                for (vector, samples) in vectors.iter_mut().zip(samples.as_chunks::<16>().0) {
                    let (low, high) = i16x16::from_slice(simd, samples).widen();
                    *vector = low.combine(high).to_float();
                }
            }
        }
        vectors
    }
}

#[derive(Clone, Copy)]
struct Row<'a> {
    signal: Signal<'a>,

    ends: [f32; 2],
    changes: [f32; 2],
}

/// Lanes that wait to be mixed. [`mix`](Self::mix) must be called after the last.
pub(super) struct Mixdown<'a, S> {
    simd: S,
    target: Target,
    rows: [Row<'a>; LANES],
    len: usize,
    /// Some row's gain is on a ramp.
    is_moving: bool,
}

impl<'a, S: Simd> Mixdown<'a, S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let unused = Row { signal: Signal::Int(&[0; _]), ends: [0.0; 2], changes: [0.0; 2] };
        Self { simd, target: Target::default(), rows: [unused; LANES], len: 0, is_moving: false }
    }

    /// Makes room for a lane that goes to this target.
    #[inline(always)]
    pub fn turn_to(&mut self, target: Target, destinations: &mut Destinations) {
        if self.target != target || self.len >= LANES {
            self.mix(destinations);
            self.target = target;
        }
    }

    /// Adds that lane, with a gain for each of the target's channels. If those are one, only the first gain counts.
    #[inline(always)]
    pub fn add(&mut self, signal: Signal<'a>, [first, second]: [Ramp; 2]) {
        let unit = signal.unit();
        self.is_moving |= !(first.is_steady() & second.is_steady());
        self.rows[self.len % LANES] = Row {
            signal,

            ends: [first.end * unit, second.end * unit],
            changes: [(first.end - first.start) * unit, (second.end - second.start) * unit],
        };
        self.len += 1;
    }

    #[inline(always)]
    pub fn mix(&mut self, destinations: &mut Destinations) {
        let rows = &self.rows[..std::mem::take(&mut self.len)];
        if !rows.is_empty() {
            match std::mem::take(&mut self.is_moving) {
                true => mix_rows::<S, true>(self.simd, rows, self.target, destinations),
                false => mix_rows::<S, false>(self.simd, rows, self.target, destinations),
            }
        }
    }
}

#[inline(never)]
fn mix_rows<S: Simd, const IS_MOVING: bool>(
    simd: S,
    rows: &[Row<'_>],
    target: Target,
    destinations: &mut Destinations,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (channels, mut is_stale) = destinations.claim(target.slot);
            let width = if target.channels[0] == target.channels[1] { 1 } else { 2 };
            let covers_all =
                channels.len() == width && target.channels.iter().all(|&channel| usize::from(channel) < width);
            if is_stale && !covers_all {
                channels.fill(Block::SILENT);
                is_stale = false;
            }
            if let Ok(pair) = channels.get_disjoint_mut(target.channels.map(usize::from)) {
                add_rows::<S, IS_MOVING, 2>(simd, rows, pair, is_stale);
            } else if let Some(channel) = channels.get_mut(usize::from(target.channels[0])) {
                add_rows::<S, IS_MOVING, 1>(simd, rows, [channel], is_stale);
            }
        },
    );
}

#[inline(always)]
fn add_rows<S: Simd, const IS_MOVING: bool, const CHANNELS: usize>(
    simd: S,
    rows: &[Row<'_>],
    mut channels: [&mut Block; CHANNELS],
    is_stale: bool,
) {
    for chunk in 0..BLOCK_FRAMES / CHUNK {
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; CHANNELS];
        for (sums, channel) in sums.iter_mut().zip(&channels).filter(|_| !is_stale) {
            *sums = Signal::Float(channel).load(simd, chunk);
        }
        for row in rows {
            let samples = row.signal.load(simd, chunk);
            let remaining = Signal::Float(&Ramp::REMAINING).load(simd, chunk);
            for (side, sums) in sums.iter_mut().enumerate() {
                let end = f32x16::splat(simd, row.ends[side]);
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum += samples[vector] * if IS_MOVING { end - remaining[vector] * row.changes[side] } else { end };
                }
            }
        }
        for (sums, channel) in sums.iter().zip(&mut channels) {
            for (sum, output) in sums.iter().zip(channel.as_chunks_mut::<CHUNK>().0[chunk].as_chunks_mut::<16>().0) {
                sum.store_slice(output);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use tonegraph_graph::Layout;

    use super::*;
    use crate::simd::twins::*;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn a_mixdown_matches_adding_its_lanes_one_by_one(
            seed: u64,
            channels in [0u16..2, 0u16..2],
            lanes in vec((any::<bool>(), any::<bool>(), any::<[[i8; 2]; 2]>()), 1..40),
        ) {
            let floats = noise(seed, 2 * BLOCK_FRAMES);
            let ints: Vec<_> = floats.iter().map(|&sample| Samples::to_int(sample)).collect();
            for level in levels() {
                let mut twin = [Block::SILENT; 2];
                let mut destinations = Destinations::with_capacity(1);
                destinations.exchange(0, Layout::Stereo, &mut twin.to_vec());
                dispatch!(level, simd => {
                    let mut mixdown = Mixdown::new(simd);
                    for (first, &(is_int, is_steady, gains)) in lanes.iter().enumerate() {
                        let samples = if is_int { Samples::Int(&ints) } else { Samples::Float(&floats) };
                        let signal = Signal::within(samples, first).unwrap();
                        let gains = gains.map(|ends| ends.map(|end| f32::from(end) / 77.0));
                        let gains = gains.map(|[start, end]| Ramp { start: if is_steady { end } else { start }, end });
                        mixdown.turn_to(Target { slot: 0, channels }, &mut destinations);
                        mixdown.add(signal, gains);
                        twin[usize::from(channels[0])].add_scaled(&signal.to_block(), gains[0]);
                        if channels[1] != channels[0] {
                            twin[usize::from(channels[1])].add_scaled(&signal.to_block(), gains[1]);
                        }
                    }
                    mixdown.mix(&mut destinations);
                });
                prop_assert_eq!(destinations.mix(0), Some(&twin[..]));
            }
        }
    }
}
