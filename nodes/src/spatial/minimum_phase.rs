//! The filter that has given levels and the least delay, by way of the cepstrum (Oppenheim and Schafer, chapter 13).

use std::f64::consts::{LN_10, PI};

use super::measurements::Response;

pub(super) struct MinimumPhase {
    frequencies: Vec<f32>,
    /// For each frequency, what a decibel there adds to each term of the cepstrum.
    cosines: Vec<f32>,
    taps: usize,
}

impl MinimumPhase {
    pub fn new(taps: usize, sample_rate: f32) -> Self {
        let points = 2 * taps;
        let share = |point: usize| (point as f64 + 0.5) / points as f64;
        let cosine = |index: usize| libm::cos(PI * share(index / taps) * (index % taps) as f64);
        Self {
            frequencies: (0..points).map(|point| share(point) as f32 * sample_rate / 2.0).collect(),
            cosines: (0..points * taps).map(|index| (cosine(index) * LN_10 / 20.0 / points as f64) as f32).collect(),
            taps,
        }
    }

    pub fn filter(&self, response: &Response) -> Vec<f32> {
        let mut cepstrum = vec![0.0; self.taps];
        for (&hz, cosines) in self.frequencies.iter().zip(self.cosines.chunks(self.taps)) {
            let level_db = response.level_db(hz);
            for (term, cosine) in cepstrum.iter_mut().zip(cosines) {
                *term += level_db * cosine;
            }
        }
        let mut filter = vec![libm::expf(cepstrum[0])];
        for tap in 1..self.taps {
            let terms = (1..=tap).map(|term| 2.0 * term as f32 * cepstrum[term] * filter[tap - term]);
            filter.push(terms.sum::<f32>() / tap as f32);
        }
        fade_out(&mut filter);
        filter
    }
}

/// Tapers the last quarter, since an abrupt end would ripple.
pub(super) fn fade_out(filter: &mut [f32]) {
    let length = filter.len() / 4;
    for (left, tap) in filter.iter_mut().rev().take(length).enumerate() {
        *tap *= (left + 1) as f32 / length as f32;
    }
}
