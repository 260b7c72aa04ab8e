//! The queue of spoken lines. It goes by what the lines really do, so two never overlap and none waits for a dead one.

use std::collections::VecDeque;

use tonegraph_graph::BLOCK_FRAMES;

use super::context::{BLOCK, Context};
use super::play::Handover;
use super::table::PlayTable;
use crate::event::{PlayEvent, RefuseReason, StopReason};
use crate::ids::PlayId;
use crate::rules::LineRules;

#[derive(Clone, Copy)]
struct Line {
    play: PlayId,
    rules: LineRules,
    /// The last frame on which it may start, less the frames for which the queue had been paused when it came.
    deadline: u64,
}

#[derive(Default)]
pub(super) struct LineQueue {
    speaking: Option<Line>,
    /// In the order in which they will be said.
    waiting: VecDeque<Line>,
    /// Those that were said in this block, which take their places in order of time.
    arriving: VecDeque<Line>,
    paused_frames: u64,
    /// No waiting line has an earlier one.
    first_deadline: u64,
}

impl LineQueue {
    /// Runs on the control side.
    pub fn with_capacity(plays: usize) -> Self {
        Self { waiting: VecDeque::with_capacity(plays), arriving: VecDeque::with_capacity(plays), ..Self::default() }
    }

    /// Moves into `larger`, and leaves the old memory there.
    pub fn grow(&mut self, larger: &mut Self) {
        larger.waiting.extend(self.waiting.drain(..));
        larger.arriving.extend(self.arriving.drain(..));
        std::mem::swap(&mut self.waiting, &mut larger.waiting);
        std::mem::swap(&mut self.arriving, &mut larger.arriving);
    }

    pub fn add(&mut self, play: PlayId, rules: LineRules) {
        let since = rules.frame.saturating_sub(self.paused_frames);
        let deadline = rules.patience_frames.map_or(u64::MAX, |patience| since.saturating_add(patience));
        self.arriving.push_back(Line { play, rules, deadline });
    }

    /// The lines whose turn has yet to come, by their place among those.
    pub fn queued(&self, index: usize) -> Option<PlayId> {
        let line = self.waiting.get(index).or_else(|| self.arriving.get(index - self.waiting.len()))?;
        Some(line.play)
    }

    /// Drops a line that has left the pool.
    pub fn forget(&mut self, play: PlayId) {
        if self.speaking.is_some_and(|line| line.play == play) {
            self.speaking = None;
        } else if let Some(index) = self.waiting.iter().rposition(|line| line.play == play) {
            self.waiting.remove(index);
        }
    }

    pub fn rename(&mut self, old: PlayId, new: PlayId) {
        let lines = self.speaking.iter_mut().chain(&mut self.waiting).chain(&mut self.arriving);
        for line in lines.filter(|line| line.play == old) {
            line.play = new;
        }
    }

    /// Gives out the turns of this block.
    #[inline]
    pub fn step(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        if self.speaking.is_none() && self.arriving.is_empty() && self.waiting.is_empty() {
            return;
        }
        while let Some(line) = self.arriving.pop_front() {
            let frames = context.frames_until(line.rules.frame);
            self.take_turns(frames, table, context);
            self.admit(line, frames, table, context);
        }
        self.take_turns(f64::INFINITY, table, context);

        let speaker = self.speaking.and_then(|line| table.get(line.play));
        if speaker.is_some_and(|play| play.timeline.is_paused()) {
            self.paused_frames += BLOCK_FRAMES as u64;
        } else {
            self.expire_before(context.end(), table);
        }
    }

    /// How far from the block's start the speaking line is over, if it is on its way to that.
    fn time_left(&self, table: &PlayTable, context: &Context<'_>) -> Option<f64> {
        let speaker = self.speaking.and_then(|line| table.get(line.play));
        let Some(play) = speaker.filter(|play| !play.is_all_but_over(context.declick)) else { return Some(0.0) };
        let left = play.time_left(context);
        let is_moving = play.timeline.is_running() && !play.timeline.is_seeking();
        (is_moving && !left.is_looping).then_some(left.frames)
    }

    /// Starts the waiting lines whose turns come in this block, and no later than `limit` frames into it.
    fn take_turns(&mut self, limit: f64, table: &mut PlayTable, context: &mut Context<'_>) {
        while let Some(&next) = self.waiting.front() {
            let Some(frames) = self.time_left(table, context).filter(|&frames| frames <= limit) else { return };
            let leader = self.speaking.map(|line| line.play).filter(|_| frames > 0.0);
            let ring = |id: PlayId| table.get(id).map_or(0.0, |play| play.ring_frames(context));
            if frames > BLOCK + leader.map_or(0.0, ring).max(ring(next.play)) {
                return;
            }
            self.expire_before(context.frame_after(frames), table);
            let Some(line) = self.waiting.pop_front() else { return };
            self.speak(line, Handover { leader, frames, is_join: true }, table, context);
        }
    }

    /// Has a new line speak, interrupt or wait. It was said `frames` into this block.
    fn admit(&mut self, line: Line, frames: f64, table: &mut PlayTable, context: &mut Context<'_>) {
        let rules = line.rules;
        let is_free = self.time_left(table, context).is_some_and(|left| left <= frames);
        let outranks = |old: &Line| rules.priority > old.rules.priority || rules.interrupts_equals;
        let interrupted = self.speaking.filter(|old| !is_free && !rules.is_repeat && outranks(old));
        if !is_free && interrupted.is_none() {
            let goes_first = |other: &Line| match rules.is_repeat {
                true => other.rules.priority > rules.priority,
                false => other.rules.priority >= rules.priority,
            };
            self.waiting.insert(self.waiting.partition_point(goes_first), line);
            self.first_deadline = self.first_deadline.min(line.deadline);
            return;
        }

        let has_spoken = self.speak(line, Handover { leader: None, frames, is_join: false }, table, context);
        if let Some(old) = interrupted.filter(|_| has_spoken).and_then(|old| table.watch(old.play)) {
            // One that was fading out already is only hurried, and must not be said again.
            if old.stop_reason.is_none() {
                context.report(context.frame_after(frames), old.id, PlayEvent::Interrupted);
            }
            old.stop(StopReason::Interrupted, context.declick, context.frame, context);
            old.uncount(context);
        }
    }

    /// Returns whether the line could take its turn.
    fn speak(&mut self, line: Line, handover: Handover, table: &mut PlayTable, context: &Context<'_>) -> bool {
        let frame = context.frame_after(handover.frames);
        if table.get(line.play).is_some_and(|play| play.is_culled) {
            table.cancel(line.play, RefuseReason::Inaudible, frame);
        }
        if !table.is_queued(line.play) {
            return false;
        }
        table.hand_over(line.play, handover, frame);
        if let Some(play) = table.get_mut(line.play) {
            play.follow_bus(false, context);
        }
        if let Some(old) = self.speaking.and_then(|old| table.get_mut(old.play)) {
            old.has_had_its_turn = true;
        }
        self.speaking = Some(line);
        true
    }

    fn expire_before(&mut self, frame: u64, table: &mut PlayTable) {
        let now = frame.saturating_sub(self.paused_frames);
        if now <= self.first_deadline {
            return;
        }
        self.waiting.retain(|line| {
            if line.deadline < now {
                table.cancel(line.play, RefuseReason::Expired, line.deadline + self.paused_frames);
            }
            line.deadline >= now
        });
        self.first_deadline = self.waiting.iter().map(|line| line.deadline).min().unwrap_or(u64::MAX);
    }
}
