//! Events on their way to the program, in bounded memory.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tonegraph_mixer_model::Name;

use crate::VoiceId;
use crate::{Event, EventKind, MusicState};

const MAX_UNREAD: usize = 65_536;
/// Stops have this much room, since a program may wait for one to free something.
const MAX_UNREAD_WITH_STOPS: usize = 4 * MAX_UNREAD;
const HISTORY: usize = 256;

/// The events that are yet to happen, those that are yet to be read, and the latest.
#[derive(Default)]
pub struct Journal {
    /// By frame, and then by the order in which they were foretold.
    foretold: BTreeMap<(u64, u64), EventKind>,
    foretellings: u64,
    unread: VecDeque<Event>,
    /// How many didn't fit, and when the first of those was.
    dropped: Option<(u64, u64)>,
    history: VecDeque<Event>,
    /// The latest refusals and stops, which other events can't crowd out.
    pub(crate) endings: VecDeque<Event>,
    pub(crate) active_rules: BTreeSet<Name>,
    pub(crate) playlist: Option<Name>,
    pub(crate) music_state: MusicState,
}

impl Journal {
    /// Notes an event, which is given out once the clock has reached it.
    pub fn foretell(&mut self, frame: u64, kind: EventKind) {
        self.foretellings += 1;
        self.foretold.insert((frame, self.foretellings), kind);
    }

    /// Takes back what was foretold of sleeping plays that will now never start.
    pub(crate) fn retract_starts(&mut self, plays: &BTreeSet<VoiceId>) {
        self.foretold.retain(|_, kind| match kind {
            EventKind::Started { voice, .. } | EventKind::Virtualised { voice, .. } => !plays.contains(voice),
            _ => true,
        });
    }

    pub(crate) fn release_until(&mut self, frame: u64) {
        while let Some(entry) = self.foretold.first_entry().filter(|entry| entry.key().0 <= frame) {
            let ((frame, _), kind) = entry.remove_entry();
            self.file(Event { frame, kind });
        }
    }

    /// Notes an event that has happened.
    pub(crate) fn record(&mut self, frame: u64, kind: EventKind) {
        self.release_until(frame);
        self.file(Event { frame, kind });
    }

    fn file(&mut self, event: Event) {
        match &event.kind {
            EventKind::MusicState { state, playlist } => (self.music_state, self.playlist) = (*state, playlist.clone()),
            EventKind::Refused { .. } | EventKind::Stopped { .. } => {
                self.endings.drain(..usize::from(self.endings.len() == HISTORY));
                self.endings.push_back(event.clone());
            }
            EventKind::Ducking { rule, active } if self.active_rules.contains(rule) == *active => return,
            EventKind::Ducking { rule, active: true } => _ = self.active_rules.insert(rule.clone()),
            EventKind::Ducking { rule, .. } => _ = self.active_rules.remove(rule),
            _ => {}
        }
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(event.clone());
        let room = if matches!(event.kind, EventKind::Stopped { .. }) { MAX_UNREAD_WITH_STOPS } else { MAX_UNREAD };
        if self.unread.len() < room {
            self.unread.push_back(event);
        } else {
            self.dropped.get_or_insert((0, event.frame)).0 += 1;
        }
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.unread.is_empty() && self.dropped.is_none()
    }

    /// Takes the oldest unread event.
    pub fn pop(&mut self) -> Option<Event> {
        let overflow = |(count, frame)| Event { frame, kind: EventKind::Overflow { count } };
        // A level that starts with a flood of plays must not keep that memory.
        if self.unread.is_empty() {
            self.unread.shrink_to(HISTORY);
        }
        self.unread.pop_front().or_else(|| self.dropped.take().map(overflow))
    }

    /// The latest events, read or not, oldest first.
    pub fn history(&self) -> impl Iterator<Item = &Event> {
        self.history.iter()
    }
}
