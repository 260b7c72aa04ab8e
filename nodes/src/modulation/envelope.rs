//! The ADSR envelope.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

/// A control signal in straight lines: attack, decay, sustain and release.
///
/// A trigger at its event input `gate` starts it, from wherever it is, towards the trigger's value. A 0 releases it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Envelope {
    attack_ms: f32,
    decay_ms: f32,
    sustain: f32,
    release_ms: f32,
    depth: f32,
}

impl Default for Envelope {
    fn default() -> Self {
        Self { attack_ms: 10.0, decay_ms: 100.0, sustain: 0.7, release_ms: 200.0, depth: 1.0 }
    }
}

impl Envelope {
    /// An envelope with the default times.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The time to reach the peak.
        attack_ms: f32,
        /// The time from the peak to the sustain level.
        decay_ms: f32,
        /// The level that it holds, as a share of the peak.
        sustain: f32,
        /// The time to fall to 0.
        release_ms: f32,
        /// Scales the output, to the unit of what it drives.
        depth: f32,
    }
}

impl Node for Envelope {
    fn kind(&self) -> &str {
        "envelope"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::event("gate")).output(Port::control("out", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        let time = |name, value| Param::new(name, value, 0.0..=600_000.0);
        vec![
            time("attack_ms", self.attack_ms),
            time("decay_ms", self.decay_ms),
            Param::new("sustain", self.sustain, 0.0..=1.0),
            time("release_ms", self.release_ms),
            Param::new("depth", self.depth, -1e6..=1e6),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let frames_per_ms = f64::from(setup.sample_rate) / 1000.0;
        Ok(Box::new(EnvelopeProcessor { frames_per_ms, from: 0.0, peak: 0.0, elapsed: 0, level: 0.0 }))
    }
}

struct EnvelopeProcessor {
    frames_per_ms: f64,
    /// The level at the last trigger, that trigger's value, and the frames since.
    from: f32,
    peak: f32,
    elapsed: u64,
    level: f32,
}

impl EnvelopeProcessor {
    fn advance(&mut self, frames: usize, io: &Io<'_>) {
        self.elapsed += frames as u64;
        let [attack_ms, decay_ms, sustain, release_ms] = [0, 1, 2, 3].map(|index| io.param(index).end);
        let elapsed_ms = (self.elapsed as f64 / self.frames_per_ms) as f32;
        let line = |from: f32, to: f32, ms: f32, span: f32| if ms < span { from + (to - from) * ms / span } else { to };
        self.level = if self.peak == 0.0 {
            line(self.from, 0.0, elapsed_ms, release_ms)
        } else if elapsed_ms < attack_ms {
            line(self.from, self.peak, elapsed_ms, attack_ms)
        } else {
            line(self.peak, self.peak * sustain, elapsed_ms - attack_ms, decay_ms)
        };
    }
}

impl Processor for EnvelopeProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let mut frame = 0;
        for trigger in io.triggers(0) {
            self.advance(trigger.offset - frame, io);
            frame = trigger.offset;
            self.from = self.level;
            self.peak = trigger.value.max(0.0);
            self.elapsed = 0;
        }
        self.advance(BLOCK_FRAMES - frame, io);
        if self.peak == 0.0 && self.level == 0.0 {
            // A longer release must not bring back a note that has ended.
            self.from = 0.0;
        }
        io.set_control(0, self.level * io.param(4).end);
    }

    fn tail(&self) -> Tail {
        if self.peak == 0.0 && self.level == 0.0 { Tail::NONE } else { Tail::Endless }
    }

    fn reset(&mut self) {
        self.from = 0.0;
        self.peak = 0.0;
        self.level = 0.0;
    }
}
