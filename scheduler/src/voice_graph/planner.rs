//! Flattens a voice's graph.
//!
//! Unlike the main plan, it shares no buffers. A voice's graph is small, and so every op's inputs lie ahead of its outputs,
//! and a sum that only passes its input on can be left out.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tonegraph_graph::voice::LANES;
use tonegraph_graph::{Graph, GraphError, Layout, Role, Signal, Sum, Tail, ValueId};

use super::GraphCompiler;
use super::instance::Instance;
use super::length::ends_on_release;
use super::plan::{
    AudioInput, AudioSignal, DrivenValue, EventEdge, ExposedParam, Op, PlanNode, Sizes, Step, ValueSender, VoicePlan,
};
use crate::compile::{Settled, Wire, settle};
use crate::render::{PortState, number_ports};
use crate::settled::SettledNode;

const MAX_NODES: usize = 1024;
/// The sub-graph's name in the graph that is compiled, and that of the node that stands for the clip.
const INNER: &str = "voice";
const CLIP: &str = "clip";

/// What an output is, once sums have been seen through.
#[derive(Clone, Copy)]
enum Output {
    Audio(AudioSignal),
    Control { index: usize, node: usize },
    Event { list: usize, node: usize },
}

impl Output {
    fn node(self) -> usize {
        match self {
            Self::Audio(AudioSignal { node, .. }) | Self::Control { node, .. } | Self::Event { node, .. } => node,
        }
    }
}

pub(super) fn plan(
    name: &str,
    graph: &Arc<Graph>,
    input: Option<Layout>,
    compiler: &GraphCompiler,
) -> Result<VoicePlan, GraphError> {
    static PLANS: AtomicU64 = AtomicU64::new(0);
    let invalid = |cause: String| GraphError::InvalidNode { node: name.into(), cause };
    if graph.nodes().len() > MAX_NODES {
        return Err(invalid(format!("a voice can have {MAX_NODES} nodes at most")));
    }
    let mut outer = Graph::new();
    outer.add_subgraph(INNER, graph)?;
    outer.set_output(&format!("{INNER}/out"))?;
    if let Some(layout) = input {
        outer.add(CLIP, Sum::new().layout(layout))?;
        outer.connect(CLIP, INNER)?;
    }
    let settled = settle(&outer, &compiler.settings)?;
    let mut planner = Planner::new(name, &settled, compiler.settings.layout);
    for (key, param) in outer.exposed(INNER) {
        let node = outer.get(param.node).and_then(|(path, _)| settled.find(path));
        planner.exposed.extend(node.map(|node| (key.into(), node, param.index)));
    }
    planner.add_all()?;

    let Output::Audio(output) = planner.outputs[&(settled.output, 0)] else { unreachable!("`out` is a sum") };
    let channels = output.channels.max(input.map_or(0, Layout::channels));
    if channels > LANES {
        return Err(invalid(format!("it has {channels} channels, and a voice with a graph can have {LANES} at most")));
    }
    let source = ["source", "source/out", "out"].iter().find_map(|node| settled.find(&format!("{INNER}/{node}")));
    let source_layout = source.map(|node| settled.nodes[node].output_layout(0, compiler.settings.layout));
    let Planner { nodes, ops, params, keys, defaults, sizes, edges, .. } = planner;
    let mut plan = VoicePlan {
        is_retired: false.into(),
        id: PLANS.fetch_add(1, Ordering::Relaxed),
        name: name.into(),
        graph: graph.clone(),
        compiler: compiler.clone(),
        input,
        source_layout: source_layout.filter(|_| input.is_none()),
        nodes,
        ops,
        output,
        params,
        keys,
        defaults,
        sizes,
        ends_on_release: false,
        instance_bytes: 0,
        edges,
    };
    plan.instance_bytes = Instance::bytes(&plan);
    // Making one shows whether its nodes can be built, and which of them sound by themselves.
    let tails = Instance::fresh_tails(&plan)?;
    for (node, tail) in plan.nodes.iter_mut().zip(tails) {
        node.fresh_tail = tail;
    }
    plan.ends_on_release = ends_on_release(&plan);
    Ok(plan)
}

struct Planner<'a> {
    name: &'a str,
    settled: &'a Settled,
    engine: Layout,
    /// Each key, with its settled node and its parameter there.
    exposed: Vec<(Arc<str>, usize, usize)>,
    /// By settled node and port.
    outputs: HashMap<(usize, usize), Output>,
    /// How the dump writes each of those.
    labels: HashMap<(usize, usize), String>,
    /// For each settled node that sends, its place in `ops`.
    first_ops: HashMap<usize, usize>,
    nodes: Vec<PlanNode>,
    ops: Vec<Op>,
    params: Vec<ExposedParam>,
    keys: Vec<(Arc<str>, usize)>,
    defaults: Vec<f32>,
    sizes: Sizes,
    edges: Vec<(String, String)>,
}

/// Takes `count` places, and returns those.
fn take(used: &mut usize, count: usize) -> std::ops::Range<usize> {
    *used += count;
    *used - count..*used
}

fn count(ports: &[PortState], signal: Signal) -> usize {
    ports.iter().filter(|port| port.signal == signal).count()
}

impl<'a> Planner<'a> {
    fn new(name: &'a str, settled: &'a Settled, engine: Layout) -> Self {
        Self {
            name,
            settled,
            engine,
            exposed: Vec::new(),
            outputs: HashMap::new(),
            labels: HashMap::new(),
            first_ops: HashMap::new(),
            nodes: Vec::new(),
            ops: Vec::new(),
            params: Vec::new(),
            keys: Vec::new(),
            defaults: Vec::new(),
            sizes: Sizes::default(),
            edges: Vec::new(),
        }
    }

    fn add_all(&mut self) -> Result<(), GraphError> {
        for visit in &self.settled.order {
            let number = visit.instance;
            if visit.sends && visit.receives && self.see_through(number) {
                continue;
            }
            let mut op = if visit.sends { self.add_node(number)? } else { self.second_op(number) };
            if visit.receives {
                self.add_inputs(number, &mut op);
            }
            if visit.sends {
                self.add_outputs(number, &mut op);
                self.first_ops.insert(number, self.ops.len());
            }
            self.ops.push(op);
        }
        Ok(())
    }

    /// Returns whether a node is a sum that would only pass on its one input.
    fn see_through(&mut self, number: usize) -> bool {
        let node = &self.settled.nodes[number];
        let [wire] = self.settled.wires_into(number) else { return false };
        let sender = (wire.from, wire.from_port);
        let layout = node.output_layout(0, self.engine);
        let is_same = matches!(self.outputs[&sender], Output::Audio(signal) if signal.layout == layout);
        if node.description.role() != Role::Junction || !is_same {
            return false;
        }
        self.outputs.insert((number, 0), self.outputs[&sender]);
        self.labels.insert((number, 0), self.labels[&sender].clone());
        true
    }

    fn add_node(&mut self, number: usize) -> Result<Op, GraphError> {
        let settled = &self.settled.nodes[number];
        let description = &settled.description;
        let inner_name = settled.path.strip_prefix(INNER).unwrap_or("/clip");
        let path: Arc<str> = format!("{}{inner_name}", self.name).into();
        let step = match description.role() {
            Role::Feedback => Step::Recall,
            _ if *settled.path == *CLIP => Step::TakeClip,
            Role::VoiceInput | Role::LoudestVoice | Role::Placed => {
                let cause = format!("a `{}` belongs in the main graph, and can't be in a voice", description.kind());
                return Err(GraphError::InvalidNode { node: path.to_string(), cause });
            }
            _ => Step::Process,
        };

        let has_input = |signal: Signal| description.inputs().iter().any(|port| port.signal() == signal);
        let makes_audio = description.outputs().iter().any(|port| port.signal() == Signal::Audio);
        let is_source = makes_audio && !has_input(Signal::Audio) && !has_input(Signal::Event);
        let values = description.params().iter().zip(description.values());
        let controls = description.inputs().iter().filter(|port| port.signal() == Signal::Control);
        let first_param = self.defaults.len();
        self.defaults.extend(values.map(|(param, &value)| param.to_rendered(value)));
        let first_control = self.defaults.len();
        self.defaults.extend(controls.map(|port| port.resting_value()));
        self.nodes.push(PlanNode {
            settled: SettledNode { path, ..settled.clone() },
            is_resampled: is_source && !description.follows_voice(),
            fresh_tail: Tail::NONE,
            takes_audio: has_input(Signal::Audio),
            params: first_param..first_control,
            controls: first_control..self.defaults.len(),
            feeders: Vec::new(),
            openers: Vec::new(),
            gate: None,
        });
        Ok(empty_op(self.nodes.len() - 1, step))
    }

    /// The op in which a feedback node receives.
    fn second_op(&self, number: usize) -> Op {
        let first = &self.ops[self.first_ops[&number]];
        let memory = first.memory.clone();
        Op { memory, control_outputs: first.control_outputs.clone(), ..empty_op(first.node, Step::Remember) }
    }

    fn add_inputs(&mut self, number: usize, op: &mut Op) {
        let settled = &self.settled.nodes[number];
        let description = &settled.description;
        let ports = number_ports(description.inputs(), settled.layout, self.engine);
        let wires = self.settled.wires_into(number);
        for wire in wires {
            let to = description.input_label(&self.nodes[op.node].settled.path, wire.to_port);
            self.edges.push((self.labels[&(wire.from, wire.from_port)].clone(), to));
        }
        op.trigger_inputs = take(&mut self.sizes.trigger_lists, count(&ports, Signal::Event));

        for (index, port) in ports.iter().enumerate() {
            let senders = self.senders(wires, index);
            let name = description.inputs()[index].name();
            let node = &mut self.nodes[op.node];
            let is_scale = description.role() == Role::Amplifier && port.signal == Signal::Control;
            // What only steers a node doesn't keep its sound going.
            let only_steers = name == "sidechain" || (port.signal == Signal::Control && node.takes_audio);
            if is_scale {
                node.openers.extend(senders.iter().map(|sender| sender.node()));
            } else if !only_steers {
                node.feeders.extend(senders.iter().map(|sender| sender.node()));
            }
            match port.signal {
                Signal::Audio => self.add_audio_input(op, port, &senders),
                Signal::Event if senders.is_empty() && name == "gate" => node.gate = Some(port.ordinal),
                Signal::Event => add_event_edges(op, port, &senders),
                Signal::Control if senders.is_empty() => {}
                Signal::Control => op.driven.push(DrivenValue {
                    id: ValueId::Control(port.ordinal),
                    value: node.controls.start + port.ordinal,
                    param: None,
                    exposed: None,
                    senders: value_senders(&senders),
                }),
            }
        }
        for index in 0..description.params().len() {
            let senders = self.senders(wires, ports.len() + index);
            self.add_param(number, op, index, &senders);
        }
    }

    fn senders(&self, wires: &[Wire], port: usize) -> Vec<Output> {
        let wires = wires.iter().filter(|wire| wire.to_port == port);
        wires.map(|wire| self.outputs[&(wire.from, wire.from_port)]).collect()
    }

    fn add_audio_input(&mut self, op: &mut Op, port: &PortState, senders: &[Output]) {
        let audio = |sender: &Output| if let Output::Audio(signal) = *sender { Some(signal) } else { None };
        let senders: Vec<AudioSignal> = senders.iter().filter_map(audio).collect();
        let needs_sum = senders.len() > 1 || senders.iter().any(|sender| sender.layout != port.layout);
        op.connected |= u32::from(!senders.is_empty()) << port.ordinal;
        let sum = take(&mut self.sizes.buffers, if needs_sum { port.width } else { 0 });
        op.inputs.push(AudioInput { layout: port.layout, senders, sum });
    }

    fn add_param(&mut self, number: usize, op: &mut Op, index: usize, senders: &[Output]) {
        let param = &self.settled.nodes[number].description.params()[index];
        let value = self.nodes[op.node].params.start + index;
        let mut exposed = None;
        for (key, ..) in self.exposed.iter().filter(|&&(_, node, param)| (node, param) == (number, index)) {
            let place = *exposed.get_or_insert_with(|| {
                self.params.push(ExposedParam { key: key.clone(), param: param.clone(), value });
                self.params.len() - 1
            });
            self.keys.push((key.clone(), place));
        }
        if index < 64 && !senders.is_empty() {
            op.wired_params |= 1 << index;
        }
        if exposed.is_some() || !senders.is_empty() {
            let senders = value_senders(senders);
            op.driven.push(DrivenValue {
                id: ValueId::Param(index),
                value,
                param: Some(param.clone()),
                exposed,
                senders,
            });
        }
    }

    fn add_outputs(&mut self, number: usize, op: &mut Op) {
        let settled = &self.settled.nodes[number];
        let ports = number_ports(settled.description.outputs(), settled.layout, self.engine);
        let sizes = &mut self.sizes;
        let node = op.node;
        op.buffers = take(&mut sizes.buffers, settled.output_channels_before(ports.len(), self.engine));
        op.control_outputs = take(&mut sizes.control_outputs, count(&ports, Signal::Control));
        op.trigger_outputs = take(&mut sizes.trigger_lists, count(&ports, Signal::Event));
        op.memory = take(&mut sizes.memory, if op.step == Step::Recall { op.buffers.len() } else { 0 });
        for (index, port) in ports.iter().enumerate() {
            let output = match port.signal {
                Signal::Control => Output::Control { index: op.control_outputs.start + port.ordinal, node },
                Signal::Event => Output::Event { list: op.trigger_outputs.start + port.ordinal, node },
                Signal::Audio => {
                    let signal = AudioSignal {
                        index: take(&mut sizes.signals, 1).start,
                        first_buffer: op.buffers.start + port.first_channel,
                        layout: port.layout,
                        channels: port.width,
                        node,
                    };
                    op.outputs.push(signal);
                    op.output_ends.push(port.channels().end);
                    Output::Audio(signal)
                }
            };
            self.outputs.insert((number, index), output);
            self.labels
                .insert((number, index), settled.description.output_label(&self.nodes[node].settled.path, index));
        }
    }
}

fn empty_op(node: usize, step: Step) -> Op {
    Op {
        node,
        step,
        inputs: Vec::new(),
        connected: 0,
        outputs: Vec::new(),
        buffers: 0..0,
        output_ends: Vec::new(),
        driven: Vec::new(),
        wired_params: 0,
        control_outputs: 0..0,
        trigger_inputs: 0..0,
        trigger_outputs: 0..0,
        event_edges: Vec::new(),
        memory: 0..0,
    }
}

fn add_event_edges(op: &mut Op, port: &PortState, senders: &[Output]) {
    for sender in senders {
        if let Output::Event { list, .. } = *sender {
            op.event_edges.push(EventEdge { from: list, to: op.trigger_inputs.start + port.ordinal });
        }
    }
}

fn value_senders(senders: &[Output]) -> Vec<ValueSender> {
    let value_sender = |sender: &Output| match *sender {
        Output::Audio(signal) => Some(ValueSender::Audio(signal)),
        Output::Control { index, .. } => Some(ValueSender::Control(index)),
        Output::Event { .. } => None,
    };
    senders.iter().filter_map(value_sender).collect()
}
