//! A graph as plain data, for serde.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};

use crate::{ClipLoader, Config, Graph, GraphError, Registry};

const VERSION: u32 = 1;

/// A graph in the shape of its file: `[[node]]` and `[[edge]]` tables.
///
/// A [`Graph`] serialises as one, and a `Loader` builds the graph again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GraphSpec {
    version: u32,
    /// The node that is heard, if it is not `out`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<String>,
    /// Every node but `out`.
    #[serde(rename = "node")]
    nodes: Vec<NodeSpec>,
    #[serde(rename = "edge")]
    pub(crate) edges: Vec<EdgeSpec>,
    /// From `KEY`, or `SUBGRAPH:KEY`, to `NODE:PARAMETER`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) expose: BTreeMap<String, String>,
}

/// A `[[node]]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeSpec {
    /// The node's name.
    pub name: String,
    /// Its kind in a [`Registry`].
    pub kind: String,
    /// The kind's own keys.
    #[serde(flatten)]
    pub config: Config,
}

/// An `[[edge]]` table. Each end is `node` or `node:port`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EdgeSpec {
    /// The output.
    pub from: String,
    /// The input or parameter.
    pub to: String,
}

impl Default for GraphSpec {
    fn default() -> Self {
        Self { version: VERSION, output: None, nodes: Vec::new(), edges: Vec::new(), expose: BTreeMap::new() }
    }
}

impl GraphSpec {
    /// The same without the nodes of one kind.
    #[doc(hidden)]
    pub fn without(mut self, kind: &str) -> Self {
        let names: BTreeSet<_> = self.nodes.extract_if(.., |node| node.kind == kind).map(|node| node.name).collect();
        self.edges.retain(|edge| !names.contains(&edge.from) && !names.contains(&edge.to));
        self
    }

    /// Builds and validates the graph.
    #[doc(hidden)]
    pub fn build(&self, registry: &Registry, clips: &dyn ClipLoader) -> Result<Graph, GraphError> {
        if self.version != VERSION {
            return Err(GraphError::UnsupportedVersion { version: self.version });
        }
        let mut graph = Graph::new();
        for node in &self.nodes {
            graph.add_description(&node.name, registry.build(&node.name, &node.kind, &node.config, clips)?)?;
        }
        for edge in &self.edges {
            graph.connect(&edge.from, &edge.to)?;
        }
        for (key, target) in &self.expose {
            let (scope, key) = key.split_once(':').unwrap_or(("", key));
            graph.expose_in(scope, key, target)?;
        }
        if let Some(output) = &self.output {
            graph.set_output(output)?;
        }
        graph.validate()?;
        Ok(graph)
    }
}

impl From<&Graph> for GraphSpec {
    fn from(graph: &Graph) -> Self {
        let nodes = graph.nodes().filter(|(_, name, _)| ***name != *Graph::OUT);
        let nodes = nodes.map(|(_, name, node)| NodeSpec {
            name: name.to_string(),
            kind: node.kind().into(),
            config: node.config(),
        });
        let mut edges: Vec<EdgeSpec> =
            graph.edges().map(|edge| graph.edge_names(edge)).map(|(from, to)| EdgeSpec { from, to }).collect();
        edges.sort();
        let output = Some(graph.name_of(graph.output()).to_string()).filter(|name| name != Graph::OUT);
        let expose = graph.exposures.iter().map(|(scope, key, target)| {
            let key = if scope.is_empty() { key.into() } else { format!("{scope}:{key}") };
            (key, format!("{}:{}", graph.name_of(target.node), graph.key_of(target)))
        });
        Self { version: VERSION, output, nodes: nodes.collect(), edges, expose: expose.collect() }
    }
}

impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        GraphSpec::from(self).serialize(serializer)
    }
}
