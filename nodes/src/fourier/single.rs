//! The transform of one tile, all at once.
//!
//! The tile is 16 vectors. Two passes split it into a remainder for each vector. A transposition then gives each
//! remainder a lane, so that the last two passes need no shuffles either.

use std::f64::consts::PI;
use std::ops::{Add, Sub};
use std::sync::OnceLock;

use fearless_simd::{f32x8, prelude::*};
use tonegraph_graph::Block;

use super::Tile;
use crate::simd::transpose_eight;

const VECTORS: usize = 16;

/// For each lane, the angle of the `c` in a modulus xᵐ − c.
type Angles = [f64; 8];

#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Twiddle {
    real: [f32; 8],
    imaginary: [f32; 8],
}

impl Twiddle {
    fn new(angles: Angles, share: f64) -> Self {
        Self {
            real: angles.map(|angle| libm::cos(angle * share) as f32),
            imaginary: angles.map(|angle| libm::sin(angle * share) as f32),
        }
    }

    /// The first three powers of a fourth root.
    fn powers(angles: Angles) -> [Self; 3] {
        [0.25, 0.5, 0.75].map(|share| Self::new(angles, share))
    }
}

/// The angle of one of the four moduli that a pass splits one into.
fn quarter(angle: f64, part: usize) -> f64 {
    angle / 4.0 + [0.0, PI, PI / 2.0, -PI / 2.0][part]
}

pub(crate) struct BlockTransform {
    first: [[Twiddle; 3]; 1],
    second: [[Twiddle; 3]; 4],
    third: [Twiddle; 2],
    fourth: [[Twiddle; 3]; 4],
}

impl BlockTransform {
    /// What transforming there and back multiplies by.
    pub const GAIN: f32 = 128.0;

    /// The first call builds it, so that one must not be on the render thread.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<BlockTransform> = OnceLock::new();
        SHARED.get_or_init(|| {
            let whole = PI / 2.0;
            let of_vector = |vector: usize| quarter(quarter(whole, vector / 4), vector % 4);
            let of_lanes = |group: usize| std::array::from_fn(|lane| of_vector(8 * group + lane));
            let of_half = |half: usize| of_lanes(half / 2).map(|angle| angle / 2.0 + PI * (half % 2) as f64);
            Self {
                first: [Twiddle::powers([whole; 8])],
                second: std::array::from_fn(|part| Twiddle::powers([quarter(whole, part); 8])),
                third: std::array::from_fn(|group| Twiddle::new(of_lanes(group), 0.5)),
                fourth: std::array::from_fn(|half| Twiddle::powers(of_half(half))),
            }
        })
    }

    /// The spectrum of two blocks, one after the other.
    #[inline(never)]
    pub fn forward<S: Simd>(&self, simd: S, earlier: &Block, later: &Block, spectrum: &mut Tile) {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut values = load(simd, earlier, later);
                split_in_four(&mut values, &self.first);
                split_in_four(&mut values, &self.second);
                transpose(simd, &mut values);
                split_in_two(&mut values, &self.third);
                split_in_four(&mut values, &self.fourth);
                for (index, value) in values.iter().enumerate() {
                    value.real.store_slice(&mut spectrum.real[8 * index..][..8]);
                    value.imaginary.store_slice(&mut spectrum.imaginary[8 * index..][..8]);
                }
            },
        );
    }

    /// The later of the two blocks that have this spectrum, times [`GAIN`](Self::GAIN).
    #[inline(never)]
    pub fn later_block<S: Simd>(&self, simd: S, spectrum: &Tile, later: &mut Block) {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut values = load(simd, &spectrum.real, &spectrum.imaginary);
                join_four(&mut values, &self.fourth);
                join_two(&mut values, &self.third);
                transpose(simd, &mut values);
                join_four(&mut values, &self.second);
                join_four(&mut values, &self.first);
                for (value, later) in values.iter().zip(later.as_chunks_mut::<8>().0) {
                    value.imaginary.store_slice(later);
                }
            },
        );
    }
}

#[derive(Clone, Copy)]
struct Complex<S: Simd> {
    real: f32x8<S>,
    imaginary: f32x8<S>,
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { real: self.real + other.real, imaginary: self.imaginary + other.imaginary }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { real: self.real - other.real, imaginary: self.imaginary - other.imaginary }
    }
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    fn turned(self, by: &Twiddle) -> Self {
        let cosine = f32x8::from_slice(self.real.simd, &by.real);
        let sine = f32x8::from_slice(self.real.simd, &by.imaginary);
        Self { real: self.real * cosine - self.imaginary * sine, imaginary: self.imaginary * cosine + self.real * sine }
    }

    #[inline(always)]
    fn turned_back(self, by: &Twiddle) -> Self {
        self.swapped().turned(by).swapped()
    }

    #[inline(always)]
    fn swapped(self) -> Self {
        Self { real: self.imaginary, imaginary: self.real }
    }

    /// It plus and minus i times `other`.
    #[inline(always)]
    fn with_quarter_turns(self, other: Self) -> [Self; 2] {
        [
            Self { real: self.real - other.imaginary, imaginary: self.imaginary + other.real },
            Self { real: self.real + other.imaginary, imaginary: self.imaginary - other.real },
        ]
    }
}

type Values<S> = [Complex<S>; VECTORS];

#[inline(always)]
fn load<S: Simd>(simd: S, real: &Block, imaginary: &Block) -> Values<S> {
    let zero = f32x8::splat(simd, 0.0);
    let mut values = [Complex { real: zero, imaginary: zero }; VECTORS];
    for (index, value) in values.iter_mut().enumerate() {
        value.real = f32x8::from_slice(simd, &real[8 * index..][..8]);
        value.imaginary = f32x8::from_slice(simd, &imaginary[8 * index..][..8]);
    }
    values
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, values: &mut Values<S>) {
    for group in values.as_chunks_mut::<8>().0 {
        let mut parts = [[f32x8::splat(simd, 0.0); 8]; 2];
        for (index, value) in group.iter().enumerate() {
            parts[0][index] = value.real;
            parts[1][index] = value.imaginary;
        }
        let real = transpose_eight(simd, parts[0]);
        let imaginary = transpose_eight(simd, parts[1]);
        for (index, value) in group.iter_mut().enumerate() {
            *value = Complex { real: real[index], imaginary: imaginary[index] };
        }
    }
}

/// Splits each of `GROUPS` remainders into four.
#[inline(always)]
fn split_in_four<S: Simd, const GROUPS: usize>(values: &mut Values<S>, twiddles: &[[Twiddle; 3]; GROUPS]) {
    let stride = VECTORS / GROUPS / 4;
    for butterfly in 0..VECTORS / 4 {
        let twiddles = &twiddles[butterfly / stride];
        let first = butterfly / stride * 4 * stride + butterfly % stride;
        let a = values[first];
        let b = values[first + stride].turned(&twiddles[0]);
        let c = values[first + 2 * stride].turned(&twiddles[1]);
        let d = values[first + 3 * stride].turned(&twiddles[2]);
        values[first] = (a + c) + (b + d);
        values[first + stride] = (a + c) - (b + d);
        [values[first + 2 * stride], values[first + 3 * stride]] = (a - c).with_quarter_turns(b - d);
    }
}

#[inline(always)]
fn join_four<S: Simd, const GROUPS: usize>(values: &mut Values<S>, twiddles: &[[Twiddle; 3]; GROUPS]) {
    let stride = VECTORS / GROUPS / 4;
    for butterfly in 0..VECTORS / 4 {
        let twiddles = &twiddles[butterfly / stride];
        let first = butterfly / stride * 4 * stride + butterfly % stride;
        let a = values[first];
        let b = values[first + stride];
        let c = values[first + 2 * stride];
        let d = values[first + 3 * stride];
        let [fourth, second] = (a - b).with_quarter_turns(c - d);
        values[first] = (a + b) + (c + d);
        values[first + stride] = second.turned_back(&twiddles[0]);
        values[first + 2 * stride] = ((a + b) - (c + d)).turned_back(&twiddles[1]);
        values[first + 3 * stride] = fourth.turned_back(&twiddles[2]);
    }
}

#[inline(always)]
fn split_in_two<S: Simd>(values: &mut Values<S>, twiddles: &[Twiddle; 2]) {
    for (group, twiddle) in values.as_chunks_mut::<8>().0.iter_mut().zip(twiddles) {
        for first in 0..4 {
            let a = group[first];
            let b = group[first + 4].turned(twiddle);
            group[first] = a + b;
            group[first + 4] = a - b;
        }
    }
}

#[inline(always)]
fn join_two<S: Simd>(values: &mut Values<S>, twiddles: &[Twiddle; 2]) {
    for (group, twiddle) in values.as_chunks_mut::<8>().0.iter_mut().zip(twiddles) {
        for first in 0..4 {
            let a = group[first];
            let b = group[first + 4];
            group[first] = a + b;
            group[first + 4] = (a - b).turned_back(twiddle);
        }
    }
}
