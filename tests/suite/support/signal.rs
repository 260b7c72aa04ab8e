use std::f64::consts::TAU;

use tonegraph::Clip;

use super::RATE;

pub fn tone_at(rate: usize, hz: f64, seconds: f64, amplitude: f64) -> Vec<f32> {
    let sample = |frame: usize| (amplitude * libm::sin(TAU * hz * frame as f64 / rate as f64)) as f32;
    (0..(seconds * rate as f64).round() as usize).map(sample).collect()
}

pub fn tone(hz: f64, seconds: f64, amplitude: f64) -> Vec<f32> {
    tone_at(RATE, hz, seconds, amplitude)
}

/// The amplitudes of a bass note's first harmonics.
pub const BASS_HARMONICS: [f64; 4] = [0.2, 0.15, 0.1, 0.05];

pub fn bass_note(hz: f64, seconds: f64) -> Vec<f32> {
    let harmonics: Vec<_> =
        (1..).zip(BASS_HARMONICS).map(|(n, level)| tone(hz * f64::from(n), seconds, level)).collect();
    (0..harmonics[0].len()).map(|frame| harmonics.iter().map(|harmonic| harmonic[frame]).sum()).collect()
}

/// Between −0.25 and 0.25.
pub fn noise(frames: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| (random.f32() - 0.5) / 2.0).collect()
}

pub fn clip(samples: Vec<f32>) -> Clip {
    Clip::new(RATE as u32, vec![samples]).unwrap()
}

pub fn span(samples: &[f32], from_s: f64, to_s: f64) -> &[f32] {
    &samples[(from_s * RATE as f64).round() as usize..(to_s * RATE as f64).round() as usize]
}
