//! The compiler: from a description, and what is running now, to the next plan.
//!
//! 1. `target` validates the graph and settles layouts and latencies.
//! 2. `reconcile` matches it with the running `topology`, and `transitions` fades the difference.
//! 3. `schedule` orders the union of both and shares out buffers.
//! 4. `emit` writes the flat plan.
//!
//! Each pass is linear in the size of the graph, apart from sorting the edges.

mod align;
mod dump;
mod emit;
mod reconcile;
mod schedule;
mod settle;
mod slots;
mod target;
mod topology;
mod transitions;

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::voice::Destinations;
use tonegraph_graph::{Block, Graph, GraphError, Role, Tail};

use self::reconcile::{Draft, Request};
pub(crate) use self::settle::{Settled, settle};
use self::slots::Slots;
use self::target::Target;
pub(crate) use self::topology::{Instance, Topology, Wire};
use crate::action::Action;
use crate::event::StopReason;
use crate::ids::NodeKey;
use crate::render::{LinkState, NodeState, Swap};
use crate::settings::Settings;
use crate::settled::SettledNode;
use crate::tween::Glide;

/// Sub-graphs can multiply a delay or a reverb far beyond any use.
const MAX_PROCESSOR_BYTES: u64 = 2 << 30;

/// The control side's record of what the renderer runs.
pub(crate) struct Compiler {
    settings: Settings,
    pub topology: Topology,
    node_slots: Slots,
    link_slots: Slots,
    next_serial: u64,
    commits: u64,
}

/// What a commit sends to the renderer.
pub(crate) struct Commit {
    pub number: u64,
    pub swap: Swap,
    pub actions: Vec<Action>,
    /// The name and the slot of each voice input that it removes.
    pub closed_inputs: Vec<(Arc<str>, u32)>,
}

impl Compiler {
    pub fn new(settings: Settings) -> Self {
        let node_slots = Slots::default();
        let link_slots = Slots::default();
        Self { settings, topology: Topology::default(), node_slots, link_slots, next_serial: 0, commits: 0 }
    }

    /// Compiles `graph`. On an error nothing changes.
    ///
    /// The commit lands no sooner than `block`. `ring_outs` gives, in blocks, the caps of removed nodes that ring out.
    pub fn commit(
        &mut self,
        graph: &Graph,
        ring_outs: &BTreeMap<Arc<str>, u32>,
        block: u64,
    ) -> Result<Commit, GraphError> {
        let target = Target::new(graph, &self.topology, &self.settings)?;
        let request = Request { target: &target, ring_outs, settings: &self.settings, commit: self.commits, block };
        let mut draft = Draft::new(&self.topology, &request, &vec![false; target.nodes.len()]);
        let order = match schedule::order(&draft.topology) {
            Ok(order) => order,
            Err(tangled) => {
                // The old and new wiring form a cycle between them. Fresh copies of the nodes on it keep the two apart.
                let renew: Vec<bool> = draft.instance_of.iter().map(|&instance| tangled[instance]).collect();
                draft = Draft::new(&self.topology, &request, &renew);
                schedule::order(&draft.topology).expect("the old and the new graph have no cycle on their own")
            }
        };
        self.check_memory(&target, &draft)?;
        let processors = draft.born.iter().map(|&index| {
            let placed = &draft.topology.instances[index].placed;
            placed
                .description
                .prepare(&self.settings.setup(&placed.path, placed.layout))
                .map_err(|cause| GraphError::InvalidNode { node: placed.path.to_string(), cause: cause.to_string() })
        });
        let processors = processors.collect::<Result<Vec<_>, _>>()?;

        let mut nodes: Vec<_> = draft.pruned_nodes.iter().map(|&slot| (slot, None)).collect();
        let mut destinations = Vec::new();
        self.node_slots.release(&draft.pruned_nodes);
        for (&index, processor) in draft.born.iter().zip(processors) {
            let instance = &mut draft.topology.instances[index];
            instance.key = NodeKey { slot: self.node_slots.take(), serial: self.next_serial };
            self.next_serial += 1;
            if instance.placed.description.role() == Role::VoiceInput {
                let layout = instance.placed.output_layout(0, self.settings.layout);
                destinations.push((instance.key.slot, layout, vec![Block::SILENT; layout.channels()]));
            }
            let mut state = NodeState::new(instance.key, &instance.placed, self.settings.layout, processor);
            instance.is_endless = state.guard.run(|| state.processor.tail()) == Some(Tail::Endless);
            instance.readout = state.readout.clone();
            nodes.push((instance.key.slot, Some(Box::new(state))));
        }
        self.link_slots.release(&draft.pruned_links);
        for link in &mut draft.topology.links {
            link.slot.get_or_insert_with(|| self.link_slots.take());
        }

        let links =
            draft.topology.links.iter_mut().filter_map(|link| Some((link.slot?, link.change.take()?))).collect();
        let larger_nodes = self.node_slots.outgrown().map(|capacity| {
            (std::iter::repeat_with(|| None).take(capacity).collect(), Destinations::with_capacity(capacity))
        });
        let larger_links = self.link_slots.outgrown().map(|capacity| vec![LinkState::default(); capacity]);
        let plan = emit::plan(&draft.topology, &order, self.settings.layout, self.node_slots.capacity());
        let glide = Glide::declick(self.settings.ramp_blocks());
        let sets =
            draft.changed_params.iter().map(|&(node, index, goal)| Action::SetParam { node, index, goal, glide });
        let close = |&(_, slot): &(Arc<str>, u32)| Action::StopInput { slot, reason: StopReason::InputRemoved, glide };
        let actions = sets.chain(draft.closed_inputs.iter().map(close)).collect();
        self.topology = draft.topology;
        self.topology.refresh_first_expiry();
        self.commits += 1;
        let swap = Swap { plan, larger_nodes, larger_links, nodes, destinations, links };
        Ok(Commit { number: self.commits - 1, swap, actions, closed_inputs: draft.closed_inputs })
    }

    /// Refuses a graph that would exhaust the memory, before any of that is taken.
    fn check_memory(&self, target: &Target, draft: &Draft) -> Result<(), GraphError> {
        let bytes = |node: &SettledNode| node.description.memory_bytes(&self.settings.setup("", node.layout)) as u64;
        if draft.born.iter().all(|&index| bytes(&draft.topology.instances[index].placed) == 0) {
            return Ok(());
        }
        let needed: u64 = target.nodes.iter().map(bytes).sum();
        if needed <= MAX_PROCESSOR_BYTES {
            return Ok(());
        }
        let node = target.nodes.iter().max_by_key(|node| bytes(node)).map(|node| node.path.to_string());
        Err(GraphError::OutOfMemory {
            node: node.unwrap_or_default(),
            needed_mib: needed >> 20,
            most_mib: MAX_PROCESSOR_BYTES >> 20,
        })
    }
}
