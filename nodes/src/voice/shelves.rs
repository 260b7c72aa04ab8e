//! The filter that gives a voice a gain of its own in each of three bands.
//!
//! It is two shelves, each of three one-pole sections. Their poles are fixed and only their depths change, so it can move
//! without a click, and at a depth of 0 it gives back exactly its input.

use std::f32::consts::PI;
use std::ops::{Add, Mul, Sub};

use fearless_simd::{f32x8, f32x16, prelude::*};
use tonegraph_graph::units::flush;
use tonegraph_graph::voice::{LANES, Packet};

use super::filtering::{Sweep, placed_groups};
use crate::simd::{across_all_lanes, across_lanes, is_wide, load_groups};

const BANDS_HZ: [f32; 3] = [250.0, 1000.0, 4000.0];
const CORNERS_HZ: [f32; 2] = [350.0, 1400.0];
const SECTIONS: usize = 3;
/// No section raises the power above its corner by more than this.
const MOST_BOOST: f32 = 4.0;
/// −120 dB.
const FAINTEST: f32 = 1e-12;

/// Works out the shelves for a sample rate.
#[derive(Clone, Copy)]
pub struct ShelfDesign {
    /// For each shelf and each band, the square of the band's frequency against the corner's.
    ratios: [[f32; 3]; 2],
    /// For each step from one band to the next, the part of both shelves' response that no depth changes.
    scales: [f32; 2],
    coefficients: [f32; 2],
}

impl ShelfDesign {
    /// The design for a rate.
    pub fn new(sample_rate: u32) -> Self {
        // At the lowest sample rates all the frequencies move down together, to stay below Nyquist.
        let warp = |hz: f32| libm::tanf(PI * hz / (sample_rate as f32).max(10_000.0));
        let corners = CORNERS_HZ.map(warp);
        let ratios = corners.map(|corner| BANDS_HZ.map(|hz| warp(hz) * warp(hz) / (corner * corner)));
        let poles = |band: usize| (1.0 + ratios[0][band]) * (1.0 + ratios[1][band]);
        Self {
            ratios,
            scales: [0, 1].map(|band| poles(band + 1) / poles(band)),
            coefficients: corners.map(|corner| corner / (1.0 + corner)),
        }
    }

    /// The gain and the shelves' depths that give these gains at 250 Hz, 1 kHz and 4 kHz.
    ///
    /// One band can be about 22 dB below the one before it, or a few above it. Beyond that, the loudest is kept right.
    pub fn fit(&self, gains: [f32; 3]) -> (f32, [f32; 2]) {
        if gains[0] == gains[1] && gains[1] == gains[2] {
            return (gains[0], [0.0; 2]);
        }
        let powers = gains.map(|gain| (gain * gain).max(FAINTEST));
        let wanted = [0, 1].map(|band| libm::cbrtf(powers[band + 1] / powers[band]));

        // Each shelf sets the step from one band to the next, and they take turns to allow for each other.
        let steps = [0, 1].map(|shelf| wanted[shelf] * self.scales[shelf]);
        let mut plateaus = [1.0; 2];
        for shelf in [0, 1, 0, 1, 0, 1, 0, 1] {
            let other = 1 - shelf;
            // The step that is left for this shelf, as a fraction. Dividing once keeps a turn short.
            let numerator = steps[shelf] * (1.0 + plateaus[other] * self.ratios[other][shelf]);
            let denominator = 1.0 + plateaus[other] * self.ratios[other][shelf + 1];
            let [below, above] = [self.ratios[shelf][shelf], self.ratios[shelf][shelf + 1]];
            let plateau = (numerator - denominator) / (above * denominator - below * numerator).max(1e-6);
            plateaus[shelf] = plateau.clamp(0.0, MOST_BOOST);
        }

        let loudest = (0..3).fold(0, |loudest, band| if gains[band] > gains[loudest] { band } else { loudest });
        let of_a_section = self.power(0, loudest, plateaus[0]) * self.power(1, loudest, plateaus[1]);
        let gain = gains[loudest] / (of_a_section * of_a_section * of_a_section).sqrt();
        (gain, plateaus.map(|plateau| 1.0 - plateau.sqrt()))
    }

    /// What one section does to a band's power, when it leaves `plateau` of the power far above its corner.
    fn power(&self, shelf: usize, band: usize, plateau: f32) -> f32 {
        let ratio = self.ratios[shelf][band];
        (1.0 + plateau * ratio) / (1.0 + ratio)
    }
}

/// A trapezoidal one-pole, which takes away a share of what is above its corner.
#[inline(always)]
fn section<V: Samples>(state: &mut V, rate: V, depth: V, input: V) -> V {
    let above = input - *state;
    *state = *state + above * rate;
    input - above * depth
}

#[inline(always)]
fn both_shelves<V: Samples>(states: &mut [V; 2 * SECTIONS], rates: [V; 2], depths: [V; 2], sample: V) -> V {
    let sample = section(&mut states[0], rates[0], depths[0], sample);
    let sample = section(&mut states[1], rates[0], depths[0], sample);
    let sample = section(&mut states[2], rates[0], depths[0], sample);
    let sample = section(&mut states[3], rates[1], depths[1], sample);
    let sample = section(&mut states[4], rates[1], depths[1], sample);
    section(&mut states[5], rates[1], depths[1], sample)
}

/// One frame of eight lanes, or of sixteen.
trait Samples: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl<S: Simd> Samples for f32x8<S> {}
impl<S: Simd> Samples for f32x16<S> {}

/// The sections' states for one packet.
#[derive(Clone, Default)]
pub(super) struct Shelves {
    states: [[f32; LANES]; 2 * SECTIONS],
}

impl Shelves {
    pub fn start(&mut self, lane: usize) {
        for state in &mut self.states {
            state[lane] = 0.0;
        }
    }

    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, design: &ShelfDesign, packet: &mut Packet<'_>) {
        let mut lower =
            Sweep::of(simd, packet, |placement| placement.propagation.shelves[0] * (1.0 - design.coefficients[0]));
        let mut upper =
            Sweep::of(simd, packet, |placement| placement.propagation.shelves[1] * (1.0 - design.coefficients[1]));
        let [first, second] = placed_groups(packet);
        if first && second && is_wide::<S>() {
            return self.filter_all(simd, design, [&mut lower, &mut upper], packet);
        }
        // One group at a time, so that all its states stay in registers.
        if first {
            self.filter_group::<S, 0>(simd, design, [&mut lower, &mut upper], packet);
        }
        if second {
            self.filter_group::<S, 1>(simd, design, [&mut lower, &mut upper], packet);
        }
    }

    #[inline(always)]
    fn filter_all<S: Simd>(
        &mut self,
        simd: S,
        design: &ShelfDesign,
        [lower, upper]: [&mut Sweep<S>; 2],
        packet: &mut Packet<'_>,
    ) {
        let rates =
            [f32x16::splat(simd, 2.0 * design.coefficients[0]), f32x16::splat(simd, 2.0 * design.coefficients[1])];
        let mut states = [f32x16::splat(simd, 0.0); 2 * SECTIONS];
        for (state, stored) in states.iter_mut().zip(&self.states) {
            *state = f32x16::from_slice(simd, stored);
        }
        across_all_lanes(
            simd,
            packet.wire,
            #[inline(always)]
            |sample| {
                let depths = [lower.next(0).combine(lower.next(1)), upper.next(0).combine(upper.next(1))];
                both_shelves(&mut states, rates, depths, sample)
            },
        );
        for (state, stored) in states.into_iter().zip(&mut self.states) {
            *stored = state.to_array().map(flush);
        }
    }

    #[inline(always)]
    fn filter_group<S: Simd, const GROUP: usize>(
        &mut self,
        simd: S,
        design: &ShelfDesign,
        [lower, upper]: [&mut Sweep<S>; 2],
        packet: &mut Packet<'_>,
    ) {
        let rates =
            [f32x8::splat(simd, 2.0 * design.coefficients[0]), f32x8::splat(simd, 2.0 * design.coefficients[1])];
        let mut states = [f32x8::splat(simd, 0.0); 2 * SECTIONS];
        for (state, stored) in states.iter_mut().zip(&self.states) {
            *state = load_groups(simd, stored)[GROUP];
        }
        across_lanes(
            simd,
            packet.wire,
            [GROUP == 0, GROUP == 1],
            #[inline(always)]
            |_, _, sample| both_shelves(&mut states, rates, [lower.next(GROUP), upper.next(GROUP)], sample),
        );
        for (state, stored) in states.into_iter().zip(&mut self.states) {
            stored.as_chunks_mut::<8>().0[GROUP] = state.to_array().map(flush);
        }
    }
}
