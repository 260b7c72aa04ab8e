//! A trapezoidal state-variable filter, after Andrew Simper. Unlike a biquad, it stays quiet and stable under a sweep.

use std::f32::consts::PI;

use fearless_simd::{Level, Simd, dispatch};
use smallvec::{SmallVec, smallvec};
use tonegraph_graph::units::{db_to_amplitude, flush};
use tonegraph_graph::{Automation, BLOCK_FRAMES, Block, Ramp, Setup};

use super::steady::SteadyFilter;
use crate::simd::level;
use crate::sources::sine;

pub(super) const FREQUENCIES: std::ops::RangeInclusive<f32> = 1.0..=1e6;
pub(super) const QS: std::ops::RangeInclusive<f32> = 0.025..=100.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Response {
    #[default]
    Lowpass,
    Highpass,
    Bandpass,
    Notch,
    Allpass,
    Bell,
    LowShelf,
    HighShelf,
}

/// What is safe to interpolate: every value in between is a stable filter too.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub frequency: f32,
    pub damping: f32,
    /// The shares of the input, the bandpass and the lowpass.
    pub mix: [f32; 3],
}

/// The frequency in hertz, the Q and the gain in decibels.
type Settings = [f32; 3];

impl Shape {
    /// `a` is the square root of the gain.
    #[inline(always)]
    fn new(response: Response, hz: f32, q: f32, a: f32, sample_rate: f32) -> Self {
        let g = prewarp(hz, sample_rate);
        let k = 1.0 / q;
        let (frequency, damping, mix) = match response {
            Response::Lowpass => (g, k, [0.0, 0.0, 1.0]),
            Response::Highpass => (g, k, [1.0, -k, -1.0]),
            Response::Bandpass => (g, k, [0.0, k, 0.0]),
            Response::Notch => (g, k, [1.0, -k, 0.0]),
            Response::Allpass => (g, k, [1.0, -2.0 * k, 0.0]),
            Response::Bell => (g, k / a, [1.0, k / a * (a * a - 1.0), 0.0]),
            Response::LowShelf => (g / a.sqrt(), k, [1.0, k * (a - 1.0), a * a - 1.0]),
            Response::HighShelf => (g * a.sqrt(), k, [a * a, k * (1.0 - a) * a, 1.0 - a * a]),
        };
        Self { frequency, damping, mix }
    }

    #[inline(always)]
    fn between(self, next: Self, frame: usize) -> Self {
        let at = |start: f32, end: f32| Ramp { start, end }.at(frame);
        Self {
            frequency: at(self.frequency, next.frequency),
            damping: at(self.damping, next.damping),
            mix: std::array::from_fn(|index| at(self.mix[index], next.mix[index])),
        }
    }

    #[inline(always)]
    fn tick(self, [band_state, low_state]: &mut [f32; 2], input: f32) -> f32 {
        let a1 = 1.0 / (1.0 + self.frequency * (self.frequency + self.damping));
        let a2 = self.frequency * a1;
        let drive = input - *low_state;
        let band = a1 * *band_state + a2 * drive;
        let low = *low_state + a2 * *band_state + self.frequency * a2 * drive;
        *band_state = 2.0 * band - *band_state;
        *low_state = 2.0 * low - *low_state;
        flush(self.mix[0] * input + self.mix[1] * band + self.mix[2] * low)
    }
}

/// A cutoff as a trapezoidal integrator's gain. One above the Nyquist frequency is clamped.
#[inline(always)]
pub(crate) fn prewarp(hz: f32, sample_rate: f32) -> f32 {
    let cycles = (hz / sample_rate).min(0.49);
    sine(PI * cycles) / sine(PI * (0.5 - cycles))
}

/// One filter for every channel of a signal.
#[derive(Clone)]
pub(crate) struct Section {
    response: Response,
    sample_rate: f32,
    /// The settings that `steady` was made from.
    settings: Settings,
    steady: SteadyFilter,
    states: SmallVec<[[f32; 2]; 2]>,
    level: Level,
}

impl Section {
    pub fn new(response: Response, setup: &Setup) -> Self {
        Self {
            response,
            sample_rate: setup.sample_rate as f32,
            settings: [f32::NAN; 3],
            steady: SteadyFilter::default(),
            states: smallvec![[0.0; 2]; setup.layout.channels()],
            level: level(setup.simd),
        }
    }

    /// `settings` are the frequency in hertz, the Q and the gain in decibels.
    pub fn process(&mut self, settings: [Automation<'_>; 3], channels: &mut [Block]) {
        dispatch!(self.level, simd => self.filter(simd, settings, channels));
        for state in &mut self.states {
            // Flushing one of the two alone would stall the other's decay.
            if state.map(flush) == [0.0; 2] {
                *state = [0.0; 2];
            }
        }
    }

    #[inline(always)]
    fn filter<S: Simd>(&mut self, simd: S, settings: [Automation<'_>; 3], channels: &mut [Block]) {
        let [Some(hz), Some(q), Some(gain_db)] = settings.map(Automation::steady) else {
            return self.sweep(simd, settings, channels);
        };
        if [hz, q, gain_db] != self.settings {
            self.settings = [hz, q, gain_db];
            self.steady = SteadyFilter::new(self.shape_of(self.settings));
        }
        for (samples, state) in channels.iter_mut().zip(&mut self.states) {
            self.steady.process(simd, state, samples);
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, settings: [Automation<'_>; 3], channels: &mut [Block]) {
        let shapes = self.shapes(settings);
        let is_unchanged = |frame: &usize| settings.map(|setting| setting.at(*frame)) == self.settings;
        let unchanged_frames = (0..BLOCK_FRAMES).take_while(is_unchanged).count();
        for (samples, stored) in channels.iter_mut().zip(&mut self.states) {
            // The two forms round differently, and a tween must change no bit ahead of its frame.
            let mut unchanged = *samples;
            if unchanged_frames > 0 {
                self.steady.process(simd, &mut stored.clone(), &mut unchanged);
            }
            let mut state = *stored;
            for (sample, shape) in samples.iter_mut().zip(&shapes) {
                *sample = shape.tick(&mut state, *sample);
            }
            *stored = state;
            samples[..unchanged_frames].copy_from_slice(&unchanged[..unchanged_frames]);
        }
        self.settings = [f32::NAN; 3];
    }

    #[inline(always)]
    fn shapes(&self, settings: [Automation<'_>; 3]) -> [Shape; BLOCK_FRAMES] {
        if let [Automation::Ramp(hz), Automation::Ramp(q), Automation::Ramp(gain_db)] = settings {
            let from = self.shape_of([hz.start, q.start, gain_db.start]);
            let to = self.shape_of([hz.end, q.end, gain_db.end]);
            return std::array::from_fn(|frame| from.between(to, frame));
        }
        let hz = settings[0].to_block();
        let q = settings[1].to_block();
        let roots = match settings[2].steady() {
            Some(gain_db) => [db_to_amplitude(gain_db / 2.0); BLOCK_FRAMES],
            None => settings[2].to_block().map(|gain_db| db_to_amplitude(gain_db / 2.0)),
        };
        std::array::from_fn(|frame| Shape::new(self.response, hz[frame], q[frame], roots[frame], self.sample_rate))
    }

    fn shape_of(&self, [hz, q, gain_db]: Settings) -> Shape {
        Shape::new(self.response, hz, q, db_to_amplitude(gain_db / 2.0), self.sample_rate)
    }

    pub fn is_ringing(&self) -> bool {
        self.states.iter().any(|state| *state != [0.0; 2])
    }

    pub fn reset(&mut self) {
        self.states.fill([0.0; 2]);
        self.settings = [f32::NAN; 3];
    }
}
