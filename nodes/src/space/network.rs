//! A feedback delay network: 16 lossy lines, mixed by a Hadamard matrix.
//!
//! No line is shorter than a block, so a whole block goes round at a time.

use std::f64::consts::TAU;

use fearless_simd::{f32x8, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use super::absorption::Decay;
use super::ring::Ring;
use super::shelves::Shelves;
use crate::resample::catmull_rom;

pub(super) const LINES: usize = 16;
const SHORTEST_SECONDS: f64 = 0.017;
const LONGEST_SECONDS: f64 = 0.060;
/// Which lines are fed in inverted. It matches no row of the matrix, so that no output favours the first pass.
const INVERTED: u16 = 0b0111_0010_1100_0100;

/// This many of the longest lines can wander in length, by up to this much, at this rate and a little above.
const WANDERING_LINES: usize = 4;
const WANDER_SECONDS: f64 = 0.001;
const WANDER_HZ: f64 = 0.6;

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

/// The power of one output against that of the input, once it has built up.
pub(super) fn power_gain(decay_s: f32, size: f32) -> f32 {
    let mean_line_s =
        size * ((LONGEST_SECONDS - SHORTEST_SECONDS) / libm::log(LONGEST_SECONDS / SHORTEST_SECONDS)) as f32;
    let kept = libm::exp10f(-6.0 * mean_line_s / decay_s);
    kept / (1.0 - kept) / LINES as f32
}

pub(super) struct Network {
    lengths: [usize; LINES],
    rings: [Ring; LINES],
    sample_rate: u32,
    shelves: Shelves,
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
            shelves: Shelves::new(sample_rate),
            mixes: Box::default(),
        }
    }

    /// Empties it, and changes to a size no larger than the one that it was made with.
    pub fn resize(&mut self, size: f32) {
        self.lengths = line_lengths(size, self.sample_rate);
        self.shelves.forget_decay();
        self.clear();
    }

    pub fn longest_line(&self) -> usize {
        self.lengths[LINES - 1]
    }

    /// Feeds `inputs` to alternate lines, and returns the peak of what goes back in.
    #[inline(always)]
    pub fn circulate<S: Simd>(
        &mut self,
        simd: S,
        frame: usize,
        inputs: &[Block; 2],
        decay: Decay,
        modulation: Ramp,
    ) -> f32 {
        for line in 0..LINES {
            if line < LINES - WANDERING_LINES || modulation == Ramp::ZERO {
                self.rings[line].read_run(frame, self.lengths[line], &mut self.mixes[line].0);
            } else {
                self.read_wandering(line, frame, modulation);
            }
        }
        self.shelves.absorb(simd, decay, &self.lengths, &mut self.mixes);
        hadamard(simd, &mut self.mixes);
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
        read_moving(&self.rings[line], frame, self.lengths[line], extra, &mut self.mixes[line]);
    }

    /// Has the next block take its decay at once.
    pub fn forget_decay(&mut self) {
        self.shelves.forget_decay();
    }

    pub fn clear(&mut self) {
        for ring in &mut self.rings {
            ring.clear();
        }
        self.shelves.clear();
    }
}

/// Reads at a delay of `length` and `extra`. While the whole part of that stays the same, the taps are four shifted runs.
#[inline(always)]
fn read_moving(ring: &Ring, frame: usize, length: usize, extra: Ramp, output: &mut Block) {
    for (offset, sample) in output.iter_mut().enumerate() {
        *sample = extra.at(offset);
    }
    let mut window = [0.0; BLOCK_FRAMES + 3];
    let mut first = 0;
    while first < BLOCK_FRAMES {
        // Until it is written, each frame holds its extra delay.
        let whole = output[first] as u32;
        let frames = output[first..].partition_point(|&extra| extra as u32 == whole);
        ring.read_run(frame.wrapping_add(first), length + whole as usize + 2, &mut window);
        for (sample, taps) in output[first..][..frames].iter_mut().zip(window.windows(4)) {
            *sample = catmull_rom([taps[3], taps[2], taps[1], taps[0]], *sample - whole as f32);
        }
        first += frames;
    }
}

#[inline(always)]
fn hadamard<S: Simd>(simd: S, lines: &mut [Block; LINES]) {
    for eighth in 0..BLOCK_FRAMES / 8 {
        let mut values = [f32x8::splat(simd, 0.0); LINES];
        for (value, line) in values.iter_mut().zip(lines.iter()) {
            *value = f32x8::from_slice(simd, &line[8 * eighth..][..8]);
        }
        add_and_subtract::<S, 1>(&mut values);
        add_and_subtract::<S, 2>(&mut values);
        add_and_subtract::<S, 4>(&mut values);
        add_and_subtract::<S, 8>(&mut values);
        for (value, line) in values.iter().zip(lines.iter_mut()) {
            value.store_slice(&mut line[8 * eighth..][..8]);
        }
    }
}

#[inline(always)]
fn add_and_subtract<S: Simd, const APART: usize>(values: &mut [f32x8<S>; LINES]) {
    for pair in 0..LINES / 2 {
        let first = pair / APART * 2 * APART + pair % APART;
        let difference = values[first] - values[first + APART];
        values[first] += values[first + APART];
        values[first + APART] = difference;
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::twins::*;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn reading_in_runs_matches_reading_each_frame(seed: u64, length in 129usize..300, start in 0f32..40.0, end in 0f32..40.0) {
            let mut ring = Ring::new(340);
            for (frame, sample) in noise(seed, 512).into_iter().enumerate() {
                ring.set(frame, sample);
            }
            let extra = Ramp { start, end };
            let mut output = Block::SILENT;
            read_moving(&ring, 128, length, extra, &mut output);
            let twin = |offset: usize| ring.interpolate(128 + offset, length as f64 + f64::from(extra.at(offset)));
            prop_assert_eq!(output.0, std::array::from_fn(twin));
        }

        #[test]
        fn the_matrix_matches_the_twin(seed: u64) {
            // Whole numbers sum exactly, in any order.
            let inputs = noisy_lanes(seed).map(|line| Block(line.map(|sample| (sample * 1000.0).round())));
            for level in levels() {
                let mut lines = inputs;
                dispatch!(level, simd => hadamard(simd, &mut lines));
                for (row, line) in lines.iter().enumerate() {
                    let sign = |column: usize| if (row & column).count_ones() % 2 == 1 { -1.0 } else { 1.0 };
                    let twin = |frame: usize| (0..LINES).map(|column| sign(column) * inputs[column][frame]).sum::<f32>();
                    prop_assert_eq!(line.0, std::array::from_fn(twin));
                }
            }
        }
    }
}
