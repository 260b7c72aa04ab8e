//! Each positional voice's feed to the reverb.

use super::mixdown::{Mixdown, Signal, Target};
use fearless_simd::{Level, Simd, dispatch};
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
        dispatch!(self.0, simd => send(simd, packet));
    }
}

#[inline(always)]
fn send<S: Simd>(simd: S, packet: &mut Packet<'_>) {
    let mut mixdown = Mixdown::new(simd);
    for index in packet.placed {
        let lane = &packet.lanes[index];
        let send = packet.courses[index].ramp(|placement| placement.reverb);
        let gain = as_point(lane, packet.owed_gain[index].times(send));
        if gain == Ramp::ZERO {
            continue;
        }
        lane.each_share(
            gain,
            #[inline(always)]
            |slot, gain| {
                if let Some(reverb) = packet.destinations.rules(slot).reverb {
                    mixdown.turn_to(Target { slot: reverb, channels: [0; 2] }, packet.destinations);
                    mixdown.add(Signal::Float(&packet.wire[index]), [gain; 2]);
                }
            },
        );
    }
    mixdown.mix(packet.destinations);
}
