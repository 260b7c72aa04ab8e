//! Pans each positional voice among the speakers, and leaves its direct share to the panner.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{NodeError, Ramp, Setup};

use super::as_point;
use crate::simd::level;
use crate::spatial::speakers;

pub(super) struct Position;

impl VoiceStage for Position {
    fn kind(&self) -> &str {
        "position"
    }

    fn prepare(&self, setup: &Setup, _: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PositionProcessor(level(setup.simd))))
    }
}

struct PositionProcessor(Level);

impl PacketProcessor for PositionProcessor {
    fn process(&mut self, packet: &mut Packet<'_>) {
        if !packet.placed.is_empty() {
            dispatch!(self.0, _ => pan(packet));
        }
    }
}

#[inline(always)]
fn pan(packet: &mut Packet<'_>) {
    for index in packet.placed {
        let (lane, course, owed) = (&packet.lanes[index], &packet.courses[index], packet.owed_gain[index]);
        packet.owed_gain[index] = owed.times(course.ramp(|placement| placement.direct));
        let gain = as_point(lane, owed.times(course.ramp(|placement| placement.speakers)));
        if gain == Ramp::ZERO {
            continue;
        }
        for (slot, gain) in lane.shares(gain) {
            let layout = packet.destinations.layout(slot);
            let (starts, ends) =
                (speakers::pan(layout, course.before.direction), speakers::pan(layout, course.now.direction));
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
