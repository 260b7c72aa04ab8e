//! Runs voices' stages for a single node, so that the node and a voice share their code and sound the same.

use tonegraph_graph::voice::{
    Course, Destinations, InputRules, LANES, LaneSet, PATH_CHANNELS, Packet, PacketProcessor, PacketState, VoiceStage,
};
use tonegraph_graph::{Block, Layout, NodeError, Ramp, Setup};

const MIX: u32 = 0;
const REVERB: u32 = 1;
const PATHS: u32 = 2;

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
            packet.lanes[channel % LANES].gain = Ramp::UNITY;
        }
        let mut destinations = Destinations::with_capacity(3);
        destinations.exchange(MIX, output, &mut vec![Block::SILENT; output.channels()]);
        destinations.exchange(REVERB, Layout::Mono, &mut vec![Block::SILENT]);
        destinations.set_rules(MIX, InputRules { reverb: Some(REVERB), ..InputRules::default() });
        destinations.exchange(PATHS, Layout::Discrete(PATH_CHANNELS as u8), &mut vec![Block::SILENT; PATH_CHANNELS]);
        destinations.set_rules(REVERB, InputRules { feed: Some(PATHS), ..InputRules::default() });
        let lanes = packets.len() * LANES;
        let stages = stages.iter().map(|stage| stage.prepare(setup, lanes)).collect::<Result<_, _>>()?;
        Ok(Self { stages, packets, wire: Box::default(), destinations, channels })
    }

    /// Several mono voices that share a mix in the engine's layout. They are run by [`run_apart`](Self::run_apart).
    pub fn apart(stages: &[&dyn VoiceStage], voices: usize, setup: &Setup) -> Result<Self, NodeError> {
        let mut apart = Self::new(stages, Layout::Discrete(voices as u8), setup.engine_layout, setup)?;
        for lane in apart.packets.iter_mut().flat_map(|packet| &mut packet.lanes) {
            lane.channel = 0;
            lane.layout = Layout::Mono;
        }
        Ok(apart)
    }

    /// About how much memory one takes.
    pub const BYTES: usize = 12 * size_of::<[Block; LANES]>();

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

    /// Runs the stages for each voice that has a course. `read` gives its samples.
    pub fn run_apart(&mut self, courses: &[Option<Course>], mut read: impl FnMut(&Course, &mut Block)) {
        self.destinations.clear();
        for (index, (state, courses)) in self.packets.iter_mut().zip(courses.chunks(LANES)).enumerate() {
            if courses.iter().all(Option::is_none) {
                continue;
            }
            state.placed = LaneSet::default();
            for (lane, course) in courses.iter().enumerate() {
                let Some(course) = course else {
                    self.wire[lane] = Block::SILENT;
                    continue;
                };
                state.placed.insert(lane);
                state.courses[lane] = *course;
                read(course, &mut self.wire[lane]);
            }
            state.active = state.placed;
            let mut packet = Packet::new(index, state, &mut self.wire, &mut self.destinations);
            for stage in &mut self.stages {
                stage.process(&mut packet);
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

    /// Adds what they have sent to their own room and their echoes.
    pub fn add_paths_feed(&self, outputs: &mut [Block]) {
        self.add(PATHS, outputs);
    }

    fn add(&self, slot: u32, outputs: &mut [Block]) {
        for (output, mix) in outputs.iter_mut().zip(self.destinations.mix(slot).unwrap_or_default()) {
            output.add_scaled(mix, Ramp::UNITY);
        }
    }

    /// Has the stages forget one lane's past.
    pub fn start(&mut self, lane: usize) {
        for stage in &mut self.stages {
            stage.start(lane);
        }
    }

    pub fn reset(&mut self) {
        for lane in 0..self.channels {
            self.start(lane);
        }
    }
}
