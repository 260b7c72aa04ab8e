//! Gathers what an op's links bring it: sums of audio, control values and triggers.

use tonegraph_graph::ValueId;
use tonegraph_graph::{Block, MAX_AUDIO_PORTS, Ramp, Signal};

use super::node_state::InputSamples;
use super::values::{Arrival, Base, Sent, follow};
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
        self.plan.work.details.clear();
        let mut is_active = self.take_carried(op, node);
        is_active |= node.triggers.iter().any(|triggers| !triggers.is_empty());
        if self.plan.work.changed.contains(op) {
            is_active |= self.follow_controls(op, node);
        }
        is_active
    }

    #[inline(never)]
    fn follow_controls(&mut self, op: usize, node: &mut NodeState) -> bool {
        self.plan.work.changes += 1;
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
    fn take_carried(&mut self, op: usize, node: &mut NodeState) -> bool {
        let mut links = self.plan.ops[op].links.clone();
        let sources = &mut node.sources;
        let mut has_sound = false;
        *sources = [InputSamples::Silence; MAX_AUDIO_PORTS];
        let work = &mut self.plan.work;
        while let Some(index) = work.carrying.first_in(links.clone()) {
            links.start = index + 1;
            let link = &self.plan.links[index];
            let state = &self.links[link.slot as usize];
            let port = node.inputs.get(usize::from(link.to_port)).filter(|port| port.signal != Signal::Control);
            let Some(&port) = port else {
                work.note_change(op);
                continue;
            };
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
            let is_plain = state.gain == Ramp::UNITY && link.layout == port.layout;
            match *source {
                InputSamples::Silence if is_plain => {
                    *source = InputSamples::Sender(link.first_buffer);
                    continue;
                }
                InputSamples::Sender(earlier) if is_plain => {
                    kernels::add(sum, &work.buffers[earlier as usize..], &work.buffers[first..]);
                    *source = InputSamples::Sum;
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
    fn update_ramps(&mut self, op: usize, node: &mut NodeState) -> bool {
        let Plan { links, control_links, work, .. } = self.plan;
        let links = &*links;
        let arrival = |index: usize| {
            let link = &links[index];
            let sender = self.nodes[link.from_slot as usize].as_ref()?;
            let port = sender.outputs[usize::from(link.from_port)];
            let sent = match port.signal {
                Signal::Control => Sent::Control(sender.control_output(port.ordinal, self.block)),
                _ if work.carrying.contains(index) => {
                    Sent::Audio(&work.buffers[link.first_buffer as usize..][..port.width], link.layout)
                }
                _ => Sent::Silence,
            };
            Some(Arrival { sent, gain: self.links[link.slot as usize].gain })
        };
        let into = |port: usize| control_links.of(op).filter(move |&index| usize::from(links[index].to_port) == port);
        let is_fresh = node.is_fresh;
        let had_audio = std::mem::take(&mut node.had_audio_values);
        let mut has_changed = false;
        let mut update = |value: ValueId, base: Base<'_>, port: usize, ramp: &mut Ramp| {
            let outcome = follow(value, base, into(port).filter_map(arrival), had_audio, &mut work.details);
            *ramp = if is_fresh { Ramp::steady(outcome.end) } else { ramp.then(outcome.end) };
            node.had_audio_values |= outcome.has_audio;
            has_changed |= !ramp.is_steady();
        };
        for (index, port) in node.inputs.iter().enumerate().filter(|(_, port)| port.signal == Signal::Control) {
            let ramp = &mut node.control_ramps[port.ordinal];
            update(ValueId::Control(port.ordinal), Base::Resting(port.resting_value), index, ramp);
        }
        node.wired_params = 0;
        for (index, (param, smoothed)) in node.params.iter_mut().enumerate() {
            let port = node.inputs.len() + index;
            let base = Base::Param(param, smoothed.advance_exactly());
            update(ValueId::Param(index), base, port, &mut node.param_ramps[index]);
            if index < 64 && into(port).next().is_some() {
                node.wired_params |= 1 << index;
            }
        }
        has_changed || !work.details.is_empty()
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
