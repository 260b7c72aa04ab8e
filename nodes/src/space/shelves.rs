//! Applies each delay line's losses. The filters are recursive, so they vectorise across lines instead of along time.

use fearless_simd::{f32x8, prelude::*};
use tonegraph_graph::{Block, Ramp};

use super::absorption::{Absorption, Decay};
use super::network::LINES;
use crate::simd::{across_lanes, load_groups, store_flushed};

/// What is smaller goes round as 0, as with [`flush`](tonegraph_graph::units::flush).
const SMALLEST: f32 = 1e-15;

type PerLine = [f32; LINES];

#[derive(Clone, Copy, Default, PartialEq)]
struct Losses {
    gain: PerLine,
    /// What the low shelf adds to a gain of 1.
    bass: PerLine,
    treble: PerLine,
}

pub(super) struct Shelves {
    absorption: Absorption,
    /// The decay that `losses` was made from.
    decay: Option<Decay>,
    losses: Losses,
    bass_states: PerLine,
    treble_states: PerLine,
}

impl Shelves {
    pub fn new(sample_rate: u32) -> Self {
        Self {
            absorption: Absorption::new(sample_rate),
            decay: None,
            losses: Losses::default(),
            bass_states: [0.0; LINES],
            treble_states: [0.0; LINES],
        }
    }

    /// Has the next block take its decay at once.
    pub fn forget_decay(&mut self) {
        self.decay = None;
    }

    pub fn clear(&mut self) {
        self.bass_states = [0.0; LINES];
        self.treble_states = [0.0; LINES];
    }

    #[inline(always)]
    pub fn absorb<S: Simd>(&mut self, simd: S, decay: Decay, lengths: &[usize; LINES], lines: &mut [Block; LINES]) {
        let before = self.losses;
        let last_decay = self.decay.replace(decay);
        if last_decay != Some(decay) {
            self.losses = self.losses_for(decay, lengths);
        }
        if last_decay.is_some_and(|last| last != decay) {
            self.filter::<S, true>(simd, &before, lines);
        } else {
            self.filter::<S, false>(simd, &before, lines);
        }
    }

    fn losses_for(&self, decay: Decay, lengths: &[usize; LINES]) -> Losses {
        let losses = lengths.map(|length| self.absorption.loss(decay, length));
        Losses {
            // The matrix would gain a factor of 4.
            gain: losses.map(|loss| loss.gain / 4.0),
            bass: losses.map(|loss| loss.bass - 1.0),
            treble: losses.map(|loss| loss.treble),
        }
    }

    #[inline(always)]
    fn filter<S: Simd, const IS_MOVING: bool>(&mut self, simd: S, before: &Losses, lines: &mut [Block; LINES]) {
        let [bass_pole, treble_pole] = self.absorption.poles();
        let mut bass_states = load_groups(simd, &self.bass_states);
        let mut treble_states = load_groups(simd, &self.treble_states);
        let now = &self.losses;
        across_lanes(
            simd,
            lines,
            [true; 2],
            #[inline(always)]
            |group, frame, input| {
                let bass = loss_at::<S, IS_MOVING>(simd, &before.bass, &now.bass, group, frame);
                let treble = loss_at::<S, IS_MOVING>(simd, &before.treble, &now.treble, group, frame);
                let gain = loss_at::<S, IS_MOVING>(simd, &before.gain, &now.gain, group, frame);
                let shelved = input + bass * lowpass(&mut bass_states[group], bass_pole, input);
                let dull = lowpass(&mut treble_states[group], treble_pole, shelved);
                let output = (dull + (shelved - dull) * treble) * gain;
                output.abs().simd_lt(SMALLEST).select(f32x8::splat(simd, 0.0), output)
            },
        );
        store_flushed(bass_states, &mut self.bass_states);
        store_flushed(treble_states, &mut self.treble_states);
    }
}

#[inline(always)]
fn loss_at<S: Simd, const IS_MOVING: bool>(
    simd: S,
    starts: &PerLine,
    ends: &PerLine,
    group: usize,
    frame: usize,
) -> f32x8<S> {
    let end = load_groups(simd, ends)[group];
    if IS_MOVING { end - (end - load_groups(simd, starts)[group]) * Ramp::REMAINING[frame] } else { end }
}

/// A trapezoidal one-pole, in the form with the shortest chain from one frame to the next.
#[inline(always)]
fn lowpass<S: Simd>(state: &mut f32x8<S>, pole: f32, input: f32x8<S>) -> f32x8<S> {
    let before = *state;
    *state = before * (1.0 - 2.0 * pole) + input * (2.0 * pole);
    (before + *state) * 0.5
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;
    use crate::space::network::line_lengths;

    fn twin(input: &Block, [bass_pole, treble_pole]: [f32; 2], [bass, treble, gain]: [Ramp; 3]) -> Block {
        let lowpass = |state: &mut f32, pole: f32, input: f32| {
            let before = *state;
            *state = before * (1.0 - 2.0 * pole) + input * (2.0 * pole);
            (before + *state) * 0.5
        };
        let mut states = [0.0; 2];
        Block(std::array::from_fn(|frame| {
            let shelved = input[frame] + bass.at(frame) * lowpass(&mut states[0], bass_pole, input[frame]);
            let dull = lowpass(&mut states[1], treble_pole, shelved);
            (dull + (shelved - dull) * treble.at(frame)) * gain.at(frame)
        }))
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn the_kernel_matches_the_twin(seed: u64, seconds in [1u8..4, 1u8..4], damping in 0f32..0.8) {
            let lengths = line_lengths(1.0, 48_000);
            let decays = seconds.map(|seconds| Decay { seconds: seconds.into(), damping, bass_ratio: 1.3 });
            let inputs = noisy_lanes(seed);
            for level in levels() {
                let mut shelves = Shelves::new(48_000);
                let mut lines = inputs;
                dispatch!(level, simd => shelves.absorb(simd, decays[0], &lengths, &mut [Block::SILENT; LINES]));
                dispatch!(level, simd => shelves.absorb(simd, decays[1], &lengths, &mut lines));
                let [starts, ends] = decays.map(|decay| shelves.losses_for(decay, &lengths));
                for line in 0..LINES {
                    let parts = [(starts.bass, ends.bass), (starts.treble, ends.treble), (starts.gain, ends.gain)];
                    let ramps = parts.map(|(starts, ends)| Ramp { start: starts[line], end: ends[line] });
                    prop_assert_eq!(lines[line], twin(&inputs[line], shelves.absorption.poles(), ramps));
                }
            }
        }
    }
}
