//! A file's `[[node]]` and `[[edge]]` tables, and which of them an error is about.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tonegraph_graph::{Description, EdgeSpec, NodeId, NodeSpec, fold_name};

use super::place::Place;
use super::source::TomlValue;
use crate::engine::{Resources, is_node};
use crate::error::{GraphError, Location};
use crate::{Error, Graph};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
struct NodeTable {
    spec: NodeSpec,
    place: Place,
    folder: PathBuf,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct GraphTables {
    nodes: Vec<NodeTable>,
    edges: Vec<(EdgeSpec, Location)>,
}

impl GraphTables {
    pub fn read(&mut self, parent: TomlValue<'_>) -> Result<(), Error> {
        for table in parent.tables("node")? {
            self.nodes.push(NodeTable {
                spec: table.read()?,
                place: Place::of(table),
                folder: table.source.folder().into(),
            });
        }
        for table in parent.tables("edge")? {
            self.edges.push((table.read()?, table.location()));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.edges.is_empty()
    }

    pub fn add_to(&self, graph: &mut Graph, resources: &Resources) -> Result<(), Error> {
        for node in &self.nodes {
            let NodeSpec { name, kind, config, .. } = &node.spec;
            resources.add_to(graph, name, kind, config, &node.folder).map_err(|error| node.locate(error))?;
        }
        for (edge, location) in &self.edges {
            graph.connect(&edge.from, &edge.to).map_err(|error| Error::from(error).at(location))?;
        }
        Ok(())
    }

    /// What the program has taken out already is left alone.
    pub fn remove_from(&self, graph: &mut Graph) {
        for (edge, _) in &self.edges {
            _ = graph.disconnect(&edge.from, &edge.to);
        }
        for node in &self.nodes {
            _ = graph.remove(&node.spec.name);
        }
    }

    /// A warning for each of its nodes that leads neither to the output, nor to a node that is there to be read.
    ///
    /// `wired_later` are the nodes that a script connects.
    pub fn unheard_nodes(&self, graph: &Graph, wired_later: &[&str]) -> Vec<Error> {
        let is_read = |node: &Description| {
            node.outputs().is_empty() || node.published_values() > 0 || ["meter", "tap"].contains(&node.kind())
        };
        let ends =
            graph.nodes().filter(|(_, name, node)| is_read(node) || wired_later.iter().any(|end| is_node(end, name)));
        let mut next: Vec<NodeId> = ends.map(|(id, ..)| id).chain([graph.output()]).collect();
        let mut senders: BTreeMap<NodeId, Vec<NodeId>> = BTreeMap::new();
        for edge in graph.edges() {
            senders.entry(edge.to).or_default().push(edge.from);
        }
        let mut heard = BTreeSet::new();
        while let Some(node) = next.pop() {
            if heard.insert(node) {
                next.extend(senders.remove(&node).unwrap_or_default());
            }
        }
        // A sub-graph is heard if any of its nodes is.
        let names = heard.iter().filter_map(|&node| graph.get(node)).map(|(name, _)| &**name);
        let heard: BTreeSet<&str> =
            names.flat_map(|name| std::iter::successors(Some(name), |name| Some(name.rsplit_once('/')?.0))).collect();
        let unheard = self.nodes.iter().filter(|table| !heard.contains(&*fold_name(&table.spec.name)));
        let warning = |table: &NodeTable| {
            Error::Invalid(format!("node `{}` never reaches `out`, so it is not heard", table.spec.name))
                .at(table.place.key(|_| false))
        };
        unheard.map(warning).collect()
    }

    /// Places an error that only shows when the whole graph is compiled.
    pub fn locate(&self, error: Error) -> Error {
        match &error {
            Error::Graph(GraphError::Cycle { nodes }) => {
                let is_in_cycle = |end: &String| nodes.iter().any(|node| is_node(end, node));
                let edge = self.edges.iter().rfind(|(edge, _)| is_in_cycle(&edge.from) && is_in_cycle(&edge.to));
                edge.map_or(error.clone(), |(_, location)| error.at(location))
            }
            Error::Graph(GraphError::InvalidNode { node, .. } | GraphError::OutOfMemory { node, .. }) => {
                let table = self.nodes.iter().find(|table| is_node(&table.spec.name, node));
                table.map_or(error.clone(), |table| table.locate(error))
            }
            _ => error,
        }
    }
}

impl NodeTable {
    fn locate(&self, error: Error) -> Error {
        let is_about = |key: &str| match &error {
            Error::Graph(GraphError::InvalidKey { key: path, .. }) => path.split(['.', '[']).next() == Some(key),
            Error::Graph(GraphError::OutOfRange { param, .. }) => *param == key,
            Error::Graph(GraphError::UnknownKind { .. }) => key == "kind",
            Error::Graph(GraphError::InvalidNode { cause, .. }) => {
                cause.contains(&format!("`{key}`")) || (["clip", "response"].contains(&key) && !cause.starts_with('`'))
            }
            _ => false,
        };
        let location = self.place.key(is_about);
        error.at(location)
    }
}

/// A `[[subgraph]]` table.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct SubgraphTable {
    pub name: String,
    pub tables: GraphTables,
    exposed: BTreeMap<String, String>,
    exposed_at: Location,
}

impl SubgraphTable {
    pub fn read(name: String, table: TomlValue<'_>) -> Result<Self, Error> {
        let mut tables = GraphTables::default();
        tables.read(table)?;
        let exposed = table.read_key("expose")?.unwrap_or_default();
        Ok(Self { name, tables, exposed, exposed_at: table.location_of("expose") })
    }

    pub fn build(&self, resources: &Resources) -> Result<Graph, Error> {
        let mut graph = Graph::subgraph();
        self.tables.add_to(&mut graph, resources)?;
        graph.validate().map_err(|error| self.tables.locate(error.into()))?;
        for (key, target) in &self.exposed {
            graph.expose(key, target).map_err(|error| Error::from(error).at(&self.exposed_at))?;
        }
        Ok(graph)
    }
}
