//! The control side's end of the command queue. It keeps what doesn't fit, and never drops a command.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rtrb::{Consumer, Producer};

use super::merging::{Merging, merged};
use crate::capture::Recorder;
use crate::message::{Action, Batch, Command};
use crate::render::Agenda;

pub(super) const QUEUE_BATCHES: usize = 2048;
/// Past this many waiting commands, those that cost real memory are refused.
pub(crate) const MAX_BACKLOG: usize = 1 << 18;
/// Returned batches up to this size are kept for reuse.
const REUSED_COMMANDS: usize = 64;

pub(super) struct Outbox {
    queue: Producer<Batch>,
    returns: Consumer<Batch>,
    backlog: VecDeque<Batch>,
    /// The commands in it.
    waiting: usize,
    spare: Vec<Batch>,
    merging: Merging,
    /// The frames of the actions that may be on the renderer's agenda, and its capacity.
    scheduled: BinaryHeap<Reverse<u64>>,
    agenda_capacity: usize,
    pub earliest_block: u64,
    /// While above zero, the last batch is kept open.
    pub groups: usize,
    pub recorder: Option<Recorder>,
}

impl Outbox {
    pub fn new(queue: Producer<Batch>, returns: Consumer<Batch>) -> Self {
        Self {
            queue,
            returns,
            backlog: VecDeque::new(),
            waiting: 0,
            spare: Vec::new(),
            merging: Merging::default(),
            scheduled: BinaryHeap::new(),
            agenda_capacity: 0,
            earliest_block: 0,
            groups: 0,
            recorder: None,
        }
    }

    pub fn push(&mut self, command: Command) {
        self.open_batch().commands.push(command);
        self.waiting += 1;
    }

    pub fn push_commit(&mut self, number: u64, swap: Command) {
        self.push(swap);
        self.open_batch().commit = Some(number);
        self.merging.note_commit();
    }

    /// `now` is the renderer's clock, in frames.
    pub fn push_action(&mut self, action: Action, frame: Option<u64>, now: u64) {
        if let Some(frame) = frame {
            self.make_room_on_agenda(frame, now);
        }
        let can_merge = frame.is_none() && !self.backlog.is_empty() && self.queue.is_full();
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

    fn make_room_on_agenda(&mut self, frame: u64, now: u64) {
        while self.scheduled.peek().is_some_and(|&Reverse(frame)| frame < now) {
            self.scheduled.pop();
        }
        self.scheduled.push(Reverse(frame));
        if self.scheduled.len() > self.agenda_capacity {
            self.agenda_capacity = (2 * self.agenda_capacity).max(64);
            self.push(Command::GrowAgenda(Agenda::with_capacity(self.agenda_capacity)));
        }
    }

    fn open_batch(&mut self) -> &mut Batch {
        if self.backlog.back().is_none_or(|batch| batch.earliest_block != self.earliest_block) {
            self.merging.start_batch();
            let batch = self.spare.pop().unwrap_or_default();
            self.backlog.push_back(Batch { earliest_block: self.earliest_block, commit: None, ..batch });
        }
        self.backlog.back_mut().expect("a batch was just opened")
    }

    /// Sends what fits.
    pub fn flush(&mut self) {
        while self.backlog.len() > usize::from(self.groups > 0) && !self.queue.is_full() {
            let Some(batch) = self.backlog.pop_front() else { break };
            let commands = batch.commands.len();
            match self.queue.push(batch) {
                Ok(()) => self.waiting -= commands,
                Err(rtrb::PushError::Full(batch)) => self.backlog.push_front(batch),
            }
        }
    }

    /// Frees the garbage in returned batches, and tells `landed` each commit's number and block.
    pub fn take_returns(&mut self, mut landed: impl FnMut(u64, u64)) {
        while let Ok(mut batch) = self.returns.pop() {
            batch.commit.into_iter().for_each(|commit| landed(commit, batch.landed_block));
            if let Some(recorder) = &mut self.recorder {
                recorder.landed(&batch.commands, batch.landed_block);
            }
            batch.commands.clear();
            if batch.commands.capacity() <= REUSED_COMMANDS {
                self.spare.push(batch);
            }
        }
    }

    /// The number of commands that have yet to be sent.
    pub fn backlog(&self) -> usize {
        self.waiting
    }

    pub fn discard_backlog(&mut self) {
        self.backlog.clear();
        self.waiting = 0;
    }
}
