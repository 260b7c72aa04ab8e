//! Fourier transforms for convolution.
//!
//! They treat `n` complex numbers as a polynomial modulo xⁿ − i, where a real signal's second half is the imaginary parts.
//! So a real signal needs no pass of its own, and since spectra are only multiplied, their bins are never put in order.

mod single;
mod tiled;

use tonegraph_graph::{BLOCK_FRAMES, Block};

pub(crate) use single::BlockTransform;
pub(crate) use tiled::Transform;

/// A block's worth of complex numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tile {
    pub real: Block,
    pub imaginary: Block,
}

impl Tile {
    #[inline(always)]
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        for bin in 0..BLOCK_FRAMES {
            self.real[bin] += a.real[bin] * b.real[bin] - a.imaginary[bin] * b.imaginary[bin];
            self.imaginary[bin] += a.real[bin] * b.imaginary[bin] + a.imaginary[bin] * b.real[bin];
        }
    }
}
