//! A closure as an effect.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::{Automation, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

/// An effect that is a closure from one sample, and the parameters' values on its frame, to another.
///
/// Each channel of each voice has its own copy of the closure, with whatever that has captured. It is `Copy`, so that a
/// fresh one costs no allocation.
///
/// ```
/// let mut last = 0.0;
/// let smear = tonegraph_nodes::SampleEffect::new("smear", move |sample, params| {
///     last = sample + params[0] * (last - sample);
///     last
/// });
/// let smear = smear.param("amount", 0.9, 0.0..=0.99).tail_s(0.05);
/// ```
#[derive(Clone, Serialize)]
#[serde(bound = "")]
pub struct SampleEffect<F> {
    #[serde(skip)]
    kind: String,
    #[serde(skip)]
    process: F,
    #[serde(skip)]
    params: Vec<Param>,
    #[serde(skip)]
    tail_s: f32,
    #[serde(skip)]
    identity: u64,
}

impl<F: FnMut(f32, &[f32]) -> f32 + Copy + Send + Sync + 'static> SampleEffect<F> {
    /// An effect that dumps and events call `kind`. Silence must give silence, once its tail has passed.
    pub fn new(kind: &str, process: F) -> Self {
        Self { kind: kind.into(), process, params: Vec::new(), tail_s: 0.0, identity: super::new_identity() }
    }

    /// Adds a parameter. The closure gets them in this order.
    pub fn param(mut self, name: &'static str, value: f32, range: RangeInclusive<f32>) -> Self {
        self.params.push(Param::new(name, value, range));
        self
    }

    tonegraph_graph::setters! {
        /// For how long it sounds after its input stops.
        tail_s: f32,
    }
}

impl<F> fmt::Debug for SampleEffect<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SampleEffect").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl<F: FnMut(f32, &[f32]) -> f32 + Copy + Send + Sync + 'static> Node for SampleEffect<F> {
    fn kind(&self) -> &str {
        &self.kind
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        self.params.clone()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("tail_s", self.tail_s, 0.0..=3600.0)?;
        Ok(Box::new(ClosureProcessor {
            fresh: self.process,
            channels: vec![self.process; setup.layout.channels()],
            values: vec![0.0; self.params.len()],
            tail: Tail::Frames(seconds_to_frames(self.tail_s.into(), setup.sample_rate)),
        }))
    }

    fn fingerprint(&self) -> u64 {
        self.identity
    }
}

struct ClosureProcessor<F> {
    fresh: F,
    channels: Vec<F>,
    values: Vec<f32>,
    tail: Tail,
}

impl<F: FnMut(f32, &[f32]) -> f32 + Copy + Send + 'static> Processor for ClosureProcessor<F> {
    fn process(&mut self, io: &mut Io<'_>) {
        let is_steady =
            (0..self.values.len()).map(|index| io.automation(index)).all(|value| Automation::steady(value).is_some());
        for (channel, process) in self.channels.iter_mut().enumerate() {
            let mut samples = io.input(0)[channel];
            for (frame, sample) in samples.iter_mut().enumerate() {
                if frame == 0 || !is_steady {
                    for (index, value) in self.values.iter_mut().enumerate() {
                        *value = io.automation(index).at(frame);
                    }
                }
                *sample = process(*sample, &self.values);
            }
            io.output(0)[channel] = samples;
        }
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn reset(&mut self) {
        self.channels.fill(self.fresh);
    }
}
