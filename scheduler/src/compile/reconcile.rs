//! Decides which processors carry on, which are new, and how the others leave.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::Role;

use super::target::Target;
use super::topology::{Expiry, Instance, Topology};
use crate::ids::NodeKey;
use crate::settings::Settings;
use crate::settled::SettledNode;

/// For how long a superseded processor may play out its tail. It is skipped once the tail has ended.
const SUPERSEDED_SECONDS: f64 = 20.0;

pub(super) struct Request<'a> {
    pub target: &'a Target,
    pub ring_outs: &'a BTreeMap<Arc<str>, u32>,
    pub settings: &'a Settings,
    pub commit: u64,
    /// The commit lands in this block or later.
    pub block: u64,
}

impl Request<'_> {
    /// The expiry of something whose last fade starts `delay` blocks after this commit lands.
    pub fn expiry(&self, delay: u32) -> Expiry {
        Expiry { commit: self.commit, blocks: delay.saturating_add(self.settings.ramp_blocks()), landed: None }
    }
}

/// What this commit does to an instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Survival {
    Stays,
    /// New, and faded in.
    Arrives,
    /// New, and takes over the input of an old self that rings out. For a linear effect the two add up to exactly
    /// what one would have made, so neither's output needs a fade.
    Succeeds,
    /// Removed, and faded out.
    Fades,
    /// Removed or superseded. Its input is faded out now, and its output after this many blocks.
    RingsOut(u32),
    /// It left in an earlier commit.
    Lingers,
}

/// The next topology, before any slot or processor is spent on it.
#[derive(Default)]
pub(super) struct Draft {
    pub topology: Topology,
    pub fates: Vec<Survival>,
    /// For each of the target's nodes, its instance.
    pub instance_of: Vec<usize>,
    /// For each running instance, its new number, unless it is dropped.
    pub renumbered: Vec<Option<usize>>,
    pub born: Vec<usize>,
    pub pruned_nodes: Vec<u32>,
    pub pruned_links: Vec<u32>,
    pub changed_params: Vec<(NodeKey, usize, f32)>,
    pub closed_inputs: Vec<(Arc<str>, u32)>,
}

impl Draft {
    /// `renew` marks the target's nodes that get a new processor even though their old one would do.
    pub fn new(running: &Topology, request: &Request<'_>, renew: &[bool]) -> Self {
        let mut draft = Self::default();
        draft.topology.instances.reserve(running.instances.len() + 1);
        draft.fates.reserve(running.instances.len() + 1);
        let mut old = running.instances.iter().enumerate().peekable();
        let nodes = &request.target.nodes;
        for ((node, matched), &renew) in nodes.iter().zip(running.matches(nodes)).zip(renew) {
            let is_ahead = |&(index, old): &(usize, &Instance)| Some(index) != matched && old.placed.path <= node.path;
            while let Some((_, instance)) = old.next_if(is_ahead) {
                draft.see_off(instance, request);
            }
            match old.next_if(|&(index, _)| Some(index) == matched) {
                Some((_, instance)) if !renew && instance.placed.can_carry_on_as(node) => draft.keep(instance, node),
                // What makes sound on its own would be heard twice, so it can only be crossfaded.
                Some((_, instance)) if !instance.is_endless => {
                    let cap = request.settings.blocks(SUPERSEDED_SECONDS);
                    draft.retire(
                        Instance { is_superseded: true, ..instance.clone() },
                        Survival::RingsOut(cap),
                        request,
                    );
                    draft.create(node, Survival::Succeeds);
                }
                replaced => {
                    if let Some((_, instance)) = replaced {
                        draft.see_off(instance, request);
                    }
                    draft.create(node, Survival::Arrives);
                }
            }
        }
        for (_, instance) in old {
            draft.see_off(instance, request);
        }
        draft.add_transitions(running, request);
        draft
    }

    fn keep(&mut self, instance: &Instance, node: &SettledNode) {
        let new = node.description.values();
        let old = instance.placed.description.values();
        let values = new.iter().zip(if std::ptr::eq(new, old) { &[] } else { old });
        for (index, (&value, _)) in values.enumerate().filter(|(_, (new, old))| new != old) {
            self.changed_params.push((instance.key, index, node.description.params()[index].to_rendered(value)));
        }
        let Instance { key, is_endless, .. } = *instance;
        let readout = instance.readout.clone();
        let number = self.push(
            Instance { key, placed: node.clone(), is_endless, expiry: None, is_superseded: false, readout },
            Survival::Stays,
        );
        self.renumbered.push(Some(number));
        self.instance_of.push(number);
    }

    fn create(&mut self, node: &SettledNode, fate: Survival) {
        let key = NodeKey { slot: u32::MAX, serial: u64::MAX };
        let number = self.push(
            Instance {
                key,
                placed: node.clone(),
                is_endless: false,
                expiry: None,
                is_superseded: false,
                readout: None,
            },
            fate,
        );
        self.born.push(number);
        self.instance_of.push(number);
    }

    fn see_off(&mut self, instance: &Instance, request: &Request<'_>) {
        match instance.expiry {
            Some(expiry) if expiry.has_passed(request.block) => {
                self.pruned_nodes.push(instance.key.slot);
                self.renumbered.push(None);
            }
            Some(_) => {
                let number = self.push(instance.clone(), Survival::Lingers);
                self.renumbered.push(Some(number));
            }
            None => {
                let fate = request
                    .ring_outs
                    .get(&instance.placed.path)
                    .map_or(Survival::Fades, |&cap| Survival::RingsOut(cap));
                self.retire(instance.clone(), fate, request);
            }
        }
    }

    fn retire(&mut self, mut instance: Instance, fate: Survival, request: &Request<'_>) {
        if instance.placed.description.role() == Role::VoiceInput {
            self.closed_inputs.push((instance.placed.path.clone(), instance.key.slot));
        }
        let cap = if let Survival::RingsOut(cap) = fate { cap } else { 0 };
        instance.expiry = Some(request.expiry(cap.saturating_add(request.settings.ramp_blocks())));
        let number = self.push(instance, fate);
        self.renumbered.push(Some(number));
    }

    fn push(&mut self, instance: Instance, fate: Survival) -> usize {
        self.topology.instances.push(instance);
        self.fates.push(fate);
        self.fates.len() - 1
    }
}
