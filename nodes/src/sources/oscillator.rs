//! The oscillator nodes.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{
    BLOCK_FRAMES, Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Registry, Setup, Tail,
};

use super::wavetable::Wavetable;
use super::{Waveform, phase_step};

/// A band-limited mono oscillator. Its kind is its waveform's name. Above the Nyquist frequency it is silent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Oscillator {
    #[serde(skip)]
    waveform: Waveform,
    frequency_hz: f32,
    gain_db: f32,
}

impl Default for Oscillator {
    fn default() -> Self {
        Self::sine(440.0)
    }
}

impl Oscillator {
    /// Any waveform.
    pub fn new(waveform: Waveform, frequency_hz: f32) -> Self {
        Self { waveform, frequency_hz, gain_db: 0.0 }
    }

    /// A sine wave.
    pub fn sine(frequency_hz: f32) -> Self {
        Self::new(Waveform::Sine, frequency_hz)
    }

    /// A triangle wave.
    pub fn triangle(frequency_hz: f32) -> Self {
        Self::new(Waveform::Triangle, frequency_hz)
    }

    /// A rising sawtooth.
    pub fn saw(frequency_hz: f32) -> Self {
        Self::new(Waveform::Saw, frequency_hz)
    }

    /// A square wave.
    pub fn square(frequency_hz: f32) -> Self {
        Self::new(Waveform::Square, frequency_hz)
    }

    tonegraph_graph::setters! {
        /// The level, where 0 swings between −1 and 1.
        gain_db: f32,
    }

    pub(crate) fn register(registry: &mut Registry) {
        for waveform in [Waveform::Sine, Waveform::Triangle, Waveform::Saw, Waveform::Square] {
            registry.register_with(waveform.name(), move |keys: Self| Self { waveform, ..keys });
        }
    }
}

impl Node for Oscillator {
    fn kind(&self) -> &str {
        self.waveform.name()
    }

    fn ports(&self) -> Ports {
        Ports::source(Layout::Mono)
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("frequency_hz", self.frequency_hz, 0.0..=1e6), Param::gain("gain_db", self.gain_db)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let tables = Wavetable::all_of(self.waveform);
        Ok(Box::new(OscillatorProcessor { tables, phase: 0, sample_rate: setup.sample_rate.into() }))
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct OscillatorProcessor {
    tables: &'static [Wavetable],
    phase: u64,
    sample_rate: f64,
}

impl Processor for OscillatorProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let cycles = [io.param(0).start, io.param(0).end].map(|hz| f64::from(hz) / self.sample_rate);
        let [start, end] = cycles.map(|cycles| f32::from(u8::from(cycles < 0.5)));
        let gain = io.param(1).times(Ramp { start, end });
        let phases = self.advance(cycles.map(|cycles| phase_step(cycles.min(0.499_999))));
        let [before, after] = cycles.map(|cycles| Wavetable::pick(self.tables, cycles));
        let output = &mut io.output(0)[0];
        if self.tables.is_empty() {
            output.0 = phases.map(|phase| Waveform::Sine.at(phase));
        } else {
            output.0 = phases.map(|phase| self.tables[after].at(phase));
        }
        if before != after {
            for (frame, (sample, phase)) in output.iter_mut().zip(phases).enumerate() {
                *sample = Ramp { start: self.tables[before].at(phase), end: *sample }.at(frame);
            }
        }
        output.scale(gain);
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }
}

impl OscillatorProcessor {
    /// Each frame's phase, while the step moves from `start` to `end`.
    fn advance(&mut self, [mut step, end]: [u64; 2]) -> [u64; BLOCK_FRAMES] {
        let change = (end as i64 - step as i64) / BLOCK_FRAMES as i64;
        std::array::from_fn(|_| {
            let phase = self.phase;
            step = step.wrapping_add_signed(change);
            self.phase = phase.wrapping_add(step);
            phase
        })
    }
}
