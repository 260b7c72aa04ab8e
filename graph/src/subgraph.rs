//! Using one graph inside another.

use slotmap::SecondaryMap;

use crate::{Description, Edge, Graph, GraphError, Sum, fold_name};

impl Graph {
    /// A graph with `in` and `out`, to be filled and then used with [`add_subgraph`](Self::add_subgraph).
    pub fn subgraph() -> Self {
        let mut graph = Self::new();
        graph.add("in", Sum::new()).expect("`in` is a free name");
        graph
    }

    /// Copies `inner` into this graph, with `name/` before each of its nodes' names.
    ///
    /// In an edge, `name` then stands for `name/in` or `name/out`, and `name:key` for the inner node `name/key`.
    pub fn add_subgraph(&mut self, name: &str, inner: &Self) -> Result<(), GraphError> {
        let mut names = inner.nodes().map(|(_, inner, _)| format!("{name}/{inner}")).chain([name.into()]);
        if let Some(taken) = names.find(|name| self.contains(name)) {
            return Err(GraphError::DuplicateName { node: fold_name(&taken).into() });
        }
        let mut copies = SecondaryMap::new();
        for (id, inner_name, description) in inner.nodes() {
            // Inside another graph, `out` is as wide as what feeds it, not as wide as the engine.
            let is_out = **inner_name == *Self::OUT;
            let description = if is_out { Description::new(name, Sum::new())? } else { description.clone() };
            copies.insert(id.slot, self.add_description(&format!("{name}/{inner_name}"), description)?);
        }
        for edge in inner.edges() {
            self.insert_edge(Edge { from: copies[edge.from.slot], to: copies[edge.to.slot], ..edge })?;
        }
        Ok(())
    }
}
