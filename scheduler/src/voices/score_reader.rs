//! Reports the markers that a play's timeline passes.

use std::sync::Arc;

use tonegraph_graph::BLOCK_FRAMES;

use super::context::{BLOCK, Context};
use super::timeline::Timeline;
use crate::event::PlayEvent;
use crate::ids::PlayId;
use crate::score::Score;

/// Markers that are closer together than this count as being in one place.
const SAME_PLACE: f64 = 1e-3;

pub(super) struct ScoreReader {
    pub score: Arc<Score>,
    /// Where the next marker is.
    next: Option<f64>,
    /// The timeline's count of jumps when that was found.
    jumps: Option<u32>,
}

impl ScoreReader {
    pub fn new(score: Arc<Score>) -> Self {
        Self { score, next: None, jumps: None }
    }

    /// Reports those of the coming block, and returns whether any is left.
    pub fn report_markers(&mut self, play: PlayId, timeline: &Timeline, context: &mut Context<'_>) -> bool {
        let clock = timeline.clock;
        let speed = f64::from(timeline.next_speed());
        if self.jumps != Some(timeline.jumps) {
            self.jumps = Some(timeline.jumps);
            // A marker belongs to the frame nearest to it.
            self.next = self.score.marker_from(clock.position_at(context.frame.max(clock.frame)) - 0.5 * speed);
        }
        // However fast it is played, a block's work has a bound.
        for _ in 0..BLOCK_FRAMES {
            let Some(position) = self.next.filter(|_| timeline.is_running()) else { break };
            let frames = ((position - clock.position_at(context.frame)) / speed).round();
            // One on the next block's first frame may be on the play's very end, and that block never comes.
            if frames > BLOCK {
                break;
            }
            for marker in &self.score.markers {
                if marker.first_from(position - SAME_PLACE).is_some_and(|own| own < position + SAME_PLACE) {
                    context.report(context.frame_after(frames), play, PlayEvent::Marker(marker.number));
                }
            }
            self.next = self.score.marker_from(position + SAME_PLACE);
        }
        self.next.is_some()
    }
}
