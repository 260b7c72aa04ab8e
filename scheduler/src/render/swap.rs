//! What a commit brings the renderer.

use tonegraph_graph::voice::Destinations;
use tonegraph_graph::{Block, Layout};

use super::{LinkState, NodeState};
use crate::plan::Plan;

/// A new plan, with the changes that it needs in the arenas.
pub(crate) struct Swap {
    pub plan: Plan,
    pub larger_nodes: Option<(Vec<Option<Box<NodeState>>>, Destinations)>,
    pub larger_links: Option<Vec<LinkState>>,
    /// Removals, then additions.
    pub nodes: Vec<(u32, Option<Box<NodeState>>)>,
    pub destinations: Vec<(u32, Layout, Vec<Block>)>,
    pub links: Vec<(u32, LinkChange)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkChange {
    /// A new link that is fully open from its first block.
    CreateOpen,
    /// A new link that fades in after this many blocks.
    Create(u32),
    /// A closing link turns round after this many blocks.
    Reopen(u32),
    /// It fades out after this many blocks, unless it was due to do so sooner.
    Close(u32),
}
