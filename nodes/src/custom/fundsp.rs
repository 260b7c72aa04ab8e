//! Runs fundsp's units as nodes.

use std::fmt;
use std::ops::RangeInclusive;

use fundsp::MAX_BUFFER_SIZE;
use fundsp::audiounit::AudioUnit;
use fundsp::buffer::BufferVec;
use fundsp::math::AttoHash;
use serde::Serialize;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{BLOCK_FRAMES, Io, Layout, MAX_CHANNELS, Node, NodeError, Param, Ports, Processor, Setup, Tail};

/// A source with a length fades out over its last this long.
const FADE_S: f64 = 0.005;

/// Any fundsp expression as a node. Its inputs and outputs are the channels of the node's main ports.
///
/// Its last inputs can be parameters instead. To use it in a scene or a capture, register it by name. Its bits may differ
/// between CPUs.
///
/// ```
/// use fundsp::prelude32::*;
///
/// let organ = tonegraph_nodes::Fundsp::new((organ() * 0.2 | pass()) >> lowpass_q(1.0))
///     .param("hz", 220.0, 20.0..=2000.0)
///     .param("cutoff_hz", 1200.0, 20.0..=20_000.0);
/// ```
#[derive(Clone, Serialize)]
pub struct Fundsp {
    #[serde(skip)]
    unit: Box<dyn AudioUnit>,
    #[serde(skip)]
    identity: u64,
    #[serde(skip)]
    kind: String,
    #[serde(skip)]
    params: Vec<Param>,
    tail_s: Option<f32>,
    length_s: Option<f32>,
}

impl Fundsp {
    /// Wraps an expression. It runs all the time, unless you give its [`tail_s`](Self::tail_s) or its [`length_s`](Self::length_s).
    pub fn new(unit: impl AudioUnit + 'static) -> Self {
        Self {
            unit: Box::new(unit),
            identity: super::new_identity(),
            kind: "fundsp".into(),
            params: Vec::new(),
            tail_s: None,
            length_s: None,
        }
    }

    /// Makes a parameter of an input. With `n` parameters, they are the expression's last `n` inputs, in this order.
    pub fn param(mut self, name: &'static str, value: f32, range: RangeInclusive<f32>) -> Self {
        self.params.push(Param::new(name, value, range));
        self
    }

    /// Sets its kind, which is what dumps and captures call it.
    pub fn named(self, kind: &str) -> Self {
        Self { kind: kind.into(), ..self }
    }

    tonegraph_graph::setters! {
        /// For how long an effect sounds after its input stops. After that it is skipped.
        tail_s: f32,
        /// For how long a source sounds. It then ends with a short fade, and so does a voice that it is the source of.
        length_s: f32,
    }

    fn audio_inputs(&self) -> usize {
        self.unit.inputs().saturating_sub(self.params.len())
    }

    fn unit_at(&self, sample_rate: u32) -> Box<dyn AudioUnit> {
        let mut unit = self.unit.clone();
        unit.set_sample_rate(sample_rate.into());
        unit
    }

    fn check(&self) -> Result<(), NodeError> {
        let inputs = self.unit.inputs();
        let outputs = self.unit.outputs();
        if outputs == 0 || self.audio_inputs().max(outputs) > MAX_CHANNELS {
            let need = "and needs 1 to 64 outputs and at most 64 inputs";
            return Err(format!("it has {inputs} inputs and {outputs} outputs, {need}").into());
        } else if inputs < self.params.len() {
            let params = self.params.len();
            return Err(format!("each of its {params} parameters needs an input, and it has {inputs}").into());
        }
        crate::check_range("tail_s", self.tail_s.unwrap_or(0.0), 0.0..=3600.0)?;
        crate::check_range("length_s", self.length_s.unwrap_or(0.0), 0.0..=3600.0)
    }
}

impl fmt::Debug for Fundsp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Fundsp({} in, {} out)", self.unit.inputs(), self.unit.outputs())
    }
}

impl Node for Fundsp {
    fn kind(&self) -> &str {
        &self.kind
    }

    fn ports(&self) -> Ports {
        let output = Layout::with_channels(self.unit.outputs()).unwrap_or(Layout::Mono);
        Layout::with_channels(self.audio_inputs())
            .map_or(Ports::source(output), |input| Ports::converter(input, output))
    }

    fn params(&self) -> Vec<Param> {
        self.params.clone()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        self.check()?;
        let mut unit = self.unit_at(setup.sample_rate);
        unit.ping(false, AttoHash::new(setup.seed));
        unit.allocate();
        let frames = |seconds: f32| seconds_to_frames(seconds.into(), setup.sample_rate);
        let is_effect = self.audio_inputs() > 0;
        Ok(Box::new(UnitProcessor {
            inputs: BufferVec::new(unit.inputs()),
            outputs: BufferVec::new(unit.outputs()),
            unit,
            audio_inputs: self.audio_inputs(),
            tail: self.tail_s.filter(|_| is_effect).map_or(Tail::Endless, |seconds| Tail::Frames(frames(seconds))),
            length: self.length_s.filter(|_| !is_effect).map(frames),
            fade_frames: (FADE_S * f64::from(setup.sample_rate)) as f32,
            elapsed: 0,
        }))
    }

    fn latency_frames(&self, sample_rate: u32) -> u32 {
        let is_effect = self.audio_inputs() > 0;
        is_effect.then(|| self.unit_at(sample_rate).latency()).flatten().map_or(0, |frames| frames.round() as u32)
    }

    fn length_s(&self, _: &[f32], pitch: f32) -> Option<f64> {
        Some(f64::from(self.length_s? / pitch))
    }

    fn fingerprint(&self) -> u64 {
        self.identity
    }
}

struct UnitProcessor {
    unit: Box<dyn AudioUnit>,
    audio_inputs: usize,
    inputs: BufferVec,
    outputs: BufferVec,
    tail: Tail,
    length: Option<u64>,
    fade_frames: f32,
    elapsed: u64,
}

impl Processor for UnitProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        if let Some(start) = io.voice().start {
            self.unit.ping(false, AttoHash::new(start.seed));
            self.unit.reset();
            self.elapsed = start.elapsed_frames as u64;
        }
        for start in (0..BLOCK_FRAMES).step_by(MAX_BUFFER_SIZE) {
            for channel in 0..self.unit.inputs() {
                let samples = match channel.checked_sub(self.audio_inputs) {
                    Some(param) => io.automation(param).to_block(),
                    None => io.input(0)[channel],
                };
                self.inputs.channel_f32_mut(channel).copy_from_slice(&samples[start..][..MAX_BUFFER_SIZE]);
            }
            self.unit.process(MAX_BUFFER_SIZE, &self.inputs.buffer_ref(), &mut self.outputs.buffer_mut());
            for (channel, output) in io.output(0).iter_mut().enumerate() {
                output[start..][..MAX_BUFFER_SIZE].copy_from_slice(self.outputs.channel_f32(channel));
            }
        }
        if let Some(length) = self.length {
            for output in io.output(0) {
                for (frame, sample) in (self.elapsed..).zip(output.iter_mut()) {
                    *sample *= (length.saturating_sub(frame) as f32 / self.fade_frames).min(1.0);
                }
            }
        }
        self.elapsed += BLOCK_FRAMES as u64;
    }

    fn tail(&self) -> Tail {
        if self.length.is_some_and(|length| self.elapsed >= length) { Tail::NONE } else { self.tail }
    }

    fn reset(&mut self) {
        self.unit.reset();
        self.elapsed = 0;
    }
}
