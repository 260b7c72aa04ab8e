//! Decodes B-format and UHJ clips, turned with the listener. Each is linear, so every lane is decoded on its own.

use std::f32::consts::SQRT_2;

use glam::Vec3;
use tonegraph_graph::units::flush;
use tonegraph_graph::voice::{Ambisonic, LANES, Packet, PacketProcessor, Placement, VoiceStage};
use tonegraph_graph::{Block, NodeError, Ramp, Setup};

use crate::spatial::{harmonics, speakers};

/// What a signal adds to W, and to the figures of eight that point ahead, left and up, at SN3D levels.
type Pattern = [f32; 4];

const NOTHING: Pattern = [0.0; 4];
const AMBIX: [Pattern; 4] = [[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 0.0]];
const FUMA: [Pattern; 4] = [[SQRT_2, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
/// Gerzon's decoding equations for L, R, T and Q: each channel as it is, and a quarter turn ahead in phase.
const UHJ: [[Pattern; 2]; 4] = [
    [[0.982 * SQRT_2, 0.419, 0.796, 0.0], [0.164 * SQRT_2, -0.828, 0.187, 0.0]],
    [[0.982 * SQRT_2, 0.419, -0.796, 0.0], [-0.164 * SQRT_2, 0.828, 0.187, 0.0]],
    [[0.0, 0.0, -0.676, 0.0], [0.152 * SQRT_2, -0.768, 0.0, 0.0]],
    [[0.0, 0.0, 0.0, 1.023], NOTHING],
];
/// Olli Niemitalo's two chains of allpasses. The second is a quarter turn ahead of the first, delayed by a frame.
const ALLPASSES: [[f32; 4]; 2] =
    [[0.692_387_8, 0.936_065_43, 0.988_229_5, 0.998_748_84], [0.402_192_1, 0.856_171_1, 0.972_290_93, 0.995_288_5]];

pub(super) struct Field;

impl VoiceStage for Field {
    fn kind(&self) -> &str {
        "field"
    }

    fn needs_placement(&self) -> bool {
        true
    }

    fn prepare(&self, _: &Setup, lanes: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(FieldProcessor(vec![PhaseSplitter::default(); lanes])))
    }
}

/// The last two frames ahead of and after each allpass of each chain.
#[derive(Clone, Default)]
struct PhaseSplitter([[[f32; 2]; 5]; 2]);

impl PhaseSplitter {
    fn split(&mut self, input: &Block) -> [Block; 2] {
        let mut outputs = [*input; 2];
        for (chain, (past, output)) in self.0.iter_mut().zip(&mut outputs).enumerate() {
            for sample in output.iter_mut() {
                let mut value = *sample;
                for (stage, gain) in ALLPASSES[chain].into_iter().enumerate() {
                    let next = flush(gain * gain * (value + past[stage + 1][1]) - past[stage][1]);
                    past[stage] = [value, past[stage][0]];
                    value = next;
                }
                past[4] = [value, past[4][0]];
                *sample = past[4][1 - chain];
            }
        }
        outputs
    }
}

struct FieldProcessor(Vec<PhaseSplitter>);

impl PacketProcessor for FieldProcessor {
    fn start(&mut self, lane: usize) {
        self.0[lane] = PhaseSplitter::default();
    }

    fn process(&mut self, packet: &mut Packet<'_>) {
        for index in packet.placed {
            let lane = &packet.lanes[index];
            let Some(ambisonic) = lane.ambisonic else { continue };
            let Some(channel) = lane.clip.as_ref().and_then(|clip| clip.channel_in_file(lane.channel.into())) else {
                continue;
            };
            let samples = packet.wire[index];
            match ambisonic {
                _ if channel >= 4 => {}
                Ambisonic::Uhj => {
                    let signals = self.0[packet.index * LANES + index].split(&samples);
                    for (signal, pattern) in signals.iter().zip(UHJ[channel]) {
                        mix(packet, index, signal, pattern);
                    }
                }
                Ambisonic::Fuma => mix(packet, index, &samples, FUMA[channel]),
                _ => mix(packet, index, &samples, AMBIX[channel]),
            }
        }
    }
}

fn mix(packet: &mut Packet<'_>, index: usize, signal: &Block, [omni, ahead, left, up]: Pattern) {
    let axis = |placement: &Placement| {
        let forward = Vec3::from(placement.direction);
        let upward = Vec3::from(placement.up);
        (forward * ahead + upward.cross(forward) * left + upward * up).to_array()
    };
    let course = &packet.courses[index];
    let axes = [axis(&course.before), axis(&course.now)];
    let add = |channels: &mut [Block], [starts, ends]: [&[f32]; 2], gain: Ramp| {
        for (channel, (&start, &end)) in channels.iter_mut().zip(starts.iter().zip(ends)) {
            if start != 0.0 || end != 0.0 {
                channel.add_scaled(signal, gain.times(Ramp { start, end }));
            }
        }
    };
    for (slot, gain) in packet.lanes[index].shares(packet.owed_gain[index]) {
        let layout = packet.destinations.layout(slot);
        let has_bed = packet.destinations.rules(slot).bed.is_some();
        let to_speakers = gain.times(course.ramp(|placement| placement.panned(has_bed)));
        if to_speakers != Ramp::ZERO {
            let [starts, ends] = axes.map(|axis| speakers::decode(layout, omni, axis));
            add(packet.destinations.mix_into(slot), [&starts, &ends], to_speakers);
        }
        let to_bed = gain.times(course.ramp(|placement| placement.bed));
        if let Some(bed) = packet.destinations.rules(slot).bed.filter(|_| to_bed != Ramp::ZERO) {
            let [starts, ends] = axes.map(|axis| harmonics::first_order(omni, axis));
            add(packet.destinations.mix_into(bed), [&starts, &ends], to_bed);
        }
    }
}
