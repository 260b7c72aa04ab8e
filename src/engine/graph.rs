//! The engine's calls for its graph.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tonegraph_director::set_with_twin;
use tonegraph_graph::Registry;

use super::Engine;
use crate::custom::{Node, VoiceTemplate};
use crate::error::GraphError;
use crate::{Diagram, Edit, Endpoint, Error, Graph, ParamHandle, Reading, Tween};

impl Engine {
    /// Changes the graph. The steps are compiled as one and heard as one, without a click.
    ///
    /// That is done on this thread, and holds up no [`EngineHandle`](crate::EngineHandle) on another.
    pub fn edit<T>(&mut self, steps: impl FnOnce(&mut Edit) -> Result<T, GraphError>) -> Result<T, Error> {
        self.lock().edit(|graph, _, _| Ok(steps(graph)?))
    }

    /// Swaps in another graph, and adds the mixer's nodes to it. A node with the same name and structure in both carries on undisturbed.
    pub fn set_graph(&mut self, graph: &Graph) -> Result<(), Error> {
        let mut core = self.lock();
        core.edit(|draft, resources, mixer| {
            draft.clone_from(graph);
            mixer.cut_other_chains(draft);
            mixer.complete(mixer, draft, &resources.builder())
        })?;
        core.director.forget_rooms();
        Ok(())
    }

    /// A copy of the graph, as last edited, with the goal of each tween that has started. Print it for a snapshot test.
    pub fn graph(&self) -> Graph {
        self.lock().graph()
    }

    /// What actually runs: the sounds' own graphs, the voice templates, then the nodes in order, with whatever is still fading out.
    pub fn plan(&self) -> Diagram {
        self.lock().plan()
    }

    /// Tweens a node's parameter, without a recompile.
    pub fn set<'a>(&mut self, node: impl Into<Endpoint<'a>>, key: &str, value: f32, tween: Tween) -> Result<(), Error> {
        Ok(set_with_twin(self.lock().controller(), node, key, value, tween)?)
    }

    /// Looks up a node's parameter once, for a game that sets it on every frame.
    pub fn node_param<'a>(&self, node: impl Into<Endpoint<'a>>, key: &str) -> Result<ParamHandle, Error> {
        Ok(self.lock().controller().param(node, key)?)
    }

    /// [`set`](Self::set) for a parameter that has been looked up.
    pub fn set_node_param(&mut self, param: ParamHandle, value: f32, tween: Tween) -> Result<(), Error> {
        self.set(param.node, param.name, value, tween)
    }

    /// A node's parameter, or the goal of its last tween that has started.
    pub fn get<'a>(&self, node: impl Into<Endpoint<'a>>, key: &str) -> Result<f32, Error> {
        let mut core = self.lock();
        let param = core.controller().param(node, key)?;
        Ok(core.controller().value(param)?)
    }

    /// Sends a trigger to an event input, exactly on `frame` of the engine's clock, or with `None` at once.
    pub fn trigger<'a>(
        &mut self,
        input: impl Into<Endpoint<'a>>,
        value: f32,
        frame: impl Into<Option<u64>>,
    ) -> Result<(), Error> {
        Ok(self.lock().controller().trigger(input, value, frame.into())?)
    }

    /// The levels that a [`Meter`](crate::nodes::Meter) last reported.
    pub fn reading<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<Reading, Error> {
        let mut core = self.lock();
        core.director.catch_up();
        Ok(core.controller().reading(node)?)
    }

    /// The values that a node last [published](crate::custom::Io::publish), such as a [`Spectrum`](crate::nodes::Spectrum)'s bands.
    pub fn values<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<Vec<f32>, Error> {
        Ok(self.lock().controller().values(node)?)
    }

    /// The latency at a node's output, along the slowest path that leads to it.
    pub fn latency_frames<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<u32, Error> {
        Ok(self.lock().controller().latency_frames(node)?)
    }

    /// Adds a voice template, which [`Play::template`](crate::Play::template) then chooses by name. `make` adds effects to the standard one.
    pub fn add_voice_template(
        &mut self,
        name: &str,
        make: impl FnOnce(VoiceTemplate) -> VoiceTemplate,
    ) -> Result<(), Error> {
        let standard = self.lock().director.template.clone();
        let template = make(standard);
        Ok(self.lock().controller().add_template(name, template)?)
    }

    /// Adds a kind of node for the `add` command, and for the effects of a mixer that was deserialised.
    /// For scene files, see [`Loader::register`](crate::Loader::register).
    pub fn register<N: Node + DeserializeOwned>(&mut self, kind: &str) {
        let _turn = self.shared.scene_turn.lock();
        Arc::make_mut(&mut self.lock().resources).registry.register::<N>(kind);
    }

    /// The same for copies of one node, which needs no serde. Its keys are its parameters.
    pub fn register_node(&mut self, kind: &str, node: impl Node) {
        let mut registry = Registry::default();
        registry.register_node(kind, node);
        let _turn = self.shared.scene_turn.lock();
        Arc::make_mut(&mut self.lock().resources).registry.merge(registry);
    }
}
