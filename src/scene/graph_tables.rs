//! A file's `[[node]]` and `[[edge]]` tables, and which of them an error is about.

use std::path::PathBuf;

use tonegraph_graph::{EdgeSpec, NodeSpec};

use super::place::Place;
use super::source::TomlValue;
use crate::engine::{Resources, is_node};
use crate::error::{GraphError, Location};
use crate::{Error, Graph};

#[derive(Clone, Debug)]
struct NodeTable {
    spec: NodeSpec,
    place: Place,
    folder: PathBuf,
}

#[derive(Clone, Debug, Default)]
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
