//! The compiler's first passes alone, for a graph that is never edited while it runs.

use tonegraph_graph::{Graph, GraphError, Role};

use super::schedule::{Visit, order_of};
use super::target::Target;
use super::topology::{Topology, Wire};
use crate::settings::Settings;
use crate::settled::SettledNode;

/// A graph with its layouts settled and its latencies aligned.
pub(crate) struct Settled {
    /// Sorted by path.
    pub nodes: Vec<SettledNode>,
    wires: Vec<Wire>,
    /// The nodes from which a way leads to the output, in running order.
    pub order: Vec<Visit>,
    pub output: usize,
}

pub(crate) fn settle(graph: &Graph, settings: &Settings) -> Result<Settled, GraphError> {
    let Target { nodes, wires } = Target::new(graph, &Topology::default(), settings)?;
    let is_feedback = |node: usize| nodes[node].description.role() == Role::Feedback;
    let order = order_of(nodes.len(), is_feedback, wires.iter().copied()).expect("the target has no cycle");
    // The first wire leads from the output to the sink.
    let mut settled = Settled { output: wires[0].from, nodes, wires, order: Vec::new() };

    let mut is_heard = vec![false; settled.nodes.len()];
    let mut waiting = vec![settled.output];
    while let Some(node) = waiting.pop() {
        if !is_heard[node] {
            is_heard[node] = true;
            waiting.extend(settled.wires_into(node).iter().map(|wire| wire.from));
        }
    }
    settled.order = order.into_iter().filter(|visit| is_heard[visit.instance]).collect();
    Ok(settled)
}

impl Settled {
    pub fn find(&self, path: &str) -> Option<usize> {
        self.nodes.binary_search_by(|node| (*node.path).cmp(path)).ok()
    }

    /// By port, and then in the order of summation.
    pub fn wires_into(&self, node: usize) -> &[Wire] {
        let start = self.wires.partition_point(|wire| wire.to < node);
        &self.wires[start..self.wires.partition_point(|wire| wire.to <= node)]
    }
}
