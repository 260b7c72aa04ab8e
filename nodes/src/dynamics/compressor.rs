//! The compressor.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};
use tonegraph_graph::{Block, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail, Width};

use super::smoothing;

/// The gain is worked out once for this many frames, and moves in a straight line between.
const STEP_FRAMES: usize = 8;
/// A reduction below this counts as none.
const RESTING_DB: f32 = 1e-4;

/// Turns its input down when the peaks of that input, or of `sidechain` if it has an edge, pass a threshold.
///
/// The sidechain is measured in the engine's layout, as it would be heard. Every channel gets the same gain. The
/// control output `reduction_db` is 0 or negative.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Compressor {
    threshold_db: f32,
    ratio: f32,
    knee_db: f32,
    attack_ms: f32,
    release_ms: f32,
    makeup_db: f32,
}

impl Default for Compressor {
    fn default() -> Self {
        Self::new(-18.0, 4.0)
    }
}

impl Compressor {
    /// Above `threshold_db`, the output rises by 1 dB for every `ratio` dB.
    pub fn new(threshold_db: f32, ratio: f32) -> Self {
        Self { threshold_db, ratio, knee_db: 6.0, attack_ms: 10.0, release_ms: 100.0, makeup_db: 0.0 }
    }

    tonegraph_graph::setters! {
        /// The width of the bend around the threshold.
        knee_db: f32,
        /// The time to make 63% of a reduction.
        attack_ms: f32,
        /// The time to undo 63% of a reduction.
        release_ms: f32,
        /// A gain on the output.
        makeup_db: f32,
    }
}

impl Node for Compressor {
    fn kind(&self) -> &str {
        "compressor"
    }

    fn ports(&self) -> Ports {
        Ports::effect().input(Port::audio("sidechain", Width::Engine)).output(Port::control("reduction_db", 0.0))
    }

    fn params(&self) -> Vec<Param> {
        vec![
            Param::new("threshold_db", self.threshold_db, -120.0..=24.0),
            Param::new("ratio", self.ratio, 1.0..=1000.0),
            Param::new("knee_db", self.knee_db, 0.0..=48.0),
            Param::new("attack_ms", self.attack_ms, 0.0..=10_000.0),
            Param::new("release_ms", self.release_ms, 0.0..=60_000.0),
            Param::gain("makeup_db", self.makeup_db),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let sample_rate = setup.sample_rate as f32;
        Ok(Box::new(CompressorProcessor { sample_rate, held_db: 0.0, reduction_db: 0.0, gain: 1.0 }))
    }
}

struct CompressorProcessor {
    sample_rate: f32,
    /// The reduction that recent peaks ask for. It rises at once, so a steady tone settles on the curve exactly.
    held_db: f32,
    reduction_db: f32,
    gain: f32,
}

/// The compressor's curve.
pub(crate) fn reduction_db(over_db: f32, ratio: f32, knee_db: f32) -> f32 {
    let into_knee = over_db + knee_db / 2.0;
    let excess = match into_knee {
        ..=0.0 => 0.0,
        _ if into_knee < knee_db => into_knee * into_knee / (2.0 * knee_db),
        _ => over_db,
    };
    excess * (1.0 - 1.0 / ratio)
}

impl Processor for CompressorProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let [threshold_db, ratio, knee_db, attack_ms, release_ms] = [0, 1, 2, 3, 4].map(|index| io.param(index).end);
        let [attack, release] = [attack_ms, release_ms].map(|ms| smoothing(ms, STEP_FRAMES, self.sample_rate));
        let key = io.input(usize::from(io.is_connected(1)));
        let mut gains = Block::SILENT;
        for (step, gains) in gains.as_chunks_mut::<STEP_FRAMES>().0.iter_mut().enumerate() {
            let samples = key.iter().flat_map(|channel| &channel[step * STEP_FRAMES..][..STEP_FRAMES]);
            let peak = samples.fold(0.0f32, |peak, sample| peak.max(sample.abs()));
            let wanted = reduction_db(amplitude_to_db(peak) - threshold_db, ratio, knee_db);
            self.held_db = wanted.max(self.held_db + (wanted - self.held_db) * release);
            self.reduction_db += (self.held_db - self.reduction_db) * attack;
            if self.held_db.max(self.reduction_db) < RESTING_DB {
                self.held_db = 0.0;
                self.reduction_db = 0.0;
            }
            let before = std::mem::replace(&mut self.gain, db_to_amplitude(-self.reduction_db));
            *gains =
                std::array::from_fn(|frame| before + (self.gain - before) * (frame + 1) as f32 / STEP_FRAMES as f32);
        }
        io.automation(5).scale(&mut gains);
        for (input, output) in io.channels() {
            output.0 = std::array::from_fn(|frame| input[frame] * gains[frame]);
        }
        io.set_control(0, -self.reduction_db);
    }

    fn tail(&self) -> Tail {
        if self.reduction_db > 0.0 { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.held_db = 0.0;
        self.reduction_db = 0.0;
        self.gain = 1.0;
    }
}
