//! Brings a graph that holds one lowered mixer to the next, and leaves the rest of it alone.

use std::collections::BTreeSet;
use std::path::Path;

use tonegraph_graph::voice::PATH_CHANNELS;
use tonegraph_graph::{Config, Graph, GraphError};
use tonegraph_nodes::BedDecoder;

use super::{Lowered, LoweredNode, NodeKind, ParamChange};
use crate::effect::BUILT_IN;
use crate::{BuildNode, Layer};

fn node_of(endpoint: &str) -> &str {
    endpoint.split(':').next().unwrap_or(endpoint)
}

/// An effect may be a sub-graph.
fn holds(graph: &Graph, name: &str) -> bool {
    graph.contains(name) || graph.contains(&format!("{name}/out"))
}

impl Lowered {
    /// Whether the two differ only in parameters, so that no recompile is needed.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        let is_alike = |(a, b): ((&String, &LoweredNode), (&String, &LoweredNode))| {
            (a.0, &a.1.recipe, a.1.flushes) == (b.0, &b.1.recipe, b.1.flushes)
        };
        (self.parts.len(), &self.edges) == (other.parts.len(), &other.edges)
            && self.parts.iter().zip(&other.parts).all(is_alike)
    }

    /// The nodes of `earlier` that are to be removed.
    pub fn dropped_from<'a>(&self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        earlier.parts.keys().map(String::as_str).filter(|name| !self.owns(name))
    }

    /// Takes out what `earlier` has in another form. Remove the [dropped](Self::dropped_from) nodes next, and then
    /// [`complete`](Self::complete) the graph.
    pub fn retract(&self, earlier: &Self, graph: &mut Graph) -> Result<(), GraphError> {
        graph.set_output(Graph::OUT)?;
        for (from, to) in earlier.edges.difference(&self.edges) {
            // The program may have rewired it already.
            let _ = graph.disconnect(from, to);
        }
        for (name, part) in &self.parts {
            match earlier.parts.get(name) {
                Some(old) if old.recipe != part.recipe => graph.remove(name)?,
                Some(old) if old.flushes != part.flushes => graph.renew(name)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds the nodes that are missing, with their edges, and the edges that `earlier` didn't have.
    pub fn complete<E: From<GraphError>>(
        &self,
        earlier: &Self,
        graph: &mut Graph,
        build: BuildNode<'_, E>,
    ) -> Result<(), E> {
        let mut added = BTreeSet::new();
        for (name, part) in &self.parts {
            if !holds(graph, name) {
                part.build(name, graph, build)?;
                added.insert(name.as_str());
            }
        }
        for edge @ (from, to) in &self.edges {
            if added.contains(node_of(from)) || added.contains(node_of(to)) || !earlier.edges.contains(edge) {
                match graph.connect(from, to) {
                    Err(GraphError::AlreadyConnected { .. }) => {}
                    outcome => outcome?,
                }
            }
        }
        Ok(self.choose_output(graph)?)
    }

    /// Cuts the output chain of a graph that was saved with another, which would otherwise be heard beside this one.
    pub fn cut_other_chains(&self, graph: &mut Graph) {
        let is_in_chain = |node: &str| node == Graph::OUT || node.starts_with("out/");
        let edges: Vec<_> = graph.edges().filter(|edge| edge.to_port == 0).map(|edge| graph.edge_names(edge)).collect();
        for (from, to) in
            edges.into_iter().filter(|(from, to)| is_in_chain(from) && to.starts_with("out/") && self.owns(to))
        {
            let effect = from.strip_suffix("/out").unwrap_or(&from);
            if !self.edges.contains(&(effect.into(), to.clone())) {
                // It was there a moment ago.
                let _ = graph.disconnect(&from, &to);
            }
        }
    }

    /// A node of the mixer's that the graph lacks.
    pub fn missing_from(&self, graph: &Graph) -> Option<&str> {
        self.parts.keys().map(String::as_str).find(|name| !holds(graph, name))
    }

    /// Makes the end of the output chain the node that is heard.
    pub fn choose_output(&self, graph: &mut Graph) -> Result<(), GraphError> {
        let output = if graph.contains(&self.output) { self.output.clone() } else { format!("{}/out", self.output) };
        graph.set_output(&output)
    }

    /// The parameters that differ from `earlier`'s, on nodes that both have, and those that snapshots take or give back.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> Vec<ParamChange<'a>> {
        let mut settings = Vec::new();
        for (node, part) in &self.parts {
            let pairs = part.values.iter().zip(earlier.parts.get(node).map_or(&[][..], |old| &old.values));
            let setting = |&(key, value)| ParamChange {
                node,
                key,
                value: Some(value),
                layer: part.layer,
                is_borrowed: false,
                is_new_node: false,
            };
            settings.extend(pairs.filter(|(new, old)| new != old).map(|(new, _)| setting(new)));
        }
        for param in self.borrowed.keys().chain(earlier.borrowed.keys()).collect::<BTreeSet<_>>() {
            let value = self.borrowed.get(param).copied();
            let mut owners = std::iter::successors(Some(&*param.0), |name| Some(name.rsplit_once('/')?.0));
            let is_new_node = owners.any(|name| self.parts.contains_key(name) && !earlier.parts.contains_key(name));
            if is_new_node || value != earlier.borrowed.get(param).copied() {
                settings.push(ParamChange {
                    node: &param.0,
                    key: &param.1,
                    value,
                    layer: Some(Layer::Level),
                    is_borrowed: true,
                    is_new_node,
                });
            }
        }
        settings
    }
}

impl LoweredNode {
    fn build<E: From<GraphError>>(&self, name: &str, graph: &mut Graph, build: BuildNode<'_, E>) -> Result<(), E> {
        let mut config = Config::new();
        for &(key, value) in &self.values {
            config.set_number(key, value);
        }
        let kind = match &self.recipe {
            NodeKind::Effect(effect) => return effect.add_to(graph, name, build),
            NodeKind::BuiltIn(kind) => kind,
            NodeKind::ControlFeedback => {
                config.set_text("control", "true");
                "feedback"
            }
            NodeKind::Feed(layout) => {
                config.set_text("layout", layout);
                "voice_input"
            }
            NodeKind::PathChannel(channel) => {
                let row: Vec<u8> = (0..PATH_CHANNELS).map(|other| u8::from(other == *channel)).collect();
                config.set_text("layout", "mono");
                config.set_text("matrix", &format!("[{row:?}]"));
                "remix"
            }
            NodeKind::Align => {
                config.set_text("align", "true");
                "sum"
            }
            NodeKind::MonoMix => {
                config.set_text("layout", "mono");
                "remix"
            }
        };
        // Only the engine has a head for the decoder. The others must not be taken for a scene's kind of the same name.
        if kind == BedDecoder::KIND {
            return build(graph, name, kind, &config, Path::new(""));
        }
        let no_clips = |_: &str| Err("the mixer's own nodes have no clips".into());
        graph.add_description(name, BUILT_IN.build(name, kind, &config, &no_clips)?)?;
        Ok(())
    }
}
