//! Compiles a recording's commits again, in order.

use std::sync::Arc;

use tonegraph_graph::{Clip, Description, Graph, NodeError, Registry};

use super::{DAMAGED, MAX_BLOCK, format};
use crate::compile::{Commit, Compiler, Topology};
use crate::settings::Settings;
use crate::voice_graph::{GraphCompiler, VoiceGraph};

const MISSING_CLIP: &str = "a clip is missing";

/// A node, with the numbers by which commands reach its processor.
pub struct NumberedNode {
    /// Its place in the renderer, which a later node may reuse.
    pub slot: u32,
    /// How many processors were made before it.
    pub serial: u64,
    /// Its name.
    pub name: Arc<str>,
    /// Its kind, ports and parameters.
    pub description: Description,
}

impl NumberedNode {
    /// The nodes from `next_serial` on, which it moves past them.
    fn born_since(next_serial: &mut u64, topology: &Topology) -> Vec<Self> {
        let born = topology.instances.iter().filter(|instance| instance.key.serial >= *next_serial);
        let born: Vec<Self> = born
            .map(|instance| Self {
                slot: instance.key.slot,
                serial: instance.key.serial,
                name: instance.placed.path.clone(),
                description: instance.placed.description.clone(),
            })
            .collect();
        *next_serial += born.len() as u64;
        born
    }
}

/// Builds each commit's graph from its record, and compiles it on top of those before it.
pub struct Recompiler {
    registry: Registry,
    compiler: Compiler,
    graph: Graph,
    generations: u64,
    next_serial: u64,
}

impl Recompiler {
    /// `settings` are those that the recorded controller was made with.
    pub fn new(settings: Settings, registry: Registry) -> Self {
        Self { registry, compiler: Compiler::new(settings), graph: Graph::new(), generations: 0, next_serial: 0 }
    }

    /// Compiles a commit only to learn how its new nodes are numbered.
    pub fn number(
        &mut self,
        commit: &format::Commit,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Vec<NumberedNode>, NodeError> {
        self.compile(commit, clips)?;
        Ok(NumberedNode::born_since(&mut self.next_serial, &self.compiler.topology))
    }

    /// A node of the last commit.
    pub fn node(&self, name: &str) -> Result<&Description, NodeError> {
        Ok(self.graph.get(self.graph.id(name)?).ok_or(DAMAGED)?.1)
    }

    pub(super) fn topology(&self) -> &Topology {
        &self.compiler.topology
    }

    pub(super) fn compile(
        &mut self,
        commit: &format::Commit,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Commit, NodeError> {
        let blocks = commit.landings.iter().map(|landing| landing.block);
        if blocks.chain([commit.earliest_block]).any(|block| block > MAX_BLOCK) {
            return Err(DAMAGED.into());
        }

        let mut graph = self.graph_of(&commit.nodes, &commit.edges, clips)?;
        graph.set_output(&commit.output)?;
        self.graph = graph;

        for landing in &commit.landings {
            self.compiler.topology.land(landing.first_commit..=landing.last_commit, landing.block);
        }
        let ring_outs = commit.ring_outs.iter().map(|ring_out| (ring_out.node.as_str().into(), ring_out.blocks));
        Ok(self.compiler.commit(&self.graph, &ring_outs.collect(), commit.earliest_block)?)
    }

    pub(super) fn voice_graph(
        &mut self,
        stored: &format::GraphDefinition,
        compiler: &GraphCompiler,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<VoiceGraph, NodeError> {
        let mut graph = self.graph_of(&stored.nodes, &stored.edges, clips)?;
        for (key, target) in &stored.keys {
            graph.expose(key, target)?;
        }
        Ok(if stored.is_source {
            compiler.source(&stored.name, graph)?
        } else {
            compiler.effects(&stored.name, graph)?
        })
    }

    fn graph_of(
        &mut self,
        nodes: &[format::Node],
        edges: &[format::Edge],
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Graph, NodeError> {
        let mut graph = Graph::new();
        for node in nodes.iter().filter(|node| node.name != Graph::OUT) {
            graph.add_description(&node.name, self.describe(node, clips)?)?;
        }
        for edge in edges {
            graph.connect(&edge.from, &edge.to)?;
        }
        Ok(graph)
    }

    fn describe(
        &mut self,
        node: &format::Node,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Description, NodeError> {
        let mut description = match &node.definition {
            None => self.node(&node.name)?.clone(),
            Some(definition) => self.build(&node.name, definition, clips)?,
        };
        for (param, value) in &node.params {
            description.set(&node.name, param, *value)?;
        }
        Ok(description)
    }

    fn build(
        &mut self,
        name: &str,
        definition: &format::Definition,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Description, NodeError> {
        let own_clips: Vec<(&String, Clip)> = definition.clip_names.iter().zip(clips).collect();
        let load = |wanted: &str| -> Result<Clip, NodeError> {
            let (_, clip) = own_clips.iter().find(|(name, _)| *name == wanted).ok_or(MISSING_CLIP)?;
            Ok(clip.clone().named(wanted))
        };
        let built = self.registry.build(name, &definition.kind, &serde_json::from_str(&definition.keys)?, &load)?;
        if definition.is_successor {
            return Ok(built.succeeding(self.node(name)?));
        }
        self.generations += 1;
        Ok(built.of_generation(self.generations))
    }
}
