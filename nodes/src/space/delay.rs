//! The delay node.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail};

use super::line::{Line, Tap};
use super::ring::Ringing;

const LONGEST_MS: f32 = 60_000.0;
const USUAL_MAX_MS: f32 = 2000.0;
/// The most frames that the time glides in a block, which bends the pitch by an eighth. Beyond that it crossfades.
const MAX_GLIDE: f64 = 16.0;
const CROSSFADE_SECONDS: f32 = 0.01;

/// An echo, without the dry signal. Its time may lie between frames, and on a whole one an echo is an exact copy.
///
/// An edge into its time bends the pitch, and so does a slow tween. When the time is set to jump, the two echoes crossfade.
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
            lines: std::iter::repeat_with(|| Line::new(capacity)).take(setup.layout.channels()).collect(),
            frames_per_ms,
            echo: Echo::default(),
            fade_per_block: BLOCK_FRAMES as f32 / (CROSSFADE_SECONDS * setup.sample_rate as f32),
        }))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        Line::bytes(self.capacity_frames(setup.sample_rate)) * setup.layout.channels()
    }
}

struct DelayProcessor {
    lines: Vec<Line>,
    frames_per_ms: f64,
    fade_per_block: f32,
    echo: Echo,
}

/// What lasts for as long as the delay rings.
#[derive(Default)]
struct Echo {
    /// `None` while it is silent.
    delay: Option<f64>,
    /// The echo that is fading out, and how much of it is left.
    old_delay: f64,
    old_share: f32,
    longest_delay: f64,
    /// Since anything audible was stored.
    quiet_frames: usize,
}

/// The delay on each frame of a block.
type Delays = [f64; BLOCK_FRAMES];

impl DelayProcessor {
    /// A time that is a whole number of frames, but for the rounding of its milliseconds, gives an exact copy.
    fn frames(&self, time_ms: f32) -> f64 {
        let frames = f64::from(time_ms) * self.frames_per_ms;
        if (frames - frames.round()).abs() <= frames * f64::from(f32::EPSILON) { frames.round() } else { frames }
    }

    /// Moves towards a time that has been set.
    fn follow(&mut self, time_ms: f32) -> Delays {
        let wanted = self.frames(time_ms);
        let echo = &mut self.echo;
        let start = echo.delay.unwrap_or(wanted);
        if (wanted - start).abs() <= MAX_GLIDE {
            let glide = (wanted - start) / BLOCK_FRAMES as f64;
            return std::array::from_fn(|frame| wanted - glide * (BLOCK_FRAMES - 1 - frame) as f64);
        } else if echo.old_share > 0.0 {
            return [start; BLOCK_FRAMES];
        }
        echo.old_delay = start;
        echo.old_share = 1.0;
        [wanted; BLOCK_FRAMES]
    }

    fn note_peak(&mut self, peak: f32) {
        let echo = &mut self.echo;
        echo.quiet_frames = if peak < Ringing::FLOOR { echo.quiet_frames + BLOCK_FRAMES } else { 0 };
        if echo.quiet_frames > echo.longest_delay as usize + BLOCK_FRAMES {
            // A longer time must not bring back what has been heard.
            for line in &mut self.lines {
                line.keep(echo.quiet_frames);
            }
            *echo = Echo::default();
        }
    }
}

impl Processor for DelayProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let was_silent = self.echo.delay.is_none();
        let delays = match io.is_modulated(0) {
            true => io.automation(0).to_block().map(|time_ms| self.frames(time_ms)),
            false => self.follow(io.param(0).end),
        };
        let echo = &mut self.echo;
        let feedback = io.automation(1);
        let old_share = Ramp::steady(echo.old_share).then((echo.old_share - self.fade_per_block).max(0.0));
        let old_tap = Tap::new(echo.old_delay);
        let steady_tap = delays.iter().all(|&delay| delay == delays[0]).then(|| Tap::new(delays[0]));
        echo.longest_delay = delays.iter().copied().fold(echo.longest_delay, f64::max);

        let mut peak = 0.0f32;
        for ((input, output), line) in io.channels().zip(&mut self.lines) {
            line.reach(echo.longest_delay);
            for (frame, (&dry, output)) in input.iter().zip(output.iter_mut()).enumerate() {
                line.write(frame, dry);
                let mut wet = match &steady_tap {
                    Some(tap) => line.read(frame, tap),
                    None => line.read(frame, &Tap::new(delays[frame])),
                };
                if old_share.start > 0.0 {
                    wet += (line.read(frame, &old_tap) - wet) * old_share.at(frame);
                }
                let stored = flush(dry + wet * feedback.at(frame));
                line.write(frame, stored);
                *output = wet;
                peak = peak.max(stored.abs());
            }
            line.end_block();
        }
        echo.delay = Some(delays[BLOCK_FRAMES - 1]);
        echo.old_share = old_share.end;
        if was_silent && peak < Ringing::FLOOR {
            self.echo = Echo::default();
        } else {
            self.note_peak(peak);
        }
    }

    fn tail(&self) -> Tail {
        if self.echo.delay.is_some() { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        for line in &mut self.lines {
            line.keep(0);
        }
        self.echo = Echo::default();
    }

    fn loudest_input(&self) -> f32 {
        super::LOUDEST_INPUT
    }
}
