//! Spoken lines. Each is sent as it is said, and the renderer's queue gives it its turn.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_scheduler::{LineRules, PlayEvent, Start};

use crate::error::SoundError;
use crate::ids::VoiceId;
use crate::plays::{Context, Play, Plays, Purpose, SavedPlay, reload, reports};
use crate::plays::{Draw, Orders, PlayOrigin, start};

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
    origin: PlayOrigin,
}

/// A line as a saved game holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedLine {
    pub priority: LinePriority,
    pub play: SavedPlay,
}

impl Dialogue {
    pub fn say(
        &mut self,
        request: &Play,
        priority: LinePriority,
        context: &mut Context<'_>,
    ) -> Result<VoiceId, SoundError> {
        self.say_again(request, priority, PlayOrigin::default(), context)
    }

    /// The same for a line that is restored.
    pub fn say_again(
        &mut self,
        request: &Play,
        priority: LinePriority,
        origin: PlayOrigin,
        context: &mut Context<'_>,
    ) -> Result<VoiceId, SoundError> {
        self.send(request, Saying { priority, frame: context.controller.time(), is_repeat: false, origin }, context)
    }

    fn send(&mut self, request: &Play, saying: Saying, context: &mut Context<'_>) -> Result<VoiceId, SoundError> {
        let Saying { priority, frame, is_repeat, origin } = saying;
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
        // One that is restored partway is said again from its start.
        let start_s = if origin.orders.is_some() && !is_repeat { 0.0 } else { request.start_s };
        let origin = PlayOrigin { purpose: Purpose::Line, start: Some(Start::Line(rules)), ..origin };
        if start::start(id, request, origin, context)? {
            let repeat =
                definition.is_some_and(|sound| sound.requeue).then(|| Box::new(request.clone().start_s(start_s)));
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
            // It is the same take. A new pick would be made after the script's next lines live, and before them offline.
            let orders = Orders { draw: Some(Draw::of(id.key, context)), ..Orders::default() };
            let origin =
                PlayOrigin { emitter: record.emitter, orders: Some(Arc::new(orders)), ..PlayOrigin::default() };
            let saying = Saying { priority: line.priority, frame, is_repeat: true, origin };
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

    /// The line that is being said, and those that wait, in their order.
    pub fn plays(&self, plays: &Plays) -> Vec<VoiceId> {
        let mut lines: Vec<_> =
            self.lines.iter().filter_map(|(&id, line)| Some((id, plays.get(id.key)?, line))).collect();
        lines.sort_by_key(|(id, record, line)| {
            let order = if line.is_repeat { -(id.number as i64) } else { id.number as i64 };
            (!record.has_started, std::cmp::Reverse(line.priority), order)
        });
        lines.into_iter().map(|(id, ..)| id).collect()
    }

    fn save(&self, id: VoiceId, context: &Context<'_>) -> Option<SavedLine> {
        let play = SavedPlay::of(id.key, context).filter(|_| !reports::is_leaving(&context.plays[id.key], context))?;
        Some(SavedLine { priority: self.lines[&id].priority, play })
    }

    pub fn saved(&self, context: &Context<'_>) -> Vec<SavedLine> {
        self.plays(context.plays).into_iter().filter_map(|id| self.save(id, context)).collect()
    }

    /// Brings lines that were saved ahead of time into the queue as it was when the renderer marked it.
    pub fn settle_saved(&self, saved: &mut Vec<SavedLine>, context: &Context<'_>) {
        let mut earlier: BTreeMap<_, _> = saved.drain(..).map(|line| (line.play.number, line)).collect();
        for id in self.plays(context.plays) {
            let is_marked = context.plays[id.key].sent.is_some_and(|sent| context.controller.mark_of(sent).is_some());
            // One that is said again may have joined it meanwhile.
            let joined = || self.save(id, context).filter(|_| self.lines[&id].is_repeat && is_marked);
            if let Some(mut line) = earlier.remove(&id.number).or_else(joined) {
                line.play.position_s.go_by_mark_of(context.plays[id.key].sent);
                saved.extend(line.play.position_s.settle(context.controller).then_some(line));
            }
        }
    }
}
