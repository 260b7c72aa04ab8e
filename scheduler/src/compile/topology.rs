//! What runs: the current graph, and whatever is still fading out of earlier ones.

use std::sync::Arc;

use tonegraph_graph::Readout;

use crate::ids::NodeKey;
use crate::render::LinkChange;
use crate::settled::SettledNode;

/// An edge between numbered nodes. Nodes are numbered in order of name, so wires sort into the order of summation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wire {
    pub to: usize,
    pub to_port: usize,
    pub from: usize,
    pub from_port: usize,
}

/// A node that has a processor.
#[derive(Clone)]
pub(crate) struct Instance {
    pub key: NodeKey,
    pub placed: SettledNode,
    pub is_endless: bool,
    /// Set once it is no longer in the graph.
    pub expiry: Option<Expiry>,
    /// A newer processor has its name and its input, and this one only plays out its tail.
    pub is_superseded: bool,
    pub readout: Option<Arc<Readout>>,
}

/// A wire that has a gain ramp.
#[derive(Clone)]
pub(crate) struct Link {
    pub wire: Wire,
    /// `None` until its commit is certain.
    pub slot: Option<u32>,
    /// Set once it is no longer in the graph.
    pub expiry: Option<Expiry>,
    /// What the commit under way must tell the renderer.
    pub change: Option<LinkChange>,
}

/// When something that is leaving has certainly fallen silent, and so can be dropped without changing a bit.
#[derive(Clone, Copy)]
pub(crate) struct Expiry {
    pub commit: u64,
    pub blocks: u32,
    /// The block in which that commit landed, once known.
    pub landed: Option<u64>,
}

impl Expiry {
    fn block(self) -> Option<u64> {
        Some(self.landed? + u64::from(self.blocks))
    }

    pub fn has_passed(self, block: u64) -> bool {
        self.block().is_some_and(|expiry| expiry <= block)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Topology {
    /// Sorted by path, with the current one last among those of one path. The first is the nameless sink.
    pub instances: Vec<Instance>,
    /// Sorted by wire.
    pub links: Vec<Link>,
    /// The first block at which there is something to drop.
    pub first_expiry: Option<u64>,
}

impl Topology {
    pub fn current(&self, path: &str) -> Option<&Instance> {
        self.position(path).map(|index| &self.instances[index])
    }

    pub fn current_mut(&mut self, path: &str) -> Option<&mut Instance> {
        self.position(path).map(|index| &mut self.instances[index])
    }

    fn position(&self, path: &str) -> Option<usize> {
        let index = self.instances.partition_point(|instance| *instance.placed.path <= *path).checked_sub(1)?;
        let instance = &self.instances[index];
        (*instance.placed.path == *path && instance.expiry.is_none()).then_some(index)
    }

    /// For each of `nodes`, which are sorted by path, the current instance of the same path and keys.
    pub fn matches(&self, nodes: &[SettledNode]) -> Vec<Option<usize>> {
        let mut current =
            self.instances.iter().enumerate().filter(|(_, instance)| instance.expiry.is_none()).peekable();
        let find = |node: &SettledNode| {
            let is_same = |path: &Arc<str>| Arc::ptr_eq(path, &node.path) || *path == node.path;
            while current.next_if(|(_, old)| !is_same(&old.placed.path) && old.placed.path < node.path).is_some() {}
            let (index, old) = current.next_if(|(_, old)| is_same(&old.placed.path))?;
            old.placed.description.same_keys(&node.description).then_some(index)
        };
        nodes.iter().map(find).collect()
    }

    /// Records that the commits in `commits` landed in `block`.
    pub fn land(&mut self, commits: std::ops::RangeInclusive<u64>, block: u64) {
        let instances = self.instances.iter_mut().map(|instance| &mut instance.expiry);
        for expiry in instances.chain(self.links.iter_mut().map(|link| &mut link.expiry)).flatten() {
            if commits.contains(&expiry.commit) {
                expiry.landed = Some(block);
            }
        }
        self.refresh_first_expiry();
    }

    pub fn refresh_first_expiry(&mut self) {
        let instances = self.instances.iter().map(|instance| instance.expiry);
        let expiries = instances.chain(self.links.iter().map(|link| link.expiry)).flatten();
        self.first_expiry = expiries.filter_map(Expiry::block).min();
    }
}
