//! The beats and markers that are coming, if every play goes on as it is.

use std::ops::Range;

use tonegraph_scheduler::Score;

use super::{Context, Values};
use crate::events::{Event, EventKind};
use crate::ids::{PlayKey, VoiceId};

/// However fast a track is played, a forecast has no more of its beats, nor of any one marker.
const MOST_REPEATS: usize = 4096;

/// The events of a stretch of frames near the present one, in order. `track` is the music's.
pub(crate) fn events(frames: Range<u64>, track: Option<VoiceId>, context: &Context<'_>) -> Vec<Event> {
    let mut events = Vec::new();
    for play in context.plays.in_order(|key, record| {
        let has_cue_points = record.picks.iter().any(|pick| !pick.media.clip.markers().is_empty());
        record.has_own_markers() || has_cue_points || track.is_some_and(|track| track.key == key)
    }) {
        let Some(course) = Course::of(play.key, frames.clone(), context) else { continue };
        let values = Values::of(play.key, context);
        let Some(score) = values.score(context.sample_rate()) else { continue };
        if Some(play) == track {
            add_beats(&score, &course, &mut events);
        }
        let voice = values.record.orders().owner.unwrap_or(play);
        for (name, marker) in values.markers(context.sample_rate()) {
            let positions =
                std::iter::successors(marker.first_from(course.first), |last| marker.first_from(last + 0.5));
            let positions = positions
                .take(MOST_REPEATS)
                .take_while(|&position| score.length.pass.is_some() || position <= score.length.end);
            for frame in positions.map_while(|position| course.frame_of(position)) {
                let kind = EventKind::Marker { voice, sound: values.record.label.clone(), name: name.clone() };
                events.push(Event { frame, kind });
            }
        }
    }
    events.retain(|event| frames.contains(&event.frame));
    events.sort_by_key(|event| event.frame);
    events
}

fn add_beats(score: &Score, course: &Course, events: &mut Vec<Event>) {
    let has_end = score.length.pass.is_none() && score.length.end > 0.0;
    let beats =
        std::iter::successors(score.beat_from(course.first, false), |last| score.beat_from(last.position + 0.5, false));
    for beat in beats.take(MOST_REPEATS).take_while(|beat| !has_end || beat.position < score.length.end - 0.5) {
        let Some(frame) = course.frame_of(beat.position) else { break };
        if beat.beat == 1 {
            events.push(Event { frame, kind: EventKind::Bar { bar: beat.bar } });
        }
        events.push(Event { frame, kind: EventKind::Beat { bar: beat.bar, beat: beat.beat } });
    }
}

/// A play's timeline through a stretch of frames.
struct Course {
    now: u64,
    position: f64,
    pace: f64,
    /// The least position that may fall in the stretch.
    first: f64,
    end: u64,
}

impl Course {
    /// Gives `None` for a play that is not running.
    fn of(key: PlayKey, frames: Range<u64>, context: &Context<'_>) -> Option<Self> {
        let record = &context.plays[key];
        let sent = record.sent.filter(|_| record.has_started)?;
        let now = context.controller.now();
        let pace = context.controller.pace(sent).filter(|&pace| pace > 0.0)?;
        let position = context.controller.position_at(sent, now)?;
        let first = position + (frames.start.max(record.started_at) as f64 - now as f64 - 0.5) * pace;
        Some(Self { now, position, pace, first, end: frames.end })
    }

    /// Gives `None` beyond the stretch.
    fn frame_of(&self, position: f64) -> Option<u64> {
        let frame = self.now.saturating_add_signed(((position - self.position) / self.pace).round() as i64);
        (frame < self.end).then_some(frame)
    }
}
