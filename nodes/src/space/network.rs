//! A feedback delay network: 16 lossy lines, mixed by a Hadamard matrix.
//!
//! No line is shorter than a block, so a whole block goes round at a time.

use std::f64::consts::TAU;

use tonegraph_graph::units::flush;
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use super::absorption::{Absorption, Decay};
use super::ring::Ring;

pub(super) const LINES: usize = 16;
const SHORTEST_SECONDS: f64 = 0.017;
const LONGEST_SECONDS: f64 = 0.060;
/// Which lines are fed in inverted. It matches no row of the matrix, so that no output favours the first pass.
const INVERTED: u16 = 0b0111_0010_1100_0100;

/// This many of the longest lines can wander in length, by up to this much, at this rate and a little above.
const WANDERING_LINES: usize = 4;
const WANDER_SECONDS: f64 = 0.001;
const WANDER_HZ: f64 = 0.6;

type PerLine = [f32; LINES];

/// Lengths in frames. They are distinct primes, so that echoes rarely coincide.
pub(super) fn line_lengths(size: f32, sample_rate: u32) -> [usize; LINES] {
    let is_prime = |number: &usize| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
    let mut length = BLOCK_FRAMES;
    std::array::from_fn(|line| {
        let spread = libm::pow(LONGEST_SECONDS / SHORTEST_SECONDS, line as f64 / (LINES - 1) as f64);
        let wanted = SHORTEST_SECONDS * spread * f64::from(size) * f64::from(sample_rate);
        length = ((length + 1).max(wanted as usize)..).find(is_prime).unwrap_or(length);
        length
    })
}

pub(super) struct Network {
    lengths: [usize; LINES],
    rings: [Ring; LINES],
    sample_rate: u32,
    absorption: Absorption,
    /// The decay that `losses` was made from.
    decay: Option<Decay>,
    /// The gains, the low shelves and the high shelves.
    losses: [PerLine; 3],
    lowpasses: [PerLine; 2],
    /// After `circulate`, 16 uncorrelated mixes of the lines.
    pub mixes: Box<[Block; LINES]>,
}

impl Network {
    pub fn new(size: f32, sample_rate: u32) -> Self {
        let lengths = line_lengths(size, sample_rate);
        Self {
            lengths,
            rings: lengths.map(|length| Ring::new(length + (WANDER_SECONDS * f64::from(sample_rate)) as usize + 1)),
            sample_rate,
            absorption: Absorption::new(sample_rate),
            decay: None,
            losses: Default::default(),
            lowpasses: Default::default(),
            mixes: Box::default(),
        }
    }

    /// Empties it, and changes to a size no larger than the one that it was made with.
    pub fn resize(&mut self, size: f32) {
        self.lengths = line_lengths(size, self.sample_rate);
        self.decay = None;
        self.clear();
    }

    pub fn longest_line(&self) -> usize {
        self.lengths[LINES - 1]
    }

    /// Feeds `inputs` to alternate lines, and returns the peak of what goes back in.
    #[inline(always)]
    pub fn circulate(&mut self, frame: usize, inputs: &[Block; 2], decay: Decay, modulation: Ramp) -> f32 {
        for line in 0..LINES {
            if line < LINES - WANDERING_LINES || modulation == Ramp::ZERO {
                self.rings[line].read_block(frame, self.lengths[line], &mut self.mixes[line]);
            } else {
                self.read_wandering(line, frame, modulation);
            }
        }
        let before = self.set_decay(decay);
        self.absorb(&before);
        hadamard(&mut self.mixes);
        let mut peak = 0.0f32;
        for (line, ring) in self.rings.iter_mut().enumerate() {
            let mut block = self.mixes[line];
            block.add_scaled(&inputs[line % 2], Ramp::steady(if INVERTED >> line & 1 == 1 { -0.25 } else { 0.25 }));
            ring.write_block(frame, &block);
            peak = peak.max(block.peak());
        }
        peak
    }

    #[inline(always)]
    fn read_wandering(&mut self, line: usize, frame: usize, modulation: Ramp) {
        let rate = f64::from(self.sample_rate);
        let hz = WANDER_HZ * (1.0 + 0.23 * (LINES - 1 - line) as f64);
        let extra =
            |frame: usize| ((0.5 - 0.5 * libm::cos(TAU * hz * frame as f64 / rate)) * WANDER_SECONDS * rate) as f32;
        let extra = modulation.times(Ramp { start: extra(frame), end: extra(frame.wrapping_add(BLOCK_FRAMES)) });
        for (offset, sample) in self.mixes[line].iter_mut().enumerate() {
            *sample =
                self.rings[line].interpolate(frame + offset, self.lengths[line] as f64 + f64::from(extra.at(offset)));
        }
    }

    /// Returns the losses that this block starts from.
    fn set_decay(&mut self, decay: Decay) -> [PerLine; 3] {
        let before = self.losses;
        let last_decay = self.decay.replace(decay);
        if last_decay != Some(decay) {
            let losses = self.lengths.map(|length| self.absorption.loss(decay, length));
            // The matrix would gain a factor of 4.
            self.losses =
                [losses.map(|loss| loss.gain / 4.0), losses.map(|loss| loss.bass), losses.map(|loss| loss.treble)];
        }
        if last_decay.is_some() { before } else { self.losses }
    }

    /// The filters are recursive, so they vectorise across lines instead of along time.
    #[inline(always)]
    fn absorb(&mut self, before: &[PerLine; 3]) {
        let [bass_pole, treble_pole] = self.absorption.poles();
        let [mut bass_state, mut treble_state] = self.lowpasses;
        for frame in 0..BLOCK_FRAMES {
            let mut samples: PerLine = std::array::from_fn(|line| self.mixes[line][frame]);
            for (line, sample) in samples.iter_mut().enumerate() {
                let loss = |part: usize| Ramp { start: before[part][line], end: self.losses[part][line] }.at(frame);
                let shelved = *sample + (loss(1) - 1.0) * lowpass(&mut bass_state[line], bass_pole, *sample);
                let dull = lowpass(&mut treble_state[line], treble_pole, shelved);
                *sample = flush((dull + (shelved - dull) * loss(2)) * loss(0));
            }
            for (mix, sample) in self.mixes.iter_mut().zip(samples) {
                mix[frame] = sample;
            }
        }
        self.lowpasses = [bass_state.map(flush), treble_state.map(flush)];
    }

    /// Has the next block take its decay at once.
    pub fn forget_decay(&mut self) {
        self.decay = None;
    }

    pub fn clear(&mut self) {
        self.rings.iter_mut().for_each(Ring::clear);
        self.lowpasses = Default::default();
    }
}

#[inline(always)]
fn lowpass(state: &mut f32, pole: f32, input: f32) -> f32 {
    let change = (input - *state) * pole;
    let output = *state + change;
    *state = output + change;
    output
}

#[inline(always)]
fn hadamard(lines: &mut [Block; LINES]) {
    for half in [1, 2, 4, 8] {
        for group in lines.chunks_exact_mut(2 * half) {
            let (firsts, seconds) = group.split_at_mut(half);
            for (first, second) in firsts.iter_mut().zip(seconds) {
                for (a, b) in first.iter_mut().zip(second.iter_mut()) {
                    (*a, *b) = (*a + *b, *a - *b);
                }
            }
        }
    }
}
