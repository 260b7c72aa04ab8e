//! The running plan as a diagram.

use std::fmt::Write;

use tonegraph_graph::{Diagram, Signal};

use super::Compiler;
use super::schedule::{assign_buffers, order};

impl Compiler {
    /// Adds the nodes in running order, with their layouts, latencies and buffers, and all that is still fading out.
    pub fn draw(&self, diagram: &mut Diagram) {
        let instances = &self.topology.instances;
        let engine = self.settings.layout;
        let Ok(order) = order(&self.topology) else { return };
        let buffers = assign_buffers(&self.topology, &order, engine);
        let rate = self.settings.sample_rate;
        let latency = instances[0].placed.latency_frames;
        diagram.note(format!("plan: {rate} Hz, {engine}, latency {latency} frames, {} buffers", buffers.count));

        let name = |index: usize| {
            let path = &instances[index].placed.path;
            let newer = instances[index + 1..].iter().take_while(|other| other.placed.path == *path).count();
            match (index, instances[index].expiry) {
                (0, _) => Diagram::DEVICE.into(),
                (_, None) => path.to_string(),
                (_, Some(_)) if newer > 1 => format!("{path} (leaving, {newer})"),
                (_, Some(_)) => format!("{path} (leaving)"),
            }
        };
        for turn in order.iter().filter(|turn| turn.sends) {
            let placed = &instances[turn.instance].placed;
            let mut detail = placed.description.to_string();
            if let Some(port) = placed.description.outputs().iter().position(|port| port.signal() == Signal::Audio) {
                let _ = write!(
                    detail,
                    " | {} in buffer {}",
                    placed.output_layout(port, engine),
                    buffers.of_instance[turn.instance].start
                );
            }
            if placed.latency_frames > 0 {
                let _ = write!(detail, " | latency {}", placed.latency_frames);
            }
            diagram.node(name(turn.instance), detail);
        }
        for turn in order.iter().filter(|turn| turn.receives) {
            for link in &self.topology.links[buffers.links[turn.instance].clone()] {
                let wire = link.wire;
                let sender = &instances[wire.from].placed;
                let receiver = &instances[wire.to].placed;
                let mut notes = Vec::new();
                match (sender.signal(wire.from_port), receiver.description.inputs().get(wire.to_port)) {
                    (Signal::Audio, Some(port)) if port.signal() == Signal::Audio => {
                        let from = sender.output_layout(wire.from_port, engine);
                        let to = port.width().resolve(receiver.layout, engine);
                        notes.extend((from != to).then(|| format!("{from} to {to}")));
                    }
                    (signal, _) => notes.push(signal.name().into()),
                }
                notes.extend(link.expiry.map(|_| "closing".into()));
                let from = sender.description.output_label(&name(wire.from), wire.from_port);
                diagram.edge(from, receiver.description.input_label(&name(wire.to), wire.to_port), notes.join(", "));
            }
        }
    }
}
