//! The compiled plan against an interpreter that shares no buffer, skips nothing and knows no order.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use tonegraph::custom::{BLOCK_FRAMES, Block, Io, Processor, Ramp, Setup};
use tonegraph::nodes::*;
use tonegraph::{Clip, Graph, Layout, NodeId};
use tonegraph_graph::{Description, Detail, Edge, IoParts, Signal, Triggers, ValueId};

use crate::support::*;

const ENGINE: Layout = Layout::Stereo;
const BLOCKS: usize = 45;

#[derive(Clone, Default)]
struct Outputs {
    audio: Vec<Block>,
    controls: Vec<f32>,
    /// Those of an envelope's output, in a block in which it is no straight line.
    frames: Option<Block>,
    triggers: Vec<Triggers>,
}

struct Interpreter<'a> {
    graph: &'a Graph,
    layouts: HashMap<NodeId, Layout>,
    processors: HashMap<NodeId, Box<dyn Processor>>,
    last_values: HashMap<(NodeId, usize), f32>,
    /// The values that had audio in them in the last block.
    modulated: HashSet<(NodeId, usize)>,
    last_outputs: HashMap<NodeId, Outputs>,
    outputs: HashMap<NodeId, Outputs>,
}

impl<'a> Interpreter<'a> {
    fn new(graph: &'a Graph) -> Self {
        let layouts = graph.nodes().map(|(id, ..)| (id, Layout::Mono)).collect();
        let mut this = Self {
            graph,
            layouts,
            processors: HashMap::new(),
            last_values: HashMap::new(),
            modulated: HashSet::new(),
            last_outputs: HashMap::new(),
            outputs: HashMap::new(),
        };
        for _ in graph.nodes() {
            for edge in graph.edges().filter(|edge| edge.to_port == 0) {
                let takes_audio = this.node(edge.to).input(0).unwrap().1 == Signal::Audio;
                if takes_audio && this.node(edge.from).outputs()[edge.from_port].signal() == Signal::Audio {
                    this.layouts.insert(edge.to, this.layouts[&edge.to].widest(this.output_layout(edge.from)));
                }
            }
        }
        for (id, name, node) in graph.nodes() {
            let mut setup = Setup::new(RATE as u32, this.layouts[&id]);
            setup.engine_layout = ENGINE;
            setup.seed = tonegraph_graph::random::seed_for(0, name);
            this.processors.insert(id, node.prepare(&setup).unwrap());
        }
        this
    }

    fn node(&self, id: NodeId) -> &'a Description {
        self.graph.get(id).unwrap().1
    }

    fn output_layout(&self, id: NodeId) -> Layout {
        self.node(id).outputs()[0].width().resolve(self.layouts[&id], ENGINE)
    }

    fn senders(&mut self, id: NodeId, port: usize) -> Vec<(Edge, Outputs)> {
        let mut edges: Vec<_> = self.graph.edges().filter(|edge| (edge.to, edge.to_port) == (id, port)).collect();
        edges.sort_by_key(|edge| (self.graph.get(edge.from).unwrap().0, edge.from_port));
        edges.into_iter().map(|edge| (edge, self.evaluate(edge.from))).collect()
    }

    fn audio(&mut self, id: NodeId, port: usize) -> Vec<Block> {
        let layout = self.node(id).inputs()[port].width().resolve(self.layouts[&id], ENGINE);
        let mut sum = vec![Block::SILENT; layout.channels()];
        for (edge, sent) in self.senders(id, port) {
            for (channel, block) in sent.audio.iter().enumerate() {
                for (target, share) in self.output_layout(edge.from).route(channel, layout) {
                    for frame in 0..BLOCK_FRAMES {
                        sum[target][frame] += block[frame] * share;
                    }
                }
            }
        }
        sum
    }

    /// A parameter or a control input as a line, and frame by frame where audio or an envelope goes into it.
    fn control(&mut self, id: NodeId, port: usize, value: impl Fn(Option<f32>) -> f32) -> (Ramp, Option<Block>) {
        let mut frames = Block::SILENT;
        let mut sum = None;
        let mut has_audio = false;
        let mut has_frames = self.modulated.remove(&(id, port));
        for (edge, sent) in self.senders(id, port) {
            let sum = sum.get_or_insert(0.0);
            let ports = self.node(edge.from).outputs();
            if ports[edge.from_port].signal() == Signal::Audio {
                for (channel, block) in sent.audio.iter().enumerate() {
                    has_audio |= block.peak() > 0.0;
                    for (_, share) in self.output_layout(edge.from).route(channel, Layout::Mono) {
                        frames.add_scaled(block, Ramp::steady(share));
                    }
                }
                continue;
            }
            let index = ports[..edge.from_port].iter().filter(|port| port.signal() == Signal::Control).count();
            let end = sent.controls[index];
            let line = Ramp { start: self.last_outputs.get(&edge.from).map_or(end, |last| last.controls[index]), end };
            frames.add_scaled(&sent.frames.unwrap_or(Block(std::array::from_fn(|frame| line.at(frame)))), Ramp::UNITY);
            has_frames |= sent.frames.is_some();
            *sum += end;
        }
        let frames = Block(frames.0.map(|sum| value(Some(sum))));
        self.modulated.extend(has_audio.then_some((id, port)));
        let end = if has_audio { frames[BLOCK_FRAMES - 1] } else { value(sum) };
        let line = Ramp { start: self.last_values.insert((id, port), end).unwrap_or(end), end };
        (line, (has_audio || has_frames).then_some(frames))
    }

    fn evaluate(&mut self, id: NodeId) -> Outputs {
        if let Some(outputs) = self.outputs.get(&id) {
            return outputs.clone();
        }
        let node = self.node(id);
        if node.kind() == "feedback" {
            return self.last_outputs.get(&id).cloned().unwrap_or_default();
        }
        let mut audio = Vec::new();
        let mut connected = 0;
        let mut controls = Vec::new();
        let mut triggers = Vec::new();
        let mut details = Vec::new();
        for (index, port) in node.inputs().iter().enumerate() {
            match port.signal() {
                Signal::Audio => {
                    connected |= u32::from(!self.senders(id, index).is_empty()) << audio.len();
                    audio.push(self.audio(id, index));
                }
                Signal::Control => {
                    let (line, frames) = self.control(id, index, |sum| sum.unwrap_or(port.resting_value()));
                    details.extend(frames.map(|frames| Detail { value: ValueId::Control(controls.len()), frames }));
                    controls.push(line);
                }
                Signal::Event => {
                    let mut merged = Triggers::default();
                    for (_, sent) in self.senders(id, index).iter() {
                        for &one in sent.triggers[0].iter() {
                            merged.push(one);
                        }
                    }
                    triggers.push(merged);
                }
            }
        }
        let params = node.params().iter().enumerate().map(|(index, param)| {
            let (line, frames) = self.control(id, node.inputs().len() + index, |sum| {
                param.modulate(param.to_rendered(param.value()), sum.unwrap_or(0.0))
            });
            details.extend(frames.map(|frames| Detail { value: ValueId::Param(index), frames }));
            line
        });
        let params: Vec<_> = params.collect();
        let has_audio = node.outputs()[0].signal() == Signal::Audio;
        let channels = if has_audio { self.output_layout(id).channels() } else { 0 };
        let controls_before = self.last_outputs.get(&id).map_or(vec![0.0; 2], |last| last.controls.clone());
        let mut outputs = Outputs {
            audio: vec![Block::SILENT; channels],
            controls: controls_before,
            frames: None,
            triggers: vec![Triggers::default()],
        };
        let mut control_frames = [Block::SILENT; 2];
        let parts = IoParts {
            mean_params: &[],
            details: &details,
            control_frames: &mut control_frames,
            inputs: &audio.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            connected,
            outputs: &mut outputs.audio,
            output_ends: &[channels],
            params: &params,
            controls: &controls,
            control_outputs: &mut outputs.controls,
            triggers: &triggers,
            trigger_outputs: &mut outputs.triggers,
            ..IoParts::default()
        };
        let mut io = Io { parts };
        self.processors.get_mut(&id).unwrap().process(&mut io);
        outputs.frames = (io.parts.framed_outputs == 1).then_some(control_frames[0]);
        if let Some(frames) = outputs.frames {
            outputs.controls[0] = frames[BLOCK_FRAMES - 1];
        }
        self.outputs.entry(id).or_insert(outputs).clone()
    }

    fn has_run_away(&self) -> bool {
        self.last_outputs.values().flat_map(|outputs| &outputs.audio).any(|block| block.peak() > 300.0)
    }

    fn next_block(&mut self) -> Vec<Block> {
        for (id, ..) in self.graph.nodes() {
            drop(self.evaluate(id));
        }
        let feedbacks = self.graph.nodes().filter(|(_, _, node)| node.kind() == "feedback");
        let heard: Vec<_> =
            feedbacks.map(|(id, ..)| (id, Outputs { audio: self.audio(id, 0), ..Outputs::default() })).collect();
        self.last_outputs = self.outputs.drain().chain(heard).collect();
        self.last_outputs[&self.graph.output()].audio.clone()
    }
}

fn random_graph(seed: u64, nodes: usize) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut graph = Graph::new();
    let burst = |channels: u64| {
        Clip::new(
            48_000,
            (0..channels).map(|seed| [noise(200, seed), vec![0.0; 2000], noise(50, 9)].concat()).collect(),
        )
        .unwrap()
    };
    let mut ids = vec![graph.output()];
    for index in 0..nodes {
        let name = &format!("{}{index}", random.lowercase());
        let unit = random.f32();
        let added = match random.u8(..17) {
            0 => graph.add(name, Oscillator::sine(100.0 + 900.0 * unit).gain_db(-12.0)),
            1 => graph.add(name, Noise::new(Colour::Pink)),
            2..=4 => graph.add(name, ClipPlayer::new(&burst([1, 2, 6][random.usize(..3)])).autoplay(unit < 0.8)),
            5 => graph.add(name, Gain::new(-12.0 * unit)),
            6 => graph.add(name, Filter::lowpass(300.0 + 5000.0 * unit)),
            7 => graph.add(name, Delay::new(20.0 * unit).feedback(0.3).max_time_ms(25.0)),
            8 => graph.add(name, Pan::new(unit - 0.5)),
            9 => graph.add(name, Remix::new([Layout::Mono, Layout::Quad][random.usize(..2)])),
            10 => graph.add(name, Compressor::new(-30.0, 3.0).release_ms(2.0)),
            11 => graph.add(name, Lfo::new(40.0 * unit).depth(0.2)),
            12 => graph.add(name, Clock::new(1000.0 + 3000.0 * unit)),
            13 => graph.add(name, Envelope::new().release_ms(3.0).depth(0.3)),
            14 => graph.add(name, Feedback::audio()),
            15 => graph.add(name, Invert::new()),
            _ => graph.add(name, Sum::new()),
        };
        ids.push(added.unwrap());
    }
    for _ in 0..6 * nodes {
        let from = ids[random.usize(1..ids.len())];
        let to = ids[random.usize(..ids.len() + 3) % ids.len()];
        let port = random
            .choice(["in", "in", "in", "sidechain", "scale", "gain_db", "cutoff_hz", "pan", "trigger", "gate"])
            .unwrap();
        // Most tries are refused, for a missing port, the wrong signal or a cycle.
        let _ = graph.edit(|graph| graph.connect(from, (to, port)));
    }
    for &from in ids[1..].iter().filter(|_| random.u8(..3) == 0) {
        drop(graph.connect(from, "out"));
    }
    graph
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_compiled_plan_equals_a_naive_interpreter(seed: u64, nodes in 2..24usize) {
        let graph = random_graph(seed, nodes);
        let mut engine = offline(stereo());
let mut interpreter = Interpreter::new(&graph);
        engine.set_graph(&graph).unwrap();
        let compiled = engine.render((BLOCKS * BLOCK_FRAMES) as f64 / RATE as f64).unwrap();
        // The plan resets a loop that runs away, and the interpreter doesn't.
let next_sane_block = |_| Some(interpreter.next_block()).filter(|_| !interpreter.has_run_away());
let blocks: Vec<_> = (0..BLOCKS).map_while(next_sane_block).collect();
        for channel in 0..2 {
            let expected: Vec<_> = blocks.iter().flat_map(|block| block[channel].0).collect();
            // The plan drops tails below −180 dB.
            let allowed = 1e-6 * peak(&expected).max(0.1);
            let mut pairs = compiled.channel(channel).iter().zip(&expected).enumerate();
let mismatch = pairs.find(|(_, (heard, expected))| (*heard - *expected).abs() > allowed);
            prop_assert_eq!(mismatch, None, "{}", graph);
        }
    }
}
