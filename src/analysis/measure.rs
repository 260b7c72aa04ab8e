//! Measurements of rendered samples.

use std::f64::consts::TAU;
use std::ops::Range;

use ebur128::{EbuR128, Mode};

use crate::Layout;
use crate::custom::amplitude_to_db;
use crate::engine::weighting;

/// A click is a bend this many times sharper than those round it.
const CLICK_RATIO: f64 = 10.0;

pub(super) fn hann(frame: usize, frames: usize) -> f64 {
    0.5 - 0.5 * libm::cos(TAU * frame as f64 / frames as f64)
}

/// The amplitude of a steady tone.
pub(super) fn tone_db(samples: &[f32], hz: f32, sample_rate: u32) -> f32 {
    let mut real = 0.0;
    let mut imaginary = 0.0;
    for (frame, &sample) in samples.iter().enumerate() {
        let (sine, cosine) = libm::sincos(TAU * f64::from(hz) * frame as f64 / f64::from(sample_rate));
        let windowed = f64::from(sample) * hann(frame, samples.len());
        real += windowed * cosine;
        imaginary += windowed * sine;
    }
    amplitude_to_db((4.0 * libm::hypot(real, imaginary) / samples.len() as f64) as f32)
}

pub(super) fn rms_db(channels: &[&[f32]]) -> f32 {
    let samples = || channels.iter().copied().flatten().map(|&sample| f64::from(sample));
    amplitude_to_db((samples().map(|sample| sample * sample).sum::<f64>() / samples().count() as f64).sqrt() as f32)
}

pub(super) fn integrated_lufs(channels: &[&[f32]], layout: Layout, sample_rate: u32) -> Option<f32> {
    let mut meter = EbuR128::new(channels.len() as u32, sample_rate, Mode::I).ok()?;
    if channels.len() == layout.channels() {
        meter
            .set_channel_map(&(0..channels.len()).map(|channel| weighting(layout, channel)).collect::<Vec<_>>())
            .ok()?;
    }
    meter.add_frames_planar_f32(channels).ok()?;
    Some(meter.loudness_global().ok()? as f32)
}

/// The first frame whose second difference is above `floor` and stands out from those within 5 ms, and its size.
pub(crate) fn first_click(samples: &[f32], floor: f32, sample_rate: u32) -> Option<(usize, f32)> {
    const PIECE_FRAMES: usize = 1 << 18;
    let margin = sample_rate as usize / 200 + 8;
    (0..samples.len()).step_by(PIECE_FRAMES).find_map(|start| {
        let from = start.saturating_sub(margin);
        let piece = &samples[from..samples.len().min(start + PIECE_FRAMES + margin)];
        let (frame, size) = first_click_in(piece, start - from..start - from + PIECE_FRAMES, floor, sample_rate)?;
        Some((from + frame, size))
    })
}

/// The same among the bends at `places`, with the rest of `samples` as their surroundings.
fn first_click_in(samples: &[f32], places: Range<usize>, floor: f32, sample_rate: u32) -> Option<(usize, f32)> {
    let (bends, reach): (Vec<_>, _) =
        (samples.windows(3).map(|three| three[0] - 2.0 * three[1] + three[2]).collect(), sample_rate as usize / 200);
    let mut energies = vec![0.0];
    for &bend in bends.iter() {
        energies.push(energies[energies.len() - 1] + f64::from(bend) * f64::from(bend));
    }
    let power = |from: usize, to: usize| {
        let from = from.min(bends.len());
        let to = to.min(bends.len());
        (energies[to] - energies[from]) / (to - from).max(1) as f64
    };
    let stands_out = |&(at, &bend): &(usize, &f32)| {
        let around = power(at.saturating_sub(reach + 3), at.saturating_sub(3)).max(power(at + 4, at + 4 + reach));
        bend.abs() > floor && f64::from(bend * bend) > CLICK_RATIO * CLICK_RATIO * around
    };
    bends.iter().enumerate().take(places.end).skip(places.start).find(stands_out).map(|(at, bend)| (at + 2, bend.abs()))
}
