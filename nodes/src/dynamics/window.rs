//! The sliding window of a mix with a high dynamic range.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};
use tonegraph_graph::{
    Automation, BLOCK_FRAMES, Block, Io, Node, NodeError, Param, Port, Ports, Processor, Ramp, Reading, Setup, Tail,
};

use super::smoothing;

/// The gain never falls in fewer frames. What gets by meanwhile is left to the limiter.
const SHORTEST_ATTACK_FRAMES: usize = 16;
/// A peak this near the top of the window keeps it there.
const NEAR_THE_TOP_DB: f32 = 0.1;
const RESTING_DB: f32 = 0.01;

/// Turns a mix down by as much as its loudest sound is above full scale, so that quieter sounds give way to that one.
///
/// The control input `key` is that sound's peak, as an amplitude. It slides no further than the mix needs, and a mix
/// whose key stays within full scale passes to the bit. The control output `reduction_db` is 0 or negative.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HdrWindow {
    hold_ms: f32,
    release_ms: f32,
    range_db: f32,
}

impl Default for HdrWindow {
    fn default() -> Self {
        Self { hold_ms: 50.0, release_ms: 120.0, range_db: 60.0 }
    }
}

impl HdrWindow {
    /// Its kind.
    #[doc(hidden)]
    pub const KIND: &str = "hdr_window";

    /// One with the default times.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// For how long it stays up after a peak.
        hold_ms: f32,
        /// The time to slide 63% of the way back, in decibels.
        release_ms: f32,
        /// The furthest that it slides.
        range_db: f32,
    }
}

impl Node for HdrWindow {
    fn kind(&self) -> &str {
        Self::KIND
    }

    fn ports(&self) -> Ports {
        Ports::effect().input(Port::control("key", 0.0)).output(Port::control("reduction_db", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("hold_ms", self.hold_ms, 0.0..=10_000.0),
            Param::new("release_ms", self.release_ms, 1.0..=60_000.0),
            Param::new("range_db", self.range_db, 0.0..=120.0),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(WindowProcessor { sample_rate: setup.sample_rate as f32, top_db: 0.0, held_frames: 0 }))
    }
}

struct WindowProcessor {
    sample_rate: f32,
    /// How far above full scale the top of the window is.
    top_db: f32,
    held_frames: usize,
}

impl WindowProcessor {
    fn slide(&mut self, wanted_db: f32, io: &Io<'_>) {
        self.held_frames = if wanted_db > self.top_db - NEAR_THE_TOP_DB { 0 } else { self.held_frames + BLOCK_FRAMES };
        if self.held_frames as f32 > io.param(0).end * self.sample_rate / 1000.0 {
            self.top_db -= self.top_db * smoothing(io.param(1).end, BLOCK_FRAMES, self.sample_rate);
        }
        self.top_db = self.top_db.max(wanted_db);
        if self.top_db < RESTING_DB {
            self.top_db = 0.0;
        }
    }
}

impl Processor for WindowProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let inputs = io.input(0);
        // A sound that its bus has turned down, or that is panned to the middle, needs less room.
        let peak = inputs.iter().map(Block::peak).fold(0.0, f32::max).min(io.control(0).end);
        let wanted_db = if peak > 1.0 { amplitude_to_db(peak).min(io.param(2).end) } else { f32::NEG_INFINITY };
        let start = db_to_amplitude(-self.top_db);
        self.slide(wanted_db, io);
        let end = db_to_amplitude(-self.top_db);

        let is_over = |frame: &usize| end < start && inputs.iter().any(|channel| channel[*frame].abs() * start > 1.0);
        let frames = (0..BLOCK_FRAMES).find(is_over).unwrap_or(BLOCK_FRAMES).max(SHORTEST_ATTACK_FRAMES);
        let gain = |frame: usize| end - (end - start) * (frames.saturating_sub(frame + 1) as f32 / frames as f32);
        let gains = Block(std::array::from_fn(gain));
        io.pass_through();
        for output in io.output(0) {
            Automation::Frames(&gains).scale(output);
        }
        io.set_control(0, 0.0 - self.top_db);
        io.report(Reading::of_value(0.0 - self.top_db, self.top_db > 0.0));
    }

    fn has_pure_gain(&self) -> bool {
        true
    }

    fn plain_gain(&self, _: &[Ramp], controls: &[Ramp]) -> Option<Ramp> {
        (self.top_db == 0.0 && controls[0].end <= 1.0).then_some(Ramp::UNITY)
    }

    fn tail(&self) -> Tail {
        if self.top_db > 0.0 { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.top_db = 0.0;
        self.held_frames = 0;
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
