//! A file's `[[node]]` and `[[edge]]` tables, and which of them an error is about.

use tonegraph_graph::{EdgeSpec, NodeSpec};

use super::source::Entry;
use crate::engine::{Library, is_node};
use crate::{Error, Graph, GraphError, Location};

#[derive(Clone, Debug)]
struct NodeTable {
    spec: NodeSpec,
    location: Location,
    keys: Vec<(String, Location)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct GraphTables {
    nodes: Vec<NodeTable>,
    edges: Vec<(EdgeSpec, Location)>,
}

impl GraphTables {
    pub fn read(parent: Entry<'_>) -> Result<Self, Error> {
        let mut tables = Self::default();
        for entry in parent.tables("node")? {
            let keys = entry.keys().map(|(key, location)| (key.into(), location)).collect();
            tables.nodes.push(NodeTable { spec: entry.read()?, location: entry.location_of("name"), keys });
        }
        for entry in parent.tables("edge")? {
            tables.edges.push((entry.read()?, entry.location()));
        }
        Ok(tables)
    }

    pub fn add_to(&self, graph: &mut Graph, library: &Library) -> Result<(), Error> {
        for node in &self.nodes {
            let NodeSpec { name, kind, config, .. } = &node.spec;
            library.add_to(graph, name, kind, config).map_err(|error| node.locate(error))?;
        }
        for (edge, location) in &self.edges {
            graph.connect(&edge.from, &edge.to).map_err(|error| Error::from(error).at(location))?;
        }
        Ok(())
    }

    /// Places an error that only shows when the whole graph is compiled.
    pub fn locate(&self, error: Error) -> Error {
        match &error {
            Error::Graph(GraphError::Cycle { nodes }) => {
                let is_in_cycle = |end: &String| nodes.iter().any(|node| is_node(end, node));
                let edge = self.edges.iter().rfind(|(edge, _)| is_in_cycle(&edge.from) && is_in_cycle(&edge.to));
                edge.map_or(error.clone(), |(_, location)| error.at(location))
            }
            Error::Graph(GraphError::InvalidNode { node, .. }) => {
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
            Error::Graph(GraphError::InvalidNode { cause, .. }) => cause.contains(&format!("`{key}`")),
            _ => false,
        };
        let location = self.keys.iter().find(|(key, _)| is_about(key)).map_or(&self.location, |(_, location)| location);
        error.at(location)
    }
}
