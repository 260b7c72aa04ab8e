//! The noise node.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Layout, Node, NodeError, Param, Ports, Processor, Setup, Tail, random};

/// Leaves room for the peaks of the darker colours.
const RMS: f64 = 0.2;

/// How a noise's power is spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Colour {
    /// Evenly.
    #[default]
    White,
    /// Falling by 3 dB an octave.
    Pink,
    /// Falling by 6 dB an octave.
    Brown,
}

tonegraph_graph::deserialize_in_any_case!(Colour: White, Pink, Brown);

/// Mono noise, seeded by the engine's seed and the node's name. In a voice, each play has a seed of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    #[serde(alias = "color")]
    colour: Colour,
    gain_db: f32,
}

impl Noise {
    /// Noise of one colour.
    pub fn new(colour: Colour) -> Self {
        Self { colour, gain_db: 0.0 }
    }

    tonegraph_graph::setters! {
        /// The level, where 0 is an RMS of 0.2 for every colour.
        gain_db: f32,
    }

    /// One-pole lowpasses, as a pole and an input gain each, whose sum has the colour's slope.
    fn lowpasses(&self, sample_rate: f64) -> Vec<(f64, f64)> {
        let pole = |corner_hz: f64| libm::exp(-TAU * corner_hz / sample_rate);
        match self.colour {
            Colour::White => vec![(0.0, 1.0)],
            Colour::Brown => vec![(pole(15.0), 1.0)],
            Colour::Pink => std::iter::successors(Some(sample_rate), |corner_hz| Some(corner_hz / 3.0))
                .take_while(|&corner_hz| corner_hz > 2.0)
                .map(|corner_hz| (pole(corner_hz), (1.0 - pole(corner_hz)) / corner_hz.sqrt()))
                .collect(),
        }
    }
}

impl Node for Noise {
    fn kind(&self) -> &str {
        "noise"
    }

    fn ports(&self) -> Ports {
        Ports::source(Layout::Mono)
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        const UNIFORM_POWER: f64 = 1.0 / 12.0;
        let filters = self.lowpasses(setup.sample_rate.into());
        let energy: f64 = filters.iter().flat_map(|a| filters.iter().map(|b| a.1 * b.1 / (1.0 - a.0 * b.0))).sum();
        let scale = RMS / (energy * UNIFORM_POWER).sqrt();
        let lowpass =
            |&(pole, gain): &(f64, f64)| Lowpass { pole: pole as f32, gain: (gain * scale) as f32, last: 0.0 };
        Ok(Box::new(NoiseProcessor { lowpasses: filters.iter().map(lowpass).collect(), seed: setup.seed, drawn: 0 }))
    }

    fn follows_voice(&self) -> bool {
        true
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct Lowpass {
    pole: f32,
    gain: f32,
    last: f32,
}

struct NoiseProcessor {
    lowpasses: Vec<Lowpass>,
    seed: u64,
    drawn: u64,
}

impl Processor for NoiseProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let gain = io.automation(0);
        let start = io.voice().start;
        if let Some(start) = start {
            self.seed = start.seed;
            self.drawn = start.elapsed_frames as u64;
        }
        let output = &mut io.output(0)[0];
        for sample in &mut output[start.map_or(0, |start| start.offset)..] {
            let white = random::unit(self.seed, self.drawn) - 0.5;
            self.drawn += 1;
            for lowpass in &mut self.lowpasses {
                lowpass.last = lowpass.last * lowpass.pole + white * lowpass.gain;
                *sample += lowpass.last;
            }
        }
        gain.scale(output);
    }

    fn reset(&mut self) {
        self.drawn = 0;
        for lowpass in &mut self.lowpasses {
            lowpass.last = 0.0;
        }
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }
}
