//! Runs one processor by itself, a block at a time.

use tonegraph_graph::{Description, Guard, IoParts, Readout, Signal, Triggers, random};

use super::allocator::watch;
use crate::Layout;
use crate::custom::{BLOCK_FRAMES, Block, Io, Port, Processor, Ramp, Setup, Tail, Trigger};

/// A note is held for this many blocks, and then released for as many.
const NOTE_BLOCKS: u64 = 16;

/// What a processor put out in one block.
#[derive(Clone, PartialEq)]
pub(super) struct Output {
    pub audio: Vec<Block>,
    pub controls: Vec<f32>,
    pub triggers: usize,
}

pub(super) struct NodeRig {
    processor: Box<dyn Processor>,
    inputs: Vec<Vec<Block>>,
    output_ends: Vec<usize>,
    /// As the processor sees them.
    pub params: Vec<Ramp>,
    controls: Vec<Ramp>,
    resting_controls: Vec<f32>,
    control_frames: Vec<Block>,
    triggers: Vec<Triggers>,
    trigger_outputs: Vec<Triggers>,
    readout: Readout,
    block: u64,
    pub output: Output,
}

impl NodeRig {
    pub fn new(node: &Description, sample_rate: u32, layout: Layout) -> Result<Self, String> {
        let processor =
            node.prepare(&Setup::new(sample_rate, layout)).map_err(|cause| format!("`prepare` fails: {cause}"))?;
        let of = |ports: &[Port], signal: Signal| -> Vec<Port> {
            ports.iter().filter(|port| port.signal() == signal).cloned().collect()
        };
        let channels = |port: &Port| port.width().resolve(layout, layout).channels();
        let mut output_ends = Vec::new();
        for port in of(node.outputs(), Signal::Audio) {
            output_ends.push(output_ends.last().unwrap_or(&0) + channels(&port));
        }
        let params = node.params().iter().zip(node.values());
        let resting_controls: Vec<f32> = of(node.outputs(), Signal::Control).iter().map(Port::resting_value).collect();
        Ok(Self {
            processor,
            inputs: of(node.inputs(), Signal::Audio).iter().map(|port| vec![Block::SILENT; channels(port)]).collect(),
            params: params.map(|(param, &value)| Ramp::steady(param.to_rendered(value))).collect(),
            controls: of(node.inputs(), Signal::Control)
                .iter()
                .map(|port| Ramp::steady(port.resting_value()))
                .collect(),
            control_frames: vec![Block::SILENT; resting_controls.len()],
            triggers: vec![Triggers::default(); of(node.inputs(), Signal::Event).len()],
            trigger_outputs: vec![Triggers::default(); of(node.outputs(), Signal::Event).len()],
            readout: Readout::new(node.published_values()),
            block: 0,
            output: Output {
                audio: vec![Block::SILENT; output_ends.last().copied().unwrap_or(0)],
                controls: resting_controls.clone(),
                triggers: 0,
            },
            output_ends,
            resting_controls,
        })
    }

    /// Runs a block with noise at each audio input, and notes at each event input.
    pub fn run_with_input(&mut self) -> Result<(), String> {
        for (number, channel) in (0..).zip(self.inputs.iter_mut().flatten()) {
            let seed = random::nth(self.block, number);
            *channel = Block(std::array::from_fn(|frame| random::nth(seed, frame as u64) as i16 as f32 / 32_768.0));
        }
        if self.block.is_multiple_of(NOTE_BLOCKS) {
            let is_pressed = self.block.is_multiple_of(2 * NOTE_BLOCKS);
            for triggers in &mut self.triggers {
                triggers.push(Trigger::new(BLOCK_FRAMES / 3, is_pressed.into()));
            }
        }
        self.run()
    }

    pub fn run_in_silence(&mut self) -> Result<(), String> {
        for channel in self.inputs.iter_mut().flatten() {
            *channel = Block::SILENT;
        }
        self.run()
    }

    fn run(&mut self) -> Result<(), String> {
        let inputs: Vec<&[Block]> = self.inputs.iter().map(Vec::as_slice).collect();
        self.output.audio.fill(Block::SILENT);
        let parts = IoParts {
            mean_params: &[],
            frame: self.block * BLOCK_FRAMES as u64,
            inputs: &inputs,
            connected: u32::MAX,
            outputs: &mut self.output.audio,
            output_ends: &self.output_ends,
            params: &self.params,
            controls: &self.controls,
            control_outputs: &mut self.output.controls,
            control_frames: &mut self.control_frames,
            triggers: &self.triggers,
            trigger_outputs: &mut self.trigger_outputs,
            readout: Some(&self.readout),
            ..IoParts::default()
        };
        let mut io = Io { parts };
        as_on_render_thread("process", || self.processor.process(&mut io))?;
        io.parts.settle_controls();

        self.output.triggers = self.trigger_outputs.iter().map(|triggers| triggers.len()).sum();
        for triggers in self.triggers.iter_mut().chain(&mut self.trigger_outputs) {
            triggers.clear();
        }
        for param in &mut self.params {
            *param = Ramp::steady(param.end);
        }
        self.block += 1;
        Ok(())
    }

    pub fn tail(&self) -> Result<Tail, String> {
        as_on_render_thread("tail", || self.processor.tail())
    }

    /// Resets the processor, and starts the input again.
    pub fn reset(&mut self) -> Result<(), String> {
        self.block = 0;
        self.output.controls.clone_from(&self.resting_controls);
        as_on_render_thread("reset", || self.processor.reset())
    }
}

fn as_on_render_thread<T>(method: &str, call: impl FnOnce() -> T) -> Result<T, String> {
    match Guard::default().run(|| watch(call)) {
        Some((result, false)) => Ok(result),
        Some((_, true)) => Err(format!("`{method}` allocates or frees memory")),
        None => Err(format!("`{method}` panics")),
    }
}
