//! The delay node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail};

use super::ring::{Ring, Ringing};

const LONGEST_MS: f32 = 60_000.0;
const USUAL_MAX_MS: f32 = 2000.0;
/// The most frames that the time glides in a block, which bends the pitch by an eighth. Beyond that it crossfades.
const MAX_GLIDE: f64 = 16.0;
const CROSSFADE_SECONDS: f32 = 0.01;

/// An echo, without the dry signal. A steady time is a whole number of frames, so one echo is an exact copy.
///
/// When the time changes slowly the pitch bends, as for a chorus. When it jumps, the two echoes crossfade.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Delay {
    time_ms: f32,
    feedback: f32,
    max_time_ms: Option<f32>,
}

impl Default for Delay {
    fn default() -> Self {
        Self::new(250.0)
    }
}

impl Delay {
    /// One echo.
    pub fn new(time_ms: f32) -> Self {
        Self { time_ms, feedback: 0.0, max_time_ms: None }
    }

    tonegraph_graph::setters! {
        /// Each further echo's amplitude against the one before, from −0.99 to 0.99.
        feedback: f32,
        /// The longest time that it can be set to. The default is 2 s, or its first time if that is longer.
        max_time_ms: f32,
    }

    fn capacity_frames(&self, sample_rate: u32) -> usize {
        (f64::from(self.capacity_ms()) * (f64::from(sample_rate) / 1000.0)).ceil() as usize
    }

    fn capacity_ms(&self) -> f32 {
        self.max_time_ms.unwrap_or(self.time_ms.max(USUAL_MAX_MS)).min(LONGEST_MS)
    }
}

impl Node for Delay {
    fn kind(&self) -> &str {
        "delay"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("time_ms", self.time_ms, 0.0..=self.capacity_ms()),
            Param::new("feedback", self.feedback, -0.99..=0.99),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("max_time_ms", self.max_time_ms.unwrap_or(0.0), 0.0..=LONGEST_MS)?;
        let frames_per_ms = f64::from(setup.sample_rate) / 1000.0;
        let capacity = self.capacity_frames(setup.sample_rate);
        Ok(Box::new(DelayProcessor {
            rings: vec![Ring::new(capacity); setup.layout.channels()],
            ringing: Ringing::new(capacity),
            frame: 0,
            frames_per_ms,
            delay: 0.0,
            old_delay: 0.0,
            old_share: 0.0,
            fade_per_block: BLOCK_FRAMES as f32 / (CROSSFADE_SECONDS * setup.sample_rate as f32),
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Ring::bytes(self.capacity_frames(setup.sample_rate)) * setup.layout.channels()
    }
}

struct DelayProcessor {
    rings: Vec<Ring>,
    ringing: Ringing,
    frame: usize,
    frames_per_ms: f64,
    delay: f64,
    /// The echo that is fading out, and how much of it is left.
    old_delay: f64,
    old_share: f32,
    fade_per_block: f32,
}

impl DelayProcessor {
    /// Moves towards the wanted time, and returns the delay that this block starts from.
    fn follow(&mut self, time_ms: Ramp) -> f64 {
        let exact = f64::from(time_ms.end) * self.frames_per_ms;
        let wanted = if time_ms.is_steady() { exact.round() } else { exact };
        if self.ringing.tail() == Tail::NONE {
            self.delay = wanted;
            self.old_share = 0.0;
        } else if (wanted - self.delay).abs() <= MAX_GLIDE {
            return std::mem::replace(&mut self.delay, wanted);
        } else if self.old_share == 0.0 {
            self.old_delay = self.delay;
            self.delay = wanted;
            self.old_share = 1.0;
        }
        self.delay
    }
}

impl Processor for DelayProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let start = self.follow(io.param(0));
        let feedback = io.param(1);
        let glide = (self.delay - start) / BLOCK_FRAMES as f64;
        let old_share = Ramp::steady(self.old_share).then((self.old_share - self.fade_per_block).max(0.0));
        let is_whole = glide == 0.0 && start.fract() == 0.0;
        let mut peak = 0.0f32;
        for ((input, output), ring) in io.channels().zip(&mut self.rings) {
            for (offset, (&dry, output)) in input.iter().zip(output.iter_mut()).enumerate() {
                let frame = self.frame.wrapping_add(offset);
                // The shortest delays read this very frame.
                ring.set(frame, dry);
                let mut wet = match is_whole {
                    true => ring.get(frame, start as usize),
                    false => ring.interpolate(frame, start + glide * (offset + 1) as f64),
                };
                if old_share.start > 0.0 {
                    wet += (ring.interpolate(frame, self.old_delay) - wet) * old_share.at(offset);
                }
                let stored = flush(dry + wet * feedback.at(offset));
                ring.set(frame, stored);
                *output = wet;
                peak = peak.max(stored.abs());
            }
        }
        self.old_share = old_share.end;
        self.frame = self.frame.wrapping_add(BLOCK_FRAMES);
        self.ringing.note(peak);
    }

    fn tail(&self) -> Tail {
        self.ringing.tail()
    }

    fn reset(&mut self) {
        self.rings.iter_mut().for_each(Ring::clear);
    }

    fn loudest_input(&self) -> f32 {
        super::LOUDEST_INPUT
    }
}
