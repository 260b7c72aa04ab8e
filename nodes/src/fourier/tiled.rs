//! A long transform that can be done a tile at a time, since every pass has the same shape.
//!
//! The product of two spectra of real numbers, transformed back, is the whole linear convolution: its first half in the
//! real parts, and its second half in the imaginary ones. So nothing is padded.

use std::f64::consts::PI;

use tonegraph_graph::BLOCK_FRAMES;

use super::Tile;

const HALF: usize = BLOCK_FRAMES / 2;

/// Half a tile.
#[derive(Clone, Copy)]
struct Half {
    real: [f32; HALF],
    imaginary: [f32; HALF],
}

impl Half {
    const ZERO: Self = Self { real: [0.0; HALF], imaginary: [0.0; HALF] };

    #[inline(always)]
    fn store(&self, tiles: &mut [Tile], index: usize) {
        let tile = &mut tiles[index / 2];
        tile.real.as_chunks_mut().0[index % 2] = self.real;
        tile.imaginary.as_chunks_mut().0[index % 2] = self.imaginary;
    }
}

#[inline(always)]
fn half(tiles: &[Tile], index: usize) -> [&[f32; HALF]; 2] {
    let tile = &tiles[index / 2];
    [&tile.real.as_chunks().0[index % 2], &tile.imaginary.as_chunks().0[index % 2]]
}

pub(crate) struct Transform {
    /// Each pass's factors, which repeat along it.
    twiddles: Vec<Vec<Half>>,
}

impl Transform {
    /// `tiles` is a power of two.
    pub fn new(tiles: usize) -> Self {
        let mut twiddles = Vec::new();
        // Each pass splits a remainder modulo x²ᵐ − c into those modulo xᵐ − √c and xᵐ + √c. These are the angles of the c's.
        let mut angles = vec![PI / 2.0];
        for _ in 0..(tiles * BLOCK_FRAMES).ilog2() {
            let angle = |index: usize| angles[index % angles.len()] / 2.0;
            let half = |first: usize| Half {
                real: std::array::from_fn(|index| libm::cos(angle(first + index)) as f32),
                imaginary: std::array::from_fn(|index| libm::sin(angle(first + index)) as f32),
            };
            twiddles.push((0..angles.len()).step_by(HALF).map(half).collect());
            angles = angles.iter().flat_map(|angle| [angle / 2.0, angle / 2.0 + PI]).collect();
        }
        Self { twiddles }
    }

    pub fn passes(&self) -> usize {
        self.twiddles.len()
    }

    #[inline(always)]
    fn twiddles(&self, pass: usize, tile: usize) -> &Half {
        &self.twiddles[pass][tile & (self.twiddles[pass].len() - 1)]
    }

    /// Does one tile's share of a pass. The passes go upwards.
    #[inline(always)]
    pub fn forward(&self, pass: usize, tile: usize, from: &[Tile], to: &mut [Tile]) {
        let twiddles = self.twiddles(pass, tile);
        let [a_real, a_imaginary] = half(from, tile);
        let [b_real, b_imaginary] = half(from, tile + from.len());
        let mut output = Tile::default();
        for index in 0..HALF {
            let real = b_real[index] * twiddles.real[index] - b_imaginary[index] * twiddles.imaginary[index];
            let imaginary = b_real[index] * twiddles.imaginary[index] + b_imaginary[index] * twiddles.real[index];
            output.real[2 * index] = a_real[index] + real;
            output.real[2 * index + 1] = a_real[index] - real;
            output.imaginary[2 * index] = a_imaginary[index] + imaginary;
            output.imaginary[2 * index + 1] = a_imaginary[index] - imaginary;
        }
        to[tile] = output;
    }

    /// Undoes that, but for a gain of 2. The passes go downwards.
    #[inline(always)]
    pub fn inverse(&self, pass: usize, tile: usize, from: &[Tile], to: &mut [Tile]) {
        let twiddles = self.twiddles(pass, tile);
        let input = &from[tile];
        let [mut a, mut b] = [Half::ZERO; 2];
        for index in 0..HALF {
            let real = input.real[2 * index] - input.real[2 * index + 1];
            let imaginary = input.imaginary[2 * index] - input.imaginary[2 * index + 1];
            a.real[index] = input.real[2 * index] + input.real[2 * index + 1];
            a.imaginary[index] = input.imaginary[2 * index] + input.imaginary[2 * index + 1];
            b.real[index] = real * twiddles.real[index] + imaginary * twiddles.imaginary[index];
            b.imaginary[index] = imaginary * twiddles.real[index] - real * twiddles.imaginary[index];
        }
        a.store(to, tile);
        b.store(to, tile + from.len());
    }

    /// Every forward pass at once.
    #[inline(always)]
    pub fn spectrum(&self, mut tiles: Vec<Tile>) -> Vec<Tile> {
        let mut other = tiles.clone();
        for pass in 0..self.passes() {
            for tile in 0..tiles.len() {
                self.forward(pass, tile, &tiles, &mut other);
            }
            std::mem::swap(&mut tiles, &mut other);
        }
        tiles
    }
}
