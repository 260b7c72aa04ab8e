//! Runs fundsp's units as nodes.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use fundsp::MAX_BUFFER_SIZE;
use fundsp::audiounit::AudioUnit;
use fundsp::buffer::BufferVec;
use fundsp::math::AttoHash;
use serde::Serialize;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{BLOCK_FRAMES, Io, Layout, MAX_CHANNELS, Node, NodeError, Ports, Processor, Setup, Tail};

/// Any fundsp expression as a node. Its inputs and outputs are the channels of the node's main ports.
///
/// An expression can't be written to a file, so to use one in a scene, register a kind that builds it. Its bits may
/// differ between CPUs.
///
/// ```
/// use fundsp::prelude32::*;
///
/// let organ = tonegraph_nodes::Fundsp::new(organ_hz(220.0) * 0.2 >> lowpass_hz(1200.0, 1.0));
/// ```
#[derive(Clone, Serialize)]
pub struct Fundsp {
    #[serde(skip)]
    unit: Box<dyn AudioUnit>,
    /// Two expressions can't be compared, so each one that is wrapped counts as different.
    #[serde(skip)]
    identity: u64,
    tail_s: Option<f32>,
}

impl Fundsp {
    /// Wraps an expression. It runs all the time, unless you give its [`tail_s`](Self::tail_s).
    pub fn new(unit: impl AudioUnit + 'static) -> Self {
        static WRAPPED: AtomicU64 = AtomicU64::new(0);
        Self { unit: Box::new(unit), identity: WRAPPED.fetch_add(1, Ordering::Relaxed), tail_s: None }
    }

    tonegraph_graph::setters! {
        /// For how long an effect sounds after its input stops. After that it is skipped.
        tail_s: f32,
    }

    fn unit_at(&self, sample_rate: u32) -> Box<dyn AudioUnit> {
        let mut unit = self.unit.clone();
        unit.set_sample_rate(sample_rate.into());
        unit
    }
}

impl fmt::Debug for Fundsp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Fundsp({} in, {} out)", self.unit.inputs(), self.unit.outputs())
    }
}

impl Node for Fundsp {
    fn kind(&self) -> &str {
        "fundsp"
    }

    fn ports(&self) -> Ports {
        let output = Layout::with_channels(self.unit.outputs()).unwrap_or(Layout::Mono);
        Layout::with_channels(self.unit.inputs()).map_or(Ports::source(output), |input| Ports::converter(input, output))
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let inputs = self.unit.inputs();
        let outputs = self.unit.outputs();
        if outputs == 0 || inputs.max(outputs) > MAX_CHANNELS {
            return Err(format!(
                "it has {inputs} inputs and {outputs} outputs, and needs 1 to 64 outputs and at most 64 inputs"
            )
            .into());
        }
        crate::check_range("tail_s", self.tail_s.unwrap_or(0.0), 0.0..=3600.0)?;
        let mut unit = self.unit_at(setup.sample_rate);
        unit.ping(false, AttoHash::new(setup.seed));
        unit.allocate();
        let tail = match self.tail_s {
            Some(seconds) if inputs > 0 => Tail::Frames(seconds_to_frames(seconds.into(), setup.sample_rate)),
            _ => Tail::Endless,
        };
        Ok(Box::new(UnitProcessor { unit, inputs: BufferVec::new(inputs), outputs: BufferVec::new(outputs), tail }))
    }

    fn latency_frames(&self, sample_rate: u32) -> u32 {
        let is_effect = self.unit.inputs() > 0;
        is_effect.then(|| self.unit_at(sample_rate).latency()).flatten().map_or(0, |frames| frames.round() as u32)
    }

    fn fingerprint(&self) -> u64 {
        self.identity
    }
}

struct UnitProcessor {
    unit: Box<dyn AudioUnit>,
    inputs: BufferVec,
    outputs: BufferVec,
    tail: Tail,
}

impl Processor for UnitProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        for start in (0..BLOCK_FRAMES).step_by(MAX_BUFFER_SIZE) {
            for channel in 0..self.unit.inputs() {
                self.inputs.channel_f32_mut(channel).copy_from_slice(&io.input(0)[channel][start..][..MAX_BUFFER_SIZE]);
            }
            self.unit.process(MAX_BUFFER_SIZE, &self.inputs.buffer_ref(), &mut self.outputs.buffer_mut());
            for (channel, output) in io.output(0).iter_mut().enumerate() {
                output[start..][..MAX_BUFFER_SIZE].copy_from_slice(self.outputs.channel_f32(channel));
            }
        }
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn reset(&mut self) {
        self.unit.reset();
    }
}
