//! The noise gate.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::{Automation, Block, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail, Width};

/// Turns its input down while the peaks of that input, or of `sidechain` if it has an edge, are under a threshold.
///
/// Every channel gets the same gain. While it is open, it passes its input to the bit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    threshold_db: f32,
    hysteresis_db: f32,
    attack_ms: f32,
    hold_ms: f32,
    release_ms: f32,
    floor_db: f32,
}

impl Default for Gate {
    fn default() -> Self {
        Self::new(-40.0)
    }
}

impl Gate {
    /// A gate that opens above this level.
    pub fn new(threshold_db: f32) -> Self {
        Self {
            threshold_db,
            hysteresis_db: 3.0,
            attack_ms: 2.0,
            hold_ms: 50.0,
            release_ms: 100.0,
            floor_db: f32::NEG_INFINITY,
        }
    }

    tonegraph_graph::setters! {
        /// How far under the threshold the peaks must fall for it to shut.
        hysteresis_db: f32,
        /// The time to open.
        attack_ms: f32,
        /// For how long it stays open after the last such peak.
        hold_ms: f32,
        /// The time to shut.
        release_ms: f32,
        /// The gain while it is shut.
        floor_db: f32,
    }
}

impl Node for Gate {
    fn kind(&self) -> &str {
        "gate"
    }

    fn ports(&self) -> Ports {
        Ports::effect().input(Port::audio("sidechain", Width::Engine))
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("threshold_db", self.threshold_db, -120.0..=24.0),
            Param::new("hysteresis_db", self.hysteresis_db, 0.0..=48.0),
            Param::new("attack_ms", self.attack_ms, 0.1..=10_000.0),
            Param::new("hold_ms", self.hold_ms, 0.0..=60_000.0),
            Param::new("release_ms", self.release_ms, 1.0..=60_000.0),
            Param::gain("floor_db", self.floor_db),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let frames_per_ms = setup.sample_rate as f32 / 1000.0;
        Ok(Box::new(GateProcessor { frames_per_ms, open_frames: 0, openness: 0.0 }))
    }
}

struct GateProcessor {
    frames_per_ms: f32,
    /// For how much longer it is held open.
    open_frames: u32,
    openness: f64,
}

impl Processor for GateProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let opening_level = db_to_amplitude(io.param(0).end);
        let closing_level = db_to_amplitude(io.param(0).end - io.param(1).end);
        let rise = f64::from(io.param(2).end * self.frames_per_ms).recip();
        let hold_frames = (io.param(3).end * self.frames_per_ms) as u32;
        let fall = f64::from(io.param(4).end * self.frames_per_ms).recip();
        let floor = io.automation(5);
        let key = io.input(usize::from(io.is_connected(1)));

        let mut gains = Block::SILENT;
        for (frame, gain) in gains.iter_mut().enumerate() {
            let peak = key.iter().fold(0.0f32, |peak, channel| peak.max(channel[frame].abs()));
            let level = if self.open_frames > 0 { closing_level } else { opening_level };
            self.open_frames = if peak > level { hold_frames + 1 } else { self.open_frames.saturating_sub(1) };
            self.openness = (self.openness + if self.open_frames > 0 { rise } else { -fall }).clamp(0.0, 1.0);
            // A curve with no corners, so that neither end of a move clicks.
            let shut = (1.0 - self.openness * self.openness * (3.0 - 2.0 * self.openness)) as f32;
            *gain = 1.0 - shut * (1.0 - floor.at(frame));
        }
        io.pass_through();
        for output in io.output(0) {
            Automation::Frames(&gains).scale(output);
        }
    }

    fn tail(&self) -> Tail {
        if self.openness > 0.0 { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.open_frames = 0;
        self.openness = 0.0;
    }
}
