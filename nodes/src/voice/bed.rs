//! Mixes the voices that have no binaural filter of their own into their bus's ambisonic bed.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use tonegraph_graph::voice::{Destinations, LANES, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp, Setup};

use super::as_point;
use super::binaural::must_turn;
use crate::simd::level;
use crate::spatial::harmonics::{CHANNELS, point};

pub(super) struct Bed;

impl VoiceStage for Bed {
    fn kind(&self) -> &str {
        "bed"
    }

    fn side_input(&self) -> Option<&str> {
        Some("/bed/in")
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(BedProcessor { aims: vec![None; lanes], rows: Box::default(), level: level(setup.simd) }))
    }
}

type Harmonics = [f32; CHANNELS];

struct BedProcessor {
    /// Each lane's direction, and its gains for that.
    aims: Vec<Option<([f32; 3], Harmonics)>>,
    rows: Box<Rows>,
    level: Level,
}

/// A lane that turns takes two.
const ROWS: usize = 2 * LANES;

/// Signals for one bed, with their gains. One pass over each channel serves them all.
#[derive(Default)]
struct Rows {
    bed: u32,
    signals: [Block; ROWS],
    gains: [Harmonics; ROWS],
    len: usize,
}

impl PacketProcessor for BedProcessor {
    fn start(&mut self, lane: usize) {
        self.aims[lane] = None;
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        dispatch!(self.level, simd => self.encode(simd, packet));
    }
}

impl BedProcessor {
    #[inline(always)]
    fn encode<S: Simd>(&mut self, simd: S, packet: &mut Packet<'_>) {
        for index in packet.placed {
            let lane = &packet.lanes[index];
            let course = &packet.courses[index];
            let aim = &mut self.aims[packet.index * LANES + index];
            let gain = as_point(lane, packet.owed_gain[index].times(course.ramp(|placement| placement.bed)));
            if gain == Ramp::ZERO {
                *aim = None;
                continue;
            }
            let before = aim.take_if(|(aimed, _)| must_turn(*aimed, course));
            let (_, now) = aim.get_or_insert_with(|| (course.now.direction, point(course.now.direction)));
            for (slot, gain) in lane.shares(gain) {
                let Some(bed) = packet.destinations.rules(slot).bed else { continue };
                if bed != self.rows.bed || self.rows.len + 2 > ROWS {
                    self.rows.mix(simd, packet.destinations);
                }
                self.rows.push(bed, &packet.wire[index], gain, *now);
                if let Some((_, before)) = &before {
                    let difference = std::array::from_fn(|channel| before[channel] - now[channel]);
                    self.rows.push(bed, &packet.wire[index], Ramp { end: 0.0, ..gain }, difference);
                }
            }
        }
        self.rows.mix(simd, packet.destinations);
    }
}

impl Rows {
    #[inline(always)]
    fn push(&mut self, bed: u32, samples: &Block, gain: Ramp, gains: Harmonics) {
        for (frame, (scaled, sample)) in self.signals[self.len].iter_mut().zip(samples.iter()).enumerate() {
            *scaled = sample * gain.at(frame);
        }
        self.bed = bed;
        self.gains[self.len] = gains;
        self.len += 1;
    }

    #[inline(always)]
    fn mix<S: Simd>(&mut self, simd: S, destinations: &mut Destinations) {
        let len = std::mem::take(&mut self.len);
        if len == 0 {
            return;
        }
        let (channels, is_stale) = destinations.claim(self.bed);
        let (pairs, odd_one) = channels.as_chunks_mut::<2>();
        if is_stale {
            odd_one.fill(Block::SILENT);
        }
        // Two channels at once, so that each sample is loaded half as often.
        for (pair, outputs) in pairs.iter_mut().enumerate() {
            for first in (0..BLOCK_FRAMES).step_by(32) {
                let mut sums = [[f32x8::splat(simd, 0.0); 4]; 2];
                for (sums, output) in sums.iter_mut().zip(&*outputs).filter(|_| !is_stale) {
                    for (sum, output) in sums.iter_mut().zip(output[first..][..32].as_chunks::<8>().0) {
                        *sum = f32x8::from_slice(simd, output);
                    }
                }
                for (signal, gains) in self.signals[..len].iter().zip(&self.gains) {
                    let Some(&[one, other]) = gains.as_chunks::<2>().0.get(pair) else { break };
                    for (vector, samples) in signal[first..][..32].as_chunks::<8>().0.iter().enumerate() {
                        let samples = f32x8::from_slice(simd, samples);
                        sums[0][vector] += samples * one;
                        sums[1][vector] += samples * other;
                    }
                }
                for (sums, output) in sums.iter().zip(&mut *outputs) {
                    for (sum, output) in sums.iter().zip(output[first..][..32].as_chunks_mut::<8>().0) {
                        sum.store_slice(output);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tonegraph_graph::Layout;

    use super::*;
    use crate::simd::twins::*;

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn mixing_rows_matches_adding_them_one_by_one(seed: u64, len in 1..=LANES) {
                let row = |row: u64| (Block(noise(seed ^ row, BLOCK_FRAMES).try_into().unwrap()), noise(!seed ^ row, CHANNELS));
                for level in levels() {
                    let mut rows = Rows::default();
    let mut destinations = Destinations::with_capacity(1);
    let mut twin = [Block::SILENT; CHANNELS];
                    destinations.exchange(0, Layout::Discrete(16), &mut twin.to_vec());
                    for (signal, gains) in (0..len as u64).map(row) {
                        for (channel, &gain) in twin.iter_mut().zip(&gains) {
    channel.add_scaled(&signal, Ramp::steady(gain));
    }
                        rows.push(0, &signal, Ramp::UNITY, gains.try_into().unwrap());
                    }
                    dispatch!(level, simd => rows.mix(simd, &mut destinations));
                    prop_assert_eq!(destinations.mix(0), Some(&twin[..]));
                }
            }
        }
}
