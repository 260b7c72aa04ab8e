//! A sub-graph that is ready to be played.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use tonegraph_graph::voice::{VoiceStage, VoiceTemplate};
use tonegraph_graph::{Clip, Diagram, Graph, GraphError, Layout, fold_name};

use super::length::length_s;
use super::plan::VoicePlan;
use super::planner::plan;
use crate::settings::Settings;

/// Compiles voices' graphs for one engine. It needs nothing of the controller, so that one's lock need not be held.
#[derive(Clone)]
pub struct GraphCompiler {
    pub(super) settings: Settings,
    /// The first stage of the standard voice, which knows the engine's resampler.
    pub(super) reader: Arc<dyn VoiceStage>,
}

impl GraphCompiler {
    pub(crate) fn new(settings: Settings, voice: &VoiceTemplate) -> Self {
        Self { settings, reader: voice.source().clone() }
    }

    /// Compiles a sub-graph that makes sound by itself. Events and dumps put `name` ahead of its nodes' names.
    pub fn source(&self, name: &str, graph: Graph) -> Result<VoiceGraph, GraphError> {
        self.compile(name, graph, &[None])
    }

    /// Compiles a sub-graph that has a clip at its `in`.
    pub fn effects(&self, name: &str, graph: Graph) -> Result<VoiceGraph, GraphError> {
        self.compile(name, graph, &[Some(Layout::Mono), Some(Layout::Stereo)])
    }

    fn compile(&self, name: &str, graph: Graph, inputs: &[Option<Layout>]) -> Result<VoiceGraph, GraphError> {
        let graph = Arc::new(graph);
        let plans: Vec<_> = inputs.iter().map(|&input| self.plan(name, &graph, input)).collect::<Result<_, _>>()?;
        Ok(VoiceGraph { compiler: self.clone(), first: plans[0].clone(), plans: Mutex::new(plans) })
    }

    pub(crate) fn plan(
        &self,
        name: &str,
        graph: &Arc<Graph>,
        input: Option<Layout>,
    ) -> Result<Arc<VoicePlan>, GraphError> {
        plan(name, graph, input, self).map(Arc::new)
    }
}

/// What each voice of a sound runs: its source or its clip, and then its effects.
pub struct VoiceGraph {
    compiler: GraphCompiler,
    /// That of a source, or for a mono clip. All have the same nodes and parameters.
    first: Arc<VoicePlan>,
    /// One for each layout of clip. Those beyond stereo are rare, and are added when first played.
    plans: Mutex<Vec<Arc<VoicePlan>>>,
}

impl VoiceGraph {
    /// The layout of what its node `source` puts out, or `None` if it takes a clip.
    pub fn source_layout(&self) -> Option<Layout> {
        self.first.source_layout
    }

    /// The keys of its parameters.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.first.keys.iter().map(|(key, _)| &**key)
    }

    /// Whether a key is one of those.
    pub fn has_key(&self, key: &str) -> bool {
        self.first.find(&fold_name(key)).is_some()
    }

    /// Refuses a value that a key can't take. One that it lacks passes. Errors call the play `label`.
    pub fn check(&self, label: &str, key: &str, value: f32) -> Result<(), GraphError> {
        self.first.resolve(label, key, value).map(drop)
    }

    /// Whether its source ends, and has no envelope that a loop could open again.
    pub fn is_one_shot(&self) -> bool {
        self.first.input.is_none() && !self.first.has_gates() && self.length_s(std::iter::empty(), 1.0, 1.0).is_some()
    }

    /// For how long its sources and envelopes go on, if they end by themselves, in seconds that pass at `tempo`.
    pub fn length_s<'a>(&self, values: impl Iterator<Item = (&'a str, f32)>, pitch: f32, tempo: f32) -> Option<f64> {
        length_s(&self.first, &self.first.values("", values).ok()?, pitch, tempo)
    }

    /// The clips that its nodes have loaded.
    pub fn clips(&self) -> impl Iterator<Item = Clip> {
        self.first.clips()
    }

    /// Adds its nodes to a diagram, between the voice's stage that reads clips and the one after that.
    pub fn draw(&self, diagram: &mut Diagram, [reader, next]: &[Arc<str>; 2]) {
        let (input, output) = self.first.draw(diagram);
        if let Some(input) = input {
            diagram.edge(reader.to_string(), input, String::new());
        }
        diagram.edge(output, next.to_string(), String::new());
    }

    pub(crate) fn plan_for(&self, clip: Layout) -> Result<Arc<VoicePlan>, GraphError> {
        if self.first.input.is_none_or(|input| input == clip) {
            return Ok(self.first.clone());
        }
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.iter().find(|plan| plan.input == Some(clip)) {
            return Ok(plan.clone());
        }
        let plan = self.compiler.plan(&self.first.name, &self.first.graph, Some(clip))?;
        plans.push(plan.clone());
        Ok(plan)
    }
}

impl Drop for VoiceGraph {
    fn drop(&mut self) {
        for plan in self.plans.get_mut().unwrap_or_else(PoisonError::into_inner) {
            plan.is_retired.store(true, Ordering::Relaxed);
        }
    }
}

/// Two are equal if their voices would sound the same.
impl PartialEq for VoiceGraph {
    fn eq(&self, other: &Self) -> bool {
        self.first.name == other.first.name && self.first.graph.is_same_as(&other.first.graph)
    }
}

impl fmt::Debug for VoiceGraph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("VoiceGraph").field(&self.first.name).finish()
    }
}
