//! One step of a voice template, which runs on packets.

use super::Packet;
use crate::{NodeError, Param, Processor, Setup};

/// The control-side description of one step of a [`VoiceTemplate`](super::VoiceTemplate).
pub trait VoiceStage: Send + Sync + 'static {
    /// Its name in dumps and events.
    fn kind(&self) -> &str;

    /// Its fixed settings, as `key=value` pairs for the dump.
    fn settings(&self) -> String {
        String::new()
    }

    /// The numbers that each voice can set and tween, with their defaults.
    fn params(&self) -> Vec<Param> {
        Vec::new()
    }

    /// For how many frames a voice must go on after its clip has ended.
    fn tail_frames(&self, _sample_rate: u32) -> u32 {
        0
    }

    /// For the dump: how the names end of the voice inputs that it feeds, if those are not where voices are played.
    fn side_input(&self) -> Option<&str> {
        None
    }

    /// Whether it has nothing to do for a packet that has no placed lane.
    fn needs_placement(&self) -> bool {
        false
    }

    /// Whether it can do without the wires of the lanes in [`Packet::in_clips`].
    fn reads_from_clips(&self) -> bool {
        false
    }

    /// Whether its processor keeps nothing between blocks, so that any copy of it can take any packet.
    fn is_stateless(&self) -> bool {
        false
    }

    /// For the stage that reads clips: has a source of a voice's graph read in the same way, at the voice's pitch and from its
    /// first frame. The source has this many channels of audio, and no more parameters and inputs than `values`.
    fn resample(
        &self,
        source: Box<dyn Processor>,
        _channels: usize,
        _values: usize,
        _setup: &Setup,
    ) -> Box<dyn Processor> {
        source
    }

    /// About how much memory that takes.
    fn resampled_bytes(&self, _channels: usize) -> usize {
        0
    }

    /// Builds the processor, with state for `lanes` lanes.
    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError>;
}

/// The render-side half of a [`VoiceStage`]. It must not allocate, lock or wait.
pub trait PacketProcessor: Send + 'static {
    /// A new voice is about to use this lane, counted across all packets.
    fn start(&mut self, _lane: usize) {}

    /// Renders one block of the packet's active lanes.
    fn process(&mut self, packet: &mut Packet<'_>);
}
