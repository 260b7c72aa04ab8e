//! The control side's end of the command queue. It keeps what doesn't fit, and never drops a command.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{self, AtomicU64};

use rtrb::{Consumer, Producer};
use tonegraph_graph::BLOCK_FRAMES;

use super::merging::{Merging, merged};
use super::ordering::Ordering;
use crate::action::Action;
use crate::agenda::Agenda;
use crate::capture::Recorder;
use crate::error::{ControlError, MAX_BACKLOG};
use crate::message::{Batch, Command};
use crate::settings::Settings;
use crate::tween::{Glide, Tween};

pub(super) const QUEUE_BATCHES: usize = 2048;
/// Returned batches up to this size are kept for reuse.
const REUSED_COMMANDS: usize = 64;

pub(super) struct Outbox {
    queue: Producer<Batch>,
    returns: Consumer<Batch>,
    /// The number of blocks rendered.
    clock: Arc<AtomicU64>,
    /// The exact frame of the script's commands, while those are being made.
    pub held_frame: Option<u64>,
    /// Larger tables for the renderer, which go ahead of all else and wait for no block.
    growth: Vec<Command>,
    backlog: VecDeque<Batch>,
    /// The commands in it.
    waiting: usize,
    sent: u64,
    spare: Vec<Batch>,
    merging: Merging,
    ordering: Ordering,
    /// The frames of the actions that may be on the renderer's agenda, and its capacity.
    scheduled: BinaryHeap<Reverse<u64>>,
    agenda_capacity: usize,
    pub recorder: Option<Recorder>,
}

impl Outbox {
    pub fn new(queue: Producer<Batch>, returns: Consumer<Batch>, clock: Arc<AtomicU64>) -> Self {
        Self {
            queue,
            returns,
            clock,
            held_frame: None,
            growth: Vec::new(),
            backlog: VecDeque::new(),
            waiting: 0,
            sent: 0,
            spare: Vec::new(),
            merging: Merging::default(),
            ordering: Ordering::default(),
            scheduled: BinaryHeap::new(),
            agenda_capacity: 0,
            recorder: None,
        }
    }

    /// The next block to be rendered.
    pub fn block(&self) -> u64 {
        self.clock.load(atomic::Ordering::Acquire)
    }

    pub fn held_block(&self) -> Option<u64> {
        self.held_frame.map(|frame| frame / BLOCK_FRAMES as u64)
    }

    /// The first frame of the block in which a command would land, at the earliest.
    pub fn landing_frame(&self) -> u64 {
        self.held_block().unwrap_or(0).max(self.block()) * BLOCK_FRAMES as u64
    }

    /// The frame for a change that is asked for on `frame` or by a script's line, unless that is where it would land anyway.
    pub fn exact_frame(&self, frame: Option<u64>) -> Option<u64> {
        frame.or(self.held_frame).filter(|&frame| frame > self.landing_frame())
    }

    /// The same for a commit, as a block. That never passes a held command.
    pub fn commit_block(&self) -> u64 {
        (self.landing_frame() / BLOCK_FRAMES as u64).max(self.ordering.last_block)
    }

    pub fn push(&mut self, command: Command) {
        self.open_batch().commands.push(command);
        self.waiting += 1;
    }

    pub fn push_growth(&mut self, command: Command) {
        self.growth.push(command);
    }

    pub fn push_commit(&mut self, number: u64, swap: Command) {
        self.push(swap);
        self.open_batch().commit = Some(number);
        self.merging.note_commit();
    }

    pub fn push_action(&mut self, action: Action, frame: Option<u64>) {
        if let Some(frame) = frame.filter(|&frame| frame >= self.landing_frame() + BLOCK_FRAMES as u64) {
            self.make_room_on_agenda(frame);
        }
        let can_merge = frame.is_none() && !self.backlog.is_empty() && !self.has_room();
        let end = self.open_batch().commands.len();
        let place = if can_merge { self.merging.place_of(&action, end) } else { None };
        match place.map(|place| &mut self.open_batch().commands[place]) {
            Some(Command::Do { action: earlier, .. }) => *earlier = merged(*earlier, action),
            _ => {
                self.merging.note_added(&action, can_merge);
                self.push(Command::Do { action, frame });
            }
        }
    }

    fn make_room_on_agenda(&mut self, frame: u64) {
        let now = self.block() * BLOCK_FRAMES as u64;
        while self.scheduled.peek().is_some_and(|&Reverse(frame)| frame < now) {
            self.scheduled.pop();
        }
        self.scheduled.push(Reverse(frame));
        if self.scheduled.len() > self.agenda_capacity {
            self.agenda_capacity = (2 * self.agenda_capacity).max(64);
            self.push_growth(Command::GrowAgenda(Agenda::with_capacity(self.agenda_capacity)));
        }
    }

    fn open_batch(&mut self) -> &mut Batch {
        let earliest_block = self.held_block().unwrap_or(0);
        if self.backlog.back().is_none_or(|batch| batch.earliest_block != earliest_block) {
            self.merging.start_batch();
            let batch = self.spare.pop().unwrap_or_default();
            self.backlog.push_back(Batch { earliest_block, commit: None, ..batch });
        }
        self.backlog.back_mut().expect("a batch was just opened")
    }

    /// A batch may be split in two, and growth may go ahead of it.
    fn has_room(&self) -> bool {
        self.queue.slots() >= 3
    }

    /// Sends what fits.
    pub fn flush(&mut self) {
        while self.has_room()
            && let Some(mut batch) = self.backlog.pop_front()
        {
            self.waiting -= batch.commands.len();
            self.send_growth();
            let late = self.ordering.hold(&mut batch, self.block());
            self.send(batch);
            if let Some((placings, earliest_block)) = late {
                let mut batch = Batch { commands: vec![Command::Place(placings)], earliest_block, ..Batch::default() };
                self.ordering.hold(&mut batch, self.block());
                self.send(batch);
            }
        }
        if self.has_room() {
            self.send_growth();
        }
    }

    fn send_growth(&mut self) {
        if !self.growth.is_empty() {
            let commands = std::mem::take(&mut self.growth);
            self.send(Batch { commands, ..Batch::default() });
        }
    }

    fn send(&mut self, mut batch: Batch) {
        self.sent += 1;
        batch.number = self.sent;
        if let Some(recorder) = &mut self.recorder {
            recorder.note_batch(&batch);
        }
        // The caller has made sure of room.
        let _ = self.queue.push(batch);
    }

    /// Takes back the batches that have been applied. `landed` is told each commit's number and block.
    ///
    /// Those that hold what takes time to free go to `garbage`.
    pub fn take_returns(&mut self, garbage: &mut Vec<Batch>, mut landed: impl FnMut(u64, u64)) {
        let rendered = self.block();
        while let Ok(mut batch) = self.returns.pop() {
            if let Some(recorder) = &mut self.recorder {
                recorder.note_landing(&batch);
            }
            if let Some(commit) = batch.commit {
                landed(commit, batch.landed_block);
            }
            let is_light = |command: &Command| {
                matches!(command, Command::Play(..) | Command::Do { .. } | Command::Place(_) | Command::PlaceNode(_))
            };
            if batch.commands.capacity() <= REUSED_COMMANDS && batch.commands.iter().all(is_light) {
                batch.commands.clear();
                self.spare.push(batch);
            } else {
                garbage.push(batch);
            }
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.complete_until(rendered);
        }
    }

    /// The number of commands that have yet to be sent.
    pub fn backlog(&self) -> usize {
        self.waiting
    }

    pub fn check_backlog(&self) -> Result<(), ControlError> {
        if self.waiting < MAX_BACKLOG { Ok(()) } else { Err(ControlError::Backlog) }
    }

    /// Checks a tween. One for a later frame can't be merged with another, so a full backlog refuses it.
    pub fn glide_of(&self, tween: Tween, settings: &Settings) -> Result<Glide, ControlError> {
        if tween.frame().is_some() {
            self.check_backlog()?;
        }
        tween.glide(settings)
    }

    pub fn discard_backlog(&mut self) {
        self.backlog.clear();
        self.growth.clear();
        self.waiting = 0;
    }
}
