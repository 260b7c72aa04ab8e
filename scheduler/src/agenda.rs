//! Actions that wait for their frame.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::action::Action;

/// The control side sends a larger one before this one could fill up.
#[derive(Default)]
pub(crate) struct Agenda {
    entries: BinaryHeap<TimedAction>,
    added: u64,
}

struct TimedAction {
    frame: u64,
    arrival: u64,
    action: Action,
}

impl Agenda {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: BinaryHeap::with_capacity(capacity), added: 0 }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut Self) {
        larger.entries.extend(self.entries.drain());
        std::mem::swap(&mut self.entries, &mut larger.entries);
    }

    pub fn add(&mut self, frame: u64, action: Action) {
        self.entries.push(TimedAction { frame, arrival: self.added, action });
        self.added += 1;
    }

    /// The earliest action before `end`, with its frame.
    #[inline]
    pub fn take_due(&mut self, end: u64) -> Option<(u64, Action)> {
        self.entries.peek().filter(|entry| entry.frame < end)?;
        self.entries.pop().map(|entry| (entry.frame, entry.action))
    }
}

/// Reversed, because the heap gives its greatest first.
impl Ord for TimedAction {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.frame, other.arrival).cmp(&(self.frame, self.arrival))
    }
}

impl PartialOrd for TimedAction {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for TimedAction {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for TimedAction {}
