//! Gathers what an op's links bring it: sums of audio, control values and triggers.

use std::ops::Range;

use tonegraph_graph::{Block, MAX_AUDIO_PORTS, Ramp, Signal};

use super::node_state::InputSamples;
use super::{LinkState, NodeState, kernels};
use crate::plan::Plan;

pub(super) struct Gatherer<'a> {
    pub plan: &'a mut Plan,
    pub nodes: &'a [Option<Box<NodeState>>],
    pub links: &'a [LinkState],
    pub block: u64,
}

impl Gatherer<'_> {
    /// A node's controls and parameters are looked at only while something is moving them.
    /// Returns whether any input sounded, changed or was triggered.
    #[inline(always)]
    pub fn gather(&mut self, op: usize, node: &mut NodeState) -> bool {
        let mut is_active = self.take_carried(self.plan.ops[op].links.clone(), node);
        is_active |= node.triggers.iter().any(|triggers| !triggers.is_empty());
        if self.plan.work.changed.contains(op) {
            is_active |= self.follow_controls(op, node);
        }
        is_active
    }

    #[inline(never)]
    fn follow_controls(&mut self, op: usize, node: &mut NodeState) -> bool {
        let has_changed = self.update_ramps(op, node) | std::mem::take(&mut node.is_fresh);
        node.connected = self.connected(op, node);
        if node.params.iter().any(|(_, smoothed)| smoothed.is_moving()) {
            self.plan.work.awake_next.insert(op);
        } else if !has_changed {
            self.plan.work.changed.remove(op);
        }
        has_changed
    }

    #[inline(always)]
    fn take_carried(&mut self, mut links: Range<usize>, node: &mut NodeState) -> bool {
        let sources = &mut node.sources;
        let mut has_sound = false;
        *sources = [InputSamples::Silence; MAX_AUDIO_PORTS];
        let work = &mut self.plan.work;
        while let Some(index) = work.carrying.first_in(links.clone()) {
            links.start = index + 1;
            let link = &self.plan.links[index];
            let state = &self.links[link.slot as usize];
            let port = node.inputs[usize::from(link.to_port)];
            if port.signal == Signal::Event {
                if let Some(sender) =
                    self.nodes[link.from_slot as usize].as_ref().filter(|_| !state.is_closing(self.block))
                {
                    let triggers = &sender.trigger_outputs[sender.outputs[usize::from(link.from_port)].ordinal];
                    for &trigger in triggers.iter() {
                        node.triggers[port.ordinal].push(trigger);
                    }
                }
                continue;
            }
            if state.gain == Ramp::ZERO {
                continue;
            }
            let first = link.first_buffer as usize;
            let source = &mut sources[port.ordinal];
            let sum = &mut work.sums[port.channels()];
            has_sound = true;
            match *source {
                InputSamples::Silence if state.gain == Ramp::UNITY && link.layout == port.layout => {
                    *source = InputSamples::Sender(link.first_buffer);
                    continue;
                }
                InputSamples::Silence => sum.fill(Block::SILENT),
                InputSamples::Sender(earlier) => {
                    sum.copy_from_slice(&work.buffers[earlier as usize..][..port.layout.channels()])
                }
                InputSamples::Sum => {}
            }
            *source = InputSamples::Sum;
            let sent = &work.buffers[first..][..link.layout.channels()];
            kernels::mix((sum, port.layout), (sent, link.layout), state.gain);
        }
        has_sound
    }

    /// Moves every control input and parameter on by a block, and returns whether any changed.
    fn update_ramps(&self, op: usize, node: &mut NodeState) -> bool {
        let mut links = self.plan.control_links.of(op).map(|index| &self.plan.links[index]).peekable();
        // The weighted sum of the links into a port, and the sum of their weights.
        let mut arriving = |port: usize| {
            let mut sum = 0.0;
            let mut weight = 0.0;
            while let Some(link) = links.next_if(|link| usize::from(link.to_port) == port) {
                if let Some(sender) = &self.nodes[link.from_slot as usize] {
                    let gain = self.links[link.slot as usize].gain.end;
                    sum += gain * sender.published[sender.outputs[usize::from(link.from_port)].ordinal];
                    weight += gain;
                }
            }
            (sum, weight)
        };
        let mut has_changed = false;
        let mut move_to = |ramp: &mut Ramp, value: f32| {
            *ramp = if node.is_fresh { Ramp::steady(value) } else { ramp.then(value) };
            has_changed |= !ramp.is_steady();
        };
        for (index, port) in node.inputs.iter().enumerate().filter(|(_, port)| port.signal == Signal::Control) {
            let (sum, weight) = arriving(index);
            let value: f32 = sum + port.resting_value * f32::max(1.0 - weight, 0.0);
            move_to(&mut node.control_ramps[port.ordinal], value.clamp(f32::MIN, f32::MAX));
        }
        for (index, (param, smoothed)) in node.params.iter_mut().enumerate() {
            let (offset, _) = arriving(node.inputs.len() + index);
            move_to(&mut node.param_ramps[index], param.modulate(smoothed.advance(), offset));
        }
        has_changed
    }

    fn connected(&self, op: usize, node: &NodeState) -> u32 {
        let mut connected = 0_u32;
        for link in &self.plan.links[self.plan.ops[op].links.clone()] {
            if connected.count_ones() as usize == node.audio_inputs {
                break;
            }
            let port = node.inputs.get(usize::from(link.to_port)).filter(|port| port.signal == Signal::Audio);
            if let Some(port) = port.filter(|_| self.links[link.slot as usize].gain != Ramp::ZERO) {
                connected |= 1 << port.ordinal;
            }
        }
        connected
    }
}
