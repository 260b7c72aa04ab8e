//! Runs the graphs of a packet's voices, after their clips have been read and ahead of the template's other stages.

use smallvec::SmallVec;
use tonegraph_graph::voice::{LANES, Lane, Packet};
use tonegraph_graph::{Automation, BLOCK_FRAMES, Block, EngineContext, Playhead, Ramp};

use crate::event::Fault;
use crate::voice_graph::{GraphBlock, Instance, Progress, Spares};

/// A voice's lanes in its packet, by channel.
pub(super) type VoiceLanes = SmallVec<[u8; LANES]>;

pub(super) struct GraphStage<'a> {
    pub spares: &'a mut Spares,
    pub engine: &'a EngineContext,
    pub frame: u64,
}

impl GraphStage<'_> {
    /// Replaces one voice's samples by what its graph makes of them. A pause holds the graph still, tails and all.
    #[inline(always)]
    pub fn run(
        &mut self,
        instance: &mut Instance,
        lanes: &VoiceLanes,
        packet: &mut Packet<'_>,
        fault: impl FnMut(usize, Fault),
    ) -> Progress {
        let first = usize::from(lanes[0]);
        let lane = &mut packet.lanes[first];
        let transport = lane.transport;
        let has_lead_in = std::mem::take(&mut instance.has_lead_in);
        let mut comes_round = false;
        let is_due = transport != Ramp::ZERO && !instance.cue.is_over && keep_time(instance, lane, &mut comes_round);
        let has_source_ended = lane.clip.is_none() && lane.playhead.ends_within(0).is_some();
        let Some(pool) = self.spares.pool(instance.slot).filter(|_| is_due) else {
            for &lane in lanes {
                packet.wire[usize::from(lane)] = Block::SILENT;
            }
            return Progress::Sounding;
        };

        for (buffer, &lane) in pool.clip_buffers().iter_mut().zip(lanes) {
            *buffer = packet.wire[usize::from(lane)];
        }
        if has_lead_in {
            for (buffer, lead_in) in pool.clip_buffers().iter_mut().zip(&instance.lead_in) {
                buffer.add_scaled(lead_in, Ramp::UNITY);
            }
        }
        let block = GraphBlock {
            frame: self.frame,
            engine: self.engine,
            doppler: if packet.placed.contains(first) { packet.courses[first].now.doppler } else { 1.0 },
            has_clip_ended: packet.ended.contains(first),
        };

        let progress = pool.run(instance, &block, fault);
        instance.cue.reopenings = comes_round.into();
        instance.cue.is_over = progress == Progress::Silent;

        let mut channels = pool.output().iter();
        for &lane in lanes {
            let samples = &mut packet.wire[usize::from(lane)];
            *samples = *channels.next().unwrap_or(&Block::SILENT);
            Automation::from(transport).scale(samples);
        }
        let is_ringing = progress == Progress::Sounding && (block.has_clip_ended || has_source_ended);
        if is_ringing { Progress::Ringing(pool.output_peak()) } else { progress }
    }
}

/// Moves a lead-in's samples to the instance that it has handed on, if the voice that took that is still there.
#[cold]
pub(super) fn feed_heir(instance: Option<&mut Instance>, lanes: &VoiceLanes, packet: &mut Packet<'_>) {
    if let Some(instance) = instance {
        for (buffer, &lane) in instance.lead_in.iter_mut().zip(lanes) {
            *buffer = packet.wire[usize::from(lane)];
        }
        instance.has_lead_in = true;
    }
    for &lane in lanes {
        packet.wire[usize::from(lane)] = Block::SILENT;
    }
}

/// Moves the playhead of a voice that has no clip, which counts how long that has sounded. Returns whether it has begun.
///
/// It sets `comes_round` if a loop starts again on the first frame of the next block.
#[inline(always)]
fn keep_time(instance: &mut Instance, lane: &mut Lane, comes_round: &mut bool) -> bool {
    if lane.clip.is_some() {
        return true;
    }
    let cue = &mut instance.cue;
    let playhead = &mut lane.playhead;
    let silent_frames = cue.start.map_or(0, |start| start.offset);
    let frames = BLOCK_FRAMES - silent_frames;
    // A delayed layer gets its lanes a little ahead of its first frame.
    let early_frames =
        (playhead.position().min(0).unsigned_abs().saturating_sub(Playhead::ONE / 2)).div_ceil(playhead.step());
    let has_begun = early_frames < frames as u64;
    if let Some(start) = &mut cue.start {
        start.offset = if has_begun { silent_frames + early_frames as usize } else { 0 };
    }
    if cue.repeats && !cue.is_released {
        // No loop comes round more than once in a frame.
        let pass_frames = ((playhead.end() as u64 * Playhead::ONE) as f64 / playhead.step() as f64).max(1.0);
        let mut left = playhead.frames_left();
        while left <= frames as f64 {
            match silent_frames + left.ceil() as usize {
                BLOCK_FRAMES => *comes_round = true,
                frame => cue.reopenings |= 1 << frame,
            }
            left += pass_frames;
        }
    }
    playhead.advance(frames);
    has_begun
}
