//! Pans each lane and mixes it into its destination.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::{Destinations, LANES, Lane, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp, Setup};

use crate::mixing::pan_route;
use crate::simd::level;

pub(crate) struct Panner;

impl VoiceStage for Panner {
    fn kind(&self) -> &str {
        "pan"
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PanProcessor { level: level(setup.simd), pannings: vec![None; lanes] }))
    }
}

struct PanProcessor {
    level: Level,
    pannings: Vec<Option<Panning>>,
}

/// Where a lane was mixed at the end of the last block.
#[derive(Clone, Copy)]
struct Panning {
    pan: f32,
    target: Target,
    gains: [f32; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Target {
    destination: u32,
    channels: [u16; 2],
}

impl Panning {
    fn of(lane: &Lane, pan: f32, destination: u32, destinations: &Destinations) -> Self {
        let route = pan_route(lane.layout, lane.channel.into(), destinations.layout(destination), pan);
        let target = Target { destination, channels: route.map(|(channel, _)| channel as u16) };
        Self { pan, target, gains: route.map(|(_, gain)| gain) }
    }

    /// Mixes one lane, whose channel gains were `from` at the end of the last block.
    #[inline(always)]
    fn mix(self, from: [f32; 2], gain: Ramp, samples: &Block, destinations: &mut Destinations) {
        let channels = destinations.mix_into(self.target.destination);
        for (side, channel) in self.target.channels.into_iter().enumerate() {
            let gain = gain.times(Ramp { start: from[side], end: self.gains[side] });
            if let Some(channel) = channels.get_mut(usize::from(channel)).filter(|_| gain != Ramp::ZERO) {
                channel.add_scaled(samples, gain);
            }
        }
    }

    /// The same, if the lane stays where it was until a frame of this block.
    #[cold]
    fn mix_from_frame(
        self,
        offset: usize,
        from: [f32; 2],
        gain: Ramp,
        samples: &Block,
        destinations: &mut Destinations,
    ) {
        Self { gains: from, ..self }.mix(from, gain, samples, destinations);
        let progress = |frame: usize| (frame + 1).saturating_sub(offset) as f32 / (BLOCK_FRAMES - offset) as f32;
        let moving = Block(std::array::from_fn(|frame| samples[frame] * progress(frame)));
        let change = [self.gains[0] - from[0], self.gains[1] - from[1]];
        Self { gains: change, ..self }.mix(change, gain, &moving, destinations);
    }
}

impl PacketProcessor for PanProcessor {
    fn start(&mut self, lane: usize) {
        self.pannings[lane] = None;
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        let pannings = &mut self.pannings[packet.index * LANES..][..LANES];
        dispatch!(self.level, _ => mix_lanes(pannings, packet));
    }
}

#[inline(always)]
fn mix_lanes(pannings: &mut [Option<Panning>], packet: &mut Packet<'_>) {
    let mut batch = Batch::default();
    for index in packet.active {
        let lane = &packet.lanes[index];
        let owed = packet.owed_gain[index];
        if owed == Ramp::ZERO {
            pannings[index] = None;
            continue;
        }
        let before = pannings[index].filter(|before| before.target.destination == lane.destination);
        let pan_before = pannings[index].map_or(lane.pan, |before| before.pan);
        let now = match before {
            Some(before) if before.pan == lane.pan => before,
            _ => *pannings[index].insert(Panning::of(lane, lane.pan, lane.destination, packet.destinations)),
        };
        let from = match before {
            Some(before) => before.gains,
            None => Panning::of(lane, pan_before, lane.destination, packet.destinations).gains,
        };
        let is_steady = owed.is_steady() && from == now.gains && lane.leaving.is_none();
        let is_batched = is_steady && now.target.channels[0] != now.target.channels[1];
        if !is_batched || batch.target != now.target || batch.len == Batch::CAPACITY {
            batch.mix(packet);
        }
        if is_batched {
            batch.push(now.target, index, [now.gains[0] * owed.end, now.gains[1] * owed.end]);
            continue;
        }
        let lane = &packet.lanes[index];
        let samples = &packet.wire[index];
        let mut arrived = Ramp::UNITY;
        if let Some((old, left)) = lane.leaving {
            let [before, now] = [pan_before, lane.pan].map(|pan| Panning::of(lane, pan, old, packet.destinations));
            now.mix(before.gains, owed.times(left), samples, packet.destinations);
            arrived = Ramp { start: 1.0 - left.start, end: 1.0 - left.end };
        }
        let gain = owed.times(arrived);
        match lane.pan_offset {
            0 => now.mix(from, gain, samples, packet.destinations),
            offset => now.mix_from_frame(offset.into(), from, gain, samples, packet.destinations),
        }
    }
    batch.mix(packet);
}

/// Steady lanes that feed the same two channels. One pass over those serves them all, and adds in lane order.
#[derive(Default)]
struct Batch {
    target: Target,
    lanes: [(usize, [f32; 2]); Self::CAPACITY],
    len: usize,
}

impl Batch {
    const CAPACITY: usize = 4;

    #[inline(always)]
    fn push(&mut self, target: Target, lane: usize, gains: [f32; 2]) {
        self.target = target;
        self.lanes[self.len] = (lane, gains);
        self.len += 1;
    }

    #[inline(always)]
    fn mix(&mut self, packet: &mut Packet<'_>) {
        if self.len == 0 {
            return;
        }
        let len = std::mem::take(&mut self.len);
        let channels = packet.destinations.mix_into(self.target.destination);
        let Ok([left, right]) = channels.get_disjoint_mut(self.target.channels.map(usize::from)) else { return };
        if len == Self::CAPACITY {
            add_lanes(&self.lanes, packet.wire, left, right);
        } else {
            for &lane in &self.lanes[..len] {
                add_lanes(&[lane], packet.wire, left, right);
            }
        }
    }
}

#[inline(always)]
fn add_lanes<const N: usize>(
    lanes: &[(usize, [f32; 2]); N],
    wire: &[Block; LANES],
    left: &mut Block,
    right: &mut Block,
) {
    for frame in 0..BLOCK_FRAMES {
        let mut sums = [left[frame], right[frame]];
        for &(lane, gains) in lanes {
            let sample = wire[lane % LANES][frame];
            sums = [sums[0] + sample * gains[0], sums[1] + sample * gains[1]];
        }
        [left[frame], right[frame]] = sums;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn a_batch_matches_adding_its_lanes_one_by_one(seed: u64, lanes in any::<[(u8, [i8; 2]); Batch::CAPACITY]>()) {
                let wire: [Block; LANES] = std::array::from_fn(|lane| Block(noise(seed ^ lane as u64, BLOCK_FRAMES).try_into().unwrap()));
                let lanes = lanes.map(|(lane, gains)| (usize::from(lane) % LANES, gains.map(|gain| f32::from(gain) / 77.0)));
    let mut twin = [Block::SILENT; 2];
                for (lane, gains) in lanes {
                    for (side, gain) in twin.iter_mut().zip(gains) {
    side.add_scaled(&wire[lane], Ramp::steady(gain));
    }
                }
                for level in levels() {
                    let [mut left, mut right] = [Block::SILENT; 2];
                    dispatch!(level, _ => add_lanes(&lanes, &wire, &mut left, &mut right));
                    prop_assert_eq!([left, right], twin);
                }
            }
        }
}
