//! One node or a whole sub-graph, where either will do.

use std::sync::Arc;

use crate::{Description, Graph, GraphError, Node};

/// What can be an effect, or a sound's source: any [`Node`], or a [`Graph`] as a sub-graph.
pub trait Patch {
    #[doc(hidden)]
    fn describe(self) -> Result<PatchContents, GraphError>;
}

/// A checked [`Patch`].
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum PatchContents {
    Node(Description),
    Subgraph(Arc<Graph>),
}

impl<N: Node> Patch for N {
    fn describe(self) -> Result<PatchContents, GraphError> {
        let kind = self.kind().to_owned();
        Description::new(&kind, self).map(PatchContents::Node)
    }
}

impl Patch for Graph {
    fn describe(self) -> Result<PatchContents, GraphError> {
        self.validate()?;
        Ok(PatchContents::Subgraph(self.into()))
    }
}

impl PatchContents {
    /// Whether the two would sound the same.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(own), Self::Node(other)) => own.same_structure(other),
            (Self::Subgraph(own), Self::Subgraph(other)) => Arc::ptr_eq(own, other) || own.is_same_as(other),
            _ => false,
        }
    }
}

impl Graph {
    /// Whether both have the same nodes, values, edges and exposed keys.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Self) -> bool {
        let mut pairs = self.nodes().zip(other.nodes());
        crate::GraphSpec::from(self) == crate::GraphSpec::from(other)
            && pairs.all(|(own, other)| own.2.same_structure(other.2))
    }
}
