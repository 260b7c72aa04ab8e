//! A state-variable filter whose settings stand still, eight frames at a time.
//!
//! Frame by frame, each output waits for the one before. But eight outputs and the next state are sums of the eight inputs
//! and the present state, with fixed weights, and those sums vectorise.

use fearless_simd::{f32x4, f32x8, prelude::*};
use tonegraph_graph::Block;
use tonegraph_graph::units::flush;

use super::section::Shape;

const STRIDE: usize = 8;

#[derive(Clone, Default)]
pub(super) struct SteadyFilter {
    /// The impulse response, after seven zeros. Each input's weights are eight of these in a row.
    response: [f32; 2 * STRIDE],
    /// The outputs for a band state of 1, and for a low state of 1.
    from_state: [[f32; STRIDE]; 2],
    /// What each input adds to the two states.
    into_state: [[f32; 2]; STRIDE],
    /// What a band state and a low state of 1 add to the two. As sums, a low cutoff's weights would all round to 1.
    drift: [[f32; 4]; 2],
}

/// One frame, in doubles.
fn tick(shape: Shape, [band_state, low_state]: &mut [f64; 2], input: f64) -> f32 {
    let frequency = f64::from(shape.frequency);
    let band =
        (*band_state + frequency * (input - *low_state)) / (1.0 + frequency * (frequency + f64::from(shape.damping)));
    let low = *low_state + frequency * band;
    *band_state = 2.0 * band - *band_state;
    *low_state = 2.0 * low - *low_state;
    let [of_input, of_band, of_low] = shape.mix.map(f64::from);
    (of_input * input + of_band * band + of_low * low) as f32
}

impl SteadyFilter {
    pub fn new(shape: Shape) -> Self {
        let mut filter = Self::default();
        let mut state = [0.0; 2];
        for frame in 0..STRIDE {
            filter.response[STRIDE - 1 + frame] = tick(shape, &mut state, f64::from(frame == 0));
            filter.into_state[STRIDE - 1 - frame] = state.map(|value| value as f32);
        }
        for (index, unit) in [[1.0, 0.0], [0.0, 1.0]].into_iter().enumerate() {
            let mut state = unit;
            filter.from_state[index] = std::array::from_fn(|_| tick(shape, &mut state, 0.0));
            filter.drift[index] = [(state[0] - unit[0]) as f32, (state[1] - unit[1]) as f32, 0.0, 0.0];
        }
        filter
    }

    #[inline(always)]
    pub fn process<S: Simd>(&self, simd: S, stored: &mut [f32; 2], samples: &mut Block) {
        let from_band = f32x8::from_slice(simd, &self.from_state[0]);
        let from_low = f32x8::from_slice(simd, &self.from_state[1]);
        let band_drift = f32x4::from_slice(simd, &self.drift[0]);
        let low_drift = f32x4::from_slice(simd, &self.drift[1]);
        let mut into_state = [f32x4::splat(simd, 0.0); STRIDE];
        for (weights, &[band, low]) in into_state.iter_mut().zip(&self.into_state) {
            *weights = f32x4::from_slice(simd, &[band, low, 0.0, 0.0]);
        }

        let mut state = f32x4::from_slice(simd, &[stored[0], stored[1], 0.0, 0.0]);
        for chunk in samples.as_chunks_mut::<STRIDE>().0 {
            let mut outputs = f32x8::from_slice(simd, &self.response[STRIDE - 1..][..STRIDE]) * chunk[0];
            let mut change = into_state[0] * chunk[0];
            for frame in 1..STRIDE {
                outputs += f32x8::from_slice(simd, &self.response[STRIDE - 1 - frame..][..STRIDE]) * chunk[frame];
                change += into_state[frame] * chunk[frame];
            }
            (outputs + (from_band * state[0] + from_low * state[1])).store_slice(chunk);
            state += (change + band_drift * state[0]) + low_drift * state[1];
        }
        *stored = [state[0], state[1]];
        for sample in samples.iter_mut() {
            *sample = flush(*sample);
        }
    }
}
