//! Spreads the reading of clips over threads, for offline rendering.
//!
//! Each group of packets is resampled into wires of its own. The mixing stays on one thread and in its usual order, so
//! the threads change no bit.

use rayon::prelude::*;
use tonegraph_graph::voice::{Destinations, LANES, LaneSet, Packet, PacketProcessor, PacketState, VoiceTemplate};
use tonegraph_graph::{Block, Layout, NodeError};

use crate::settings::Settings;

/// Fewer would cost more to hand over than to read.
const PACKETS_PER_GROUP: usize = 4;

/// A packet after its first stage.
#[derive(Clone, Default)]
pub(super) struct Read {
    wire: [Block; LANES],
    ended: LaneSet,
    end_offsets: [u8; LANES],
}

impl Read {
    pub fn resume<'a>(
        &'a mut self,
        index: usize,
        state: &'a mut PacketState,
        destinations: &'a mut Destinations,
    ) -> Packet<'a> {
        let mut packet = Packet::new(index, state, &mut self.wire, destinations);
        packet.ended = self.ended;
        packet.end_offsets = self.end_offsets;
        packet
    }
}

pub(super) struct ParallelReader {
    sources: Vec<Box<dyn PacketProcessor>>,
    reads: Vec<Read>,
}

impl ParallelReader {
    /// Runs on the control side.
    pub fn new(template: &VoiceTemplate, settings: &Settings, packets: usize) -> Result<Option<Self>, NodeError> {
        let Some(source) = template.stages().next().filter(|source| settings.is_parallel && source.is_stateless())
        else {
            return Ok(None);
        };
        let setup = settings.setup(source.kind(), Layout::Mono);
        let sources =
            (0..packets.div_ceil(PACKETS_PER_GROUP)).map(|_| source.prepare(&setup, 0)).collect::<Result<_, _>>()?;
        Ok(Some(Self { sources, reads: vec![Read::default(); packets] }))
    }

    /// Gives `None`, and does nothing, if there is only one group.
    pub fn read(&mut self, packets: &mut [PacketState]) -> Option<&mut [Read]> {
        if packets.len() <= PACKETS_PER_GROUP {
            return None;
        }
        let groups = packets.par_chunks_mut(PACKETS_PER_GROUP).zip(self.reads.par_chunks_mut(PACKETS_PER_GROUP));
        groups.zip(&mut self.sources).for_each(|((packets, reads), source)| {
            for (state, read) in packets.iter_mut().zip(reads) {
                let mut nowhere = Destinations::default();
                let mut packet = Packet::new(0, state, &mut read.wire, &mut nowhere);
                source.process(&mut packet);
                read.ended = packet.ended;
                read.end_offsets = packet.end_offsets;
            }
        });
        Some(&mut self.reads)
    }
}
