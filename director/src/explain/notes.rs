//! Explains each play as it begins and as it ends, for a timeline that is read later.

use serde::{Deserialize, Serialize};

use super::{Explainer, Explanation};
use crate::events::EventKind;
use crate::plays::Context;

/// In a flood of plays the rest go without, so that the game's calls are not held up.
const NOTES_IN_A_TURN: usize = 1024;

/// An explanation as text. Captures store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayNote {
    /// The play's number.
    pub play: u64,
    /// When it was made.
    pub moment: Moment,
    /// The verdict, and the gains that did anything.
    pub text: String,
}

/// When a [`PlayNote`] was made.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Moment {
    /// As the play began.
    Start,
    /// As it stopped, or was refused.
    End,
}

type NoteListener = Box<dyn FnMut(&PlayNote) -> bool + Send>;

/// Those who want notes. None is made unless someone does.
#[derive(Default)]
pub struct NoteListeners {
    all: Vec<NoteListener>,
    notes_this_turn: usize,
}

impl NoteListeners {
    /// Shows `listener` each note from now on, for as long as it returns `true`.
    pub fn add(&mut self, listener: impl FnMut(&PlayNote) -> bool + Send + 'static) {
        self.all.push(Box::new(listener));
    }

    pub(crate) fn begin_turn(&mut self) {
        self.notes_this_turn = 0;
    }

    #[inline]
    pub(crate) fn want_more(&self) -> bool {
        !self.all.is_empty() && self.notes_this_turn < NOTES_IN_A_TURN
    }
}

/// Makes the note for an event of a play, while that play is still known.
#[cold]
pub(crate) fn note_event(event: &EventKind, frame: u64, context: &mut Context<'_>) {
    context.world.surroundings.index();
    let Context { plays, library, world, mixing, controller, events } = &*context;
    let explainer = Explainer { plays, library, world, mixing, controller, events };
    let Some(note) = explainer.note_on(event, frame) else { return };
    let listeners = &mut context.events.notes;
    listeners.notes_this_turn += 1;
    listeners.all.retain_mut(|listener| listener(&note));
}

impl Explainer<'_> {
    fn note_on(self, event: &EventKind, frame: u64) -> Option<PlayNote> {
        let (moment, explanation) = match *event {
            EventKind::Started { voice, .. } => (Moment::Start, self.explain_on(frame, voice)?),
            EventKind::Refused { voice, .. } => (Moment::End, self.explain_ending(voice, event)?),
            EventKind::Stopped { voice, .. } => {
                let steps = self.explain_on(frame, voice)?.steps;
                (Moment::End, Explanation { steps, ..self.explain_ending(voice, event)? })
            }
            _ => return None,
        };
        Some(PlayNote { play: explanation.voice.number(), moment, text: in_brief(explanation) })
    }
}

/// Most steps do nothing, and are left out. The first stays, since it names the clip.
fn in_brief(mut explanation: Explanation) -> String {
    let later_steps = explanation.steps.split_off(explanation.steps.len().min(1));
    explanation.steps.extend(later_steps.into_iter().filter(|step| step.gain_db.is_none_or(|gain| gain.0 != 0.0)));
    explanation.to_string()
}
