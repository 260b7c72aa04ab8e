//! A graph's nodes, by handles that no other graph's nodes answer to.

use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use slotmap::{KeyData, SlotMap};

use crate::Description;

slotmap::new_key_type! {
    /// A node's place in its graph, for side tables.
    pub struct Slot;
}

/// A handle to a node of one [`Graph`](crate::Graph) and of its clones.
///
/// Using it is an error once the node is removed, and so is using it with another graph or another engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    #[doc(hidden)]
    pub slot: Slot,
    /// Counts the nodes of all graphs. It comes second, so that no order depends on it.
    serial: u32,
}

impl NodeId {
    /// One that sorts ahead of all others.
    pub(crate) fn lowest() -> Self {
        Self { slot: KeyData::from_ffi(0).into(), serial: 0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NamedNode {
    pub name: Arc<str>,
    pub description: Description,
    serial: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeTable(SlotMap<Slot, NamedNode>);

impl NodeTable {
    pub fn insert(&mut self, name: Arc<str>, description: Description) -> NodeId {
        static SERIALS: AtomicU32 = AtomicU32::new(1);
        // The first is `out`, which is the same node in every graph.
        let serial = if self.0.is_empty() { 0 } else { SERIALS.fetch_add(1, Ordering::Relaxed) };
        NodeId { slot: self.0.insert(NamedNode { name, description, serial }), serial }
    }

    pub fn get(&self, id: NodeId) -> Option<&NamedNode> {
        self.0.get(id.slot).filter(|node| node.serial == id.serial)
    }

    pub fn remove(&mut self, id: NodeId) -> Option<NamedNode> {
        self.get(id)?;
        self.0.remove(id.slot)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// For handles that have been checked.
impl Index<NodeId> for NodeTable {
    type Output = NamedNode;

    fn index(&self, id: NodeId) -> &NamedNode {
        &self.0[id.slot]
    }
}

impl IndexMut<NodeId> for NodeTable {
    fn index_mut(&mut self, id: NodeId) -> &mut NamedNode {
        &mut self.0[id.slot]
    }
}
