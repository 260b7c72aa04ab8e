use std::f64::consts::TAU;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64;

use super::RATE;

pub fn db(amplitude: impl Into<f64>) -> f64 {
    20.0 * libm::log10(amplitude.into())
}

pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// The highest point of the wave through the samples, at eight points a frame. The first and last 64 are left out.
pub fn true_peak(samples: &[f32]) -> f64 {
    let at = |around: &[f32], fraction: f64| {
        let terms = around.iter().enumerate().map(|(index, &sample)| {
            let angle = std::f64::consts::PI * (index as f64 - 64.0 - fraction);
            let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
            f64::from(sample) * sinc * (0.5 + 0.5 * libm::cos(angle / 66.0))
        });
        terms.sum::<f64>().abs()
    };
    let points = samples.windows(129).flat_map(|around| (0..8).map(move |eighth| at(around, f64::from(eighth) / 8.0)));
    points.fold(0.0, f64::max)
}

pub fn rms(samples: &[f32]) -> f64 {
    (samples.iter().map(|&sample| f64::from(sample) * f64::from(sample)).sum::<f64>() / samples.len() as f64).sqrt()
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).fold(0.0, |largest, (a, b)| largest.max((a - b).abs()))
}

/// The sharpest bend, which is a step's own height. A low tone that fades in 10 ms bends by under 1% of its peak.
pub fn sharpest_bend(samples: &[f32]) -> f32 {
    samples.windows(3).fold(0.0, |sharpest, three| sharpest.max((three[0] - 2.0 * three[1] + three[2]).abs()))
}

/// Blackman-Harris, with a mean of 1.
fn window(frame: usize, frames: usize) -> f64 {
    let cosine = |turns: f64| libm::cos(TAU * turns * frame as f64 / frames as f64);
    (0.35875 - 0.48829 * cosine(1.0) + 0.14128 * cosine(2.0) - 0.01168 * cosine(3.0)) / 0.35875
}

fn turn(hz: f64, frame: usize) -> Complex64 {
    let angle = TAU * hz * frame as f64 / RATE as f64;
    Complex64::new(libm::cos(angle), libm::sin(angle))
}

fn component(samples: &[f32], hz: f64) -> Complex64 {
    let term = |(frame, &sample): (usize, &f32)| turn(-hz, frame) * f64::from(sample) * window(frame, samples.len());
    samples.iter().enumerate().map(term).sum::<Complex64>() * 2.0 / samples.len() as f64
}

/// The amplitude of one steady tone.
pub fn level_db(samples: &[f32], hz: f64) -> f64 {
    db(component(samples, hz).norm())
}

/// Checks that samples are a [`bass_note`](super::bass_note) of this pitch.
#[track_caller]
pub fn assert_bass_note(samples: &[f32], hz: f64) {
    for (n, level) in (1..).zip(super::BASS_HARMONICS) {
        let error_db = level_db(samples, hz * f64::from(n)) - db(level);
        assert!(error_db.abs() < 0.3, "harmonic {n} of {hz} Hz is off by {error_db} dB");
    }
}

/// The gain at one frequency of whatever has this impulse response.
pub fn response_db(impulse: &[f32], hz: f64) -> f64 {
    db(impulse
        .iter()
        .enumerate()
        .map(|(frame, &sample)| turn(-hz, frame) * f64::from(sample))
        .sum::<Complex64>()
        .norm())
}

/// All that is not the tone, against the tone.
pub fn thd_n_db(samples: &[f32], hz: f64) -> f64 {
    let tone = component(samples, hz);
    let rest =
        samples.iter().enumerate().map(|(frame, &sample)| (f64::from(sample) - (tone * turn(hz, frame)).re) as f32);
    db(rms(&rest.collect::<Vec<_>>()) / (tone.norm() / 2f64.sqrt()))
}

/// Each bin's frequency and amplitude.
pub fn spectrum(samples: &[f32]) -> Vec<(f64, f64)> {
    let frames = samples.len();
    let mut input: Vec<_> =
        samples.iter().enumerate().map(|(at, &sample)| f64::from(sample) * window(at, frames)).collect();
    let fft = RealFftPlanner::new().plan_fft_forward(frames);
    let mut bins = fft.make_output_vec();
    fft.process(&mut input, &mut bins).unwrap();
    let bin =
        |(index, bin): (usize, &Complex64)| ((index * RATE) as f64 / frames as f64, bin.norm() * 2.0 / frames as f64);
    bins.iter().enumerate().map(bin).collect()
}

/// The octave around `hz`, through a zero-phase filter with soft edges.
pub fn octave(samples: &[f32], hz: f64) -> Vec<f32> {
    let mut planner = RealFftPlanner::new();
    let frames = 2 * samples.len();
    let mut signal: Vec<_> = samples.iter().map(|&sample| f64::from(sample)).collect();
    signal.resize(frames, 0.0);
    let mut bins = vec![Complex64::default(); frames / 2 + 1];
    planner.plan_fft_forward(frames).process(&mut signal, &mut bins).unwrap();
    for (index, bin) in bins.iter_mut().enumerate() {
        let octaves = libm::log2((index * RATE) as f64 / frames as f64 / hz).abs();
        *bin *= ((0.6 - octaves) / 0.2).clamp(0.0, 1.0) / frames as f64;
    }
    planner.plan_fft_inverse(frames).process(&mut bins, &mut signal).unwrap();
    signal[..samples.len()].iter().map(|&sample| sample as f32).collect()
}

/// The time to fall by 60 dB, from the stretch of Schroeder's integral between −5 and −35 dB.
pub fn decay_s(impulse: &[f32]) -> f64 {
    let total = rms(impulse) * rms(impulse) * impulse.len() as f64;
    let frames_to = |fall_db: f64| {
        let mut left = total;
        let has_fallen = |&sample: &f32| {
            left -= f64::from(sample) * f64::from(sample);
            left < total * libm::pow(10.0, -fall_db / 10.0)
        };
        impulse.iter().position(has_fallen).unwrap()
    };
    2.0 * (frames_to(35.0) - frames_to(5.0)) as f64 / RATE as f64
}
