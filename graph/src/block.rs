//! The unit of rendering: 128 frames of one channel, and a value that moves across them.

use std::ops::{Deref, DerefMut};

/// The number of frames that every node renders at a time, whatever the device asks for.
pub const BLOCK_FRAMES: usize = 128;

/// One channel of one block. It dereferences to `[f32; 128]`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Block(pub [f32; BLOCK_FRAMES]);

impl Block {
    /// All zeros.
    pub const SILENT: Self = Self([0.0; BLOCK_FRAMES]);

    /// Multiplies every sample by `gain`.
    #[inline(always)]
    pub fn scale(&mut self, gain: Ramp) {
        for (frame, sample) in self.iter_mut().enumerate() {
            *sample *= gain.at(frame);
        }
    }

    /// Adds `source` times `gain`.
    #[inline(always)]
    pub fn add_scaled(&mut self, source: &Self, gain: Ramp) {
        if gain.is_steady() {
            for (sample, source) in self.iter_mut().zip(source.iter()) {
                *sample += source * gain.end;
            }
        } else {
            for (frame, (sample, source)) in self.iter_mut().zip(source.iter()).enumerate() {
                *sample += source * gain.at(frame);
            }
        }
    }

    /// The largest magnitude. It is not finite if any sample is not.
    #[inline(always)]
    pub fn peak(&self) -> f32 {
        // Magnitudes order as their bits do, with NaN on top, and an integer maximum vectorises.
        let bits = self.iter().map(|sample| sample.to_bits().cast_signed() & i32::MAX).fold(0, i32::max);
        f32::from_bits(bits.cast_unsigned())
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::SILENT
    }
}

impl Deref for Block {
    type Target = [f32; BLOCK_FRAMES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A value that moves in a straight line across one block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ramp {
    /// The value on the last frame of the block before.
    pub start: f32,
    /// The value on this block's last frame.
    pub end: f32,
}

impl Ramp {
    /// How much of a ramp is still to go on each frame.
    #[doc(hidden)]
    pub const REMAINING: Block = {
        let mut remaining = Block::SILENT;
        let mut frame = 0;
        while frame < BLOCK_FRAMES {
            remaining.0[frame] = (BLOCK_FRAMES - 1 - frame) as f32 / BLOCK_FRAMES as f32;
            frame += 1;
        }
        remaining
    };
    /// A gain that changes nothing.
    pub const UNITY: Self = Self::steady(1.0);
    /// A gain that silences.
    pub const ZERO: Self = Self::steady(0.0);

    /// A value that stays put.
    #[inline(always)]
    pub const fn steady(value: f32) -> Self {
        Self { start: value, end: value }
    }

    /// Whether the value stays put.
    #[inline(always)]
    pub fn is_steady(self) -> bool {
        self.start == self.end
    }

    /// The value on a frame of the block, which is exactly `end` on the last.
    #[inline(always)]
    pub fn at(self, frame: usize) -> f32 {
        self.end - (self.end - self.start) * Self::REMAINING.0[frame % BLOCK_FRAMES]
    }

    /// The next block's ramp, from where this one ends to `end`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn then(self, end: f32) -> Self {
        Self { start: self.end, end }
    }

    /// The straight line between the products of both ends.
    #[inline(always)]
    #[doc(hidden)]
    pub fn times(self, other: Self) -> Self {
        Self { start: self.start * other.start, end: self.end * other.end }
    }
}
