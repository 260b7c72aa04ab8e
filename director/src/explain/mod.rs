//! Describes the plays and the world, for people. It changes nothing.

mod explanation;
mod notes;
mod views;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Controller;

pub use self::explanation::{Explanation, GainStep};
pub(crate) use self::notes::note_event;
pub use self::notes::{Moment, NoteListeners, PlayNote};
pub use self::views::{ListenerView, SubtitleView, VoiceView, WallView, WorldView, ZoneView};
use crate::events::EventLog;
use crate::library::Library;
use crate::mixing::Mixing;
use crate::plays::{PlayRecord, Plays};
use crate::world::World;

/// A view of all the director's parts.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub(crate) plays: &'a Plays,
    pub(crate) library: &'a Library,
    pub(crate) world: &'a World,
    pub(crate) mixing: &'a Mixing,
    pub(crate) controller: &'a Controller,
    pub(crate) events: &'a EventLog,
}

impl Explainer<'_> {
    /// `None` for a play into an input of the program's own.
    fn bus_of(self, record: &PlayRecord) -> Option<Name> {
        self.mixing.bus_of_input(record.input.as_ref()?)
    }

    /// Whether a ducking rule is at work.
    pub fn is_ducking(self, rule: &Name) -> bool {
        self.events.is_ducking(rule)
    }

    /// By how much a rule would turn its bus down just now, if it were the only one.
    pub fn depth_db(self, rule: &Name) -> f32 {
        self.controller.reading(&*format!("duck/{rule}")).unwrap_or_default().own_value
    }

    /// By how much its rules turn a bus down just now.
    pub fn ducking_db(self, bus: &str) -> f32 {
        let ducker = self.mixing.state().lowered.ducker_of(bus);
        ducker.and_then(|node| self.controller.reading(node).ok()).unwrap_or_default().value
    }
}
