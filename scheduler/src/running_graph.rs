//! The graph as last compiled, with all that it takes to address its nodes. It never changes, so any thread can read it.

use std::collections::BTreeMap;
use std::sync::Arc;

use slotmap::SecondaryMap;
use tonegraph_graph::Readout;
use tonegraph_graph::{Clip, Description, Endpoint, Graph, GraphError, NodeId, NodeSlot, Role};

use crate::compile::Topology;
use crate::error::ControlError;
use crate::ids::NodeKey;

/// The parameters that have been set since a graph was compiled, by node and index.
pub(crate) type SetValues = BTreeMap<(NodeId, usize), Value>;

#[derive(Clone, Copy)]
pub(crate) struct Value {
    /// As it is written, with a gain in decibels.
    pub value: f32,
    /// Counts the controller's changes of value.
    pub version: u64,
}

/// A node's parameter, looked up once. It is stale once its node has been removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamHandle {
    #[doc(hidden)]
    pub node: NodeId,
    #[doc(hidden)]
    pub name: &'static str,
}

/// A graph with the values that have been set since it was compiled. Making a [`Graph`] of it takes time, and needs no lock.
pub struct GraphSnapshot {
    pub(crate) graph: Arc<Graph>,
    pub(crate) values: SetValues,
}

impl GraphSnapshot {
    /// A copy of the graph, with those values.
    pub fn into_graph(self) -> Graph {
        let mut graph = Graph::clone(&self.graph);
        for ((id, index), change) in self.values {
            if let Some((_, description)) = self.graph.get(id) {
                // The value was checked against this very node.
                let _ = graph.set(id, description.params()[index].name(), change.value);
            }
        }
        graph
    }
}

/// A node that has a processor.
pub(crate) struct RunningNode {
    pub path: Arc<str>,
    pub key: NodeKey,
    pub latency_frames: u32,
    /// Otherwise it has been removed or replaced, and is fading out.
    pub is_current: bool,
    pub readout: Option<Arc<Readout>>,
}

pub(crate) struct RunningGraph {
    pub graph: Arc<Graph>,
    /// Those that nodes have loaded.
    pub clips: Vec<Clip>,
    /// Those that the world places, each with its processor's serial number.
    pub placed: Vec<(NodeId, u64)>,
    /// Sorted by path, with the current one last among those of one path.
    nodes: Vec<RunningNode>,
    /// For each slot, its node's place in `nodes`.
    places: Vec<u32>,
    /// The same for each of the graph's nodes.
    places_by_id: SecondaryMap<NodeSlot, u32>,
}

impl RunningGraph {
    pub fn new(graph: Arc<Graph>, topology: &Topology) -> Self {
        let mut nodes = Vec::with_capacity(topology.instances.len());
        let mut places = Vec::new();
        let mut clips = Vec::new();
        for instance in &topology.instances {
            let slot = instance.key.slot as usize;
            places.resize(places.len().max(slot + 1), u32::MAX);
            places[slot] = nodes.len() as u32;
            if instance.expiry.is_none() {
                clips.extend(instance.placed.description.loaded_clips());
            }
            nodes.push(RunningNode {
                path: instance.placed.path.clone(),
                key: instance.key,
                latency_frames: instance.placed.latency_frames,
                is_current: instance.expiry.is_none(),
                readout: instance.readout.clone(),
            });
        }
        // Both are in order of path, and the graph has no node that isn't running.
        let mut current = (0..).zip(&nodes).filter(|(_, node)| node.is_current);
        let mut places_by_id = SecondaryMap::with_capacity(nodes.len());
        let mut placed = Vec::new();
        for (id, path, description) in graph.nodes() {
            if let Some((place, node)) = current.find(|(_, node)| node.path == *path) {
                places_by_id.insert(id.slot, place);
                placed.extend((description.role() == Role::Placed).then_some((id, node.key.serial)));
            }
        }
        Self { graph, clips, placed, nodes, places, places_by_id }
    }

    pub fn nodes(&self) -> impl Iterator<Item = &RunningNode> {
        self.nodes.iter().filter(|node| node.is_current)
    }

    pub fn in_slot(&self, slot: u32) -> Option<&RunningNode> {
        self.nodes.get(*self.places.get(slot as usize)? as usize)
    }

    pub fn get(&self, id: NodeId) -> Result<(&RunningNode, &Description), GraphError> {
        match (self.graph.get(id), self.places_by_id.get(id.slot)) {
            (Some((_, description)), Some(&place)) => Ok((&self.nodes[place as usize], description)),
            _ => Err(GraphError::StaleHandle),
        }
    }

    pub fn find<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<(&RunningNode, &Description), GraphError> {
        self.get(self.graph.id(node)?)
    }

    /// The slot of a voice input.
    pub fn input_slot(&self, input: NodeId) -> Result<u32, ControlError> {
        match self.get(input)? {
            (node, description) if description.role() == Role::VoiceInput => Ok(node.key.slot),
            (node, _) => Err(ControlError::NotAVoiceInput { node: node.path.to_string() }),
        }
    }
}
