//! The filters that turn an ambisonic bed into two ears, by magnitude least squares (Schörkhuber, Zaunschirm and
//! Höldrich, 2018). The third order can't follow the ears' phase at high frequencies, so there only the level is fitted.

use std::f64::consts::TAU;

use glam::Vec3;
use microfft::Complex32;

use super::Ears;
use super::harmonics::{CHANNELS, point, sphere};
use super::minimum_phase::fade_out;

const DIRECTIONS: usize = 240;
const PHASE_MATTERS_BELOW_HZ: f32 = 1500.0;

/// The left ear's filter for each channel. The right ear is taken as its mirror image, which halves the work.
pub(super) fn filters(look_up: impl Fn(Vec3) -> Ears, taps: usize, mean_delay: f32, rate: f32) -> Vec<f32> {
    let size = 2 * taps;
    let turn = |turns: f32| {
        let angle = -TAU * f64::from(turns) / size as f64;
        Complex32::new(libm::cos(angle) as f32, libm::sin(angle) as f32)
    };
    let turns: Vec<_> = (0..size).map(|step| turn(step as f32)).collect();
    let heard = |direction: Vec3| {
        let left = look_up(direction);
        let right = look_up(direction * Vec3::new(-1.0, 1.0, 1.0));
        let filter: Vec<_> = left.taps.iter().zip(&right.taps[taps..]).map(|(a, b)| (a + b) / 2.0).collect();
        (point(direction.into()), filter, (left.delays[0] + right.delays[1]) / 2.0)
    };
    let directions: Vec<_> = sphere(DIRECTIONS).map(heard).collect();

    let mut filters = vec![0.0; CHANNELS * taps];
    let mut fit = [Complex32::default(); CHANNELS];
    for bin in 0..=taps {
        let last_fit = std::mem::take(&mut fit);
        let onward = turn(mean_delay);
        for (harmonics, filter, delay) in &directions {
            let response: Complex32 = filter.iter().enumerate().map(|(tap, gain)| turns[tap * bin % size] * gain).sum();
            let target = if bin as f32 * rate / (size as f32) < PHASE_MATTERS_BELOW_HZ {
                response * turn(bin as f32 * delay)
            } else {
                let phase = last_fit.iter().zip(harmonics).map(|(fit, gain)| fit * gain).sum::<Complex32>() * onward;
                phase * (response.norm_sqr() / (phase.norm_sqr() + 1e-20)).sqrt()
            };
            // The harmonics are orthonormal over these directions, so a projection is the least-squares fit.
            for (fit, gain) in fit.iter_mut().zip(harmonics) {
                *fit += target * (gain / DIRECTIONS as f32);
            }
        }
        let weight = if bin % taps == 0 { 1.0 } else { 2.0 } / size as f32;
        for (index, tap) in filters.iter_mut().enumerate() {
            *tap += (fit[index / taps] * turns[index % taps * bin % size].conj()).re * weight;
        }
    }
    filters.chunks_mut(taps).for_each(fade_out);
    filters
}
