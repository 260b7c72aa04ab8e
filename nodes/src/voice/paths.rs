//! Where a voice's ways part: it feeds its echoes and its rooms, and what goes on to the listener is filtered by the walls.

use fearless_simd::{Level, dispatch};
use tonegraph_graph::voice::{ECHO_LINES, LANES, Packet, PacketProcessor, Propagation, VoiceStage};
use tonegraph_graph::{NodeError, Ramp, Setup};

use super::as_point;
use super::shelves::{ShelfDesign, Shelves};
use crate::simd::level;

pub(crate) struct Paths;

impl VoiceStage for Paths {
    fn kind(&self) -> &str {
        "paths"
    }

    fn side_input(&self) -> Option<&str> {
        Some("/paths/in")
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, setup: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(PathsProcessor {
            design: ShelfDesign::new(setup.sample_rate),
            shelves: vec![(Shelves::default(), false); lanes / LANES],
            level: level(setup.simd),
        }))
    }
}

struct PathsProcessor {
    design: ShelfDesign,
    /// Each packet's, and whether they ran in the last block.
    shelves: Vec<(Shelves, bool)>,
    level: Level,
}

impl PacketProcessor for PathsProcessor {
    fn start(&mut self, lane: usize) {
        if let (shelves, true) = &mut self.shelves[lane / LANES] {
            shelves.start(lane % LANES);
        }
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        let mut is_filtered = false;
        for index in packet.placed {
            let course = &packet.courses[index];
            if course.has_propagation() {
                is_filtered |=
                    course.before.propagation.shelves != [0.0; 2] || course.now.propagation.shelves != [0.0; 2];
                dispatch!(self.level, _ => feed(packet, index));
            }
        }
        let (shelves, was_filtered) = &mut self.shelves[packet.index];
        if is_filtered {
            dispatch!(self.level, simd => shelves.process(simd, &self.design, packet));
        } else if *was_filtered {
            *shelves = Shelves::default();
        }
        *was_filtered = is_filtered;
    }
}

/// The voice's own gain is applied by a later stage, so these feeds take it along.
#[inline(always)]
fn feed(packet: &mut Packet<'_>, index: usize) {
    let lane = &packet.lanes[index];
    let course = &packet.courses[index];
    let Propagation { room, line, .. } = course.now.propagation;
    let to_listeners_room = course.ramp(|placement| placement.propagation.clear_reverb);
    let to_own_room = course.ramp(|placement| placement.propagation.own_room);
    let to_echoes = course.ramp(|placement| placement.propagation.echo);
    if [to_listeners_room, to_own_room, to_echoes] == [Ramp::ZERO; 3] {
        return;
    }
    for (slot, gain) in lane.shares(as_point(lane, packet.owed_gain[index].times(lane.gain))) {
        let reverb = packet.destinations.rules(slot).reverb;
        let paths = reverb.and_then(|reverb| packet.destinations.rules(reverb).feed);
        let feeds = [
            (reverb, 0, to_listeners_room),
            (paths, ECHO_LINES + usize::from(room), to_own_room),
            (paths, line.into(), to_echoes),
        ];
        for (feed, channel, send) in feeds {
            if let Some(feed) = feed.filter(|_| send != Ramp::ZERO)
                && let Some(channel) = packet.destinations.mix_into(feed).get_mut(channel)
            {
                channel.add_scaled(&packet.wire[index], gain.times(send));
            }
        }
    }
}
