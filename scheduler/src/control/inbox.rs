//! Events that wait to be polled.

use std::collections::VecDeque;

use crate::{Event, EventKind};

/// A program that never polls must not run out of memory.
const CAPACITY: usize = 65_536;
/// Beyond `CAPACITY` only the ends of voices are kept, up to this many events in all.
const CAPACITY_FOR_STOPS: usize = 4 * CAPACITY;

#[derive(Default)]
pub(super) struct Inbox {
    events: VecDeque<Event>,
    /// The frame of the last event that was dropped, and how many were.
    lost: Option<(u64, u64)>,
}

impl Inbox {
    pub fn push(&mut self, frame: u64, kind: EventKind) {
        let is_stop = matches!(kind, EventKind::Stopped { .. } | EventKind::Refused { .. });
        if self.events.len() < if is_stop { CAPACITY_FOR_STOPS } else { CAPACITY } {
            self.events.push_back(Event { frame, kind });
        } else {
            let count = if let EventKind::Overflow { count } = kind { count } else { 1 };
            self.lost = Some((frame, self.lost.map_or(0, |(_, earlier)| earlier) + count));
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        let overflow = |(frame, count)| Event { frame, kind: EventKind::Overflow { count } };
        self.events.pop_front().or_else(|| self.lost.take().map(overflow))
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }
}
