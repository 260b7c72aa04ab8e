//! Latency compensation: a delay node on each early input of a sum that asks for it.

use serde::Serialize;
use tonegraph_graph::{Description, GraphError, Io, Node, NodeError, Ports, Processor, Role, Setup, Tail};

use super::target::Target;
use super::topology::Wire;
use crate::settings::Settings;
use crate::settled::SettledNode;

const MAX_SECONDS: u32 = 10;

impl Target {
    pub(super) fn align(&mut self, settings: &Settings) -> Result<(), GraphError> {
        let described = self.nodes.len();
        for index in 0..self.wires.len() {
            let wire = self.wires[index];
            let sender = &self.nodes[wire.from];
            let sum = &self.nodes[wire.to];
            if sum.description.role() != Role::AlignInputs || sender.latency_frames == sum.latency_frames {
                continue;
            }
            let label = sender.description.output_label(&sender.path, wire.from_port).replace(':', ".");
            let path = format!("{}/align/{label}", sum.path);
            let description = Description::new(&path, Align { frames: sum.latency_frames - sender.latency_frames })?;
            let layout = sender.output_layout(wire.from_port, settings.layout);
            let delay = self.nodes.len();
            self.nodes.push(SettledNode {
                path: path.into(),
                description,
                layout,
                latency_frames: sum.latency_frames,
                own_latency: None,
            });
            self.wires[index] = Wire { from: delay, from_port: 0, ..wire };
            self.wires.push(Wire { to: delay, to_port: 0, ..wire });
        }
        if self.nodes.len() > described { self.sort_again() } else { Ok(()) }
    }

    fn sort_again(&mut self) -> Result<(), GraphError> {
        let mut nodes: Vec<(usize, SettledNode)> = self.nodes.drain(..).enumerate().collect();
        nodes.sort_by(|a, b| a.1.path.cmp(&b.1.path));
        if let Some(pair) = nodes.windows(2).find(|pair| pair[0].1.path == pair[1].1.path) {
            return Err(GraphError::DuplicateName { node: pair[0].1.path.to_string() });
        }
        let mut numbers = vec![0; nodes.len()];
        for (old, node) in nodes {
            numbers[old] = self.nodes.len();
            self.nodes.push(node);
        }
        for wire in &mut self.wires {
            wire.from = numbers[wire.from];
            wire.to = numbers[wire.to];
        }
        self.wires.sort_unstable();
        Ok(())
    }
}

#[derive(Serialize)]
struct Align {
    frames: u32,
}

impl Node for Align {
    fn kind(&self) -> &str {
        "align"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn role(&self) -> Role {
        Role::Compensation
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        if self.frames > MAX_SECONDS * setup.sample_rate {
            return Err(format!("latencies that differ by over {MAX_SECONDS} s can't be aligned").into());
        }
        Ok(Box::new(Lines { lines: vec![vec![0.0; self.frames as usize]; setup.layout.channels()], position: 0 }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        self.frames.min(MAX_SECONDS * setup.sample_rate) as usize * setup.layout.channels() * size_of::<f32>()
    }
}

struct Lines {
    lines: Vec<Vec<f32>>,
    position: usize,
}

impl Processor for Lines {
    fn process(&mut self, io: &mut Io<'_>) {
        let start = self.position;
        for ((input, output), line) in io.channels().zip(&mut self.lines) {
            self.position = start;
            for (&input, output) in input.iter().zip(output.iter_mut()) {
                *output = std::mem::replace(&mut line[self.position], input);
                self.position = if self.position + 1 == line.len() { 0 } else { self.position + 1 };
            }
        }
    }

    fn tail(&self) -> Tail {
        Tail::Frames(self.lines[0].len() as u64)
    }

    fn reset(&mut self) {
        for line in &mut self.lines {
            line.fill(0.0);
        }
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
