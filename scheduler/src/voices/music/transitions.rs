//! The ways in which a switch that is waiting may be made. Which is taken depends on the playlist that is playing by then.

use super::track::{Cued, Current};
use crate::event::{MusicEvent, RefuseReason};
use crate::ids::PlayId;
use crate::report::News;
use crate::rules::{MOST_TRANSITIONS, Transition};
use crate::voices::context::Context;
use crate::voices::table::PlayTable;

#[derive(Clone, Copy)]
pub(super) struct Way {
    pub rule: Transition,
    /// The piece that plays between the two.
    pub via: Option<Cued>,
}

/// Where a switch that keeps the position is to be made.
#[derive(Clone, Copy)]
struct Meeting {
    /// The track that it lies on, and that one's count of jumps.
    holds_for: (u64, u32),
    position: f64,
}

#[derive(Default)]
pub(super) struct Transitions {
    ways: [Option<Way>; MOST_TRANSITIONS],
    meeting: Option<Meeting>,
}

impl Transitions {
    pub fn add(&mut self, rule: Transition) {
        if let Some(free) = self.ways.iter_mut().find(|way| way.is_none()) {
            *free = Some(Way { rule, via: None });
        }
    }

    /// Gives the way from a playlist its piece, and returns whether there is such a way.
    pub fn add_via(&mut self, from: u32, via: Cued) -> bool {
        let way = self.ways.iter_mut().flatten().find(|way| way.rule.from == from && way.via.is_none());
        way.map(|way| way.via = Some(via)).is_some()
    }

    /// The way from a playlist. A piece that something has stopped is left out.
    pub fn way_from(&self, playlist: u32, table: &PlayTable) -> Option<Way> {
        let way = self.ways.iter().flatten().find(|way| way.rule.from == playlist)?;
        Some(Way { via: way.via.filter(|via| table.is_queued(via.play)), ..*way })
    }

    pub fn vias(&self) -> [Option<PlayId>; MOST_TRANSITIONS] {
        self.ways.map(|way| Some(way?.via?.play))
    }

    /// Forgets them all, and cancels the pieces that are still waiting.
    pub fn clear(&mut self, table: &mut PlayTable, frame: u64) {
        for via in self.vias().into_iter().flatten() {
            table.cancel(via, RefuseReason::Cancelled, frame);
        }
        *self = Self::default();
    }

    /// When a switch that keeps the position happens, given that it could `frames` from the block's start.
    ///
    /// The first answer holds, as a position on the playing track. The incoming one is moved to its own at once, and the
    /// control side is told, so that it has time to open a stream there.
    pub fn meet(
        &mut self,
        frames: f64,
        current: &Current,
        incoming: Cued,
        table: &mut PlayTable,
        context: &mut Context<'_>,
    ) -> Option<f64> {
        let play = table.get(current.play)?;
        let holds_for = (current.track.number, play.timeline.jumps);
        if let Some(meeting) = self.meeting.filter(|meeting| meeting.holds_for == holds_for) {
            let frames = play.frames_until(meeting.position, context).round().max(0.0);
            // Rounding must not let the playlist's own next track in first.
            return Some(current.handover(play, context).filter(|end| (end - frames).abs() < 2.0).unwrap_or(frames));
        } else if !frames.is_finite() {
            return None;
        }
        let position = play.position_after(frames.ceil(), context);
        self.meeting = Some(Meeting { holds_for, position });

        let via = self.way_from(current.track.playlist, table).and_then(|way| table.get(way.via?.play));
        let goal = (play.length().fold(position) + via.map_or(0.0, |via| via.length().end)).max(0.0);
        let arriving = table.get_mut(incoming.play)?;
        let length = arriving.length();
        let goal = if length.pass.is_none() && length.end > 0.0 { goal % length.end } else { goal };
        arriving.timeline.clock.position = goal;
        let event = MusicEvent::Moved { track: incoming.track.number, position: goal };
        context.reporter.send(context.frame, News::Music(event));
        Some(frames)
    }
}
