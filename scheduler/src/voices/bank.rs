//! One template's processors and lanes.

use basedrop::Owned;
use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::Head;
use tonegraph_graph::voice::{
    Course, Destinations, LANES, Lane, LaneSet, MAX_VOICE_PARAMS, Packet, PacketProcessor, PacketState, Placement,
    Sends, VoiceTemplate,
};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp};

use super::graph_stage::{GraphStage, VoiceLanes, feed_heir};
use super::parallel_reader::ParallelReader;
use crate::event::Fault;
use crate::settings::Settings;
use crate::voice_graph::{Instance, Progress};

pub(crate) struct Bank {
    stages: Vec<RunningStage>,
    packets: Vec<PacketState>,
    notes: Vec<PacketNotes>,
    /// For each lane in use, its voice, and the lane of that voice's next channel.
    holders: Vec<Holder>,
    /// At the first lane of each voice that has a graph. All its lanes are in that packet.
    instances: Vec<Option<Owned<Instance>>>,
    level: Level,
    free_lanes: usize,
    /// No packet from here on is in use.
    packets_in_use: usize,
    reader: Option<ParallelReader>,
    /// No stage needs the wire of a direct lane that plays its clip unaltered.
    mixes_from_clips: bool,
    pub tail_frames: u32,
    pub params: usize,
}

struct RunningStage {
    processor: Box<dyn PacketProcessor>,
    first_param: usize,
    needs_placement: bool,
    next_fault_report: u64,
}

#[derive(Clone, Copy, Default)]
struct PacketNotes {
    /// Where its first lane went. Lanes with one destination are mixed in one pass, so they are kept together.
    destination: u32,
    /// How many of its lanes are active. Packets lie far apart, so a search goes by this.
    used: u8,
    /// The lanes whose placement is changing.
    gliding: LaneSet,
    /// The lanes that have an instance.
    with_graph: LaneSet,
    /// The first lanes of lead-ins that have handed theirs on.
    with_heir: LaneSet,
    /// The lanes whose level is wanted.
    metered: LaneSet,
}

#[derive(Clone, Copy, Default)]
pub(super) struct VoiceAddress {
    /// Its play's slot.
    pub slot: usize,
    /// Its place among that play's voices.
    pub index: usize,
}

/// The lanes that a voice asks for.
pub(super) struct LaneRequest {
    pub voice: VoiceAddress,
    pub channels: usize,
    pub destination: u32,
    /// A voice with a graph needs them in one packet, no earlier than that of this lane.
    pub together_from: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Holder {
    voice: VoiceAddress,
    next_lane: Option<usize>,
    /// The first lane of the voice that it has handed its instance to.
    heir: Option<usize>,
}

/// What running the packets found.
pub(super) enum Finding {
    Ended {
        voice: VoiceAddress,
        offset: usize,
        rings_out: bool,
    },
    /// A voice's graph has stopped sounding, or has nothing more to release.
    Graph {
        voice: VoiceAddress,
        progress: Progress,
    },
    /// The mean square of one of a metered voice's lanes, divided among those.
    Power {
        voice: VoiceAddress,
        power: f32,
    },
    Fault {
        stage: usize,
        fault: Fault,
    },
    GraphFault {
        slot: u32,
        node: usize,
        fault: Fault,
    },
}

impl Bank {
    /// Runs on the control side.
    pub fn new(name: &str, template: &VoiceTemplate, settings: &Settings) -> Result<Self, NodeError> {
        // Two channels a voice, and spare lanes in which reclaimed voices fade out.
        let lanes = (2 * settings.max_voices + (settings.max_voices / 2).max(64)).next_multiple_of(LANES);
        let mut bank = Self {
            stages: Vec::new(),
            packets: vec![PacketState::default(); lanes / LANES],
            notes: vec![PacketNotes::default(); lanes / LANES],
            holders: vec![Holder::default(); lanes],
            instances: std::iter::repeat_with(|| None).take(lanes).collect(),
            level: settings.level(),
            free_lanes: lanes,
            packets_in_use: 0,
            reader: ParallelReader::new(template, settings, lanes / LANES)?,
            mixes_from_clips: template
                .stages()
                .skip(1)
                .all(|stage| stage.needs_placement() || stage.reads_from_clips()),
            tail_frames: 0,
            params: 0,
        };
        for stage in template.stages() {
            let setup = settings.setup(&format!("{name}/{}", stage.kind()), tonegraph_graph::Layout::Mono);
            bank.stages.push(RunningStage {
                processor: stage.prepare(&setup, lanes)?,
                first_param: bank.params,
                needs_placement: stage.needs_placement(),
                next_fault_report: 0,
            });
            bank.params += stage.params().len();
            bank.tail_frames = bank.tail_frames.saturating_add(stage.tail_frames(settings.sample_rate));
        }
        if bank.params > MAX_VOICE_PARAMS {
            return Err(
                format!("its stages have {} parameters, and the most is {MAX_VOICE_PARAMS}", bank.params).into()
            );
        }
        Ok(bank)
    }

    pub(super) fn has_room(&self, channels: usize) -> bool {
        self.free_lanes >= channels
    }

    /// Whether one packet, from that of `earliest_lane` on, has room for them all, as a voice with a graph needs.
    pub(super) fn has_room_together(&self, channels: usize, earliest_lane: usize) -> bool {
        self.notes[earliest_lane / LANES..].iter().rev().any(|notes| usize::from(notes.used) + channels <= LANES)
    }

    /// Gives a voice a lane for each channel, which `fill` sets up, and returns the first.
    #[inline]
    pub(super) fn occupy(&mut self, request: LaneRequest, fill: impl Fn(&mut Lane)) -> Option<usize> {
        let LaneRequest { voice, channels, destination, together_from } = request;
        let together = match together_from {
            Some(lane) => Some(self.find_packet(destination, channels, lane / LANES)?),
            None => None,
        };
        let mut next_lane = None;
        for channel in (0..channels).rev() {
            let number = together.or_else(|| self.find_packet(destination, 1, 0))?;
            let index = number * LANES + self.packets[number].active.0.trailing_ones() as usize;
            let packet = &mut self.packets[index / LANES];
            packet.active.insert(index % LANES);
            self.notes[number].used += 1;
            let lane = &mut packet.lanes[index % LANES];
            *lane = Lane::default();
            lane.channel = channel as u8;
            lane.destination = destination;
            fill(lane);
            self.holders[index] = Holder { voice, next_lane, heir: None };
            self.free_lanes -= 1;
            self.packets_in_use = self.packets_in_use.max(index / LANES + 1);
            for stage in &mut self.stages {
                stage.processor.start(index);
            }
            next_lane = Some(index);
        }
        next_lane
    }

    #[inline]
    fn find_packet(&mut self, destination: u32, lanes: usize, earliest: usize) -> Option<usize> {
        let has_room = |notes: &PacketNotes| usize::from(notes.used) + lanes <= LANES;
        let shares_destination =
            |notes: &PacketNotes| notes.destination == destination && notes.used > 0 && has_room(notes);
        let notes = &self.notes[earliest..];
        let index = earliest
            + (self.notes[earliest..self.packets_in_use].iter().position(shares_destination))
                .or_else(|| notes.iter().position(|notes| notes.used == 0))
                .or_else(|| notes.iter().position(has_room))?;
        if self.notes[index].used == 0 {
            self.notes[index].destination = destination;
        }
        Some(index)
    }

    pub(super) fn attach(&mut self, first_lane: usize, instance: Owned<Instance>) {
        self.notes[first_lane / LANES].with_graph.insert(first_lane % LANES);
        self.instances[first_lane] = Some(instance);
    }

    pub(super) fn detach(&mut self, first_lane: usize) -> Option<Owned<Instance>> {
        self.notes[first_lane / LANES].with_graph.remove(first_lane % LANES);
        self.instances[first_lane].take()
    }

    /// Gives a lead-in's instance to the voice that follows it, which must not be in an earlier packet.
    pub(super) fn hand_on(&mut self, lead_in: usize, heir: usize) {
        if let Some(instance) = self.detach(lead_in) {
            self.attach(heir, instance);
            self.notes[lead_in / LANES].with_heir.insert(lead_in % LANES);
            self.holders[lead_in].heir = Some(heir);
        }
    }

    #[inline]
    pub(super) fn instance(&mut self, first_lane: usize) -> Option<&mut Instance> {
        self.instances[first_lane].as_deref_mut()
    }

    /// Has a voice's lanes read from these heads, or with `None` from their playheads.
    pub(super) fn set_heads(&mut self, first_lane: usize, heads: Option<[Head; 2]>) {
        let mut next = Some(first_lane);
        while let Some(index) = next {
            let packet = &mut self.packets[index / LANES];
            packet.lanes[index % LANES].is_stretched = heads.is_some();
            packet.heads[index % LANES] = heads.unwrap_or_default();
            next = self.holders[index].next_lane;
        }
    }

    pub(super) fn set_sends(&mut self, first_lane: usize, sends: &Sends) {
        for index in std::iter::successors(Some(first_lane), |&index| self.holders[index].next_lane) {
            let packet = &mut self.packets[index / LANES];
            packet.lanes[index % LANES].has_sends = true;
            packet.sends[index % LANES] = *sends;
        }
    }

    /// Has a voice's level found in each block.
    pub(super) fn meter(&mut self, first_lane: usize) {
        for index in std::iter::successors(Some(first_lane), |&index| self.holders[index].next_lane) {
            self.notes[index / LANES].metered.insert(index % LANES);
        }
    }

    pub(super) fn release(&mut self, first_lane: usize) {
        let mut next = Some(first_lane);
        while let Some(index) = next {
            let packet = &mut self.packets[index / LANES];
            packet.active.remove(index % LANES);
            packet.placed.remove(index % LANES);
            self.notes[index / LANES].used -= 1;
            self.notes[index / LANES].gliding.remove(index % LANES);
            self.notes[index / LANES].with_heir.remove(index % LANES);
            self.notes[index / LANES].metered.remove(index % LANES);
            packet.lanes[index % LANES].clip = None;
            self.free_lanes += 1;
            next = self.holders[index].next_lane;
        }
        while self.packets_in_use > 0 && self.packets[self.packets_in_use - 1].active.is_empty() {
            self.packets_in_use -= 1;
        }
    }

    pub(super) fn lane(&self, index: usize) -> &Lane {
        &self.packets[index / LANES].lanes[index % LANES]
    }

    /// Visits a voice's lanes, with their parameters.
    #[inline]
    pub(super) fn each_lane(&mut self, first_lane: usize, mut visit: impl FnMut(&mut Lane, &mut [Ramp])) {
        let mut next = Some(first_lane);
        while let Some(index) = next {
            let packet = &mut self.packets[index / LANES];
            visit(&mut packet.lanes[index % LANES], &mut packet.params[index % LANES][..self.params]);
            next = self.holders[index].next_lane;
        }
    }

    /// Sends a voice's lanes on their way to a placement.
    pub(super) fn place(&mut self, first_lane: usize, goal: &Placement, blocks: u32) {
        self.steer(first_lane, |course| course.head_for(goal, blocks));
    }

    /// Puts a voice's lanes on a course that is under way.
    pub(super) fn set_course(&mut self, first_lane: usize, course: Course) {
        self.steer(first_lane, |own| *own = course);
    }

    fn steer(&mut self, first_lane: usize, change: impl Fn(&mut Course)) {
        let mut next = Some(first_lane);
        while let Some(index) = next {
            let packet = &mut self.packets[index / LANES];
            let lane = index % LANES;
            if !packet.placed.contains(lane) {
                packet.placed.insert(lane);
                packet.courses[lane] = Course::default();
            }
            change(&mut packet.courses[lane]);
            self.notes[index / LANES].gliding.insert(lane);
            next = self.holders[index].next_lane;
        }
    }

    /// A lane's course, unless it is direct.
    pub(super) fn course(&self, index: usize) -> Option<Course> {
        let packet = &self.packets[index / LANES];
        packet.placed.contains(index % LANES).then(|| packet.courses[index % LANES])
    }

    /// Moves the placements on by a block. It needs nothing of the voices, so a moving one need not be watched.
    #[inline]
    pub(super) fn glide(&mut self) {
        if self.notes[..self.packets_in_use].iter().any(|notes| !notes.gliding.is_empty()) {
            dispatch!(self.level, _ => self.glide_lanes());
        }
    }

    #[inline(always)]
    fn glide_lanes(&mut self) {
        for (packet, notes) in self.packets[..self.packets_in_use].iter_mut().zip(&mut self.notes) {
            for index in notes.gliding {
                let course = &mut packet.courses[index];
                let lane = &mut packet.lanes[index];
                if !course.advance() {
                    notes.gliding.remove(index);
                    if course.now == Placement::DIRECT {
                        packet.placed.remove(index);
                    }
                }
                // Without a clip, a playhead only counts time.
                if lane.clip.is_some() {
                    lane.playhead.set_step(lane.step_at_rest, course.now.doppler);
                }
            }
        }
    }

    /// A voice's factor on its pitch.
    pub(super) fn doppler(&self, index: usize) -> f32 {
        let packet = &self.packets[index / LANES];
        if packet.placed.contains(index % LANES) { packet.courses[index % LANES].now.doppler } else { 1.0 }
    }

    /// Every voice that has lanes here.
    pub(super) fn holders(&self) -> impl Iterator<Item = VoiceAddress> {
        let packets = self.packets[..self.packets_in_use].iter().enumerate();
        let lanes = packets.flat_map(|(index, packet)| packet.active.map(move |lane| index * LANES + lane));
        lanes.map(|lane| self.holders[lane]).filter(|holder| holder.next_lane.is_none()).map(|holder| holder.voice)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.packets_in_use == 0
    }

    pub(super) fn render(
        &mut self,
        wire: &mut [Block; LANES],
        destinations: &mut Destinations,
        graphs: &mut GraphStage<'_>,
        sample_rate: u32,
        mut found: impl FnMut(Finding),
    ) {
        let frame = graphs.frame;
        let packets = &mut self.packets[..self.packets_in_use];
        let mut read = self.reader.as_mut().and_then(|reader| reader.read(packets));
        for (index, state) in packets.iter_mut().enumerate() {
            if state.active.is_empty() {
                continue;
            }
            let mut packet = match &mut read {
                Some(read) => read[index].resume(index, state, destinations),
                None => {
                    let mut packet = Packet::new(index, state, wire, destinations);
                    let PacketNotes { with_heir, metered, .. } = self.notes[index];
                    packet.may_leave_in_clips =
                        self.mixes_from_clips && packet.placed.is_empty() && with_heir.is_empty() && metered.is_empty();
                    self.stages[0].processor.process(&mut packet);
                    packet
                }
            };
            for lane in packet.ended.filter(|&lane| packet.lanes[lane].channel == 0) {
                found(Finding::Ended {
                    voice: self.holders[index * LANES + lane].voice,
                    rings_out: packet.lanes[lane].playhead.rings_out(),
                    offset: packet.end_offsets[lane].into(),
                });
            }
            for lead_in in self.notes[index].with_heir.map(|lane| index * LANES + lane) {
                let Holder { voice, heir, .. } = self.holders[lead_in];
                let heir = heir.filter(|&heir| self.holders[heir].voice.slot == voice.slot);
                let instance = heir.and_then(|heir| self.instances[heir].as_deref_mut());
                feed_heir(instance, &lanes_of(lead_in, &self.holders), &mut packet);
            }
            let with_graph = self.notes[index].with_graph;
            if !with_graph.is_empty() {
                let instances = &mut self.instances[index * LANES..];
                dispatch!(self.level, _ => run_graphs(with_graph, instances, &self.holders, graphs, &mut packet, &mut found));
            }
            for lane in self.notes[index].metered {
                let samples = (BLOCK_FRAMES * packet.lanes[lane].layout.channels()) as f32;
                let power = packet.wire[lane].iter().map(|sample| sample * sample).sum::<f32>() / samples;
                found(Finding::Power { voice: self.holders[index * LANES + lane].voice, power });
            }
            for (number, stage) in self.stages.iter_mut().enumerate().skip(1) {
                if stage.needs_placement && packet.placed.is_empty() {
                    continue;
                }
                packet.first_param = stage.first_param;
                stage.processor.process(&mut packet);
                let faulty = std::mem::take(&mut packet.faulty);
                if !faulty.is_empty() && frame >= stage.next_fault_report {
                    stage.next_fault_report = frame + u64::from(sample_rate);
                    found(Finding::Fault { stage: number, fault: Fault::NotFinite });
                }
                if packet.has_panicked {
                    packet.has_panicked = false;
                    found(Finding::Fault { stage: number, fault: Fault::Panic });
                }
            }
        }
    }
}

#[inline(always)]
fn lanes_of(first: usize, holders: &[Holder]) -> VoiceLanes {
    let mut lanes = VoiceLanes::new();
    for index in std::iter::successors(Some(first), |&index| holders[index].next_lane) {
        lanes.push((index % LANES) as u8);
    }
    lanes
}

/// `instances` start with the packet's.
#[inline(always)]
fn run_graphs(
    first_lanes: LaneSet,
    instances: &mut [Option<Owned<Instance>>],
    holders: &[Holder],
    graphs: &mut GraphStage<'_>,
    packet: &mut Packet<'_>,
    found: &mut dyn FnMut(Finding),
) {
    for lane in first_lanes {
        let Some(instance) = instances[lane].as_deref_mut() else { continue };
        let first = packet.index * LANES + lane;
        let lanes = lanes_of(first, holders);
        let slot = instance.slot;
        let progress =
            graphs.run(instance, &lanes, packet, |node, fault| found(Finding::GraphFault { slot, node, fault }));
        if progress != Progress::Sounding {
            found(Finding::Graph { voice: holders[first].voice, progress });
        }
    }
}
