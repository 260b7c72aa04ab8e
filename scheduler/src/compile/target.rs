//! The first pass: numbers the nodes, refuses cycles, and settles each node's layout and latency.

use slotmap::SecondaryMap;
use tonegraph_graph::order::{Lists, depth_first};
use tonegraph_graph::{Description, Graph, GraphError, Layout, Role, Signal, Sum, Width};

use super::topology::{Topology, Wire};
use crate::settings::Settings;
use crate::settled::SettledNode;

/// The graph that should be running once every fade is over.
pub(super) struct Target {
    /// Sorted by path. The first is a nameless sink behind the graph's output, so that a change of output fades too.
    pub nodes: Vec<SettledNode>,
    /// Sorted.
    pub wires: Vec<Wire>,
}

impl Target {
    pub fn new(graph: &Graph, running: &Topology, settings: &Settings) -> Result<Self, GraphError> {
        let mut target = Self::number(graph)?;
        let immediate = target.wires.iter().filter(|wire| !target.is_feedback(wire.to));
        let sources = Lists::new(target.nodes.len(), immediate.map(|wire| (wire.to, wire.from)));
        let order = depth_first(&sources, 0).map_err(|cycle| GraphError::Cycle {
            nodes: cycle.into_iter().map(|index| target.nodes[index].path.to_string()).collect(),
        })?;
        let audio = target.wires.iter().enumerate().filter(|(_, wire)| target.is_audio(wire));
        let audio_inputs = Lists::new(target.nodes.len(), audio.map(|(index, wire)| (wire.to, index)));

        // A running node never narrows: that would take a new processor, only to save a little work.
        for (index, previous) in running.matches(&target.nodes).into_iter().enumerate() {
            if let Some(previous) = previous.map(|previous| &running.instances[previous].placed) {
                let node = &mut target.nodes[index];
                node.layout = previous.layout;
                node.own_latency = previous.own_latency.filter(|_| previous.can_carry_on_as(node));
            }
        }
        while target.widen(&order, &audio_inputs, settings.layout) {}
        target.add_up_latency(&order, &audio_inputs, settings.sample_rate);
        target.align(settings)?;
        Ok(target)
    }

    fn number(graph: &Graph) -> Result<Self, GraphError> {
        let place = |path, description| SettledNode {
            path,
            description,
            layout: Layout::Mono,
            latency_frames: 0,
            own_latency: None,
        };
        let mut nodes = Vec::with_capacity(graph.nodes().len() + 1);
        nodes.push(place("".into(), Description::new("", Sum::output())?));
        let mut numbers = SecondaryMap::with_capacity(graph.nodes().len());
        for (id, path, description) in graph.nodes() {
            numbers.insert(id.slot, nodes.len());
            nodes.push(place(path.clone(), description.clone()));
        }
        let wires = graph.edges().map(|edge| Wire {
            to: numbers[edge.to.slot],
            to_port: edge.to_port,
            from: numbers[edge.from.slot],
            from_port: edge.from_port,
        });
        let mut wires: Vec<Wire> =
            wires.chain([Wire { to: 0, to_port: 0, from: numbers[graph.output().slot], from_port: 0 }]).collect();
        wires.sort_unstable();
        Ok(Self { nodes, wires })
    }

    /// Returns whether a feedback node widened, which the nodes ahead of it in `order` have yet to see.
    fn widen(&mut self, order: &[usize], audio_inputs: &Lists, engine: Layout) -> bool {
        let feedback: Vec<usize> = order.iter().copied().filter(|&index| self.is_feedback(index)).collect();
        let mut widen = |index: usize| {
            let node = &self.nodes[index].description;
            let mut ports = node.inputs().iter().chain(node.outputs());
            if !ports.any(|port| port.signal() == Signal::Audio && port.width() == Width::Input) {
                return false;
            }
            let main = node.inputs().iter().position(|port| port.signal() == Signal::Audio);
            let wires = audio_inputs.of(index).map(|wire| self.wires[wire]).filter(|wire| Some(wire.to_port) == main);
            let layouts = wires.map(|wire| self.nodes[wire.from].output_layout(wire.from_port, engine));
            let before = self.nodes[index].layout;
            self.nodes[index].layout = layouts.filter(|&layout| layout != before).fold(before, Layout::widest);
            self.nodes[index].layout != before
        };
        let mut has_feedback_widened = false;
        for &index in order {
            has_feedback_widened |= widen(index) && feedback.contains(&index);
        }
        for &index in &feedback {
            has_feedback_widened |= widen(index);
        }
        has_feedback_widened
    }

    fn add_up_latency(&mut self, order: &[usize], audio_inputs: &Lists, sample_rate: u32) {
        for &index in order {
            if !self.is_feedback(index) {
                let description = &self.nodes[index].description;
                // A sidechain steers the signal and is no part of it.
                let main = description.inputs().iter().position(|port| port.signal() == Signal::Audio);
                let wires =
                    audio_inputs.of(index).map(|wire| self.wires[wire]).filter(|wire| Some(wire.to_port) == main);
                let arriving = wires.map(|wire| self.nodes[wire.from].latency_frames).max().unwrap_or(0);
                let own = self.nodes[index].own_latency.unwrap_or_else(|| description.latency_frames(sample_rate));
                self.nodes[index].latency_frames = arriving.saturating_add(own);
                self.nodes[index].own_latency = Some(own);
            }
        }
    }

    fn is_feedback(&self, index: usize) -> bool {
        self.nodes[index].description.role() == Role::Feedback
    }

    fn is_audio(&self, wire: &Wire) -> bool {
        self.nodes[wire.from].signal(wire.from_port) == Signal::Audio
    }
}
