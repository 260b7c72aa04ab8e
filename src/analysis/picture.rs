//! Draws a clip's waveform and spectrogram.

use std::ops::Range;

use realfft::RealFftPlanner;

use super::canvas::{Canvas, colour_of};
use super::measure::hann;
use super::track::Track;
use crate::custom::amplitude_to_db;
use crate::{Clip, Error};

const WIDTH: usize = 1000;
const WAVE_HEIGHT: usize = 120;
const SPECTRUM_HEIGHT: usize = 200;
const AXIS_HEIGHT: usize = 34;
const WINDOW: usize = 2048;
const LOWEST_HZ: f64 = 30.0;
const RANGE_DB: f32 = 110.0;

/// A PNG of the waveform at full scale, above the spectrogram and a time axis. The spectrogram runs in octaves from 30 Hz up, and
/// from −110 to 0 dBFS.
pub fn picture(clip: &Clip) -> Vec<u8> {
    draw(clip).expect("a stretch of a clip is a clip")
}

/// [`picture`] for sound of any length.
pub(crate) fn draw(clip: &dyn Track) -> Result<Vec<u8>, Error> {
    draw_excerpt(clip, 0.0, &[])
}

/// The same for sound that starts at `from_s`, with some stretches of time marked.
pub(crate) fn draw_excerpt(clip: &dyn Track, from_s: f64, marks: &[Range<f64>]) -> Result<Vec<u8>, Error> {
    let mut canvas = Canvas::new(WIDTH, WAVE_HEIGHT + SPECTRUM_HEIGHT + AXIS_HEIGHT);
    draw_axis(&mut canvas, from_s..from_s + clip.duration_s(), marks);
    let fft = RealFftPlanner::<f32>::new().plan_fft_forward(WINDOW);
    let (window, mut bins): (Vec<_>, _) =
        ((0..WINDOW).map(|frame| hann(frame, WINDOW) as f32).collect(), fft.make_output_vec());
    let lowest = LOWEST_HZ * WINDOW as f64 / f64::from(clip.sample_rate());
    let bin_at = |row: usize| {
        ((lowest * libm::pow(WINDOW as f64 / 2.0 / lowest, row as f64 / SPECTRUM_HEIGHT as f64)).round() as usize)
            .min(WINDOW / 2)
    };
    for column in 0..WIDTH {
        let frames = column * clip.frames() / WIDTH..((column + 1) * clip.frames()).div_ceil(WIDTH);
        // The column's own frames, and the window round its first.
        let first = frames.start.saturating_sub(WINDOW / 2);
        let stretch = clip.read(first..frames.end.max(frames.start + WINDOW / 2).min(clip.frames()))?;
        let channels = || (0..stretch.layout().channels()).map(|channel| stretch.channel(channel));
        let frames = frames.start - first..frames.end - first;
        let (low, high) = channels()
            .flat_map(|samples| &samples[frames.clone()])
            .fold((0.0f32, 0.0f32), |(low, high), &sample| (low.min(sample), high.max(sample)));
        let row_of = |sample: f32| ((1.0 - sample.clamp(-1.0, 1.0)) / 2.0 * (WAVE_HEIGHT - 1) as f32) as usize;
        let ink = if low < -1.0 || high > 1.0 { [255, 80, 80] } else { [143, 184, 255] };
        for row in row_of(high)..=row_of(low) {
            canvas.set(column, row, ink);
        }

        let mut powers = vec![0.0f32; bins.len()];
        for samples in channels() {
            let sample = |offset: usize| {
                (frames.start + offset).checked_sub(WINDOW / 2).and_then(|frame| samples.get(frame)).unwrap_or(&0.0)
            };
            let mut input: Vec<_> = window.iter().enumerate().map(|(offset, gain)| sample(offset) * gain).collect();
            // It fails only on buffers of the wrong size.
            let _ = fft.process(&mut input, &mut bins);
            for (power, bin) in powers.iter_mut().zip(&bins) {
                *power = power.max(bin.norm_sqr());
            }
        }
        for row in 0..SPECTRUM_HEIGHT {
            let power = powers[bin_at(row)..=bin_at(row + 1)].iter().copied().fold(0.0, f32::max);
            let colour = colour_of(amplitude_to_db(power.sqrt() * 4.0 / WINDOW as f32), RANGE_DB);
            canvas.set(column, WAVE_HEIGHT + SPECTRUM_HEIGHT - 1 - row, colour);
        }
    }
    Ok(canvas.to_png())
}

fn draw_axis(canvas: &mut Canvas, seconds: Range<f64>, marks: &[Range<f64>]) {
    const MOST_LABELS: f64 = 9.0;
    const INK: [u8; 3] = [200, 206, 214];
    let length_s = seconds.end - seconds.start;
    if length_s <= 0.0 {
        return;
    }
    let column = |time_s: f64| ((time_s - seconds.start) / length_s * WIDTH as f64) as i64;
    let top = (WAVE_HEIGHT + SPECTRUM_HEIGHT) as i64;
    for mark in marks {
        let left = column(mark.start);
        let width = (column(mark.end) - left).max(3);
        canvas.fill([left, 0], [width, WAVE_HEIGHT as i64], [70, 30, 34]);
        canvas.fill([left, top], [width, 6], [255, 80, 80]);
    }

    let decade = libm::log10(length_s / MOST_LABELS).floor();
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * libm::pow(10.0, decade));
    let step_s = steps.into_iter().find(|step_s| length_s / step_s <= MOST_LABELS).unwrap_or(length_s);
    let decimals = (-libm::log10(step_s)).ceil().max(0.0) as usize;
    for number in (seconds.start / step_s).ceil() as u64..=(seconds.end / step_s) as u64 {
        let time_s = number as f64 * step_s;
        canvas.fill([column(time_s), top], [1, 14], INK);
        canvas.label([column(time_s) + 4, top + 13], &format!("{time_s:.decimals$}s"), INK);
    }
}
