//! Each positional voice's feed to the reverb.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{NodeError, Ramp, Setup};

use super::as_point;
use crate::simd::level;

pub(crate) struct ReverbSend;

impl VoiceStage for ReverbSend {
    fn kind(&self) -> &str {
        "reverb_send"
    }

    fn side_input(&self) -> Option<&str> {
        Some("/reverb/in")
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, _: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(SendProcessor(level(setup.simd))))
    }
}

struct SendProcessor(Level);

impl PacketProcessor for SendProcessor {
    fn process(&mut self, packet: &mut Packet<'_>) {
        dispatch!(self.0, _ => send(packet));
    }
}

#[inline(always)]
fn send(packet: &mut Packet<'_>) {
    for index in packet.placed {
        let lane = &packet.lanes[index];
        let send = packet.courses[index].ramp(|placement| placement.reverb);
        for (slot, gain) in lane.shares(as_point(lane, packet.owed_gain[index].times(send))) {
            if let Some(reverb) = packet.destinations.rules(slot).reverb.filter(|_| gain != Ramp::ZERO)
                && let [mono] = packet.destinations.mix_into(reverb)
            {
                mono.add_scaled(&packet.wire[index], gain);
            }
        }
    }
}
