//! Each voice's own gain, and the sends that follow it.

use super::sends::mix_sends;
use tonegraph_graph::voice::{GainKnee, LANES, Lane, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Ramp, Setup};

/// −120 dB. No gain is divided by a smaller one.
const FAINT: f32 = 1e-6;

pub(super) struct VoiceGain;

impl VoiceStage for VoiceGain {
    fn kind(&self) -> &str {
        "gain"
    }

    fn reads_from_clips(&self) -> bool {
        true
    }

    fn side_input(&self) -> Option<&str> {
        Some("/feed/in")
    }

    fn prepare(&self, _: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(GainProcessor { pans: vec![None; lanes] }))
    }
}

struct GainProcessor {
    /// That of each lane that has sends, at the end of the last block.
    pans: Vec<Option<f32>>,
}

/// Whether this stage will look at a lane's samples, or change them.
#[inline(always)]
pub(super) fn needs_wire(lane: &Lane) -> bool {
    lane.gain.end > 1.0 || lane.has_graph || lane.gain_knee.is_some() || lane.has_sends
}

impl PacketProcessor for GainProcessor {
    fn start(&mut self, lane: usize) {
        self.pans[lane] = None;
    }
    fn process(&mut self, packet: &mut Packet<'_>) {
        for index in packet.active {
            let lane = &mut packet.lanes[index];
            if packet.in_clips.contains(index) || !needs_wire(lane) {
                packet.owed_gain[index] = packet.owed_gain[index].times(lane.gain);
                continue;
            }
            // A graph can make a sound that is above full scale before any gain.
            if lane.gain.end > 1.0 || lane.has_graph {
                let by_place = if packet.placed.contains(index) { packet.courses[index].now.gain() } else { 1.0 };
                let gain = lane.gain.end * by_place;
                if gain > 1.0 || lane.has_graph {
                    packet.destinations.note_loud_voice(packet.wire[index].peak() * gain);
                }
            }
            let gain = lane.gain_knee.take().map_or(lane.gain, |knee| bend(&mut packet.wire[index], lane.gain, knee));
            packet.owed_gain[index] = packet.owed_gain[index].times(gain);
            if lane.has_sends {
                let start = self.pans[packet.index * LANES + index].replace(lane.pan).unwrap_or(lane.pan);
                let pan = Ramp { start, end: lane.pan };
                mix_sends(packet, index, pan);
            }
        }
    }
}

/// Applies the part of a gain that no straight line can, and returns what is still owed.
///
/// Where it can, that is the line which the lane was on, so that no bit changes ahead of the knee.
#[cold]
fn bend(samples: &mut Block, gain: Ramp, knee: GainKnee) -> Ramp {
    let offset = usize::from(knee.offset);
    let undisturbed = Ramp { start: gain.start, end: knee.undisturbed_end };
    let owed = if undisturbed.start.min(undisturbed.end) > FAINT { undisturbed } else { Ramp::UNITY };
    let at_knee = undisturbed.at(offset - 1);
    for (frame, sample) in samples.iter_mut().enumerate() {
        let wanted = match frame.checked_sub(offset) {
            None => undisturbed.at(frame),
            Some(since) => at_knee + (gain.end - at_knee) * ((since + 1) as f32 / (BLOCK_FRAMES - offset) as f32),
        };
        *sample *= wanted / owed.at(frame);
    }
    owed
}
