//! A change to the running graph, while it is being put together.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use tonegraph_graph::{Endpoint, Graph, GraphError, fold_name};

/// A draft of the next graph. It dereferences to a [`Graph`], and nothing is heard of it until it is committed whole.
#[derive(Debug)]
pub struct Edit {
    pub(super) graph: Graph,
    pub(super) ring_outs: BTreeMap<Arc<str>, f64>,
    pub(super) handovers: Vec<(String, String)>,
}

impl Edit {
    /// The longest that a removed node can ring out.
    pub const MAX_RING_OUT_S: f32 = 3600.0;

    /// Removes a node or sub-graph as [`Graph::remove`] does, but lets its tail sound for up to `cap_s` seconds.
    pub fn ring_out<'a>(&mut self, node: impl Into<Endpoint<'a>>, cap_s: f32) -> Result<(), GraphError> {
        if !(0.0..=Self::MAX_RING_OUT_S).contains(&cap_s) {
            let node = "ring_out".into();
            return Err(GraphError::OutOfRange {
                node,
                param: "cap_s",
                value: cap_s,
                min: 0.0,
                max: Self::MAX_RING_OUT_S,
            });
        }
        self.ring_outs.extend(self.graph.take_out(node)?.into_iter().map(|name| (name, cap_s.into())));
        Ok(())
    }

    /// Moves the voices of a voice input that this edit removes to another, where they would otherwise stop.
    #[doc(hidden)]
    pub fn hand_over(&mut self, from: &str, to: &str) {
        self.handovers.push((fold_name(from).into(), fold_name(to).into()));
    }
}

impl Deref for Edit {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Edit {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}
