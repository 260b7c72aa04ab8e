//! The chorus and the flanger, which add a sound to copies of itself whose delay sways.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use crate::sources::{Waveform, phase_step};
use crate::space::{LOUDEST_INPUT, Line, Ringing, Tap};

const LONGEST_DELAY_MS: f32 = 40.0;
const WIDEST_DEPTH_MS: f32 = 20.0;
/// The most that a change of a time bends the pitch. A quicker one would chirp.
const MAX_SLEW: f64 = 0.125;
/// Each channel sways a quarter of a cycle after the one before, which widens the sound.
const CHANNEL_LAG: u64 = 1 << 62;

/// Thickens a sound with two copies of it that drift in and out of tune: `(input + one + other) / √3`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chorus {
    rate_hz: f32,
    delay_ms: f32,
    depth_ms: f32,
}

impl Default for Chorus {
    fn default() -> Self {
        Self { rate_hz: 0.6, delay_ms: 15.0, depth_ms: 5.0 }
    }
}

impl Chorus {
    /// A gentle one.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// How often the delays sway, up to 20.
        rate_hz: f32,
        /// The shortest delay, up to 40.
        delay_ms: f32,
        /// How much longer the delays get, up to 20.
        depth_ms: f32,
    }
}

impl Node for Chorus {
    fn kind(&self) -> &str {
        "chorus"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        sway_params(self.rate_hz, self.delay_ms, self.depth_ms).into()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(SwayingDelay::new(Voicing::Chorus, setup)))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        SwayingDelay::bytes(setup)
    }
}

/// Sweeps a comb of notches through a sound: `(input + delayed) / 2`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flanger {
    rate_hz: f32,
    delay_ms: f32,
    depth_ms: f32,
    feedback: f32,
}

impl Default for Flanger {
    fn default() -> Self {
        Self { rate_hz: 0.25, delay_ms: 1.0, depth_ms: 3.0, feedback: 0.4 }
    }
}

impl Flanger {
    /// A slow one.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// How often the delay sways, up to 20.
        rate_hz: f32,
        /// The shortest delay, up to 40.
        delay_ms: f32,
        /// How much longer the delay gets, up to 20.
        depth_ms: f32,
        /// The share of the delayed sound that goes round again, from −0.95 to 0.95. It sharpens the comb.
        feedback: f32,
    }
}

impl Node for Flanger {
    fn kind(&self) -> &str {
        "flanger"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        let feedback = Param::new("feedback", self.feedback, -0.95..=0.95);
        sway_params(self.rate_hz, self.delay_ms, self.depth_ms).into_iter().chain([feedback]).collect()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(SwayingDelay::new(Voicing::Flanger, setup)))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        SwayingDelay::bytes(setup)
    }
}

fn sway_params(rate_hz: f32, delay_ms: f32, depth_ms: f32) -> [Param; 3] {
    [
        Param::new("rate_hz", rate_hz, 0.0..=20.0),
        Param::new("delay_ms", delay_ms, 0.0..=LONGEST_DELAY_MS),
        Param::new("depth_ms", depth_ms, 0.0..=WIDEST_DEPTH_MS),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Voicing {
    Chorus,
    Flanger,
}

/// Where the sway is on one frame. Its times are in frames.
#[derive(Clone, Copy, Default)]
struct Sway {
    phase: u64,
    shortest: f64,
    depth: f64,
}

impl Sway {
    /// The delay of a copy that is this far behind in the cycle.
    #[inline]
    fn tap(self, lag: u64) -> Tap {
        let swing = 0.5 + 0.5 * f64::from(Waveform::Sine.at(self.phase.wrapping_sub(lag)));
        Tap::new(self.shortest + self.depth * swing.clamp(0.0, 1.0))
    }
}

struct SwayingDelay {
    voicing: Voicing,
    lines: Vec<Line>,
    sway: Option<Sway>,
    ringing: Ringing,
    sample_rate: f64,
}

impl SwayingDelay {
    fn capacity(setup: &Setup) -> usize {
        ((LONGEST_DELAY_MS + WIDEST_DEPTH_MS) / 1000.0 * setup.sample_rate as f32) as usize + 2
    }

    fn bytes(setup: &Setup) -> usize {
        Line::bytes(Self::capacity(setup)) * setup.layout.channels()
    }

    fn new(voicing: Voicing, setup: &Setup) -> Self {
        let capacity = Self::capacity(setup);
        Self {
            voicing,
            lines: std::iter::repeat_with(|| Line::new(capacity)).take(setup.layout.channels()).collect(),
            sway: None,
            ringing: Ringing::new(capacity),
            sample_rate: setup.sample_rate.into(),
        }
    }

    fn advance(&mut self, io: &Io<'_>) -> [Sway; BLOCK_FRAMES] {
        let step = phase_step(f64::from(io.param(0).end) / self.sample_rate);
        let frames = |index: usize, frame: usize| f64::from(io.automation(index).at(frame)) * self.sample_rate / 1000.0;
        let mut sway = self.sway.unwrap_or(Sway { phase: 0, shortest: frames(1, 0), depth: frames(2, 0) });
        let sways = std::array::from_fn(|frame| {
            sway.shortest = frames(1, frame).clamp(sway.shortest - MAX_SLEW, sway.shortest + MAX_SLEW);
            sway.depth = frames(2, frame).clamp(sway.depth - MAX_SLEW, sway.depth + MAX_SLEW);
            sway.phase = sway.phase.wrapping_add(step);
            sway
        });
        self.sway = Some(sway);
        sways
    }
}

impl Processor for SwayingDelay {
    fn process(&mut self, io: &mut Io<'_>) {
        const HALF_CYCLE: u64 = 1 << 63;
        let sways = self.advance(io);
        let feedback = (self.voicing == Voicing::Flanger).then(|| io.automation(3));
        let mut peak = 0.0f32;
        for (channel, ((input, output), line)) in (0u64..).zip(io.channels().zip(&mut self.lines)) {
            let lag = channel.wrapping_mul(CHANNEL_LAG);
            line.reach(f64::from(u32::MAX));
            for (frame, sway) in sways.iter().enumerate() {
                let dry = input[frame];
                line.write(frame, dry);
                let wet = line.read(frame, &sway.tap(lag));
                if let Some(feedback) = feedback {
                    line.write(frame, flush(dry + wet * feedback.at(frame)));
                    output[frame] = (dry + wet) / 2.0;
                } else {
                    let other = line.read(frame, &sway.tap(lag.wrapping_add(HALF_CYCLE)));
                    output[frame] = (dry + wet + other) / 3f32.sqrt();
                }
                peak = peak.max(dry.abs()).max(wet.abs());
            }
            line.end_block();
        }
        self.ringing.note(peak);
    }

    fn tail(&self) -> Tail {
        self.ringing.tail()
    }

    fn reset(&mut self) {
        for line in &mut self.lines {
            line.keep(0);
        }
        self.sway = None;
        self.ringing.clear();
    }

    fn loudest_input(&self) -> f32 {
        LOUDEST_INPUT
    }
}
