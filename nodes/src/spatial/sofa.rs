//! Reads a SOFA file's impulse responses as levels and delays.

use glam::Vec3;
use microfft::Complex32;
use sofar::reader::{OpenOptions, Sofar};

use super::measurements::{BAND_HZ, Measurements, Response};
use super::minimum_phase::MinimumPhase;

const SIZE: usize = 1024;
/// The band in which people hear the delay between their ears.
const TIMING_HZ: std::ops::Range<f32> = 200.0..1500.0;

pub(super) fn read(bytes: &[u8]) -> Result<Measurements, String> {
    let file = open(bytes)?;
    let data = file.hrtf();
    let rate = file.hrtf().sample_rate();
    let count = data.m() as usize;
    let taps = data.n() as usize;
    let positions = data.source_position.values.as_chunks::<3>().0;
    let impulses = &data.data_ir.values;
    if data.r() != 2 || taps == 0 || count == 0 || positions.len() != count || impulses.len() != 2 * count * taps {
        return Err("it does not hold an impulse response for each of two ears and each direction".into());
    } else if !(8000.0..=768_000.0).contains(&rate) || impulses.iter().any(|sample| !sample.is_finite()) {
        return Err("its sample rate or one of its samples is out of range".into());
    }
    // SOFA's +X is ahead, +Y left and +Z up.
    let places: Vec<_> = positions.iter().map(|&[x, y, z]| Vec3::new(-y, z, -x)).collect();
    let farthest = places.iter().map(|place| place.length()).fold(0.0, f32::max);
    let designer = MinimumPhase::new(128, rate);
    let delays = &data.data_delay.values;
    let ear = |ear: usize| -> Vec<_> {
        let measured = places.iter().enumerate().filter(|(_, place)| place.length() > 0.9 * farthest);
        let response = |(index, place): (usize, &Vec3)| {
            let number = 2 * index + ear;
            let direction = place.normalize();
            let mut response = analyse(&impulses[number * taps..][..taps], direction, rate, &designer);
            response.delay_s +=
                delays.get(number).or(delays.get(ear)).filter(|delay| delay.is_finite()).unwrap_or(&0.0) / rate;
            response
        };
        measured.map(response).collect()
    };
    let mut measurements = Measurements { left: ear(0), right: Some(ear(1)) };
    if measurements.left.is_empty() || impulses.iter().all(|&sample| sample == 0.0) {
        return Err("it has no direction with any sound".into());
    }
    measurements.equalise();
    Ok(measurements)
}

/// The reader is asked for the file's own rate, so that it resamples nothing.
fn open(bytes: &[u8]) -> Result<Sofar, String> {
    let own_rate = || {
        let data = sofar::hdf::parse_with_children(bytes).ok()?.get_child("Data.SamplingRate")?.ok()?.data;
        data.first_chunk()
            .map(|&double| f64::from_le_bytes(double) as f32)
            .or(data.first_chunk().copied().map(f32::from_le_bytes))
    };
    let open = || {
        let rate = own_rate().ok_or("it is not a SOFA file of impulse responses")?;
        let file = OpenOptions::new().sample_rate(rate).normalized(false).open_data(bytes);
        file.map_err(|error| format!("it can't be read as SOFA: {error}"))
    };
    std::panic::catch_unwind(open).unwrap_or_else(|_| Err("it can't be read as SOFA: it is damaged".into()))
}

fn spectrum(samples: &[f32]) -> [Complex32; SIZE] {
    let mut bins = [Complex32::default(); SIZE];
    for (bin, &sample) in bins.iter_mut().zip(samples) {
        bin.re = sample;
    }
    *microfft::complex::cfft_1024(&mut bins)
}

/// The delay is by how much the impulse lags its own minimum-phase version.
fn analyse(impulse: &[f32], direction: Vec3, rate: f32, designer: &MinimumPhase) -> Response {
    let peak = impulse.iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
    let skipped = impulse.iter().position(|sample| sample.abs() >= peak / 10.0).unwrap_or(0).saturating_sub(SIZE / 16);
    let mut bins = spectrum(&impulse[skipped..]);
    let bin_hz = rate / SIZE as f32;
    let level_db = |band: usize| {
        let edge = |side: f32| (((band as f32 + side) * BAND_HZ / bin_hz).round() as usize).min(SIZE * 15 / 32);
        let inside = &bins[edge(-0.5)..=edge(0.5)];
        10.0 * libm::log10f(inside.iter().map(|bin| bin.norm_sqr()).sum::<f32>() / inside.len() as f32 + 1e-12)
    };
    let mut response = Response { direction, delay_s: 0.0, levels_db: std::array::from_fn(level_db) };

    for (index, (bin, least)) in bins.iter_mut().zip(spectrum(&designer.filter(&response))).enumerate() {
        let product = *bin * least.conj();
        let is_timed = TIMING_HZ.contains(&(index as f32 * bin_hz));
        *bin = if is_timed { product / (product.norm_sqr().sqrt() + 1e-20) } else { Complex32::default() };
    }
    let likeness = microfft::inverse::ifft_1024(&mut bins).map(|value| value.re);
    let lag = (0..SIZE).max_by(|&a, &b| likeness[a].total_cmp(&likeness[b])).unwrap_or(0);
    let [before, at, after] = [SIZE - 1, 0, 1].map(|offset| likeness[(lag + offset) % SIZE]);
    let fraction = (0.5 * (after - before) / (2.0 * at - before - after + 1e-20)).clamp(-0.5, 0.5);
    let lag = if lag > SIZE / 2 { lag as f32 - SIZE as f32 } else { lag as f32 };
    response.delay_s = (skipped as f32 + lag + fraction) / rate;
    response
}
