//! A trapezoidal state-variable filter, after Andrew Simper. Unlike a biquad, it stays quiet and stable under a sweep.

use std::f32::consts::PI;

use tonegraph_graph::units::{db_to_amplitude, flush};
use tonegraph_graph::{Block, Ramp, Setup};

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
struct Shape {
    frequency: f32,
    damping: f32,
    /// The shares of the input, the bandpass and the lowpass.
    mix: [f32; 3],
}

impl Shape {
    fn new(response: Response, [hz, q, gain_db]: [f32; 3], sample_rate: f32) -> Self {
        let g = libm::tanf(PI * (hz / sample_rate).min(0.49));
        let k = 1.0 / q;
        let a = db_to_amplitude(gain_db / 2.0);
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

/// One filter for every channel of a signal.
#[derive(Clone)]
pub(crate) struct Section {
    response: Response,
    sample_rate: f32,
    /// The settings that `shape` was made from.
    settings: [f32; 3],
    shape: Shape,
    states: Vec<[f32; 2]>,
}

impl Section {
    pub fn new(response: Response, setup: &Setup) -> Self {
        let sample_rate = setup.sample_rate as f32;
        let states = vec![[0.0; 2]; setup.layout.channels()];
        Self { response, sample_rate, settings: [f32::NAN; 3], shape: Shape::default(), states }
    }

    /// `settings` are the frequency in hertz, the Q and the gain in decibels.
    pub fn process(&mut self, settings: [Ramp; 3], channels: &mut [Block]) {
        let from = self.shape_of(settings.map(|ramp| ramp.start));
        let to = self.shape_of(settings.map(|ramp| ramp.end));
        let is_steady = settings.iter().all(|ramp| ramp.is_steady());
        for (samples, stored) in channels.iter_mut().zip(&mut self.states) {
            let mut state = *stored;
            if is_steady {
                for sample in samples.iter_mut() {
                    *sample = to.tick(&mut state, *sample);
                }
            } else {
                for (frame, sample) in samples.iter_mut().enumerate() {
                    *sample = from.between(to, frame).tick(&mut state, *sample);
                }
            }
            // Flushing one of the two alone would stall the other's decay.
            *stored = if state.map(flush) == [0.0; 2] { [0.0; 2] } else { state };
        }
    }

    fn shape_of(&mut self, settings: [f32; 3]) -> Shape {
        if settings != self.settings {
            self.settings = settings;
            self.shape = Shape::new(self.response, settings, self.sample_rate);
        }
        self.shape
    }

    pub fn is_ringing(&self) -> bool {
        self.states.iter().any(|state| *state != [0.0; 2])
    }

    pub fn reset(&mut self) {
        self.states.fill([0.0; 2]);
    }
}
