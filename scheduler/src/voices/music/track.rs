//! The track that is the music, and the times that follow from its timeline.
//!
//! Every time is in frames from the start of the block, and is worked out afresh in each block. So none outlives a pause,
//! a seek or a change of pitch.

use crate::event::MusicEvent;
use crate::ids::PlayId;
use crate::report::News;
use crate::rules::{Boundary, Track};
use crate::voices::context::Context;
use crate::voices::play::LivePlay;

/// A track that has been sent.
#[derive(Clone, Copy)]
pub(super) struct Cued {
    pub play: PlayId,
    pub track: Track,
}

pub(super) struct Current {
    pub play: PlayId,
    pub track: Track,
    /// By how much the playlist's next track overlaps it.
    pub overlap_frames: u64,
    /// The control side has been asked for that track.
    pub has_asked_for_next: bool,
    /// The next beat to report, and the timeline's count of jumps as of then.
    next_beat: Option<(u64, u32)>,
}

impl Current {
    /// `length` is how many frames it will last.
    pub fn new(Cued { play, track }: Cued, length: f64) -> Self {
        let overlap_frames = track.next_crossfade_frames.unwrap_or(0).min((length / 2.0).ceil() as u64);
        Self { play, track, overlap_frames, has_asked_for_next: false, next_beat: None }
    }

    /// When the playlist's next track takes over, unless this one loops.
    pub fn handover(&self, play: &LivePlay, context: &Context<'_>) -> Option<f64> {
        let left = play.time_left(context);
        (!left.is_looping).then(|| (left.frames - self.overlap_frames as f64).max(0.0))
    }

    /// The number of the first beat from `earliest` on that is a multiple of `stride`, and its position.
    fn beat_from(&self, earliest: f64, stride: u32, play: &LivePlay, context: &Context<'_>) -> Option<(u64, f64)> {
        let beat_frames = self.track.metre?.beat_frames;
        let clock = play.timeline.clock;
        // A beat belongs to the frame nearest to it, and none comes before the track's own start.
        let earliest = if play.has_started() { earliest } else { earliest.max(context.frames_until(clock.frame)) };
        let position = clock.position_at(context.frame) + (earliest - 0.5) * f64::from(play.timeline.next_speed());
        let beat = ((position / (beat_frames * f64::from(stride))).ceil() as u64).saturating_mul(stride.into());
        Some((beat, beat as f64 * beat_frames))
    }

    /// The position of the first beat or bar from `earliest` on, if `boundary` is one of those and the track has any.
    pub fn on_grid(&self, boundary: Boundary, earliest: f64, play: &LivePlay, context: &Context<'_>) -> Option<f64> {
        let stride = match boundary {
            Boundary::Beat => 1,
            Boundary::Bar => self.track.metre?.beats_per_bar,
            Boundary::Now | Boundary::End => return None,
        };
        Some(self.beat_from(earliest, stride, play, context)?.1)
    }

    /// The first time from `earliest` on at which a crossfade of `overlap` frames may begin.
    pub fn next_boundary(
        &self,
        boundary: Boundary,
        earliest: f64,
        overlap: u64,
        play: &LivePlay,
        context: &Context<'_>,
    ) -> f64 {
        let frames = match self.on_grid(boundary, earliest, play, context) {
            Some(position) => play.frames_until(position, context).round(),
            None if boundary == Boundary::End => {
                let left = play.time_left(context);
                if left.is_looping && left.frames < earliest {
                    return f64::INFINITY;
                }
                left.frames - overlap as f64
            }
            None => earliest,
        };
        // The end of a track is as good as a bar line.
        let handover = self.handover(play, context).filter(|&handover| handover >= earliest);
        frames.max(earliest).min(handover.unwrap_or(f64::INFINITY))
    }

    /// Reports the beats that come before `limit`.
    pub fn report_beats(&mut self, limit: f64, play: &LivePlay, context: &mut Context<'_>) {
        let Some(metre) = self.track.metre.filter(|_| play.timeline.is_running()) else { return };
        let jumps = play.timeline.jumps;
        let mut beat = match self.next_beat {
            Some((beat, earlier_jumps)) if earlier_jumps == jumps => beat,
            _ => self.beat_from(0.0, 1, play, context).map_or(0, |(beat, _)| beat),
        };
        // However fast the track is played, a block's work has a bound.
        for _ in 0..tonegraph_graph::BLOCK_FRAMES {
            let frames = play.frames_until(beat as f64 * metre.beat_frames, context).round();
            if frames >= limit {
                break;
            }
            let beats_per_bar = u64::from(metre.beats_per_bar);
            let event = MusicEvent::Beat { bar: beat / beats_per_bar + 1, beat: (beat % beats_per_bar) as u32 + 1 };
            context.reporter.send(context.frame_after(frames), News::Music(event));
            beat = beat.saturating_add(1);
        }
        self.next_beat = Some((beat, jumps));
    }
}
