//! The parameter `mix`, which every effect has without knowing of it.

use crate::{BLOCK_FRAMES, Block, Io, Layout, Param, Ports, Processor, Ramp, Setup, Signal, Tail};

/// The parameter's key.
pub const MIX: &str = "mix";

pub(crate) fn param() -> Param {
    Param::new(MIX, 1.0, 0.0..=1.0)
}

/// Whether both main ports carry audio.
pub(crate) fn is_effect(ports: &Ports) -> bool {
    [&ports.inputs, &ports.outputs].iter().all(|side| side.first().is_some_and(|port| port.signal() == Signal::Audio))
}

/// Blends an effect's main output with its main input.
pub(crate) struct DryWet {
    effect: Box<dyn Processor>,
    /// The index of `mix`.
    param: usize,
    input_layout: Layout,
    output_layout: Layout,
    /// The input is held back by the effect's latency, or the two would comb.
    latency: usize,
    /// For each channel, the input of that many frames and then of this block.
    history: Box<[f32]>,
}

impl DryWet {
    pub fn new(effect: Box<dyn Processor>, param: usize, ports: &Ports, latency: usize, setup: &Setup) -> Self {
        let input_layout = ports.inputs[0].width().resolve(setup.layout, setup.engine_layout);
        let output_layout = ports.outputs[0].width().resolve(setup.layout, setup.engine_layout);
        let samples = if latency == 0 { 0 } else { (latency + BLOCK_FRAMES) * input_layout.channels() };
        Self { effect, param, input_layout, output_layout, latency, history: vec![0.0; samples].into() }
    }

    fn remember(&mut self, inputs: &[Block]) {
        for (history, input) in self.history.chunks_exact_mut(self.latency + BLOCK_FRAMES).zip(inputs) {
            history.copy_within(BLOCK_FRAMES.., 0);
            history[self.latency..].copy_from_slice(&input.0);
        }
    }

    fn blend(&self, io: &mut Io<'_>) {
        let mix = io.automation(self.param);
        let inputs = io.input(0);
        let outputs = io.output(0);
        for output in outputs.iter_mut() {
            mix.scale(output);
        }
        for (channel, input) in inputs.iter().enumerate() {
            let mut dry = *input;
            if self.latency > 0 {
                dry.copy_from_slice(&self.history[channel * (self.latency + BLOCK_FRAMES)..][..BLOCK_FRAMES]);
            }
            for (frame, sample) in dry.iter_mut().enumerate() {
                *sample *= 1.0 - mix.at(frame);
            }
            for (target, share) in self.input_layout.route(channel, self.output_layout) {
                outputs[target].add_scaled(&dry, Ramp::steady(share));
            }
        }
    }
}

impl Processor for DryWet {
    fn process(&mut self, io: &mut Io<'_>) {
        self.effect.process(io);
        if self.latency > 0 {
            self.remember(io.input(0));
        }
        if io.automation(self.param).steady() != Some(1.0) {
            self.blend(io);
        }
    }

    fn tail(&self) -> Tail {
        match self.effect.tail() {
            Tail::Frames(frames) => Tail::Frames(frames.max(self.latency as u64)),
            endless => endless,
        }
    }

    fn has_pure_gain(&self) -> bool {
        self.effect.has_pure_gain()
    }

    fn plain_gain(&self, params: &[Ramp], controls: &[Ramp]) -> Option<Ramp> {
        if params[self.param] == Ramp::UNITY { self.effect.plain_gain(&params[..self.param], controls) } else { None }
    }

    fn loudest_input(&self) -> f32 {
        self.effect.loudest_input()
    }

    fn reset(&mut self) {
        self.effect.reset();
        self.history.fill(0.0);
    }

    fn place(&mut self, placement: &crate::voice::Placement, blocks: u32) {
        self.effect.place(placement, blocks);
    }
}
