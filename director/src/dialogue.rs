//! The queue of spoken lines.

use serde::Serialize;
use tonegraph_scheduler::{Anchor, RefuseReason, StopReason, Tween};

use crate::clock::{Clock, LEAD_S};
use crate::stage::{Cue, Launched};
use crate::{Play, SoundError, Stage, VoiceId};

/// The bus of a line that names none.
const BUS: &str = "dialogue";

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
    id: VoiceId,
    play: Play,
    priority: LinePriority,
    /// For how long it may wait, and since when it has.
    patience: Option<u64>,
    since: u64,
    is_requeued: bool,
    /// It was paused while it waited, and will start so.
    is_paused: bool,
}

impl Line {
    fn expiry(&self) -> Option<u64> {
        self.patience.map(|patience| self.since + patience)
    }
}

struct Speaking {
    line: Line,
    launched: Launched,
    start: u64,
    /// `None` for a loop.
    end: Option<u64>,
    /// Whether it will reach its clip's end, so that the next line can be anchored there.
    plays_out: bool,
}

#[derive(Default)]
pub(crate) struct Dialogue {
    speaking: Option<Speaking>,
    /// In the order in which they will be said.
    queue: Vec<Line>,
    /// The line that is being said is paused, apart from its bus.
    is_held: bool,
    clock: Clock,
}

impl Dialogue {
    pub fn say(&mut self, play: Play, priority: LinePriority, stage: &mut Stage) -> Result<VoiceId, SoundError> {
        let (id, now) = (stage.reserve(&play), self.clock.time(stage.time()));
        let sound = stage.sound_of(&play).inspect_err(|error| stage.refuse_for(id, error))?;
        let definition = sound.as_ref().map(|(_, sound)| &sound.definition);
        let patience = definition.and_then(|sound| sound.expire_ms).map(|ms| stage.frames_ms(ms));
        let line = Line {
            id,
            play,
            priority,
            patience,
            since: now,
            is_paused: false,
            is_requeued: definition.is_some_and(|sound| sound.requeue),
        };
        let speaking = self.speaking.take().filter(|speaking| speaking.end.is_none_or(|end| end > now));
        match speaking {
            Some(old) if priority > old.line.priority || priority == LinePriority::Critical => {
                self.interrupt(old, line, now, stage)?
            }
            None if self.queue.is_empty() && !stage.waits_for_room(&line.play) => self.speak(line, now, None, stage)?,
            _ => {
                self.speaking = speaking;
                self.queue.insert(self.queue.partition_point(|waiting| waiting.priority >= priority), line);
            }
        }
        Ok(id)
    }

    fn interrupt(&mut self, old: Speaking, line: Line, now: u64, stage: &mut Stage) -> Result<(), SoundError> {
        // A line that was sent ahead has its turn, however short, after the one before it has ended.
        let time = now.max(old.start);
        let outcome = self.speak(line, time, None, stage);
        if self.speaking.is_none() {
            self.speaking = Some(old);
            return outcome;
        }
        stage.stop(old.line.id, Tween::default(), StopReason::Interrupted)?;
        if old.line.is_requeued && old.plays_out {
            let again = Line { id: stage.reserve(&old.line.play), since: now, is_paused: false, ..old.line };
            self.queue.insert(self.queue.partition_point(|waiting| waiting.priority > again.priority), again);
        }
        outcome
    }

    fn speak(&mut self, line: Line, time: u64, anchor: Option<Anchor>, stage: &mut Stage) -> Result<(), SoundError> {
        let play = line.play.clone().at_frame(if self.clock.is_paused() { 0 } else { self.clock.frame(time) });
        let Some(launched) = stage.launch(line.id, &play, Cue { anchor, bus: Some(BUS) })? else { return Ok(()) };
        let end = launched.loop_frames.is_none().then_some(time + launched.frames);
        self.is_held = line.is_paused;
        if line.is_paused {
            stage.set_paused(line.id, true, Tween::default())?;
            self.clock.set_paused(true, self.clock.frame(time), 0);
        }
        self.speaking = Some(Speaking { line, launched, start: time, end, plays_out: true });
        self.follow_pause(stage);
        Ok(())
    }

    /// The plays of the lines that are yet to be said, or may be said again.
    pub fn plays(&mut self) -> impl Iterator<Item = (VoiceId, &mut Play)> {
        let lines = self.speaking.iter_mut().map(|speaking| &mut speaking.line).chain(&mut self.queue);
        lines.map(|line| (line.id, &mut line.play))
    }

    pub fn follow_pause(&mut self, stage: &Stage) {
        self.clock.set_paused(self.is_held || stage.desk.mixer.is_paused(BUS), stage.time(), stage.declick_frames());
    }

    /// When the next line may start.
    fn floor(&self, stage: &Stage) -> Option<u64> {
        if self.queue.first().is_some_and(|line| stage.waits_for_room(&line.play)) {
            return None;
        }
        self.speaking.as_ref().map_or(Some(self.clock.time(stage.time())), |speaking| speaking.end)
    }

    /// The frame on which there is next something to do.
    pub fn due(&self, stage: &Stage) -> Option<u64> {
        let turn =
            self.floor(stage).filter(|_| !self.queue.is_empty()).map(|time| time.saturating_sub(stage.frames(LEAD_S)));
        let due = self.queue.iter().filter_map(Line::expiry).chain(turn).min();
        due.filter(|_| !self.clock.is_paused()).map(|time| self.clock.frame(time))
    }

    pub fn step(&mut self, stage: &mut Stage) {
        let floor = self.floor(stage);
        let stalest = (0..self.queue.len()).filter_map(|index| Some((self.queue[index].expiry()?, index))).min();
        if let Some((expiry, index)) = stalest.filter(|&(expiry, _)| floor.is_none_or(|floor| expiry < floor)) {
            stage.refuse(self.queue.remove(index).id, RefuseReason::Expired, self.clock.frame(expiry));
        } else if let Some(time) = floor.filter(|_| !self.queue.is_empty()) {
            let before = self.speaking.as_ref().filter(|speaking| speaking.plays_out);
            let (line, anchor) = (self.queue.remove(0), before.map(|before| Anchor::End(before.launched.lead.0, 0)));
            // A line that can't be played has been reported, and the next step tries the one after it.
            let _ = self.speak(line, time, anchor, stage);
        }
    }

    fn speaking(&mut self, id: VoiceId) -> Option<&mut Speaking> {
        self.speaking.as_mut().filter(|speaking| speaking.line.id == id)
    }

    /// Returns whether it was a line that was still waiting.
    pub fn note_stop(&mut self, id: VoiceId, frame: u64, stage: &mut Stage) -> bool {
        if self.speaking(id).is_some() {
            self.note_pause(id, false, stage);
            let time = self.clock.time(frame);
            self.speaking(id).into_iter().for_each(|speaking| {
                (speaking.end, speaking.plays_out) = (Some(speaking.end.map_or(time, |end| end.min(time))), false)
            });
        }
        let waiting = self.queue.iter().position(|line| line.id == id);
        waiting.map(|index| stage.refuse(self.queue.remove(index).id, RefuseReason::Cancelled, stage.time())).is_some()
    }

    pub fn note_pause(&mut self, id: VoiceId, is_paused: bool, stage: &Stage) {
        self.queue.iter_mut().filter(|line| line.id == id).for_each(|line| line.is_paused = is_paused);
        if self.speaking(id).is_some() {
            self.is_held = is_paused;
            self.follow_pause(stage);
        }
    }

    pub fn note_seek(&mut self, id: VoiceId, position_s: f64, stage: &Stage) {
        let now = self.clock.time(stage.time()) + stage.declick_frames();
        if let Some(Speaking { line, launched, end: Some(end), .. }) = self.speaking(id) {
            let in_frames = |seconds: f64| stage.frames(seconds / f64::from(launched.pitch));
            *end = now + (launched.frames + in_frames(line.play.start_s)).saturating_sub(in_frames(position_s));
        }
    }

    pub fn forget(&mut self) {
        (self.speaking, self.queue, self.is_held) = (None, Vec::new(), false);
    }
}
