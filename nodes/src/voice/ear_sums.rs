//! Sums filtered voices as spectra, so that a run of voices with one destination is transformed back once.

use fearless_simd::{f32x16, prelude::*};
use tonegraph_graph::voice::Destinations;
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use crate::fourier::Tile;
use crate::prefetch::prefetch_beyond;
use crate::spatial::fir;

/// How far the next lane's filters usually lie beyond this one's, in samples.
const NEXT_FILTERS: usize = 2 * size_of::<Tile>() / size_of::<f32>();

/// A gain can't move within a spectrum, so there is one sum for the gains' ends, and one for how far they have come.
#[derive(Default)]
struct RampedSum {
    end: Tile,
    change: Tile,
}

#[derive(Default)]
pub(super) struct EarSums {
    /// Where the sums are to go, if they hold anything.
    slot: Option<u32>,
    ears: [RampedSum; 2],
    has_ramps: bool,
}

impl EarSums {
    /// Gets ready for a voice that goes to this slot.
    #[inline(always)]
    pub fn turn_to<S: Simd>(&mut self, simd: S, slot: u32, destinations: &mut Destinations) {
        if self.slot != Some(slot) {
            self.mix(simd, destinations);
            self.slot = Some(slot);
        }
    }

    /// `filters` has the left ear's parts and then the right's.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, window: &[Tile], filters: &[Tile], gain: Ramp) {
        let (left, right) = filters.split_at(window.len());
        self.has_ramps |= !gain.is_steady();
        for (sum, filter) in self.ears.iter_mut().zip([left, right]) {
            for (input, part) in window.iter().zip(filter) {
                sum.add(simd, input, part, gain);
            }
        }
    }

    #[inline(always)]
    pub fn mix<S: Simd>(&mut self, simd: S, destinations: &mut Destinations) {
        let Some(slot) = self.slot.take() else { return };
        let channels = destinations.mix_into(slot);
        for (ear, sum) in self.ears.iter_mut().enumerate() {
            let channel = &mut channels[ear.min(channels.len() - 1)];
            channel.add_scaled(&fir::output_of(simd, &sum.end), Ramp::UNITY);
            sum.end = Tile::default();
            if self.has_ramps {
                channel.add_scaled(&fir::output_of(simd, &sum.change), Ramp { start: -1.0, end: 0.0 });
                sum.change = Tile::default();
            }
        }
        self.has_ramps = false;
    }
}

impl RampedSum {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, input: &Tile, filter: &Tile, gain: Ramp) {
        for first in (0..BLOCK_FRAMES).step_by(16) {
            prefetch_beyond(&filter.real[first], NEXT_FILTERS);
            prefetch_beyond(&filter.imaginary[first], NEXT_FILTERS);
            let [input_real, input_imaginary] = load(simd, input, first);
            let [filter_real, filter_imaginary] = load(simd, filter, first);
            let real = input_real * filter_real - input_imaginary * filter_imaginary;
            let imaginary = input_real * filter_imaginary + input_imaginary * filter_real;
            add_at(&mut self.end.real, first, real * gain.end);
            add_at(&mut self.end.imaginary, first, imaginary * gain.end);
            if !gain.is_steady() {
                add_at(&mut self.change.real, first, real * (gain.end - gain.start));
                add_at(&mut self.change.imaginary, first, imaginary * (gain.end - gain.start));
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, tile: &Tile, first: usize) -> [f32x16<S>; 2] {
    [f32x16::from_slice(simd, &tile.real[first..][..16]), f32x16::from_slice(simd, &tile.imaginary[first..][..16])]
}

#[inline(always)]
fn add_at<S: Simd>(sums: &mut Block, first: usize, values: f32x16<S>) {
    let sums = &mut sums[first..][..16];
    (f32x16::from_slice(values.simd, sums) + values).store_slice(sums);
}
