//! Events on their way to the program, in order of frame and in bounded memory.

use std::cmp::Ordering;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::MusicState;

use super::{Event, EventKind};
use crate::explain::NoteListeners;
use crate::ids::VoiceId;

const MAX_UNREAD: usize = 65_536;
/// Stops have this much room, since a program may wait for one to free something.
const MAX_UNREAD_WITH_STOPS: usize = 4 * MAX_UNREAD;
const HISTORY: usize = 256;

/// It is shown each event as that is given out, for as long as it returns `true`.
type EventListener = Box<dyn FnMut(&Event) -> bool + Send>;

/// An event that waits until all that comes before it is known.
struct Scheduled {
    event: Event,
    /// Events of one frame keep the order in which they were scheduled.
    order: u64,
}

/// The events that are yet to happen, those that are yet to be read, and the latest.
#[derive(Default)]
pub struct EventLog {
    scheduled: BinaryHeap<Scheduled>,
    count: u64,
    /// All that the renderer had to report before this frame has been given out.
    released_until: u64,
    /// The frame of the last event that was given out.
    last_frame: u64,
    unread: VecDeque<Event>,
    /// How many didn't fit.
    dropped: u64,
    history: VecDeque<Event>,
    /// The latest refusals and stops, which other events can't crowd out.
    pub(crate) endings: VecDeque<Event>,
    /// The latest plays that a bus was silencing as they ended, each with the cause.
    pub(crate) silenced: VecDeque<(VoiceId, Arc<str>)>,
    /// The last `Subtitle` event.
    pub(crate) subtitle: Option<EventKind>,
    listeners: Vec<EventListener>,
    /// Those who want each play explained as it begins and ends.
    pub notes: NoteListeners,
    active_rules: BTreeSet<Name>,
    music: (MusicState, Option<Name>),
}

impl EventLog {
    /// Notes an event, which is given out once the clock has reached it.
    pub fn schedule(&mut self, frame: u64, kind: EventKind) {
        self.count += 1;
        self.scheduled.push(Scheduled { event: Event { frame, kind }, order: self.count });
    }

    /// Shows `listener` each event from now on, whoever reads them, for as long as it returns `true`.
    pub fn listen(&mut self, listener: impl FnMut(&Event) -> bool + Send + 'static) {
        self.listeners.push(Box::new(listener));
    }

    pub(crate) fn note_silenced(&mut self, voice: VoiceId, cause: Arc<str>) {
        keep_latest(&mut self.silenced, &(voice, cause));
    }

    /// Takes back what was scheduled for plays that will now never get that far.
    pub(crate) fn retract_starts(&mut self, plays: &BTreeSet<VoiceId>) {
        self.scheduled.retain(|scheduled| match &scheduled.event.kind {
            EventKind::Started { voice, .. }
            | EventKind::Subtitle { voice, .. }
            | EventKind::Virtualised { voice, .. } => !plays.contains(voice),
            _ => true,
        });
    }

    /// Gives out the events up to `frame`. The renderer must have reported all that came before that.
    pub(crate) fn release_until(&mut self, frame: u64) {
        self.released_until = frame;
        self.notes.begin_turn();
        while self.scheduled.peek().is_some_and(|next| next.event.frame <= frame)
            && let Some(Scheduled { mut event, .. }) = self.scheduled.pop()
        {
            // A script that runs late does things later than it meant to.
            event.frame = event.frame.max(self.last_frame);
            self.last_frame = event.frame;
            self.give_out(event);
        }
        // A level that starts with a flood of plays must not keep that memory.
        if self.scheduled.is_empty() {
            self.scheduled.shrink_to(HISTORY);
        }
    }

    pub(crate) fn released_until(&self) -> u64 {
        self.released_until
    }

    fn give_out(&mut self, event: Event) {
        match &event.kind {
            EventKind::MusicState { state, playlist } if (*state, playlist) == (self.music.0, &self.music.1) => return,
            EventKind::MusicState { state, playlist } => self.music = (*state, playlist.clone()),
            EventKind::Refused { .. } | EventKind::Stopped { .. } => keep_latest(&mut self.endings, &event),
            EventKind::Ducking { rule, active } if self.is_ducking(rule) == *active => return,
            EventKind::Ducking { rule, active: true } => _ = self.active_rules.insert(rule.clone()),
            EventKind::Ducking { rule, .. } => _ = self.active_rules.remove(rule),
            EventKind::Subtitle { .. } => self.subtitle = Some(event.kind.clone()),
            _ => {}
        }
        self.listeners.retain_mut(|listener| listener(&event));
        keep_latest(&mut self.history, &event);
        let room = if matches!(event.kind, EventKind::Stopped { .. }) { MAX_UNREAD_WITH_STOPS } else { MAX_UNREAD };
        if self.unread.len() < room {
            self.unread.push_back(event);
        } else {
            self.dropped += 1;
        }
    }

    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        self.unread.is_empty() && self.dropped == 0
    }

    /// Takes the oldest unread event.
    pub fn pop(&mut self) -> Option<Event> {
        if let Some(event) = self.unread.pop_front() {
            return Some(event);
        }
        self.unread.shrink_to(HISTORY);
        let count = std::mem::take(&mut self.dropped);
        (count > 0).then_some(Event { frame: self.last_frame, kind: EventKind::Overflow { count } })
    }

    /// The latest events, read or not, oldest first.
    pub fn history(&self) -> impl Iterator<Item = &Event> {
        self.history.iter()
    }

    /// What the music is doing and with which playlist, as far as it has been heard.
    pub fn music(&self) -> (MusicState, Option<Name>) {
        self.music.clone()
    }

    /// Whether a ducking rule is at work.
    pub fn is_ducking(&self, rule: &Name) -> bool {
        self.active_rules.contains(rule)
    }
}

fn keep_latest<T: Clone>(items: &mut VecDeque<T>, item: &T) {
    if items.len() == HISTORY {
        items.pop_front();
    }
    items.push_back(item.clone());
}

/// Reversed, because the heap gives its greatest first.
impl Ord for Scheduled {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.event.frame, other.order).cmp(&(self.event.frame, self.order))
    }
}

impl PartialOrd for Scheduled {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scheduled {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl Eq for Scheduled {}
