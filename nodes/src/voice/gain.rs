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
        for (owed, lane) in packet.owed_gain.iter_mut().zip(packet.lanes.iter()) {
            *owed = owed.times(lane.gain);
        }
    }
}
