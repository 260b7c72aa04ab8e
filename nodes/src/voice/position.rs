//! Pans each positional voice among the speakers, and leaves its direct share to the panner.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, Layout, NodeError, Ramp, Setup};

use super::as_point;
use crate::simd::level;
use crate::spatial::speakers;

pub(crate) struct Position;

impl VoiceStage for Position {
    fn kind(&self) -> &str {
        "position"
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, _: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PositionProcessor(level(setup.simd))))
    }
}

struct PositionProcessor(Level);

impl PacketProcessor for PositionProcessor {
    fn process(&mut self, packet: &mut Packet<'_>) {
        dispatch!(self.0, _ => pan(packet));
    }
}

#[inline(always)]
fn pan(packet: &mut Packet<'_>) {
    for index in packet.placed {
        let lane = &packet.lanes[index];
        let course = &packet.courses[index];
        let owed = packet.owed_gain[index];
        packet.owed_gain[index] = owed.times(course.ramp(|placement| placement.direct));
        for (slot, share) in lane.shares(Ramp::UNITY) {
            let has_bed = packet.destinations.rules(slot).bed.is_some();
            let gain = as_point(lane, owed.times(course.ramp(|placement| placement.panned(has_bed)))).times(share);
            if gain == Ramp::ZERO {
                continue;
            }
            let layout = packet.destinations.layout(slot);
            if let (Layout::Stereo, [left, right]) = (layout, packet.destinations.mix_into(slot)) {
                let [left_start, right_start] = speakers::pan_pair(course.before.direction);
                let [left_end, right_end] = speakers::pan_pair(course.now.direction);
                let to_left = gain.times(Ramp { start: left_start, end: left_end });
                let to_right = gain.times(Ramp { start: right_start, end: right_end });
                add_to_both(&packet.wire[index], left, right, [to_left, to_right]);
                continue;
            }
            let starts = speakers::pan(layout, course.before.direction);
            let ends = speakers::pan(layout, course.now.direction);
            for (channel, (start, end)) in
                packet.destinations.mix_into(slot).iter_mut().zip(starts.into_iter().zip(ends))
            {
                if start != 0.0 || end != 0.0 {
                    channel.add_scaled(&packet.wire[index], gain.times(Ramp { start, end }));
                }
            }
        }
    }
}

#[inline(always)]
fn add_to_both(samples: &Block, left: &mut Block, right: &mut Block, [to_left, to_right]: [Ramp; 2]) {
    for frame in 0..BLOCK_FRAMES {
        left[frame] += samples[frame] * to_left.at(frame);
        right[frame] += samples[frame] * to_right.at(frame);
    }
}
