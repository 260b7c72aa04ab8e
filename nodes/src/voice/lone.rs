//! Runs voices' stages for a single node, so that the node and a voice share their code and sound the same.

use tonegraph_graph::voice::{
    Course, Destinations, InputRules, LANES, Packet, PacketProcessor, PacketState, VoiceStage,
};
use tonegraph_graph::{Block, Layout, NodeError, Ramp, Setup};

const MIX: u32 = 0;
const REVERB: u32 = 1;

/// One voice with a lane for each channel, and a mix of its own.
pub(crate) struct LoneVoice {
    stages: Vec<Box<dyn PacketProcessor>>,
    packets: Vec<PacketState>,
    wire: Box<[Block; LANES]>,
    destinations: Destinations,
    channels: usize,
}

impl LoneVoice {
    pub fn new(stages: &[&dyn VoiceStage], input: Layout, output: Layout, setup: &Setup) -> Result<Self, NodeError> {
        let channels = input.channels();
        let mut packets = vec![PacketState::default(); channels.div_ceil(LANES)];
        for channel in 0..channels {
            let packet = &mut packets[channel / LANES];
            packet.active.insert(channel % LANES);
            packet.placed.insert(channel % LANES);
            packet.lanes[channel % LANES].channel = channel as u8;
            packet.lanes[channel % LANES].layout = input;
        }
        let mut destinations = Destinations::with_capacity(2);
        destinations.exchange(MIX, output, &mut vec![Block::SILENT; output.channels()]);
        destinations.exchange(REVERB, Layout::Mono, &mut vec![Block::SILENT]);
        destinations.set_rules(MIX, InputRules { reverb: Some(REVERB), ..InputRules::default() });
        let lanes = packets.len() * LANES;
        let stages = stages.iter().map(|stage| stage.prepare(setup, lanes)).collect::<Result<_, _>>()?;
        Ok(Self { stages, packets, wire: Box::default(), destinations, channels })
    }

    /// About how much memory one takes.
    pub const BYTES: usize = 4 * size_of::<[Block; LANES]>();

    /// Runs the stages, and gives `filtered` each channel as they leave it.
    pub fn run(&mut self, course: &Course, inputs: &[Block], mut filtered: impl FnMut(usize, &Block)) {
        self.destinations.clear();
        for (index, (state, inputs)) in self.packets.iter_mut().zip(inputs.chunks(LANES)).enumerate() {
            self.wire[..inputs.len()].copy_from_slice(inputs);
            self.wire[inputs.len()..inputs.len().next_multiple_of(8)].fill(Block::SILENT);
            state.courses[..inputs.len()].fill(*course);
            let mut packet = Packet::new(index, state, &mut self.wire, &mut self.destinations);
            for stage in &mut self.stages {
                stage.process(&mut packet);
            }
            for (lane, samples) in self.wire[..inputs.len()].iter().enumerate() {
                filtered(index * LANES + lane, samples);
            }
        }
    }

    /// Adds what the stages have mixed.
    pub fn add_mix(&self, outputs: &mut [Block]) {
        self.add(MIX, outputs);
    }

    /// Adds what they have sent to the reverb.
    pub fn add_reverb_feed(&self, outputs: &mut [Block]) {
        self.add(REVERB, outputs);
    }

    fn add(&self, slot: u32, outputs: &mut [Block]) {
        for (output, mix) in outputs.iter_mut().zip(self.destinations.mix(slot).unwrap_or_default()) {
            output.add_scaled(mix, Ramp::UNITY);
        }
    }

    pub fn reset(&mut self) {
        for stage in &mut self.stages {
            for lane in 0..self.channels {
                stage.start(lane);
            }
        }
    }
}
