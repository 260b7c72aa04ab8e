//! Explains plays as they begin and end, for a timeline that is read later.

use serde::{Deserialize, Serialize};

use super::Locked;
use crate::inspect::Explanation;
use crate::{Event, EventKind};

/// In a flood of plays the rest go without, so that the game's calls are not held up.
const NOTES_IN_A_TURN: usize = 256;

/// Captures store it.
#[derive(Serialize, Deserialize)]
pub(crate) struct PlayNote {
    /// The play's number.
    pub play: u64,
    pub moment: Moment,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Moment {
    Start,
    End,
}

impl Locked<'_> {
    /// A note for each start, stop and refusal among events that have just been given out.
    pub fn notes_on(&mut self, events: &[Event]) -> Vec<PlayNote> {
        let moments = events.iter().filter_map(|event| match event.kind {
            EventKind::Started { voice, .. } => Some((voice, Moment::Start)),
            EventKind::Stopped { voice, .. } | EventKind::Refused { voice, .. } => Some((voice, Moment::End)),
            _ => None,
        });
        let mut notes = Vec::new();
        for (voice, moment) in moments.take(NOTES_IN_A_TURN) {
            self.give_way();
            let explanation = self.director.explainer().explain(voice);
            // One that is over already has no gains to show for its start.
            if let Some(explanation) = explanation.filter(|found| moment == Moment::End || !found.steps.is_empty()) {
                notes.push(PlayNote { play: voice.number(), moment, text: in_brief(explanation) });
            }
        }
        notes
    }

    /// Has any capture keep the notes on its latest events.
    pub fn write_notes_to_capture(&mut self) {
        let Some(capture) = &self.capture else { return };
        let events = capture.take_latest_events();
        let notes = self.notes_on(&events);
        if let Some(capture) = &self.capture {
            capture.write_notes(notes);
        }
    }
}

/// Most steps do nothing, and are left out. The first stays, since it names the clip.
fn in_brief(mut explanation: Explanation) -> String {
    let later_steps = explanation.steps.split_off(explanation.steps.len().min(1));
    explanation.steps.extend(later_steps.into_iter().filter(|step| step.gain_db.is_none_or(|gain| gain.0 != 0.0)));
    explanation.to_string()
}
