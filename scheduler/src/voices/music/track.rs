//! The track that is the music, and the times that follow from its timeline.
//!
//! Every time is in frames from the start of the block, and is worked out afresh in each block. So none outlives a pause,
//! a seek or a change of pitch.

use crate::event::MusicEvent;
use crate::ids::PlayId;
use crate::report::News;
use crate::rules::{Boundary, Track};
use crate::score::Beat;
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
    /// For a piece between two playlists, the fade with which the track after it comes in. The control side hears nothing of it.
    pub leads_to_fade: Option<u64>,
    /// For how long its playlist had played when it took over.
    pub entered_after: f64,
    /// The next beat to report, and the timeline's count of jumps as of then.
    next_beat: Option<(Beat, u32)>,
}

impl Current {
    /// `length` is how many frames it will last.
    pub fn new(Cued { play, track }: Cued, length: f64) -> Self {
        let overlap_frames = track.next_crossfade_frames.unwrap_or(0).min((length / 2.0).ceil() as u64);
        Self {
            play,
            track,
            overlap_frames,
            has_asked_for_next: false,
            leads_to_fade: None,
            entered_after: 0.0,
            next_beat: None,
        }
    }

    pub fn is_via(&self) -> bool {
        self.leads_to_fade.is_some()
    }

    /// When the playlist's next track takes over, unless this one loops.
    pub fn handover(&self, play: &LivePlay, context: &Context<'_>) -> Option<f64> {
        let left = play.time_left(context);
        (!left.is_looping).then(|| (left.frames - self.overlap_frames as f64).max(0.0))
    }

    /// The position of the first beat, bar or marker from `earliest` on, if `boundary` is one of those and the track has any.
    pub fn on_grid(&self, boundary: Boundary, earliest: f64, play: &LivePlay, context: &Context<'_>) -> Option<f64> {
        let position = earliest_position(earliest, play, context);
        match boundary {
            Boundary::Beat | Boundary::Bar => {
                Some(play.score()?.beat_from(position, boundary == Boundary::Bar)?.position)
            }
            Boundary::Marker => play.score()?.marker_from(position),
            Boundary::Now | Boundary::End => None,
        }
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
            None if matches!(boundary, Boundary::End | Boundary::Marker) => {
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
        let Some(score) = play.score().filter(|_| play.timeline.is_running()) else { return };
        let jumps = play.timeline.jumps;
        let mut next = match self.next_beat {
            Some((beat, earlier_jumps)) if earlier_jumps == jumps => Some(beat),
            _ => score.beat_from(earliest_position(0.0, play, context), false),
        };
        // However fast the track is played, a block's work has a bound.
        for _ in 0..tonegraph_graph::BLOCK_FRAMES {
            let Some(Beat { position, bar, beat, .. }) = next else { break };
            let frames = play.frames_until(position, context).round();
            if frames >= limit {
                break;
            }
            context.reporter.send(context.frame_after(frames), News::Music(MusicEvent::Beat { bar, beat }));
            next = score.beat_from(position + 0.5, false);
        }
        self.next_beat = next.map(|beat| (beat, jumps));
    }
}

/// The least position that counts as coming `earliest` frames from the block's start, or later.
fn earliest_position(earliest: f64, play: &LivePlay, context: &Context<'_>) -> f64 {
    // A place belongs to the frame nearest to it, and none comes before the track's own start.
    let start = if play.has_started() { 0.0 } else { context.frames_until(play.timeline.clock.frame) };
    play.position_after(earliest.max(start) - 0.5, context)
}

/// For how many frames a track that is waiting will play ahead of its first bar line.
pub(super) fn pickup_frames(play: &LivePlay, context: &Context<'_>) -> f64 {
    let pickup = play.score().filter(|_| play.timeline.clock.position == 0.0).map_or(0.0, |score| score.pickup());
    let bus_speed = context.destinations.rules(play.routing.destination).speed.at(context.frame);
    (pickup / f64::from(play.timeline.next_speed() / play.timeline.bus_speed * bus_speed)).round()
}
