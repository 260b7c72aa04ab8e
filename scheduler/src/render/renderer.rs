//! The audio thread's half of an engine.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use basedrop::{Handle, Owned};
use rtrb::{Consumer, Producer};
use tonegraph_graph::{BLOCK_FRAMES, Layout, Trigger};

use super::executor::Executor;
use super::{Agenda, Reporter};
use crate::message::{Action, Batch, Command, News, Report, Swap};
use crate::voices::{Gauges, Outlets, Pool};
use crate::{Cost, Settings};

/// While profiling, one block in this many is timed.
const BLOCKS_PER_SAMPLE: u64 = 16;

/// Turns an engine's commands into samples. Move it to the audio thread and call [`render`](Self::render).
///
/// It never allocates, frees, locks, waits or makes a system call, not even when it is dropped.
pub struct Renderer(Owned<State>);

pub(crate) struct RenderEnds {
    pub batches: Consumer<Batch>,
    pub returns: Producer<Batch>,
    pub reports: Producer<Report>,
    /// The number of blocks rendered.
    pub clock: Arc<AtomicU64>,
    pub gauges: Arc<Gauges>,
}

struct State {
    settings: Settings,
    batches: Consumer<Batch>,
    returns: Producer<Batch>,
    reporter: Reporter,
    clock: Arc<AtomicU64>,
    gauges: Arc<Gauges>,
    block: u64,
    agenda: Agenda,
    voices: Pool,
    graph: Executor,
    /// The last block, interleaved, and how much of it the caller has had.
    carry: Box<[f32]>,
    delivered: usize,
}

impl Renderer {
    pub(crate) fn new(settings: Settings, first: Swap, ends: RenderEnds, collector: &Handle) -> Self {
        let samples = BLOCK_FRAMES * settings.layout.channels();
        let state = State {
            settings,
            batches: ends.batches,
            returns: ends.returns,
            reporter: Reporter::new(ends.reports),
            clock: ends.clock,
            gauges: ends.gauges.clone(),
            block: 0,
            agenda: Agenda::default(),
            voices: Pool::new(&settings, ends.gauges),
            graph: Executor::new(&settings, first),
            carry: vec![0.0; samples].into(),
            delivered: samples,
        };
        Self(Owned::new(collector, state))
    }

    /// Fills `output` with the next interleaved samples. Its length changes no bit of them.
    pub fn render(&mut self, mut output: &mut [f32]) {
        let state = &mut *self.0;
        while !output.is_empty() {
            if state.delivered == state.carry.len() && output.len() >= state.carry.len() {
                let (block, later) = output.split_at_mut(state.carry.len());
                state.render_block(Some(block));
                output = later;
                continue;
            } else if state.delivered == state.carry.len() {
                state.render_block(None);
                state.delivered = 0;
            }
            let ready = &state.carry[state.delivered..];
            let (now, later) = output.split_at_mut(ready.len().min(output.len()));
            now.copy_from_slice(&ready[..now.len()]);
            state.delivered += now.len();
            output = later;
        }
    }

    /// The output's layout.
    pub fn layout(&self) -> Layout {
        self.0.settings.layout
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.0.settings.sample_rate
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("block", &self.0.block).finish_non_exhaustive()
    }
}

impl State {
    /// Renders into `output`, or else into the carry.
    fn render_block(&mut self, output: Option<&mut [f32]>) {
        let start = self.block * BLOCK_FRAMES as u64;
        self.reporter.catch_up(start);
        while let Some((frame, action)) = self.agenda.take_due(start + BLOCK_FRAMES as u64) {
            self.act(action, frame);
        }
        self.take_batches();
        let is_timed = self.block.is_multiple_of(BLOCKS_PER_SAMPLE) && self.gauges.is_profiling.load(Ordering::Relaxed);
        let started = is_timed.then(Instant::now);
        self.voices.render(&mut Outlets { destinations: &mut self.graph.destinations, reporter: &mut self.reporter });
        if let Some(started) = started {
            self.reporter
                .offer(start, News::Cost(None, Cost { nanoseconds: started.elapsed().as_nanos() as u32, peak: 0.0 }));
        }
        self.graph.render(output.unwrap_or(&mut self.carry), &mut self.reporter, is_timed);
        self.block += 1;
        self.clock.store(self.block, Ordering::Release);
    }

    fn take_batches(&mut self) {
        // Only those already here, or a busy control side could keep the block from ever starting.
        for _ in 0..self.batches.slots() {
            // A batch is taken only if it can go back, since dropping it here would free it.
            if self.returns.is_full() || !self.batches.peek().is_ok_and(|batch| batch.earliest_block <= self.block) {
                break;
            }
            let Ok(mut batch) = self.batches.pop() else { break };
            batch.commands.iter_mut().for_each(|command| self.obey(command));
            batch.landed_block = self.block;
            std::mem::forget(self.returns.push(batch));
        }
    }

    fn obey(&mut self, command: &mut Command) {
        let start = self.block * BLOCK_FRAMES as u64;
        match command {
            Command::Swap(swap) => self.graph.swap(swap),
            Command::Play(voice) => voice.take().into_iter().for_each(|voice| self.voices.add(voice)),
            Command::Do { action, frame: Some(frame) } if *frame >= start + BLOCK_FRAMES as u64 => {
                self.agenda.add(*frame, *action)
            }
            Command::Do { action, frame } => self.act(*action, frame.unwrap_or(start)),
            Command::Seek { voice, clip_frame, feed } => {
                self.voices.visit(*voice, |voice, declick| voice.seek(*clip_frame, feed.take(), declick))
            }
            Command::Place(placings) => placings.iter().for_each(|placing| self.voices.place(placing)),
            Command::AddBank(bank) => self.voices.add_bank(bank),
            Command::GrowVoices(larger) => {
                self.voices.grow(&mut larger.0);
                self.reporter.grow(&mut larger.1);
            }
            Command::GrowAgenda(larger) => self.agenda.grow(larger),
        }
    }

    fn act(&mut self, action: Action, frame: u64) {
        let offset = frame.saturating_sub(self.block * BLOCK_FRAMES as u64) as usize;
        match action {
            Action::SetParam { node, index, goal, glide } => self.graph.set_param(node, index, goal, glide),
            Action::Trigger { node, port, value } => self.graph.trigger(node, port, Trigger::new(offset, value)),
            Action::Voice { voice, change } => self.voices.change(voice, change),
            Action::StopInput { slot, reason, glide } => self.voices.each_in(slot, |voice| voice.stop(reason, glide)),
            Action::MoveVoices { from, to } => self.voices.each_in(from, |voice| voice.route(to)),
            Action::SetInputRules { slot, rules } => {
                self.graph.destinations.set_rules(slot, rules);
                self.voices.review_input(slot);
            }
            Action::LimitVoices(limit) => self.voices.set_limit(limit),
        }
    }
}
