//! Reads each lane's clip.

use fearless_simd::{Level, Simd, dispatch};
use tonegraph_graph::voice::{Head, Lane, Packet, PacketProcessor, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, NodeError, Processor, Ramp, Setup};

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
            read_heads(simd, reader, lane, &packet.heads[index], silent_frames, output)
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

/// [`Reader::play`] for a lane that is time-stretched.
#[inline(never)]
fn read_heads<S: Simd>(
    simd: S,
    reader: &mut Reader,
    lane: &mut Lane,
    heads: &[Head; 2],
    silent_frames: usize,
    output: &mut Block,
) -> Option<usize> {
    let samples = lane.clip.as_ref().map_or(&[][..], |clip| clip.channel(lane.channel.into()));
    let (first_half, second_half) = lane.excerpt.split_at(lane.excerpt.len() / 2);
    let mut block = Block::SILENT;
    *output = Block::SILENT;
    for (head, excerpt) in heads.iter().zip([first_half, second_half]).filter(|(head, _)| head.gain != Ramp::ZERO) {
        let mut playhead = lane.playhead.shifted(head.offset, head.step);
        let view = playhead.in_excerpt(excerpt.len());
        let source = if excerpt.is_empty() { (samples, None) } else { (excerpt, Some(&view)) };
        simd.vectorize(
            #[inline(always)]
            || reader.play(simd, source, &mut playhead, silent_frames, &mut block),
        );
        output.add_scaled(&block, head.gain);
    }

    // A head may be short of the clip's end when the playhead gets there, so it fades out over the last block.
    let frames = BLOCK_FRAMES - silent_frames;
    if let Some(left) = lane.playhead.ends_within(frames + BLOCK_FRAMES) {
        for (frame, sample) in output[silent_frames..].iter_mut().enumerate() {
            *sample *= (left.saturating_sub(frame) as f32 / BLOCK_FRAMES as f32).min(1.0);
        }
    }
    let end = lane.playhead.ends_within(frames).map(|left| silent_frames + left);
    lane.playhead.advance(frames);
    end
}
