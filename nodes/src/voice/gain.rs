//! Each voice's own gain.

use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{NodeError, Setup};

pub(super) struct VoiceGain;

impl VoiceStage for VoiceGain {
    fn kind(&self) -> &str {
        "gain"
    }

    fn prepare(&self, _: &Setup, _: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(Self))
    }
}

impl PacketProcessor for VoiceGain {
    fn process(&mut self, packet: &mut Packet<'_>) {
        for lane in packet.active {
            packet.owed_gain[lane] = packet.owed_gain[lane].times(packet.lanes[lane].gain);
        }
    }
}
