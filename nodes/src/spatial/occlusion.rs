//! What a wall does to a voice, as a node.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::{Course, Placement};
use tonegraph_graph::{Block, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use crate::space::Ringing;
use crate::voice::{FilterStage, LoneVoice};

/// A change of the world's settings comes at a stroke, and is followed over this many blocks.
const SETTLING_BLOCKS: u32 = 4;

/// The pole of a one-pole lowpass, from 1 / cutoff². Those add up when filters are in series, and 0 gives no filter.
#[inline]
pub fn pole(inverse_square_hz: f32, sample_rate: f32) -> f32 {
    let twice = 2.0 * inverse_square_hz * (sample_rate / TAU) * (sample_rate / TAU);
    twice / (twice + 1.0 + (2.0 * twice + 1.0).sqrt())
}

/// Turns its input down and dulls it, by the world's `occlusion_db` and `occlusion_hz`, as a wall does to a voice.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Occlusion {
    amount: f32,
}

impl Default for Occlusion {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Occlusion {
    /// From 0, in the clear, to 1, wholly hidden.
    pub fn new(amount: f32) -> Self {
        Self { amount }
    }
}

impl Node for Occlusion {
    fn kind(&self) -> &str {
        "occlusion"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("amount", self.amount, 0.0..=1.0)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(OcclusionProcessor {
            voice: LoneVoice::new(&[&FilterStage::Occlusion], setup.layout, setup.layout, setup)?,
            course: None,
            is_ringing: false,
            sample_rate: setup.sample_rate as f32,
        }))
    }

    fn memory_bytes(&self, _: &Setup) -> usize {
        LoneVoice::BYTES
    }
}

struct OcclusionProcessor {
    voice: LoneVoice,
    /// With the placement that it is heading for.
    course: Option<(Course, Placement)>,
    is_ringing: bool,
    sample_rate: f32,
}

impl Processor for OcclusionProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let amount = io.param(0);
        let full = io.parts.engine.occlusion;
        let dullness = amount.end / full.cutoff_hz;
        let wanted = Placement {
            direct: db_to_amplitude(amount.end * full.gain_db),
            occlusion: pole(dullness * dullness, self.sample_rate),
            ..Placement::DIRECT
        };
        let (course, goal) = self.course.get_or_insert((Course::steady(wanted), wanted));
        if wanted != *goal {
            *goal = wanted;
            course.head_for(goal, if amount.is_steady() { SETTLING_BLOCKS } else { 1 });
        }
        course.advance();

        let gain = course.ramp(|placement| placement.direct);
        let inputs = io.input(0);
        let outputs = io.output(0);
        self.voice.run(course, inputs, |channel, filtered| outputs[channel].add_scaled(filtered, gain));
        self.is_ringing = outputs.iter().map(Block::peak).any(|peak| peak >= Ringing::FLOOR);
    }

    fn tail(&self) -> Tail {
        if self.is_ringing { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.voice.reset();
        self.course = None;
        self.is_ringing = false;
    }
}
