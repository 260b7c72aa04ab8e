//! The last pass: writes the flat plan.

use tonegraph_graph::order::Lists;
use tonegraph_graph::{Block, Layout, Role, Signal};

use super::schedule::{Visit, assign_buffers};
use super::topology::{Link, Topology};
use crate::plan::{Bits, Op, Plan, PlanLink, Step, Workspace};

pub(super) fn plan(topology: &Topology, order: &[Visit], engine: Layout, node_slots: usize) -> Plan {
    let Topology { instances, links, .. } = topology;
    let buffers = assign_buffers(topology, order, engine);
    let mut sending_op = vec![0; instances.len()];
    let mut receiving_op = vec![0; instances.len()];
    let mut op_of_slot = vec![None; node_slots];
    let mut ops = Vec::with_capacity(order.len());
    for (index, &Visit { instance, sends, receives }) in order.iter().enumerate() {
        let slot = instances[instance].key.slot;
        let step = match instances[instance].placed.description.role() {
            Role::Feedback if sends => Step::Recall,
            Role::Feedback => Step::Remember,
            Role::VoiceInput => Step::TakeVoices,
            Role::LoudestVoice => Step::HearVoices,
            _ => Step::Process,
        };
        let mut op = Op { slot, step, buffers: 0..0, links: 0..0, sole_link: None };
        if sends {
            sending_op[instance] = index;
            op_of_slot[slot as usize] = Some(index as u32);
            op.buffers = buffers.of_instance[instance].clone();
        }
        if receives {
            receiving_op[instance] = index;
            op.links = buffers.links[instance].clone();
        }
        ops.push(op);
    }

    let is_straight = |link: &Link| {
        let wire = link.wire;
        let (sender, receiver) = (&instances[wire.from].placed, &instances[wire.to].placed);
        let is_main_input = wire.to_port == 0 && receiver.input_signal(0) == Signal::Audio;
        let has_output = receiver.description.outputs().first().is_some_and(|port| port.signal() == Signal::Audio);
        let layout = sender.output_layout(wire.from_port, engine);
        let input_layout = || receiver.description.inputs()[0].width().resolve(receiver.layout, engine);
        is_main_input && has_output && input_layout() == layout && receiver.output_layout(0, engine) == layout
    };
    let flatten = |link: &Link| {
        let wire = link.wire;
        let sender = &instances[link.wire.from];
        let first_buffer =
            buffers.of_instance[wire.from].start + sender.placed.output_channels_before(wire.from_port, engine);
        PlanLink {
            slot: link.slot.expect("links have slots before a plan is emitted"),
            to_op: receiving_op[wire.to] as u32,
            to_port: wire.to_port as u16,
            from_slot: sender.key.slot,
            from_port: wire.from_port as u16,
            first_buffer: first_buffer as u32,
            layout: sender.placed.output_layout(wire.from_port, engine),
            is_straight: is_straight(link),
        }
    };
    let wires = links.iter().map(|link| link.wire).enumerate();
    let control =
        wires.clone().filter(|(_, wire)| instances[wire.to].placed.input_signal(wire.to_port) == Signal::Control);
    let most_values = instances.iter().map(|instance| instance.placed.values()).max().unwrap_or(0);
    let widest_inputs = instances.iter().map(|instance| instance.placed.input_channels(engine)).max().unwrap_or(0);
    let feeds = Lists::new(ops.len(), wires.map(|(index, wire)| (sending_op[wire.from], index)));

    for (index, op) in ops.iter_mut().enumerate().filter(|&(index, _)| index != sending_op[0]) {
        let mut leaving = feeds.of(index).filter(|&link| links[link].wire.from_port == 0);
        op.sole_link = leaving
            .next()
            .filter(|&link| leaving.next().is_none() && is_straight(&links[link]))
            .map(|link| link as u32);
    }
    Plan {
        links: links.iter().map(flatten).collect(),
        feeds,
        control_links: Lists::new(ops.len(), control.map(|(index, wire)| (receiving_op[wire.to], index))),
        op_of_slot,
        output_op: sending_op[0],
        hearing_ops: (0..ops.len()).filter(|&op| ops[op].step == Step::HearVoices).collect(),
        work: Workspace {
            buffers: vec![Block::SILENT; buffers.count],
            sums: vec![Block::SILENT; widest_inputs],
            details: Vec::with_capacity(most_values),
            resting_gains: vec![f32::NAN; ops.len()],
            runs: vec![None; ops.len()],
            changes: 0,
            peaks: vec![f32::NAN; buffers.count + 1],
            // Visiting an idle op or a settled link changes nothing, so a new plan starts by visiting them all.
            awake: Bits::full(ops.len()),
            awake_next: Bits::empty(ops.len()),
            changed: Bits::full(ops.len()),
            carrying: Bits::empty(links.len()),
            fading: Bits::full(links.len()),
        },
        ops,
    }
}
