//! The phaser.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use crate::filters::prewarp;
use crate::sources::{Waveform, phase_step};

const MOST_STAGES: usize = 12;
/// The time constant with which the allpasses follow their frequency. A jump would click.
const SMOOTHING_S: f32 = 0.005;
/// Each channel sways a quarter of a cycle after the one before, which widens the sound.
const CHANNEL_LAG: u64 = 1 << 62;

/// Sweeps notches through a sound, one for each two stages: `(input + allpassed) / 2`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Phaser {
    rate_hz: f32,
    centre_hz: f32,
    depth_octaves: f32,
    feedback: f32,
    stages: u32,
}

impl Default for Phaser {
    fn default() -> Self {
        Self { rate_hz: 0.4, centre_hz: 800.0, depth_octaves: 1.5, feedback: 0.0, stages: 4 }
    }
}

impl Phaser {
    /// A slow one, with two notches.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// How often the notches sway, up to 20.
        rate_hz: f32,
        /// Where each stage turns the phase by a quarter, in the middle of the sway.
        centre_hz: f32,
        /// How far that sways each way, up to 4.
        depth_octaves: f32,
        /// The share of the allpassed sound that goes round again, from −0.9 to 0.9.
        feedback: f32,
        /// The number of first-order allpasses, from 2 to 12.
        stages: u32,
    }
}

impl Node for Phaser {
    fn kind(&self) -> &str {
        "phaser"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("rate_hz", self.rate_hz, 0.0..=20.0),
            Param::new("centre_hz", self.centre_hz, 20.0..=20_000.0),
            Param::new("depth_octaves", self.depth_octaves, 0.0..=4.0),
            Param::new("feedback", self.feedback, -0.9..=0.9),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("stages", self.stages as f32, 2.0..=MOST_STAGES as f32)?;
        Ok(Box::new(PhaserProcessor {
            stages: self.stages as usize,
            channels: vec![Channel::default(); setup.layout.channels()],
            phase: 0,
            sample_rate: setup.sample_rate as f32,
        }))
    }
}

#[derive(Clone, Default)]
struct Channel {
    states: [f32; MOST_STAGES],
    last_wet: f32,
    /// The share of its input that each stage's lowpass takes in a frame.
    coefficient: Option<f32>,
}

impl Channel {
    fn is_ringing(&self) -> bool {
        self.last_wet != 0.0 || self.states != [0.0; MOST_STAGES]
    }
}

struct PhaserProcessor {
    stages: usize,
    channels: Vec<Channel>,
    phase: u64,
    sample_rate: f32,
}

impl Processor for PhaserProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let cycles = f64::from(io.param(0).end) * BLOCK_FRAMES as f64 / f64::from(self.sample_rate);
        self.phase = self.phase.wrapping_add(phase_step(cycles));
        let centre_hz = io.param(1).end;
        let depth_octaves = io.param(2).end;
        let feedback = io.automation(3);
        let smoothing = (1.0 / (SMOOTHING_S * self.sample_rate)).min(1.0);
        for (number, ((input, output), channel)) in (0u64..).zip(io.channels().zip(&mut self.channels)) {
            let swing = Waveform::Sine.at(self.phase.wrapping_sub(number.wrapping_mul(CHANNEL_LAG)));
            let warped = prewarp(centre_hz * libm::exp2f(depth_octaves * swing), self.sample_rate);
            let goal = warped / (1.0 + warped);
            let mut coefficient = channel.coefficient.unwrap_or(goal);
            for frame in 0..BLOCK_FRAMES {
                coefficient += (goal - coefficient) * smoothing;
                let mut wet = input[frame] + channel.last_wet * feedback.at(frame);
                for state in &mut channel.states[..self.stages] {
                    let change = (wet - *state) * coefficient;
                    let low = *state + change;
                    *state = flush(low + change);
                    wet = 2.0 * low - wet;
                }
                channel.last_wet = flush(wet);
                output[frame] = (input[frame] + wet) / 2.0;
            }
            channel.coefficient = Some(coefficient);
        }
    }

    fn tail(&self) -> Tail {
        if self.channels.iter().any(Channel::is_ringing) { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.channels.fill(Channel::default());
        self.phase = 0;
    }
}
