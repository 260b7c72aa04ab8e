//! Spoken lines. Each is sent as it is said, and the renderer's queue gives it its turn.

use std::collections::BTreeMap;

use serde::Serialize;
use tonegraph_scheduler::{LineRules, PlayEvent, Start};

use crate::error::SoundError;
use crate::ids::{EmitterKey, VoiceId};
use crate::plays::{Context, Play, Plays, Purpose, reload};
use crate::plays::{PlayOrigin, start};

/// How much a line matters. A higher one interrupts, and an equal or lower one waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LinePriority {
    /// Chatter.
    Low,
    /// Most lines.
    #[default]
    Normal,
    /// What the player should not miss.
    High,
    /// It always interrupts, even another critical line.
    Critical,
}

tonegraph_graph::deserialize_in_any_case!(LinePriority: Low, Normal, High, Critical);

struct Line {
    priority: LinePriority,
    is_repeat: bool,
    /// What to say again if it is interrupted.
    repeat: Option<Box<Play>>,
}

/// The lines that have yet to end.
#[derive(Default)]
pub(crate) struct Dialogue {
    lines: BTreeMap<VoiceId, Line>,
}

/// One saying of a line.
struct Saying {
    priority: LinePriority,
    frame: u64,
    is_repeat: bool,
    emitter: Option<EmitterKey>,
}

impl Dialogue {
    pub fn say(
        &mut self,
        request: &Play,
        priority: LinePriority,
        context: &mut Context<'_>,
    ) -> Result<VoiceId, SoundError> {
        self.send(
            request,
            Saying { priority, frame: context.controller.time(), is_repeat: false, emitter: None },
            context,
        )
    }

    fn send(&mut self, request: &Play, saying: Saying, context: &mut Context<'_>) -> Result<VoiceId, SoundError> {
        let Saying { priority, frame, is_repeat, emitter } = saying;
        let sound = start::sound_of(request, context).unwrap_or_default();
        let definition = sound.as_ref().map(|sound| &sound.definition);
        let rules = LineRules {
            frame,
            priority: priority as u8,
            interrupts_equals: priority == LinePriority::Critical,
            is_repeat,
            patience_frames: definition.and_then(|sound| sound.expire_ms).map(|ms| context.frames_ms(ms)),
        };
        let id = start::reserve(request, context);
        if start::start(
            id,
            request,
            PlayOrigin { purpose: Purpose::Line, start: Some(Start::Line(rules)), emitter },
            context,
        )? {
            let repeat = definition.is_some_and(|sound| sound.requeue).then(|| Box::new(request.clone()));
            self.lines.insert(id, Line { priority, is_repeat, repeat });
        }
        Ok(id)
    }

    /// Follows a report about a play, which may be a line.
    pub fn follow(&mut self, id: VoiceId, event: PlayEvent, frame: u64, context: &mut Context<'_>) {
        if !matches!(event, PlayEvent::Interrupted | PlayEvent::Stopped(_) | PlayEvent::Refused(_)) {
            return;
        }
        let Some(line) = self.lines.remove(&id) else { return };
        if let Some((request, record)) = line.repeat.zip(context.plays.get(id.key)) {
            let saying = Saying { priority: line.priority, frame, is_repeat: true, emitter: record.emitter };
            // A refusal is an event.
            let _ = self.send(&request, saying, context);
        }
    }

    /// Has no line so far said again.
    pub fn cancel_repeats(&mut self) {
        for line in self.lines.values_mut() {
            line.repeat = None;
        }
    }

    /// Whether a report may call for an answer.
    pub fn may_repeat(&self) -> bool {
        self.lines.values().any(|line| line.repeat.is_some())
    }

    /// Drops the waiting lines of a level that has been left.
    pub fn leave_level(&mut self, context: &mut Context<'_>) {
        self.lines.retain(|id, _| context.plays.get(id.key).is_some());
        for (id, line) in &mut self.lines {
            let record = &context.plays[id.key];
            let level = record.sound.as_ref().and_then(|sound| sound.definition.level.as_ref());
            if let Some(sent) = record.sent.filter(|_| level.is_some_and(|level| Some(level) != context.mixing.level()))
            {
                context.controller.plays().cancel(sent);
                line.repeat = None;
            }
        }
    }

    /// Has the waiting lines said in the present locale. Those from the play `first_in_locale` on already are.
    pub fn follow_locale(&self, first_in_locale: u64, context: &mut Context<'_>) {
        for id in self.lines.keys().filter(|id| id.number < first_in_locale) {
            // One whose new clip can't be played keeps its old one.
            let _ = reload::pick_again(id.key, context);
        }
    }

    /// The sounds of the line that is being said, and of those that wait, in their order.
    pub fn sounds(&self, plays: &Plays) -> Vec<String> {
        let mut lines: Vec<_> = self.lines.iter().filter_map(|(id, line)| Some((plays.get(id.key)?, line))).collect();
        lines.sort_by_key(|(record, line)| {
            let order = if line.is_repeat { -(record.number as i64) } else { record.number as i64 };
            (!record.has_started, std::cmp::Reverse(line.priority), order)
        });
        lines.into_iter().map(|(record, _)| record.label.to_string()).collect()
    }
}
