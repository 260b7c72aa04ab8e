//! The oscillator nodes.

use fearless_simd::{Level, Simd, dispatch};
use serde::{Deserialize, Serialize};
use tonegraph_graph::{
    Automation, BLOCK_FRAMES, Block, Io, Layout, Node, NodeError, Param, Ports, Processor, Ramp, Registry, Setup, Tail,
};

use super::Waveform;
use super::wavetable::Wavetable;
use crate::simd::level;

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
        vec![
            Param::new("frequency_hz", self.frequency_hz, 0.0..=1e6).through_zero(),
            Param::gain("gain_db", self.gain_db),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let tables = Wavetable::all_of(self.waveform);
        Ok(Box::new(OscillatorProcessor {
            tables,
            phase: 0,
            last: None,
            sample_rate: setup.sample_rate.into(),
            level: level(setup.simd),
        }))
    }

    fn follows_voice(&self) -> bool {
        true
    }

    fn may_hide_state(&self) -> bool {
        false
    }
}

struct OscillatorProcessor {
    tables: &'static [Wavetable],
    phase: u64,
    /// The table that the last block ended with, and whether it was under the Nyquist frequency.
    last: Option<Band>,
    sample_rate: f64,
    level: Level,
}

#[derive(Clone, Copy)]
struct Band {
    /// What it was chosen for.
    hz: f32,
    table: usize,
    is_audible: bool,
}

/// Each frame's phase, as a share of 2³².
type Phases = [u32; BLOCK_FRAMES];

impl Processor for OscillatorProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        dispatch!(self.level, simd => self.render(simd, io));
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }

    fn reset(&mut self) {
        self.phase = 0;
        self.last = None;
    }
}

impl OscillatorProcessor {
    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, io: &mut Io<'_>) {
        let voice = io.voice();
        let silent_frames = voice.start.map_or(0, |start| start.offset);
        let frequency = io.automation(0);
        let (phases, band) = match frequency.steady().filter(|_| voice.pitch.is_steady()) {
            Some(hz) => {
                let hz = hz * voice.pitch.end;
                (self.advance_steadily(hz, silent_frames), self.band(hz.abs(), hz.abs()))
            }
            None => {
                let mut hz = frequency.to_block();
                Automation::from(voice.pitch).scale(&mut hz);
                let lowest = hz.iter().fold(f32::INFINITY, |lowest, hz| lowest.min(hz.abs()));
                (self.advance(&hz, silent_frames), self.band(lowest, hz.peak()))
            }
        };
        let before = self.last.replace(band).unwrap_or(band);
        let gain = io.automation(1);
        let output = &mut io.output(0)[0];
        self.read(simd, band.table, &phases, output);
        if before.table != band.table {
            let mut old = Block::SILENT;
            self.read(simd, before.table, &phases, &mut old);
            for (frame, (sample, old)) in output.iter_mut().zip(old.0).enumerate() {
                *sample = Ramp { start: old, end: *sample }.at(frame);
            }
        }
        Automation::from(Ramp { start: before.is_audible.into(), end: band.is_audible.into() }).scale(output);
        gain.scale(output);
        output[..silent_frames].fill(0.0);
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, table: usize, phases: &Phases, output: &mut Block) {
        match self.tables.get(table) {
            Some(table) => table.read(simd, phases, output),
            None => {
                for (sample, &phase) in output.iter_mut().zip(phases) {
                    *sample = Waveform::Sine.at(u64::from(phase) << 32);
                }
            }
        }
    }

    /// That of a block whose frequency lies between these two.
    #[inline(always)]
    fn band(&self, lowest_hz: f32, hz: f32) -> Band {
        let table = match self.last {
            Some(last) if last.hz == hz => last.table,
            _ => Wavetable::pick(self.tables, f64::from(hz) / self.sample_rate),
        };
        Band { hz, table, is_audible: f64::from(lowest_hz) < self.sample_rate / 2.0 }
    }

    /// A negative frequency turns the phase backwards.
    #[inline(always)]
    fn step(&self, hz: f32) -> u64 {
        const CYCLE: f64 = (u64::MAX as u128 + 1) as f64;
        ((f64::from(hz) * (CYCLE / self.sample_rate)) as i64).cast_unsigned()
    }

    #[inline(always)]
    fn advance_steadily(&mut self, hz: f32, silent_frames: usize) -> Phases {
        let step = self.step(hz);
        let mut phases = [0; BLOCK_FRAMES];
        let mut phase = self.phase.wrapping_sub(step.wrapping_mul(silent_frames as u64));
        for top in &mut phases {
            *top = (phase >> 32) as u32;
            phase = phase.wrapping_add(step);
        }
        self.phase = phase;
        phases
    }

    #[inline(always)]
    fn advance(&mut self, hz: &Block, silent_frames: usize) -> Phases {
        let mut phases = [0; BLOCK_FRAMES];
        for (top, &hz) in phases.iter_mut().zip(hz.iter()).skip(silent_frames) {
            *top = (self.phase >> 32) as u32;
            self.phase = self.phase.wrapping_add(self.step(hz));
        }
        phases
    }
}
