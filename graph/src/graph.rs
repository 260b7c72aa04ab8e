//! The editable description of a graph.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use slotmap::SecondaryMap;

use crate::endpoint::{NodeRef, check_name};
use crate::error::{MAX_EDGES, MAX_NODES};
use crate::exposure::Exposures;
use crate::node_table::{NamedNode, NodeId, NodeTable, Slot};
use crate::order::{Lists, depth_first};
use crate::suggest::hint;
use crate::{Description, Endpoint, GraphError, Node, Role, Signal, Sum, fold_name};

/// A connection from an output to an input or parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Edge {
    /// The node that receives.
    pub to: NodeId,
    /// An index for [`Description::input`].
    pub to_port: usize,
    /// The node that sends.
    pub from: NodeId,
    /// An index into [`Description::outputs`].
    pub from_port: usize,
}

/// Named nodes and the edges between them. It always has a node named `out`.
///
/// Names are compared without case. Printing a graph gives a stable text that is made for snapshot tests.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: NodeTable,
    names: BTreeMap<Arc<str>, NodeId>,
    edges: BTreeSet<Edge>,
    /// Each edge's two nodes again, sender first, so that removing a node needs no scan.
    receivers: BTreeSet<(NodeId, NodeId)>,
    output: NodeId,
    pub(crate) exposures: Exposures,
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// The name of the node that every graph has.
    pub const OUT: &'static str = "out";

    /// A graph with only `out`.
    pub fn new() -> Self {
        let description = Description::new(Self::OUT, Sum::output()).expect("a sum is a valid node");
        let mut nodes = NodeTable::default();
        let output = nodes.insert(Self::OUT.into(), description);
        let names = BTreeMap::from([(Self::OUT.into(), output)]);
        Self {
            nodes,
            names,
            edges: BTreeSet::new(),
            receivers: BTreeSet::new(),
            output,
            exposures: Exposures::default(),
        }
    }

    /// Adds a node under a name that is not yet taken.
    pub fn add(&mut self, name: &str, node: impl Node) -> Result<NodeId, GraphError> {
        self.add_description(name, Description::new(name, node)?)
    }

    /// [`add`](Self::add) for a node that came from a [`Registry`](crate::Registry) or another graph.
    #[doc(hidden)]
    pub fn add_description(&mut self, name: &str, description: Description) -> Result<NodeId, GraphError> {
        check_name(name)?;
        let name: Arc<str> = fold_name(name).into();
        if self.names.contains_key(&name) {
            return Err(GraphError::DuplicateName { node: name.to_string() });
        } else if self.nodes.len() == MAX_NODES {
            return Err(GraphError::TooLarge);
        }
        let id = self.nodes.insert(name.clone(), description);
        self.names.insert(name, id);
        Ok(id)
    }

    /// Removes a node, or a whole sub-graph, with its edges.
    pub fn remove<'a>(&mut self, node: impl Into<Endpoint<'a>>) -> Result<(), GraphError> {
        self.take_out(node).map(drop)
    }

    /// [`remove`](Self::remove), which returns the names that went.
    #[doc(hidden)]
    pub fn take_out<'a>(&mut self, node: impl Into<Endpoint<'a>>) -> Result<Vec<Arc<str>>, GraphError> {
        let removed = self.members(node.into())?;
        if let Some(&id) = removed.iter().find(|&&id| id == self.output || **self.name_of(id) == *Self::OUT) {
            return Err(GraphError::OutputRemoved { node: self.name_of(id).to_string() });
        }
        Ok(removed.into_iter().filter_map(|id| self.remove_one(id)).collect())
    }

    /// Connects an output to an input of the same signal. Audio layouts are converted as needed.
    ///
    /// Audio can also go into a parameter or a control input, which then follows it sample by sample.
    pub fn connect<'a>(
        &mut self,
        from: impl Into<Endpoint<'a>>,
        to: impl Into<Endpoint<'a>>,
    ) -> Result<(), GraphError> {
        let edge = self.edge(from.into(), to.into())?;
        let from_signal = self.nodes[edge.from].description.outputs()[edge.from_port].signal();
        let to_signal = self.nodes[edge.to].description.input(edge.to_port).map_or(from_signal, |(_, signal)| signal);
        if from_signal != to_signal && (from_signal, to_signal) != (Signal::Audio, Signal::Control) {
            let (from, to) = self.edge_names(edge);
            return Err(GraphError::SignalMismatch {
                from,
                from_signal: from_signal.name(),
                to,
                to_signal: to_signal.name(),
            });
        }
        if !self.insert_edge(edge)? {
            let (from, to) = self.edge_names(edge);
            return Err(GraphError::AlreadyConnected { from, to });
        }
        Ok(())
    }

    /// Connects each to the next.
    pub fn chain<'a, E: Into<Endpoint<'a>>>(&mut self, nodes: impl IntoIterator<Item = E>) -> Result<(), GraphError> {
        let nodes: Vec<Endpoint<'a>> = nodes.into_iter().map(Into::into).collect();
        nodes.windows(2).try_for_each(|pair| self.connect(pair[0], pair[1]))
    }

    /// Removes an edge.
    pub fn disconnect<'a>(
        &mut self,
        from: impl Into<Endpoint<'a>>,
        to: impl Into<Endpoint<'a>>,
    ) -> Result<(), GraphError> {
        let edge = self.edge(from.into(), to.into())?;
        if !self.edges.remove(&edge) {
            let (from, to) = self.edge_names(edge);
            return Err(GraphError::NotConnected { from, to });
        }
        Ok(())
    }

    /// Changes a parameter of a node, or one that a sub-graph exposes.
    pub fn set<'a>(&mut self, node: impl Into<Endpoint<'a>>, param: &str, value: f32) -> Result<(), GraphError> {
        let param = self.find_param(node, param)?;
        let key = self.key_of(param);
        let NamedNode { name, description, .. } = &mut self.nodes[param.node];
        description.set(name, key, value).map(drop)
    }

    /// Gives a node, or a whole sub-graph, a new processor. In an engine the old one fades out, and its tail with it.
    pub fn renew<'a>(&mut self, node: impl Into<Endpoint<'a>>) -> Result<(), GraphError> {
        for id in self.members(node.into())? {
            self.nodes[id].description.renew();
        }
        Ok(())
    }

    /// Makes several changes as one. If any step fails, or the result has a cycle, the graph stays as it was.
    pub fn edit<T>(&mut self, steps: impl FnOnce(&mut Self) -> Result<T, GraphError>) -> Result<T, GraphError> {
        let mut draft = self.clone();
        let result = steps(&mut draft)?;
        draft.validate()?;
        *self = draft;
        Ok(result)
    }

    /// Checks what single steps can't: that every cycle passes through a [`Feedback`](crate::Feedback) node.
    pub fn validate(&self) -> Result<(), GraphError> {
        let ids: Vec<NodeId> = self.names.values().copied().collect();
        let ranks: SecondaryMap<Slot, usize> = ids.iter().map(|id| id.slot).zip(0..).collect();
        let immediate = self.edges.iter().filter(|edge| self.nodes[edge.to].description.role() != Role::Feedback);
        let sources = Lists::new(ids.len(), immediate.map(|edge| (ranks[edge.to.slot], ranks[edge.from.slot])));
        depth_first(&sources, ranks[self.output.slot]).map(drop).map_err(|cycle| GraphError::Cycle {
            nodes: cycle.into_iter().map(|rank| self.name_of(ids[rank]).to_string()).collect(),
        })
    }

    /// The node that is heard: `out`, unless an output stage follows it.
    #[doc(hidden)]
    pub fn output(&self) -> NodeId {
        self.output
    }

    /// Chooses the node that is heard. Its main output must be audio. An engine sets it to the end of its output chain.
    #[doc(hidden)]
    pub fn set_output<'a>(&mut self, node: impl Into<Endpoint<'a>>) -> Result<(), GraphError> {
        let id = self.id(node)?;
        let NamedNode { name, description, .. } = &self.nodes[id];
        if description.outputs().first().is_none_or(|port| port.signal() != Signal::Audio) {
            return Err(GraphError::NoPort { node: name.to_string(), direction: "main audio output" });
        }
        self.output = id;
        Ok(())
    }

    /// Whether a node has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.names.contains_key(&*fold_name(name))
    }

    /// Looks up a node by name, or checks a handle.
    pub fn id<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<NodeId, GraphError> {
        match node.into().node {
            NodeRef::Id(id) if self.nodes.get(id).is_some() => Ok(id),
            NodeRef::Id(_) => Err(GraphError::StaleHandle),
            NodeRef::Name(name) => self.names.get(&*fold_name(name)).copied().ok_or_else(|| GraphError::UnknownNode {
                node: name.into(),
                hint: match self.below(name).find(|&id| !self.nodes[id].description.params().is_empty()) {
                    Some(inner) => format!("; it is a sub-graph, with nodes such as `{}`", self.name_of(inner)),
                    None => hint(name, self.names.keys().map(|name| &**name)),
                },
            }),
        }
    }

    /// A node's name and description.
    #[doc(hidden)]
    pub fn get(&self, id: NodeId) -> Option<(&Arc<str>, &Description)> {
        self.nodes.get(id).map(|node| (&node.name, &node.description))
    }

    /// Every node, in order of name.
    #[doc(hidden)]
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Arc<str>, &Description)> {
        self.names.iter().map(|(name, &id)| (id, name, &self.nodes[id].description))
    }

    /// Every edge, in no stable order.
    #[doc(hidden)]
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge> + '_ {
        self.edges.iter().copied()
    }

    /// Finds an input or parameter. A sub-graph's name stands for its `in`, and its port for the node of that name.
    #[doc(hidden)]
    pub fn find_input<'a>(&self, input: impl Into<Endpoint<'a>>) -> Result<(NodeId, usize), GraphError> {
        let input = input.into();
        if let (NodeRef::Name(name), Some(key)) = (input.node, input.port)
            && let Some(param) = self.find_exposed(name, key).filter(|_| !name.is_empty())
        {
            return Ok((param.node, self.description_of(param.node).inputs().len() + param.index));
        }
        let (id, port) = self.enter(input, "in")?;
        let NamedNode { name, description, .. } = &self.nodes[id];
        let named = if port.is_some() { description.params().len() } else { 0 };
        let ports = (0..description.inputs().len() + named).filter_map(|index| description.input(index));
        Ok((id, find_port(name, "input", ports.map(|(name, _)| name), port)?))
    }

    fn edge(&self, from: Endpoint<'_>, to: Endpoint<'_>) -> Result<Edge, GraphError> {
        let (from, port) = self.enter(from, Self::OUT)?;
        let NamedNode { name, description, .. } = &self.nodes[from];
        let from_port = find_port(name, "output", description.outputs().iter().map(|port| port.name()), port)?;
        let (to, to_port) = self.find_input(to)?;
        Ok(Edge { to, to_port, from, from_port })
    }

    fn enter<'a>(&self, endpoint: Endpoint<'a>, main: &str) -> Result<(NodeId, Option<&'a str>), GraphError> {
        if let NodeRef::Name(name) = endpoint.node
            && !self.contains(name)
            && let Some(&id) = self.names.get(&*fold_name(&format!("{name}/{}", endpoint.port.unwrap_or(main))))
        {
            return Ok((id, None));
        }
        Ok((self.id(endpoint)?, endpoint.port))
    }

    pub(crate) fn insert_edge(&mut self, edge: Edge) -> Result<bool, GraphError> {
        if self.edges.len() == MAX_EDGES {
            return Err(GraphError::TooLarge);
        }
        self.receivers.insert((edge.from, edge.to));
        Ok(self.edges.insert(edge))
    }

    /// Both ends as they are written, where a main port goes unnamed.
    #[doc(hidden)]
    pub fn edge_names(&self, edge: Edge) -> (String, String) {
        let NamedNode { name: from, description: sender, .. } = &self.nodes[edge.from];
        let NamedNode { name: to, description: receiver, .. } = &self.nodes[edge.to];
        (sender.output_label(from, edge.from_port), receiver.input_label(to, edge.to_port))
    }

    pub(crate) fn name_of(&self, id: NodeId) -> &Arc<str> {
        &self.nodes[id].name
    }

    pub(crate) fn description_of(&self, id: NodeId) -> &Description {
        &self.nodes[id].description
    }

    /// A node, or every node of a sub-graph.
    fn members(&self, node: Endpoint<'_>) -> Result<Vec<NodeId>, GraphError> {
        let below = match node.node {
            NodeRef::Name(name) if !self.contains(name) => self.below(name).collect(),
            _ => Vec::new(),
        };
        if below.is_empty() { Ok(vec![self.id(node)?]) } else { Ok(below) }
    }

    fn below(&self, name: &str) -> impl Iterator<Item = NodeId> {
        let prefix: Arc<str> = format!("{}/", fold_name(name)).into();
        self.names.range(prefix.clone()..).take_while(move |(name, _)| name.starts_with(&*prefix)).map(|(_, &id)| id)
    }

    fn remove_one(&mut self, id: NodeId) -> Option<Arc<str>> {
        let lowest = NodeId::lowest();
        let receivers = self.receivers.range((id, lowest)..).take_while(|(from, _)| *from == id).map(|&(_, to)| to);
        let mut removed: Vec<Edge> = Vec::new();
        for to in receivers.collect::<Vec<_>>() {
            self.receivers.remove(&(id, to));
            let ports =
                self.nodes.get(to).map_or(0, |node| node.description.inputs().len() + node.description.params().len());
            for to_port in 0..ports {
                let first = Edge { to, to_port, from: id, from_port: 0 };
                removed.extend(self.edges.range(first..=Edge { from_port: usize::MAX, ..first }));
            }
        }
        let first = Edge { to: id, to_port: 0, from: lowest, from_port: 0 };
        removed.extend(self.edges.range(first..).take_while(|edge| edge.to == id));
        for edge in removed {
            self.edges.remove(&edge);
            self.receivers.remove(&(edge.from, edge.to));
        }
        let name = self.nodes.remove(id)?.name;
        self.names.remove(&name);
        self.exposures.forget(&name, id);
        Some(name)
    }
}

fn find_port(
    node: &str,
    direction: &'static str,
    names: impl Iterator<Item = &'static str> + Clone,
    wanted: Option<&str>,
) -> Result<usize, GraphError> {
    match wanted {
        None => names.clone().next().map(|_| 0).ok_or_else(|| GraphError::NoPort { node: node.into(), direction }),
        Some(port) => names.clone().position(|name| name.eq_ignore_ascii_case(port)).ok_or_else(|| {
            GraphError::UnknownPort { node: node.into(), port: port.into(), direction, hint: hint(port, names) }
        }),
    }
}
