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
    /// For each channel, the input of that many frames.
    history: Box<[f32]>,
}

impl DryWet {
    pub fn new(effect: Box<dyn Processor>, param: usize, ports: &Ports, latency: usize, setup: &Setup) -> Self {
        let input_layout = ports.inputs[0].width().resolve(setup.layout, setup.engine_layout);
        let output_layout = ports.outputs[0].width().resolve(setup.layout, setup.engine_layout);
        let samples = latency * input_layout.channels();
        Self { effect, param, input_layout, output_layout, latency, history: vec![0.0; samples].into() }
    }

    #[inline]
    fn remember(&mut self, inputs: &[Block]) {
        let fresh = self.latency.min(BLOCK_FRAMES);
        let kept = self.latency - fresh;
        for (channel, input) in inputs.iter().enumerate().filter(|_| fresh > 0) {
            let history = &mut self.history[channel * self.latency..][..self.latency];
            if kept > 0 {
                history.copy_within(fresh.., 0);
            }
            history[kept..].copy_from_slice(&input[BLOCK_FRAMES - fresh..]);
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
            let held = self.latency.min(BLOCK_FRAMES);
            let mut dry = Block::SILENT;
            dry[..held].copy_from_slice(&self.history[channel * self.latency..][..held]);
            dry[held..].copy_from_slice(&input[..BLOCK_FRAMES - held]);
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
        if io.automation(self.param).steady() != Some(1.0) {
            self.blend(io);
        }
        self.remember(io.input(0));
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

    fn can_only_delay(&self) -> bool {
        self.effect.can_only_delay()
    }

    fn only_delay(&mut self, params: &[Ramp], inputs: &[Block], peak: f32, outputs: &mut [Block]) -> bool {
        let is_done = params[self.param] == Ramp::UNITY && self.effect.only_delay(params, inputs, peak, outputs);
        if is_done {
            self.remember(inputs);
        }
        is_done
    }

    fn loudest_input(&self) -> f32 {
        self.effect.loudest_input()
    }

    fn reset(&mut self) {
        self.effect.reset();
        self.history.fill(0.0);
    }

    fn place(&mut self, part: usize, placement: &crate::voice::Placement, blocks: u32) {
        self.effect.place(part, placement, blocks);
    }
}
