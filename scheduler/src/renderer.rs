//! The audio thread's half of an engine.

use crate::audio_clock::{AudioClock, ClockWriter};
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use basedrop::{Handle, Owned};
use rtrb::{Consumer, Producer};
use tonegraph_graph::{BLOCK_FRAMES, Block, Layout, MAX_CHANNELS, Trigger};

use crate::action::{Action, PlayChange};
use crate::agenda::Agenda;
use crate::event::Cost;
use crate::message::{Batch, Command};
use crate::render::{Executor, InputQueue, InputTap, Swap};
use crate::report::{News, Report, Reporter};
use crate::settings::Settings;
use crate::voices::LivePlay;
use crate::voices::{Gauges, Outlets, Pool};

/// How many batches can wait for their block. Beyond that, later ones wait behind them.
const HELD_BATCHES: usize = 1024;

/// While profiling, one block in this many is timed.
const BLOCKS_PER_SAMPLE: u64 = 16;

/// Turns an engine's commands into samples. Move it to the audio thread and call [`render`](Self::render).
///
/// It never allocates, frees, locks, waits or makes a system call, not even when it is dropped.
pub struct Renderer {
    state: Owned<State>,
    input: Owned<InputQueue>,
}

pub(crate) struct RenderEnds {
    pub batches: Consumer<Batch>,
    pub returns: Producer<Batch>,
    pub reports: Producer<Report>,
    /// The memory of plays that have ended.
    pub spare_plays: Producer<Owned<LivePlay>>,
    pub input_tap: Option<InputTap>,
    /// The number of blocks rendered.
    pub clock: Arc<AtomicU64>,
    pub audio_clock: AudioClock,
    pub gauges: Arc<Gauges>,
}

struct State {
    settings: Settings,
    batches: Consumer<Batch>,
    /// The batches that came ahead of their time, by their block and then in order of arrival.
    held: VecDeque<Batch>,
    returns: Producer<Batch>,
    reporter: Reporter,
    clock: Arc<AtomicU64>,
    gauges: Arc<Gauges>,
    block: u64,
    audio_clock: ClockWriter,
    agenda: Agenda,
    voices: Pool,
    graph: Executor,
    input_tap: Option<InputTap>,
    /// The last block, interleaved, and how much of it the caller has had.
    carry: Box<[f32]>,
    delivered: usize,
}

impl Renderer {
    pub(crate) fn new(settings: Settings, first: Swap, ends: RenderEnds, collector: &Handle) -> Self {
        let samples = BLOCK_FRAMES * settings.layout.channels();
        let mut graph = Executor::new(&settings, first);
        graph.context.input = vec![Block::SILENT; MAX_CHANNELS];
        let state = State {
            settings,
            batches: ends.batches,
            held: VecDeque::with_capacity(HELD_BATCHES),
            returns: ends.returns,
            reporter: Reporter::new(ends.reports),
            clock: ends.clock,
            gauges: ends.gauges.clone(),
            block: 0,
            audio_clock: ClockWriter::new(ends.audio_clock),
            agenda: Agenda::default(),
            voices: Pool::new(&settings, ends.gauges, ends.spare_plays),
            graph,
            input_tap: ends.input_tap,
            carry: vec![0.0; samples].into(),
            delivered: samples,
        };
        Self { state: Owned::new(collector, state), input: Owned::new(collector, InputQueue::new()) }
    }

    /// Fills `output` with the next interleaved samples. Its length changes no bit of them.
    pub fn render(&mut self, output: &mut [f32]) {
        self.state.render(output, |_| None);
    }

    /// The same, with as many frames of interleaved `input` for the graph's `input` nodes. Any that it lacks are silent.
    ///
    /// While each call is for a multiple of 128 frames, a frame of input is heard in the same frame of output. Other sizes
    /// delay it by [`input_latency_frames`](Self::input_latency_frames).
    pub fn render_with_input(&mut self, input: &[f32], input_layout: Layout, output: &mut [f32]) {
        if input_layout.channels() > MAX_CHANNELS {
            return self.render(output);
        }
        let channels = self.layout().channels();
        let frames = output.len() / channels;
        let rendered = (self.state.carry.len() - self.state.delivered) / channels;
        self.input.begin(input_layout, frames, rendered);
        let mut fresh = input.iter().copied().chain(std::iter::repeat(0.0)).take(frames * input_layout.channels());
        self.state.render(output, |block| Some(self.input.fill(&mut fresh, block)));
        self.input.keep(fresh);
    }

    /// Says when the first frame of the next call will leave the speakers. Call it in each callback, for the engine's [`AudioClock`].
    pub fn set_output_time(&mut self, heard_at: Instant) {
        let waiting = (self.state.carry.len() - self.state.delivered) / self.layout().channels();
        let frame = self.state.block * BLOCK_FRAMES as u64 - waiting as u64;
        self.state.audio_clock.note(frame, heard_at);
    }

    /// By how many frames the input is late. It is always less than a block.
    pub fn input_latency_frames(&self) -> usize {
        self.input.latency_frames
    }

    /// The same for a host that can read ahead. For each block, `fill` writes the input's channels and gives their layout.
    #[doc(hidden)]
    pub fn render_pulling(&mut self, output: &mut [f32], fill: impl FnMut(&mut [Block]) -> Option<Layout>) {
        self.state.render(output, fill);
    }

    /// The output's layout.
    pub fn layout(&self) -> Layout {
        self.state.settings.layout
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.state.settings.sample_rate
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("block", &self.state.block).finish_non_exhaustive()
    }
}

impl State {
    fn render(&mut self, mut output: &mut [f32], mut fill: impl FnMut(&mut [Block]) -> Option<Layout>) {
        while !output.is_empty() {
            if self.delivered == self.carry.len() {
                self.take_input(&mut fill);
                if output.len() >= self.carry.len() {
                    let (block, later) = output.split_at_mut(self.carry.len());
                    self.render_block(Some(block));
                    output = later;
                    continue;
                }
                self.render_block(None);
                self.delivered = 0;
            }
            let ready = &self.carry[self.delivered..];
            let (now, later) = output.split_at_mut(ready.len().min(output.len()));
            now.copy_from_slice(&ready[..now.len()]);
            self.delivered += now.len();
            output = later;
        }
    }

    fn take_input(&mut self, fill: impl FnOnce(&mut [Block]) -> Option<Layout>) {
        let context = &mut self.graph.context;
        let layout = fill(&mut context.input);
        context.input_layout = layout
            .filter(|&layout| self.input_tap.as_mut().is_none_or(|tap| tap.admit(self.block, layout, &context.input)));
    }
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
        let out = Outlets { destinations: &mut self.graph.destinations, reporter: &mut self.reporter };
        self.voices.render(&self.graph.context, out);
        if let Some(started) = started {
            self.reporter
                .offer(start, News::Cost(None, Cost { nanoseconds: started.elapsed().as_nanos() as u32, peak: 0.0 }));
        }
        self.graph.render(output.unwrap_or(&mut self.carry), &mut self.reporter, is_timed);
        self.block += 1;
        self.clock.store(self.block, Ordering::Release);
    }

    fn take_batches(&mut self) {
        // A batch is applied only if it can go back, since dropping it here would free it.
        while self.held.front().is_some_and(|batch| batch.earliest_block <= self.block) {
            if self.returns.is_full() {
                return;
            }
            if let Some(batch) = self.held.pop_front() {
                self.apply(batch);
            }
        }
        // Only those already here, or a busy control side could keep the block from ever starting.
        for _ in 0..self.batches.slots() {
            let Ok(earliest_block) = self.batches.peek().map(|batch| batch.earliest_block) else { break };
            let is_due = earliest_block <= self.block;
            let has_room = if is_due { !self.returns.is_full() } else { self.held.len() < HELD_BATCHES };
            let Some(batch) = has_room.then(|| self.batches.pop().ok()).flatten() else { break };
            if is_due {
                self.apply(batch);
            } else {
                let place = self.held.partition_point(|held| held.earliest_block <= earliest_block);
                self.held.insert(place, batch);
            }
        }
    }

    fn apply(&mut self, mut batch: Batch) {
        for command in &mut batch.commands {
            self.obey(command);
        }
        batch.landed_block = self.block;
        std::mem::forget(self.returns.push(batch));
    }

    fn obey(&mut self, command: &mut Command) {
        let start = self.block * BLOCK_FRAMES as u64;
        let out = Outlets { destinations: &mut self.graph.destinations, reporter: &mut self.reporter };
        match command {
            Command::Swap(swap) => self.graph.swap(swap),
            Command::Play(_, play) => {
                if let Some(play) = play.take() {
                    self.voices.add(play, out);
                }
            }
            Command::Do { action, frame: Some(frame) } if *frame >= start + BLOCK_FRAMES as u64 => {
                self.agenda.add(*frame, *action);
            }
            Command::Do { action, frame } => self.act(*action, frame.unwrap_or(start).max(start)),
            Command::Seek { play, position, feeds } => self.voices.seek(*play, *position, feeds, out),
            Command::Place(placings) => self.voices.place(placings, out),
            Command::PlaceNode(placing) => self.graph.place(placing),
            Command::Spares(command) => self.voices.change_spares(command),
            Command::AddBank(bank) => self.voices.add_bank(bank),
            Command::GrowPlays(larger) => {
                self.voices.grow(&mut larger.0);
                self.reporter.grow(&mut larger.1);
            }
            Command::GrowAgenda(larger) => self.agenda.grow(larger),
        }
    }

    /// `frame` is in this block.
    fn act(&mut self, action: Action, frame: u64) {
        let offset = frame.saturating_sub(self.block * BLOCK_FRAMES as u64) as usize;
        let out = Outlets { destinations: &mut self.graph.destinations, reporter: &mut self.reporter };
        match action {
            Action::SetParam { node, index, goal, glide } => {
                self.graph.set_param(node, index, goal, glide.starting_at(offset))
            }
            Action::Trigger { node, port, value } => self.graph.trigger(node, port, Trigger::new(offset, value)),
            Action::Play { play, change } => self.voices.change(play, change, frame, out),
            Action::Music(change) => self.voices.change_music(change, out),
            Action::StopInput { slot, reason, glide } => {
                self.voices.change_input(slot, Some(PlayChange::Stop { reason, glide }), out);
            }
            Action::FlushInput(slot) => self.voices.flush_input(slot, out),
            Action::MoveVoices { from, to } => self.voices.move_voices(from, to, out),
            Action::Mark(number) => {
                self.voices.mark(frame);
                self.reporter.send(frame, News::Marked(number));
            }
            Action::SetInputRules { slot, rules } => {
                out.destinations.set_rules(slot, rules);
                self.voices.change_input(slot, None, out);
            }
            Action::SetOcclusion(occlusion) => self.graph.context.occlusion = occlusion,
            Action::LimitVoices(limit) => self.voices.set_limit(limit),
        }
    }
}
