//! Reads each lane's clip.

use fearless_simd::{Level, Simd, dispatch};
use tonegraph_graph::voice::{Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{Block, NodeError, Processor, Ramp, Setup};

use super::resampled::Resampled;
use crate::prefetch::prefetch_now;
use crate::resample::{Reader, Resampler};
use crate::simd::level;

pub(super) struct ClipStage(pub Resampler);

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

#[inline(always)]
fn read_lanes<S: Simd>(simd: S, reader: &mut Reader, packet: &mut Packet<'_>) {
    for lane in packet.active.map(|index| &packet.lanes[index]) {
        let samples = lane.clip.as_ref().map_or(&[][..], |clip| clip.channel(lane.channel.into()));
        if let Some(sample) = samples.get(lane.playhead.frame() as usize) {
            prefetch_now(sample);
        }
    }
    for index in packet.active {
        let lane = &mut packet.lanes[index];
        let output = &mut packet.wire[index];
        let silent_frames: usize = std::mem::take(&mut lane.start_offset).into();
        let Some(clip) = lane.clip.as_ref().filter(|_| lane.transport != Ramp::ZERO) else {
            *output = Block::SILENT;
            continue;
        };
        let end = if lane.is_stretched {
            let source = (clip.channel(lane.channel.into()), &lane.excerpt[..]);
            reader.play_heads(simd, source, &mut lane.playhead, &packet.heads[index], silent_frames, output)
        } else {
            let view;
            let source = if lane.excerpt.is_empty() {
                (clip.channel(lane.channel.into()), None)
            } else {
                view = lane.playhead.in_excerpt(lane.excerpt.len());
                (&lane.excerpt[..], Some(&view))
            };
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
