//! Reads each lane's clip.

use super::gain;
use fearless_simd::{Level, Simd, dispatch};
use tonegraph_graph::Samples;
use tonegraph_graph::voice::{Lane, LaneSet, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Processor, Ramp, Setup};

use super::resampled::Resampled;
use crate::prefetch::prefetch_now;
use crate::resample::{Kernels, Reader, Source};
use crate::simd::level;

pub(super) struct ClipStage(pub Kernels);

impl VoiceStage for ClipStage {
    fn kind(&self) -> &str {
        "source"
    }

    fn settings(&self) -> String {
        format!("resampler={}", self.0.name())
    }

    fn is_stateless(&self) -> bool {
        true
    }

    fn resample(
        &self,
        source: Box<dyn Processor>,
        channels: usize,
        values: usize,
        setup: &Setup,
    ) -> Box<dyn Processor> {
        Box::new(Resampled::new(source, channels, values, self.0, setup))
    }

    fn resampled_bytes(&self, channels: usize) -> usize {
        Resampled::bytes(channels)
    }

    fn prepare(&self, setup: &Setup, _: usize) -> Result<Box<dyn PacketProcessor>, NodeError> {
        Ok(Box::new(ClipStageProcessor { level: level(setup.simd), reader: Reader::new(self.0) }))
    }
}

struct ClipStageProcessor {
    level: Level,
    reader: Reader,
}

impl PacketProcessor for ClipStageProcessor {
    fn process(&mut self, packet: &mut Packet<'_>) {
        dispatch!(self.level, simd => read_lanes(simd, &mut self.reader, packet));
    }
}

/// Whether a lane's block is its clip's samples as they are, so that copying them would only take time.
#[inline(always)]
fn is_unaltered(lane: &Lane) -> bool {
    lane.playhead.copies_a_block()
        && lane.clip.is_some()
        && lane.transport == Ramp::UNITY
        && lane.start_offset == 0
        && lane.excerpt.is_empty()
        && !lane.is_stretched
        && !gain::needs_wire(lane)
}

#[inline(always)]
fn read_lanes<S: Simd>(simd: S, reader: &mut Reader, packet: &mut Packet<'_>) {
    let mut to_read = packet.active;
    // In a pass this short, the lanes wait for their clips all at once.
    for index in packet.active {
        let lane = &mut packet.lanes[index];
        if packet.may_leave_in_clips && is_unaltered(lane) {
            lane.playhead.advance(BLOCK_FRAMES);
            to_read.remove(index);
            continue;
        }
        let frame = lane.playhead.frame() as usize;
        match lane.clip.as_ref().map(|clip| clip.samples(lane.channel.into())) {
            Some(Samples::Float(samples)) if frame < samples.len() => prefetch_now(&samples[frame]),
            Some(Samples::Int(samples)) if frame < samples.len() => prefetch_now(&samples[frame]),
            _ => {}
        }
    }
    packet.in_clips = LaneSet(packet.active.0 & !to_read.0);
    for index in to_read {
        let lane = &mut packet.lanes[index];
        let output = &mut packet.wire[index];
        let silent_frames: usize = std::mem::take(&mut lane.start_offset).into();
        let Some(clip) = lane.clip.as_ref().filter(|_| lane.transport != Ramp::ZERO) else {
            *output = Block::SILENT;
            continue;
        };
        let mut source = Source::whole(clip.samples(lane.channel.into()));
        let end = if lane.is_stretched {
            let heads = &packet.heads[index];
            reader.play_heads(simd, (source, &lane.excerpt), &mut lane.playhead, heads, silent_frames, output)
        } else {
            let view;
            if !lane.excerpt.is_empty() {
                view = lane.playhead.in_excerpt(lane.excerpt.len());
                source = Source { samples: Samples::Float(&lane.excerpt), view: Some(&view), ..source };
            }
            reader.play(simd, source, &mut lane.playhead, silent_frames, output)
        };
        if let Some(end) = end {
            packet.ended.insert(index);
            packet.end_offsets[index] = end as u8;
        }
        if lane.transport != Ramp::UNITY && !lane.has_graph {
            output.scale(lane.transport);
        }
    }
}
