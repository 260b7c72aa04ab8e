//! A value for each of three bands.

use std::ops::{Add, Mul};

/// A value at 250 Hz, at 1 kHz and at 4 kHz. Most are shares of a sound's power.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bands(pub [f32; 3]);

impl Bands {
    /// The middle of each band.
    pub const HZ: Self = Self([250.0, 1000.0, 4000.0]);
    /// None of the power.
    pub const NONE: Self = Self([0.0; 3]);
    /// All of it.
    pub const ALL: Self = Self([1.0; 3]);

    /// The shares of the power that these gains leave.
    pub fn from_db(gains_db: [f32; 3]) -> Self {
        Self(gains_db.map(|db| libm::exp10f(db / 10.0)))
    }

    /// The way back.
    pub fn to_db(self) -> [f32; 3] {
        self.0.map(|share| 10.0 * libm::log10f(share))
    }

    /// Changes each value.
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Self(self.0.map(change))
    }

    /// Combines each value with the other's.
    pub fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self(std::array::from_fn(|band| combine(self.0[band], other.0[band])))
    }

    /// The value at 1 kHz.
    pub fn middle(self) -> f32 {
        self.0[1]
    }

    /// The greatest of the three.
    pub fn greatest(self) -> f32 {
        self.0[0].max(self.0[1]).max(self.0[2])
    }

    /// Their mean.
    pub fn mean(self) -> f32 {
        (self.0[0] + self.0[1] + self.0[2]) / 3.0
    }
}

impl Add for Bands {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}

impl Mul for Bands {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.zip(other, Mul::mul)
    }
}

impl Mul<f32> for Bands {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        self.map(|value| value * factor)
    }
}
