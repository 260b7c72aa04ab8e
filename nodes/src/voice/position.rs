//! Pans each positional voice among the speakers, and leaves its direct share to the panner.

use super::mixdown::{Mixdown, Signal, Target};
use fearless_simd::{Level, Simd, dispatch};
use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{Layout, NodeError, Ramp, Setup};

use super::as_point;
use super::width::Width;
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

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PositionProcessor { width: Width::new(setup.sample_rate, lanes), level: level(setup.simd) }))
    }
}

struct PositionProcessor {
    width: Width,
    level: Level,
}

impl PacketProcessor for PositionProcessor {
    fn start(&mut self, lane: usize) {
        self.width.release(lane);
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        for index in packet.placed {
            let course = &packet.courses[index];
            if course.has_propagation() && course.ramp(|placement| placement.propagation.width) != Ramp::ZERO {
                self.width.mix(packet, index, packet.owed_gain[index]);
            }
        }
        dispatch!(self.level, simd => pan(simd, packet));
    }
}

#[inline(always)]
fn pan<S: Simd>(simd: S, packet: &mut Packet<'_>) {
    let mut mixdown = Mixdown::new(simd);
    for index in packet.placed {
        let lane = &packet.lanes[index];
        let course = &packet.courses[index];
        let owed = packet.owed_gain[index];
        packet.owed_gain[index] = owed.times(course.ramp(|placement| placement.direct));
        lane.each_share(
            Ramp::UNITY,
            #[inline(always)]
            |slot, share| {
                let has_bed = packet.destinations.rules(slot).bed.is_some();
                let gain = as_point(lane, owed.times(course.ramp(|placement| placement.panned(has_bed)))).times(share);
                if gain == Ramp::ZERO {
                    return;
                }
                let layout = packet.destinations.layout(slot);
                if layout == Layout::Stereo {
                    mixdown.turn_to(Target { slot, channels: [0, 1] }, packet.destinations);
                    let [left_start, left_end, right_start, right_end] =
                        speakers::pan_pairs(simd, course.ramp(|placement| placement.direction[0]));
                    let to_left = gain.times(Ramp { start: left_start, end: left_end });
                    let to_right = gain.times(Ramp { start: right_start, end: right_end });
                    mixdown.add(Signal::Float(&packet.wire[index]), [to_left, to_right]);
                    return;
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
            },
        );
    }
    mixdown.mix(packet.destinations);
}
