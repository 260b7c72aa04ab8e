//! The world's filters in each voice. They are recursive, so they vectorise across lanes instead of along time.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};

use tonegraph_graph::voice::{LANES, Packet, PacketProcessor, Placement, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, NodeError, Setup};

use crate::simd::{across_lanes, level, load_groups, store_flushed};

const GROUPS: usize = LANES / 8;
/// A trace of DC keeps a filter's state from decaying into denormals within a block.
const BIAS: f32 = 1e-18;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FilterStage {
    /// A one-pole lowpass, for walls and air.
    Occlusion,
    /// Two one-pole lowpasses and two one-pole highpasses.
    Tone,
}

impl VoiceStage for FilterStage {
    fn kind(&self) -> &str {
        if *self == Self::Tone { "tone" } else { "occlusion" }
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        let states = vec![Default::default(); lanes / LANES];
        Ok(Box::new(FilterStageProcessor { kind: *self, level: level(setup.simd), states }))
    }
}

type PerLane = [f32; LANES];

struct FilterStageProcessor {
    kind: FilterStage,
    level: Level,
    /// For each packet, each pole's state.
    states: Vec<[PerLane; 4]>,
}

impl PacketProcessor for FilterStageProcessor {
    fn start(&mut self, lane: usize) {
        for state in self.states[lane / LANES].iter_mut() {
            state[lane % LANES] = 0.0;
        }
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        let states = &mut self.states[packet.index];
        match self.kind {
            FilterStage::Occlusion => dispatch!(self.level, simd => occlude(simd, &mut states[0], packet)),
            FilterStage::Tone => dispatch!(self.level, simd => colour(simd, states, packet)),
        }
    }
}

/// One value of each lane's placement, sample by sample.
pub(super) struct Sweep<S: Simd> {
    values: [f32x8<S>; GROUPS],
    steps: [f32x8<S>; GROUPS],
}

impl<S: Simd> Sweep<S> {
    #[inline(always)]
    pub fn of(simd: S, packet: &Packet<'_>, value: impl Fn(&Placement) -> f32) -> Self {
        let mut starts = [0.0; LANES];
        let mut steps = [0.0; LANES];
        for lane in packet.placed {
            let ramp = packet.courses[lane].ramp(&value);
            starts[lane] = ramp.start;
            steps[lane] = (ramp.end - ramp.start) / BLOCK_FRAMES as f32;
        }
        Self { values: load_groups(simd, &starts), steps: load_groups(simd, &steps) }
    }

    #[inline(always)]
    pub fn next(&mut self, group: usize) -> f32x8<S> {
        self.values[group] += self.steps[group];
        self.values[group]
    }
}

#[inline(always)]
fn is_neutral(packet: &Packet<'_>, value: impl Fn(&Placement) -> f32) -> bool {
    let mut lanes = packet.placed;
    lanes.all(|lane| value(&packet.courses[lane].before) == 0.0 && value(&packet.courses[lane].now) == 0.0)
}

#[inline(always)]
pub(super) fn placed_groups(packet: &Packet<'_>) -> [bool; GROUPS] {
    let [first, second] = packet.placed.0.to_le_bytes();
    [first != 0, second != 0]
}

/// At a pole of 0 it gives back exactly its input.
#[inline(always)]
fn lowpass<S: Simd>(state: &mut f32x8<S>, pole: f32x8<S>, input: f32x8<S>) -> f32x8<S> {
    *state = (input - pole * (input - BIAS)) + pole * *state;
    *state
}

#[inline(always)]
fn occlude<S: Simd>(simd: S, stored: &mut PerLane, packet: &mut Packet<'_>) {
    if is_neutral(packet, |placement| placement.occlusion) {
        return remember_last(stored, packet);
    }
    let mut pole = Sweep::of(simd, packet, |placement| placement.occlusion);
    let mut state = load_groups(simd, stored);
    let groups = placed_groups(packet);
    across_lanes(
        simd,
        packet.wire,
        groups,
        #[inline(always)]
        |group, _, input| lowpass(&mut state[group], pole.next(group), input),
    );
    store_flushed(state, stored);
}

#[inline(always)]
fn colour<S: Simd>(simd: S, stored: &mut [PerLane; 4], packet: &mut Packet<'_>) {
    if is_neutral(packet, |placement| placement.tone[0] + placement.tone[2]) {
        return;
    }
    let mut low = Sweep::of(simd, packet, |placement| placement.tone[0]);
    let mut high = Sweep::of(simd, packet, |placement| placement.tone[1]);
    let mut depth = Sweep::of(simd, packet, |placement| placement.tone[2]);
    let mut states = [
        load_groups(simd, &stored[0]),
        load_groups(simd, &stored[1]),
        load_groups(simd, &stored[2]),
        load_groups(simd, &stored[3]),
    ];
    let groups = placed_groups(packet);
    across_lanes(
        simd,
        packet.wire,
        groups,
        #[inline(always)]
        |group, _, input| {
            let low = low.next(group);
            let high = -high.next(group) + 1.0;
            let depth = depth.next(group);
            let once = lowpass(&mut states[0][group], low, input);
            let dull = lowpass(&mut states[1][group], low, once);
            let thinner = dull - depth * lowpass(&mut states[2][group], high, dull);
            thinner - depth * lowpass(&mut states[3][group], high, thinner)
        },
    );
    for (state, stored) in states.into_iter().zip(stored) {
        store_flushed(state, stored);
    }
}

/// What the filter would have been left with, so that it can set in without a click.
#[inline(always)]
fn remember_last(state: &mut PerLane, packet: &Packet<'_>) {
    for lane in packet.placed {
        state[lane] = packet.wire[lane][BLOCK_FRAMES - 1];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tonegraph_graph::Block;
    use tonegraph_graph::voice::{Course, Destinations, LaneSet, PacketState};

    use super::*;
    use crate::simd::twins::*;

    fn twin(input: &Block, [start, end]: [f32; 2]) -> Block {
        let mut pole = start;
        let mut state = 0.0;
        Block(input.map(|sample| {
            pole += (end - start) / BLOCK_FRAMES as f32;
            state = (sample - pole * (sample - BIAS)) + pole * state;
            state
        }))
    }

    proptest! {
            #![proptest_config(seeded())]
            #[test]
            fn filtering_across_lanes_matches_the_twin_and_spares_direct_lanes(seed: u64, placed: u16, poles in any::<[[u8; 2]; LANES]>()) {
                let poles = poles.map(|ends| ends.map(|end| f32::from(end) / 256.0));
                let inputs: [Block; LANES] = std::array::from_fn(|lane| Block(noise(seed ^ lane as u64, BLOCK_FRAMES).try_into().unwrap()));
                let mut state = PacketState { placed: LaneSet(placed), ..PacketState::default() };
                for (course, [start, end]) in state.courses.iter_mut().zip(poles) {
                    *course = Course::steady(Placement { occlusion: start, ..Placement::DIRECT });
                    course.now.occlusion = end;
                }
                for level in levels() {
                    let mut wire = inputs;
    let mut nowhere = Destinations::default();
                    dispatch!(level, simd => occlude(simd, &mut [0.0; LANES], &mut Packet::new(0, &mut state, &mut wire, &mut nowhere)));
                    for lane in 0..LANES {
                        prop_assert_eq!(wire[lane], if LaneSet(placed).contains(lane) { twin(&inputs[lane], poles[lane]) } else { inputs[lane] });
                    }
                }
            }
        }
}
