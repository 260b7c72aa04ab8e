//! The program's half of an engine.

use crate::action::NodePlacing;
use crate::audio_clock::AudioClock;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rtrb::RingBuffer;
use tonegraph_graph::FullOcclusion;
use tonegraph_graph::voice::Placement;
use tonegraph_graph::voice::{InputRules, VoiceLimit, VoiceTemplate};
use tonegraph_graph::{
    BLOCK_FRAMES, Clip, Diagram, Endpoint, Graph, GraphError, NodeId, Reading, Role, Signal, fold_name,
};

use super::inbox::Inbox;
use super::outbox::{Outbox, QUEUE_BATCHES};
use super::params::{CommitView, ParamTween, Params};
use super::plays::PlaySender;
use super::sent_plays::{MOST_SPARE_PLAYS, SentPlays};
use crate::action::Action;
use crate::capture::format::{self, Landing};
use crate::capture::{Recorder, Sink};
use crate::collector::Collector;
use crate::editor::{Basis, Compiled, Editor};
use crate::error::ControlError;
use crate::event::{Cost, Event, StopReason};
use crate::ids::PlayId;
use crate::message::{Batch, Command};
use crate::render::InputTap;
use crate::renderer::{RenderEnds, Renderer};
use crate::running_graph::{GraphSnapshot, ParamHandle, RunningGraph};
use crate::settings::Settings;
use crate::templates::Templates;
use crate::tween::{Glide, Tween};
use crate::voice_graph::GraphCompiler;
use crate::voices::{Bank, Gauges, Mark, PoolStats};

const QUEUE_REPORTS: usize = 4096;
/// A node's cost that is older than this belongs to one that has gone idle.
const FRESH_COST_S: f64 = 0.15;

/// Checks commands, and sends them to a [`Renderer`]. No call takes time that grows with the graph.
///
/// Commands are sent by [`flush`](Self::flush), and those between two flushes land in one block.
pub struct Controller {
    settings: Settings,
    running: Arc<RunningGraph>,
    params: Params,
    templates: Templates,
    plays: SentPlays,
    outbox: Outbox,
    inbox: Inbox,
    audio_clock: AudioClock,
    gauges: Arc<Gauges>,
    /// The voices that may be rendered now, and how often the pool has grown.
    voice_limit: usize,
    growths: usize,
    /// Those that the editor has yet to learn of.
    landings: Vec<Landing>,
    first_unlanded_commit: u64,
    /// Last, so that it collects what the fields above let go of.
    garbage: Garbage,
}

/// What is no longer needed, and may take time to free. Drop it where no lock is held.
pub struct Garbage {
    batches: Vec<Batch>,
    graphs: Vec<Arc<RunningGraph>>,
    collector: Arc<Collector>,
}

impl Drop for Garbage {
    fn drop(&mut self) {
        self.batches.clear();
        self.collector.collect();
    }
}

impl Controller {
    /// A controller with its editor and its renderer, running `graph`, with `voice` as the voice template named `default`.
    ///
    /// A `sink` is given a record of all that reaches the renderer.
    pub fn new(
        settings: Settings,
        graph: Graph,
        voice: VoiceTemplate,
        sink: Option<Sink>,
    ) -> Result<(Self, Editor, Renderer), ControlError> {
        settings.check()?;
        let (editor, first) = Editor::new(settings, graph, sink.is_some())?;
        let (queue, batches) = RingBuffer::new(QUEUE_BATCHES);
        let (returns, returned) = RingBuffer::new(QUEUE_BATCHES);
        let (reporter, reports) = RingBuffer::new(QUEUE_REPORTS);
        let clock = Arc::<AtomicU64>::default();
        let collector = Arc::new(Collector::new());
        let gauges = Arc::<Gauges>::default();

        let mut outbox = Outbox::new(queue, returned, clock.clone());
        let mut input_tap = None;
        if let Some((sink, record)) = sink.zip(first.record) {
            let (tap, input) = InputTap::new();
            input_tap = Some(tap);
            outbox.recorder = Some(Recorder::new(sink, clock.clone(), record, first.running.clone(), input));
        }
        let (spare_plays, ended_plays) = RingBuffer::new(MOST_SPARE_PLAYS);
        let audio_clock = AudioClock::new(settings.sample_rate, clock.clone());
        let ends = RenderEnds {
            batches,
            returns,
            reports: reporter,
            spare_plays,
            input_tap,
            clock,
            audio_clock: audio_clock.clone(),
            gauges: gauges.clone(),
        };
        let renderer = Renderer::new(settings, first.commit.swap, ends, collector.handle());
        let mut controller = Self {
            settings,
            running: first.running,
            params: Params::default(),
            templates: Templates::default(),
            plays: SentPlays::new(ended_plays, collector.handle().clone()),
            outbox,
            inbox: Inbox::new(reports),
            audio_clock,
            gauges,
            voice_limit: settings.max_voices,
            growths: 0,
            landings: Vec::new(),
            first_unlanded_commit: first.commit.number + 1,
            garbage: Garbage { batches: Vec::new(), graphs: Vec::new(), collector },
        };
        controller.add_template("default", voice)?;
        Ok((controller, editor, renderer))
    }

    /// Its fixed settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The engine's clock: the first frame that has yet to be rendered.
    pub fn now(&self) -> u64 {
        self.outbox.block() * BLOCK_FRAMES as u64
    }

    /// The clock of what is heard.
    pub fn audio_clock(&self) -> &AudioClock {
        &self.audio_clock
    }

    /// Has commands wait in the renderer for the block that holds `frame`, or with `None` no longer.
    ///
    /// A script can so be sent ahead of time, and sound the same live as offline. Other commands pass those that wait.
    pub fn hold(&mut self, frame: Option<u64>) {
        self.outbox.held_frame = frame;
    }

    /// The frame that commands are being held for.
    pub fn held_frame(&self) -> Option<u64> {
        self.outbox.held_frame
    }

    /// The frame on which a command takes effect, at the earliest.
    pub fn time(&self) -> u64 {
        self.held_frame().unwrap_or_else(|| self.now())
    }

    /// The first frame of the block in which a command would land, at the earliest.
    pub fn landing_frame(&self) -> u64 {
        self.outbox.landing_frame()
    }

    /// Sends the commands so far, as far as the queue has room.
    pub fn flush(&mut self) {
        let time_s = self.now() / u64::from(self.settings.sample_rate);
        self.plays.pools.tidy(time_s, |command| self.outbox.push_growth(Command::Spares(command)));
        self.outbox.flush();
    }

    /// The number of commands that have yet to be sent.
    pub fn backlog(&self) -> usize {
        self.outbox.backlog()
    }

    /// Fails while the backlog is at its limit. What takes effect at once and can be merged is still taken then.
    pub fn check_backlog(&self) -> Result<(), ControlError> {
        self.outbox.check_backlog()
    }

    /// Frees what has yet to be sent. It is for a dry run, since the renderer can't follow after that.
    pub fn discard_backlog(&mut self) {
        self.outbox.discard_backlog();
        self.plays.pools.is_dry_run = true;
    }

    /// The next thing that the renderer has reported.
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.inbox.next_event(&self.running, &self.templates, &mut self.plays);
        if event.is_none() {
            // The sooner memory is used again, the likelier it is to be in the cache.
            self.plays.take_spares();
            self.take_returns();
        }
        event
    }

    /// Takes back what the renderer is done with.
    pub fn take_garbage(&mut self) -> Garbage {
        self.take_returns();
        let empty = Garbage { batches: Vec::new(), graphs: Vec::new(), collector: self.garbage.collector.clone() };
        std::mem::replace(&mut self.garbage, empty)
    }

    fn take_returns(&mut self) {
        self.outbox.take_returns(&mut self.garbage.batches, |last_commit, block| {
            self.landings.push(Landing { first_commit: self.first_unlanded_commit, last_commit, block });
            self.first_unlanded_commit = last_commit + 1;
        });
    }

    /// Gives the sink all that has been rendered, and drops it.
    pub fn stop_recording(&mut self) {
        self.take_returns();
        self.outbox.recorder = None;
    }
}

/// The graph.
impl Controller {
    /// The graph as last compiled. For a parameter's present value, see [`value`](Self::value).
    pub fn graph(&self) -> &Graph {
        &self.running.graph
    }

    /// The same with the goal of each tween that has started.
    pub fn snapshot(&mut self) -> GraphSnapshot {
        self.params.show_started(self.landing_frame());
        GraphSnapshot { graph: self.running.graph.clone(), values: self.params.values.clone() }
    }

    /// The clips that its nodes have loaded.
    pub fn node_clips(&self) -> &[Clip] {
        &self.running.clips
    }

    /// What an [`Editor`] must catch up with before it compiles.
    pub fn basis(&mut self) -> Basis {
        self.take_returns();
        self.params.show_started(self.landing_frame());
        Basis {
            values: self.params.values.clone(),
            version: self.params.version,
            landings: std::mem::take(&mut self.landings),
            earliest_block: self.outbox.commit_block(),
        }
    }

    /// Whether an editor whose [first expiry](Editor::first_expiry) is this may have something to prune.
    pub fn may_prune(&self, first_expiry: Option<u64>) -> bool {
        !self.landings.is_empty() || first_expiry.is_some_and(|expiry| expiry <= self.outbox.block())
    }

    /// Sends an edit.
    pub fn commit(&mut self, Compiled { commit, running, version, record }: Compiled) {
        // A held commit is taken to land on time, so that later ones compile the same however far ahead they are sent.
        if let Some(block) = self.outbox.held_block().filter(|&block| block >= self.outbox.block() && block > 0) {
            self.landings.push(Landing { first_commit: commit.number, last_commit: commit.number, block });
        }
        if let Some((recorder, record)) = self.outbox.recorder.as_mut().zip(record) {
            recorder.note_commit(record, running.clone());
        }
        self.outbox.push_commit(commit.number, Command::Swap(Box::new(commit.swap)));
        for &action in &commit.actions {
            self.outbox.push_action(action, None);
        }
        let old = std::mem::replace(&mut self.running, running);
        let declick = Glide::declick(self.settings.ramp_blocks());
        let view = CommitView { old: &old, new: &self.running, version, actions: &commit.actions, declick };
        self.params.follow_commit(view, &mut self.outbox);
        self.garbage.graphs.push(old);
    }

    /// Looks up a node's parameter.
    pub fn param<'a>(&self, node: impl Into<Endpoint<'a>>, param: &str) -> Result<ParamHandle, GraphError> {
        let param = self.graph().find_param(node, param)?;
        Ok(ParamHandle { node: param.node, name: self.graph().key_of(param) })
    }

    /// A parameter's value, or the goal of its last tween that has started.
    pub fn value(&mut self, param: ParamHandle) -> Result<f32, GraphError> {
        self.params.show_started(self.landing_frame());
        let (node, description) = self.running.get(param.node)?;
        let index = description.find_param(&node.path, param.name)?;
        Ok(self.params.values.get(&(param.node, index)).map_or(description.values()[index], |set| set.value))
    }

    /// Tweens a node's parameter, without a recompile.
    pub fn set(&mut self, node: NodeId, param: &str, value: f32, tween: Tween) -> Result<(), ControlError> {
        let change = ParamTween::new(&self.running, node, param, value, self.outbox.glide_of(tween, &self.settings)?)?;
        self.params.send(change, tween.frame(), &mut self.outbox);
        Ok(())
    }

    /// Sends a trigger to an event input, exactly on `frame` of the engine's clock, or at once.
    pub fn trigger<'a>(
        &mut self,
        input: impl Into<Endpoint<'a>>,
        value: f32,
        frame: Option<u64>,
    ) -> Result<(), ControlError> {
        self.check_backlog()?;
        ControlError::check_range("value", value.into(), -1e9..=1e9)?;
        let (id, port) = self.graph().find_input(input)?;
        let (node, description) = self.running.get(id)?;
        if description.input(port).is_none_or(|(_, signal)| signal != Signal::Event) {
            return Err(ControlError::NotAnEventInput { input: description.input_label(&node.path, port) });
        }
        self.outbox.push_action(Action::Trigger { node: node.key, port, value }, frame);
        Ok(())
    }

    /// The nodes that the world places, each with a number that a new processor changes.
    pub fn placed_nodes(&self) -> Vec<(NodeId, u64)> {
        self.running.placed.clone()
    }

    /// Has a node that the world places, or one of its parts, glide to a placement in this many blocks.
    pub fn place_node(
        &mut self,
        node: NodeId,
        part: usize,
        placement: Placement,
        blocks: u32,
    ) -> Result<(), ControlError> {
        let node = self.running.get(node)?.0.key;
        self.outbox.push(Command::PlaceNode(Box::new(NodePlacing { node, part, placement, blocks })));
        Ok(())
    }

    /// Tells the `occlusion` nodes what full occlusion does.
    pub fn set_occlusion(&mut self, occlusion: FullOcclusion) {
        self.outbox.push_action(Action::SetOcclusion(occlusion), None);
    }

    /// The levels that a node, such as a meter, had reported by the last event that was polled. They are zero until it has.
    pub fn reading<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<Reading, GraphError> {
        Ok(self.inbox.reading(self.running.find(node)?.0.key))
    }

    /// The values that a node last published.
    pub fn values<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<Vec<f32>, GraphError> {
        Ok(self.running.find(node)?.0.readout.as_ref().map_or_else(Vec::new, |readout| readout.read()))
    }

    /// The latency at a node's output, along the slowest path that leads to it.
    pub fn latency_frames<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<u32, GraphError> {
        Ok(self.running.find(node)?.0.latency_frames)
    }

    /// Sets whether the renderer times its nodes. It then reads the system's clock.
    pub fn set_profiling(&mut self, on: bool) {
        self.gauges.is_profiling.store(on, Ordering::Relaxed);
    }

    /// The voices' cost together, and each node's by name.
    pub fn costs(&mut self) -> (Cost, Vec<(Arc<str>, Cost)>) {
        let fresh_frames = (FRESH_COST_S * f64::from(self.settings.sample_rate)) as u64;
        self.inbox.forget_costs_before(self.now().saturating_sub(fresh_frames));
        let nodes = self.running.nodes().filter_map(|node| Some((node.path.clone(), self.inbox.cost(Some(node.key))?)));
        (self.inbox.cost(None).unwrap_or_default(), nodes.collect())
    }

    /// The names of the default template's first two stages, between which a voice's own graph runs.
    pub fn first_voice_stages(&self) -> [Arc<str>; 2] {
        [0, 1].map(|stage| self.templates.stage_path(0, stage).clone())
    }

    /// Adds the voice templates to a diagram.
    pub fn draw_templates(&self, diagram: &mut Diagram) {
        let inputs = self.graph().nodes().filter(|(_, _, description)| description.role() == Role::VoiceInput);
        self.templates.draw(diagram, &inputs.map(|(_, path, _)| &**path).collect::<Vec<_>>());
    }
}

/// Plays, voice inputs, templates and limits.
impl Controller {
    /// The commands on plays.
    pub fn plays(&mut self) -> PlaySender<'_> {
        let Self { settings, running, templates, plays, outbox, .. } = self;
        PlaySender { settings, running, templates, plays, outbox }
    }

    /// Where a play is on its timeline, once it has started.
    pub fn position(&self, play: PlayId) -> Option<f64> {
        self.position_at(play, self.now())
    }

    /// The same on a frame near the present one, at its present pace.
    pub fn position_at(&self, play: PlayId, frame: u64) -> Option<f64> {
        Some(self.plays.gauge(play)?.read()?.position_from_start(frame))
    }

    /// How many positions it covers in each frame. That is 0 in a pause.
    pub fn pace(&self, play: PlayId) -> Option<f64> {
        Some(self.plays.gauge(play)?.read()?.rate)
    }

    /// The RMS amplitude of a line, ahead of every gain.
    pub fn level(&self, play: PlayId) -> f32 {
        self.plays.gauge(play).map_or(0.0, |gauge| gauge.level())
    }

    /// Has every play note where it is at the controller's time. An event with this number says when that is done.
    pub fn mark_plays(&mut self, number: u64) {
        self.outbox.push_action(Action::Mark(number), self.outbox.exact_frame(None));
    }

    /// What a play noted then, unless it had ended.
    pub fn mark_of(&self, play: PlayId) -> Option<Mark> {
        self.plays.gauge(play)?.mark()
    }

    /// Looks up a node that plays can go into.
    pub fn voice_input(&self, name: &str) -> Result<NodeId, ControlError> {
        let input = self.graph().id(name)?;
        self.running.input_slot(input).map(|_| input)
    }

    /// Fades out and ends every play of an input, even those that have yet to start.
    pub fn stop_input(&mut self, input: NodeId, reason: StopReason, tween: Tween) -> Result<(), ControlError> {
        let action = Action::StopInput {
            slot: self.running.input_slot(input)?,
            reason,
            glide: self.outbox.glide_of(tween, &self.settings)?,
        };
        self.outbox.push_action(action, tween.frame());
        Ok(())
    }

    /// Fades out an input's voices of which only their graphs' tails are left.
    pub fn flush_input(&mut self, input: NodeId) -> Result<(), ControlError> {
        self.outbox.push_action(Action::FlushInput(self.running.input_slot(input)?), None);
        Ok(())
    }

    /// Pauses, resumes or limits an input's voices.
    pub fn set_input_rules(&mut self, input: NodeId, rules: InputRules<NodeId>) -> Result<(), ControlError> {
        let rules = rules.renamed(|&other| self.running.input_slot(other))?;
        self.outbox.push_action(Action::SetInputRules { slot: self.running.input_slot(input)?, rules }, None);
        Ok(())
    }

    /// Adds a voice template, which plays then choose by name. The first is the default.
    pub fn add_template(&mut self, name: &str, template: VoiceTemplate) -> Result<(), ControlError> {
        let bank = self.templates.add(name, template, &self.settings)?;
        self.send_banks(vec![bank], format::Command::AddTemplate { name: fold_name(name).into() });
        Ok(())
    }

    /// What compiles the graphs of this engine's voices.
    pub fn graph_compiler(&self) -> GraphCompiler {
        self.templates.graph_compiler(&self.settings).expect("a controller is made with a template")
    }

    /// About how much memory the processors in voices' graphs take.
    pub fn voice_graph_bytes(&self) -> usize {
        self.plays.pools.bytes()
    }

    /// Whether there is a voice template of this name.
    pub fn has_template(&self, name: &str) -> bool {
        self.templates.find(name).is_ok()
    }

    /// Sets how many voices are rendered at once. Beyond `max_voices`, the pool grows.
    pub fn limit_voices(&mut self, limit: VoiceLimit) -> Result<(), ControlError> {
        Settings { max_voices: limit.voices, ..self.settings }.check()?;
        if limit.voices > self.settings.max_voices {
            let larger = self.settings.grown_for(limit.voices);
            let banks = self.templates.rebuild(&larger)?;
            self.send_banks(banks, format::Command::GrowPool { max_voices: larger.max_voices });
            self.settings = larger;
            self.growths += 1;
        }
        self.voice_limit = limit.voices;
        self.outbox.push_action(Action::LimitVoices(limit), None);
        Ok(())
    }

    fn send_banks(&mut self, banks: Vec<Bank>, stored: format::Command) {
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_banks(stored, banks.len());
        }
        for bank in banks {
            self.outbox.push_growth(Command::AddBank(Some(Box::new(bank))));
        }
    }

    /// How the voice pool is doing.
    pub fn pool_stats(&self) -> PoolStats {
        self.gauges.read(self.voice_limit, self.growths)
    }
}

impl fmt::Debug for Controller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Controller")
            .field("settings", &self.settings)
            .field("now", &self.now())
            .finish_non_exhaustive()
    }
}
