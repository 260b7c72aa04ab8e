//! The flat form of a voice's graph. Every instance shares it, and it never changes.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;
use tonegraph_graph::{Clip, Diagram, Graph, GraphError, Layout, Param, Tail, ValueId, fold_name};

use super::GraphCompiler;
use crate::settled::SettledNode;

pub(crate) struct VoicePlan {
    /// Tells it from all others.
    pub id: u64,
    /// Its graph has been dropped, so no more voices will run it.
    pub(super) is_retired: AtomicBool,
    pub name: Arc<str>,
    pub graph: Arc<Graph>,
    pub(super) compiler: GraphCompiler,
    /// The layout of its clip, if it has one.
    pub input: Option<Layout>,
    pub(super) source_layout: Option<Layout>,
    /// In running order.
    pub(super) nodes: Vec<PlanNode>,
    pub(super) ops: Vec<Op>,
    pub(super) output: AudioSignal,
    /// The parameters that a play can set, and the keys that lead to each.
    pub params: Vec<ExposedParam>,
    pub(super) keys: Vec<(Arc<str>, usize)>,
    /// Each parameter's and each control input's value without its edges, by its place among an instance's.
    pub(super) defaults: Vec<f32>,
    pub(super) sizes: Sizes,
    /// Whether the output falls silent once the envelopes that the play has opened are released.
    pub(super) ends_on_release: bool,
    /// About how much memory an instance takes.
    pub(super) instance_bytes: usize,
    /// Each edge's two ends, for the dump.
    pub(super) edges: Vec<(String, String)>,
}

/// How many of each thing the nodes have between them.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    pub buffers: usize,
    pub signals: usize,
    pub control_outputs: usize,
    pub trigger_lists: usize,
    /// The blocks that feedback nodes keep.
    pub memory: usize,
}

pub(crate) struct ExposedParam {
    pub key: Arc<str>,
    pub(super) param: Param,
    /// Its place among an instance's values.
    pub(super) value: usize,
}

pub(super) struct PlanNode {
    pub settled: SettledNode,
    /// It is a source that knows nothing of voices, so it is read through a resampler.
    pub is_resampled: bool,
    /// Its processor's tail before that has had any input.
    pub fresh_tail: Tail,
    pub takes_audio: bool,
    /// Its parameters and its control inputs, among an instance's values.
    pub params: Range<usize>,
    pub controls: Range<usize>,
    /// The nodes that keep it going for as long as they go on.
    pub feeders: Vec<usize>,
    /// For an amplifier, the nodes that drive its `scale`.
    pub openers: Vec<usize>,
    /// The event input that the play opens.
    pub gate: Option<usize>,
}

/// One visit to a node. A feedback node has two.
pub(super) struct Op {
    pub node: usize,
    pub step: Step,
    pub inputs: Vec<AudioInput>,
    /// A bit for each of those that has an edge.
    pub connected: u32,
    /// Its audio outputs, and where their channels lie end to end.
    pub outputs: Vec<AudioSignal>,
    pub buffers: Range<usize>,
    pub output_ends: Vec<usize>,
    /// Its values that have edges, or that a play can set.
    pub driven: Vec<DrivenValue>,
    pub wired_params: u64,
    pub control_outputs: Range<usize>,
    pub trigger_inputs: Range<usize>,
    pub trigger_outputs: Range<usize>,
    pub event_edges: Vec<EventEdge>,
    pub memory: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// The voice has put its clip's samples in the op's buffers.
    TakeClip,
    Process,
    Recall,
    Remember,
}

/// One audio output.
#[derive(Clone, Copy)]
pub(super) struct AudioSignal {
    /// Its place among the workspace's peaks.
    pub index: usize,
    pub first_buffer: usize,
    pub layout: Layout,
    pub channels: usize,
    /// The node that makes it.
    pub node: usize,
}

impl AudioSignal {
    #[inline(always)]
    pub fn buffers(self) -> Range<usize> {
        self.first_buffer..self.first_buffer + self.channels
    }
}

pub(super) struct AudioInput {
    pub layout: Layout,
    /// In the order of summation.
    pub senders: Vec<AudioSignal>,
    /// Where they are summed, if they must be.
    pub sum: Range<usize>,
}

pub(super) struct DrivenValue {
    pub id: ValueId,
    /// Its place among an instance's values.
    pub value: usize,
    /// A control input has none.
    pub param: Option<Param>,
    /// Its place among the plan's parameters.
    pub exposed: Option<usize>,
    pub senders: Vec<ValueSender>,
}

#[derive(Clone, Copy)]
pub(super) enum ValueSender {
    Control(usize),
    Audio(AudioSignal),
}

/// Both ends are places among the workspace's lists of triggers.
#[derive(Clone, Copy)]
pub(super) struct EventEdge {
    pub from: usize,
    pub to: usize,
}

impl VoicePlan {
    pub fn output_layout(&self) -> Layout {
        self.output.layout
    }

    pub(super) fn input_channels(&self) -> usize {
        self.input.map_or(0, Layout::channels)
    }

    pub fn has_gates(&self) -> bool {
        self.nodes.iter().any(|node| node.gate.is_some())
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.keys.iter().find(|(known, _)| **known == *key).map(|&(_, index)| index)
    }

    /// Checks a value, and returns the parameter's index with the value in the renderer's unit, if it has that key.
    pub fn resolve(&self, label: &str, key: &str, value: f32) -> Result<Option<(usize, f32)>, GraphError> {
        let Some(index) = self.find(&fold_name(key)) else { return Ok(None) };
        let param = &self.params[index].param;
        param.check(label, value).map_err(|error| match error {
            GraphError::OutOfRange { param, min, max, .. } if !key.ends_with(param) => {
                let cause = format!("it must be from {min} to {max}, not {value}");
                GraphError::InvalidKey { node: label.into(), key: key.into(), cause }
            }
            error => error,
        })?;
        Ok(Some((index, param.to_rendered(value))))
    }

    /// A value for each of its parameters: the last that is given for it, or else its default.
    pub fn values<'a>(
        &self,
        label: &str,
        given: impl Iterator<Item = (&'a str, f32)>,
    ) -> Result<SmallVec<[f32; 8]>, GraphError> {
        let mut values: SmallVec<_> = self.params.iter().map(|param| self.defaults[param.value]).collect();
        for (key, value) in given {
            if let Some((index, value)) = self.resolve(label, key, value)? {
                values[index] = value;
            }
        }
        Ok(values)
    }

    pub fn clips(&self) -> impl Iterator<Item = Clip> {
        self.graph.nodes().flat_map(|(_, _, node)| node.loaded_clips())
    }

    pub fn path(&self, node: usize) -> Option<&Arc<str>> {
        Some(&self.nodes.get(node)?.settled.path)
    }

    pub(super) fn draw(&self, diagram: &mut Diagram) -> (Option<String>, String) {
        let mut clip = None;
        for op in self.ops.iter().filter(|op| op.step != Step::Remember) {
            let SettledNode { path, description, .. } = &self.nodes[op.node].settled;
            if op.step == Step::TakeClip {
                clip = Some(path.to_string());
            }
            let detail = if op.step == Step::TakeClip { "sum".into() } else { description.to_string() };
            diagram.node(path.to_string(), format!("{detail} | per voice"));
        }
        for (from, to) in &self.edges {
            diagram.edge(from.clone(), to.clone(), String::new());
        }
        (clip, self.nodes[self.output.node].settled.path.to_string())
    }
}
