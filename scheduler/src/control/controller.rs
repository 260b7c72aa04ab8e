//! The program's half of an engine.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rtrb::{Consumer, RingBuffer};
use slotmap::SlotMap;
use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_graph::{BLOCK_FRAMES, Diagram, Endpoint, Graph, GraphError, Reading, Role, Signal};

use super::collector::Garbage;
use super::outbox::{MAX_BACKLOG, Outbox, QUEUE_BATCHES};
use super::play::VoiceKey;
use super::playback::Playing;
use super::templates::Templates;
use super::tweens::WaitingTweens;
use crate::capture::format::Landing;
use crate::capture::{Compilation, Recorder, Sink};
use crate::compile::Compiler;
use crate::message::{Action, Command, News, NodeKey, Report};
use crate::render::RenderEnds;
use crate::tween::Glide;
use crate::voices::Gauges;
use crate::{ControlError, Cost, Edit, Event, EventKind, Renderer, Settings, Tween};

const QUEUE_REPORTS: usize = 4096;

/// Owns the graph's description, compiles its edits, and sends them to a [`Renderer`] in order with all other commands.
pub struct Controller {
    pub(super) settings: Settings,
    pub(super) graph: Graph,
    pub(super) compiler: Compiler,
    pub(super) templates: Templates,
    pub(super) voices: SlotMap<VoiceKey, Playing>,
    pub(super) voice_capacity: usize,
    pub(super) gauges: Arc<Gauges>,
    /// The voices that may be rendered now, and how often the pool has grown.
    pub(super) voice_limit: usize,
    pub(super) growths: usize,
    pub(super) outbox: Outbox,
    pub(super) waiting_tweens: WaitingTweens,
    reports: Consumer<Report>,
    events: VecDeque<Event>,
    readings: HashMap<u32, (NodeKey, Reading)>,
    /// The latest of each node, or with no key of the voices, and when that was.
    pub(super) costs: HashMap<Option<NodeKey>, (u64, Cost)>,
    clock: Arc<AtomicU64>,
    first_unlanded_commit: u64,
    /// Last, so that it collects what the fields above let go of.
    pub(super) garbage: Garbage,
}

impl Controller {
    /// A controller and its renderer, running `graph`, with `voice` as the voice template named `default`.
    ///
    /// A `sink` is given a record of all that reaches the renderer.
    pub fn new(
        settings: Settings,
        graph: Graph,
        voice: VoiceTemplate,
        sink: Option<Sink>,
    ) -> Result<(Self, Renderer), ControlError> {
        settings.check()?;
        let mut compiler = Compiler::new(settings);
        let first = compiler.commit(&graph, &BTreeMap::new(), 0)?;
        let (queue, batches) = RingBuffer::new(QUEUE_BATCHES);
        let (returns, returned) = RingBuffer::new(QUEUE_BATCHES);
        let (reporter, reports) = RingBuffer::new(QUEUE_REPORTS);
        let mut controller = Self {
            settings,
            graph,
            compiler,
            templates: Templates::default(),
            voices: SlotMap::with_key(),
            voice_capacity: 0,
            gauges: Arc::default(),
            voice_limit: settings.max_voices,
            growths: 0,
            outbox: Outbox::new(queue, returned),
            waiting_tweens: WaitingTweens::default(),
            reports,
            events: VecDeque::new(),
            readings: HashMap::new(),
            costs: HashMap::new(),
            clock: Arc::default(),
            first_unlanded_commit: first.number + 1,
            garbage: Garbage::new(),
        };
        let compilation = Compilation {
            graph: &controller.graph,
            ring_outs: &BTreeMap::new(),
            earliest_block: 0,
            topology: &controller.compiler.topology,
        };
        controller.outbox.recorder = sink.map(|sink| Recorder::new(sink, controller.clock.clone(), &compilation));
        controller.add_template("default", voice)?;
        let ends = RenderEnds {
            batches,
            returns,
            reports: reporter,
            clock: controller.clock.clone(),
            gauges: controller.gauges.clone(),
        };
        let renderer = Renderer::new(settings, first.swap, ends, controller.garbage.handle());
        Ok((controller, renderer))
    }

    /// Its fixed settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The engine's clock: the first frame that has yet to be rendered.
    pub fn now(&self) -> u64 {
        self.clock.load(Ordering::Acquire) * BLOCK_FRAMES as u64
    }

    /// The graph as last edited.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Changes the graph. The steps are compiled as one and heard as one; if any fails, nothing changes.
    pub fn edit<T, E: From<GraphError>>(&mut self, steps: impl FnOnce(&mut Edit) -> Result<T, E>) -> Result<T, E> {
        self.show_started_tweens();
        let mut edit = Edit { graph: self.graph.clone(), ring_outs: BTreeMap::new(), handovers: Vec::new() };
        let result = steps(&mut edit)?;
        let ring_outs = edit.ring_outs.into_iter().map(|(name, cap_s)| (name, self.settings.blocks(cap_s))).collect();
        self.receive();
        self.commit(Some(&edit.graph), &ring_outs, &edit.handovers)?;
        self.graph = edit.graph;
        self.resend_waiting_tweens();
        Ok(result)
    }

    fn commit(
        &mut self,
        graph: Option<&Graph>,
        ring_outs: &BTreeMap<Arc<str>, u32>,
        handovers: &[(String, String)],
    ) -> Result<(), GraphError> {
        let givers: Vec<_> = handovers.iter().map(|(from, _)| self.input_slot(from)).collect();
        let (held_until, now) = (self.outbox.earliest_block, self.now());
        let block = self.earliest_landing();
        let graph = graph.unwrap_or(&self.graph);
        let commit = self.compiler.commit(graph, ring_outs, block)?;
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_commit(&Compilation {
                graph,
                ring_outs,
                earliest_block: block,
                topology: &self.compiler.topology,
            });
        }
        // A held commit is taken to land on time, so that later ones compile the same however far ahead they are sent.
        if held_until * BLOCK_FRAMES as u64 >= now && held_until > 0 {
            self.land(Landing { first_commit: commit.number, last_commit: commit.number, block: held_until });
        }
        self.outbox.push_commit(commit.number, Command::Swap(Box::new(commit.swap)));
        for (from, (_, to)) in givers.into_iter().zip(handovers) {
            if let Some((from, to)) = from.zip(self.input_slot(to)) {
                self.outbox.push_action(Action::MoveVoices { from, to }, None, now);
            }
        }
        commit.actions.into_iter().for_each(|action| self.outbox.push_action(action, None, now));
        self.outbox.flush();
        Ok(())
    }

    /// The first frame of the block in which a command would land, at the earliest.
    pub fn landing_frame(&self) -> u64 {
        self.earliest_landing() * BLOCK_FRAMES as u64
    }

    fn earliest_landing(&self) -> u64 {
        self.outbox.earliest_block.max(self.clock.load(Ordering::Acquire))
    }

    /// Checks a tween. One for a later frame can't be merged with another, so a full backlog refuses it.
    pub(super) fn glide_of(&self, tween: Tween) -> Result<Glide, ControlError> {
        if tween.frame().is_some() {
            self.check_backlog()?;
        }
        tween.glide(&self.settings)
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
        let (id, port) = self.graph.find_input(input)?;
        let (path, description) = self.graph.get(id).ok_or(GraphError::StaleHandle)?;
        if description.input(port).is_none_or(|(_, signal)| signal != Signal::Event) {
            return Err(ControlError::NotAnEventInput { input: description.input_label(path, port) });
        }
        let node = self.compiler.topology.current(path).ok_or(GraphError::StaleHandle)?.key;
        self.act(Action::Trigger { node, port, value }, frame);
        Ok(())
    }

    pub(super) fn act(&mut self, action: Action, frame: Option<u64>) {
        self.outbox.push_action(action, frame, self.now());
        self.outbox.flush();
    }

    /// Holds back commands until the matching [`end_group`](Self::end_group), so that they land in one block.
    pub fn begin_group(&mut self) {
        self.outbox.groups += 1;
    }

    /// Sends the commands since [`begin_group`](Self::begin_group).
    pub fn end_group(&mut self) {
        self.outbox.groups = self.outbox.groups.saturating_sub(1);
        self.outbox.flush();
    }

    /// Ends all but `depth` of the groups that have begun, after a panic has skipped their ends.
    pub fn end_groups_beyond(&mut self, depth: usize) {
        self.outbox.groups = self.outbox.groups.min(depth);
        self.outbox.flush();
    }

    /// Makes every later command, edits included, wait for the block that holds `frame`.
    ///
    /// A script can so be sent ahead of time, and sound the same live as offline. The hold only ever moves forward.
    pub fn hold_until(&mut self, frame: u64) {
        self.outbox.earliest_block = self.outbox.earliest_block.max(frame / BLOCK_FRAMES as u64);
    }

    /// Frees garbage, reads the renderer's reports, sends what a full queue held back, and drops what has faded out.
    pub fn update(&mut self) {
        self.show_started_tweens();
        self.receive();
        if self.compiler.topology.first_expiry.is_some_and(|expiry| expiry <= self.earliest_landing()) {
            // This graph has compiled before and needs no new processor, so it can't fail.
            let _ = self.commit(None, &BTreeMap::new(), &[]);
        }
    }

    /// The next event that an [`update`](Self::update), or any other call, has fetched.
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.events.pop_front()?;
        if let EventKind::Stopped(voice, _) | EventKind::Refused(voice, _) = event.kind {
            self.voices.remove(voice.key);
        }
        Some(event)
    }

    pub(super) fn receive(&mut self) {
        let (rendered, mut landings) = (self.clock.load(Ordering::Acquire), Vec::new());
        self.outbox.take_returns(|last_commit, block| {
            landings.push(Landing { first_commit: self.first_unlanded_commit, last_commit, block });
            self.first_unlanded_commit = last_commit + 1;
        });
        landings.into_iter().for_each(|landing| self.land(landing));
        self.outbox.recorder.iter_mut().for_each(|recorder| recorder.complete_until(rendered));
        while let Ok(Report { frame, news }) = self.reports.pop() {
            let event = self.interpret(frame, news).map(|kind| Event { frame, kind });
            self.events.extend(event);
        }
        self.garbage.collect();
        self.outbox.flush();
    }

    fn land(&mut self, landing: Landing) {
        self.compiler.topology.land(landing.first_commit..=landing.last_commit, landing.block);
        if let Some(recorder) = &mut self.outbox.recorder {
            recorder.note_landing(landing);
        }
    }

    /// Gives the sink all that has been rendered, and drops it.
    pub fn stop_recording(&mut self) {
        self.receive();
        self.outbox.recorder = None;
    }

    fn interpret(&mut self, frame: u64, news: News) -> Option<EventKind> {
        let path = |key: NodeKey| {
            let instance = self.compiler.topology.instances.iter().find(|instance| instance.key == key);
            instance.map_or("(a removed node)".into(), |instance| instance.placed.path.clone())
        };
        Some(match news {
            News::Started(voice) => EventKind::Started(voice),
            News::Stopped(voice, reason) => EventKind::Stopped(voice, reason),
            News::Refused(voice, reason) => EventKind::Refused(voice, reason),
            News::Virtualised(voice) => EventKind::Virtualised(voice),
            News::Resumed(voice) => EventKind::Resumed(voice),
            News::Starved(voice) => EventKind::Starved(voice),
            News::NodeFault(key, fault) => EventKind::NodeFault(path(key), fault),
            News::StageFault { bank, stage, fault } => {
                EventKind::NodeFault(self.templates.stage_path(bank, stage).clone(), fault)
            }
            News::Cost(key, cost) => {
                self.costs.insert(key, (frame, cost));
                return None;
            }
            News::Overflow(count) => EventKind::Overflow(count),
            News::Reading(key, reading) => {
                let earlier = self.readings.insert(key.slot, (key, reading));
                let was_active = earlier.is_some_and(|(reporter, earlier)| reporter == key && earlier.is_active);
                return (reading.is_active != was_active).then(|| EventKind::Switched(path(key), reading.is_active));
            }
        })
    }

    /// The levels that a node, such as a meter, last reported. They are zero until it has.
    pub fn reading<'a>(&mut self, node: impl Into<Endpoint<'a>>) -> Result<Reading, GraphError> {
        self.receive();
        let (path, _) = self.graph.get(self.graph.id(node)?).ok_or(GraphError::StaleHandle)?;
        let key = self.compiler.topology.current(path).ok_or(GraphError::StaleHandle)?.key;
        Ok(self
            .readings
            .get(&key.slot)
            .filter(|(reporter, _)| *reporter == key)
            .map(|&(_, reading)| reading)
            .unwrap_or_default())
    }

    /// The latency at a node's output, along the slowest path that leads to it.
    pub fn latency_frames<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<u32, GraphError> {
        let (path, _) = self.graph.get(self.graph.id(node)?).ok_or(GraphError::StaleHandle)?;
        Ok(self.compiler.topology.current(path).ok_or(GraphError::StaleHandle)?.placed.latency_frames)
    }

    /// The number of commands that a full queue is holding back.
    pub fn backlog(&self) -> usize {
        self.outbox.backlog()
    }

    /// Fails while the backlog is at its limit. What takes effect at once and can be merged is still taken then.
    pub fn check_backlog(&self) -> Result<(), ControlError> {
        if self.backlog() < MAX_BACKLOG { Ok(()) } else { Err(ControlError::Backlog) }
    }

    /// Frees what a full queue is holding back. It is for a dry run, since the renderer can't follow after that.
    pub fn discard_backlog(&mut self) {
        self.outbox.discard_backlog();
        self.garbage.collect();
    }

    /// Adds the plan that runs to a diagram: the voice templates, then the nodes in running order, with whatever is still fading out.
    pub fn plan(&self, mut diagram: Diagram) -> Diagram {
        let inputs = self.graph.nodes().filter(|(_, _, description)| description.role() == Role::VoiceInput);
        self.templates.draw(&mut diagram, &inputs.map(|(_, path, _)| &**path).collect::<Vec<_>>());
        self.compiler.draw(&mut diagram);
        diagram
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
