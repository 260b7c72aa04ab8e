//! The state that the program's thread and the worker share.

use std::collections::HashMap;

use tonegraph_scheduler::Controller;

use super::Library;
use super::timeline::Timeline;
use crate::nodes::{Limiter, VoiceInput};
use crate::{Edit, Error, Graph, GraphError, NodeId, Play, Renderer, Settings, VoiceId};

const VOICES: &str = "voices";
const LIMITER: &str = "out/limiter";

pub(crate) struct Core {
    pub controller: Controller,
    pub library: Library,
    pub(super) timeline: Timeline,
    pub(super) handles: HashMap<String, VoiceId>,
    pub(super) play_counts: HashMap<String, u64>,
    has_limiter: bool,
    voices: NodeId,
}

impl Core {
    pub fn new(settings: &Settings) -> Result<(Self, Renderer), Error> {
        let mut graph = Graph::new();
        let voices = add_fixtures(&mut graph, settings.limiter)?;
        let template = tonegraph_nodes::voice_template(settings.resampler);
        let (controller, renderer) = Controller::new(settings.for_scheduler(), graph, template)?;
        let core = Self {
            controller,
            library: Library::default(),
            timeline: Timeline::default(),
            handles: HashMap::new(),
            play_counts: HashMap::new(),
            has_limiter: settings.limiter,
            voices,
        };
        Ok((core, renderer))
    }

    pub fn edit<T>(&mut self, steps: impl FnOnce(&mut Edit, &Library) -> Result<T, Error>) -> Result<T, Error> {
        let (result, voices) = self.controller.edit(|graph| {
            let result = steps(graph, &self.library)?;
            Ok::<_, Error>((result, add_fixtures(graph, self.has_limiter)?))
        })?;
        self.voices = voices;
        Ok(result)
    }

    pub fn play(&mut self, play: Play) -> Result<VoiceId, Error> {
        Ok(self.controller.play(play, self.voices)?)
    }

    /// The latency between `out` and what is heard.
    pub fn output_latency(&self) -> u32 {
        let latency = |node: crate::Endpoint<'_>| self.controller.latency_frames(node).unwrap_or(0);
        latency(self.controller.graph().output().into()).saturating_sub(latency(Graph::OUT.into()))
    }
}

/// Adds the nodes that every engine has, where they are missing. Returns the one that voices play into.
fn add_fixtures(graph: &mut Graph, has_limiter: bool) -> Result<NodeId, GraphError> {
    if !graph.contains(VOICES) {
        graph.add(VOICES, VoiceInput::new())?;
        graph.connect(VOICES, Graph::OUT)?;
    }
    if has_limiter && !graph.contains(LIMITER) {
        let limiter = graph.add(LIMITER, Limiter::default())?;
        graph.connect(graph.output(), limiter)?;
        graph.set_output(limiter)?;
    }
    graph.id(VOICES)
}
