//! What a commit brings the renderer.

use tonegraph_graph::voice::Destinations;
use tonegraph_graph::{Block, Layout};

use super::{LinkChange, LinkState, NodeState};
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
