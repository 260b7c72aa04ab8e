//! How fast the voices of an input play.

use crate::BLOCK_FRAMES;

/// A speed that moves in a straight line, one step a block. It depends on the frame alone, so the control side and the
/// renderer agree on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeedRamp {
    /// The speed ahead of `start_frame`.
    pub from: f32,
    /// The speed from its last block on.
    pub to: f32,
    /// The first frame of its first block.
    pub start_frame: u64,
    /// How long it takes.
    pub blocks: u32,
}

impl Default for SpeedRamp {
    fn default() -> Self {
        Self::steady(1.0)
    }
}

impl SpeedRamp {
    /// The least and the most that a speed can be.
    pub const SPEEDS: std::ops::RangeInclusive<f32> = 0.01..=100.0;

    /// One that never moves.
    pub fn steady(speed: f32) -> Self {
        Self { from: speed, to: speed, start_frame: 0, blocks: 0 }
    }

    /// The speed in the block that holds a frame.
    #[inline]
    pub fn at(&self, frame: u64) -> f32 {
        if self.is_over_at(frame) {
            return self.to;
        }
        let steps = frame.checked_sub(self.start_frame).map_or(0, |frames| frames / BLOCK_FRAMES as u64 + 1);
        self.from + (self.to - self.from) * (steps as f32 / self.blocks.max(1) as f32)
    }

    /// Whether the speed stays as it is from the block that holds a frame.
    #[inline]
    pub fn is_over_at(&self, frame: u64) -> bool {
        frame >= self.start_frame + u64::from(self.blocks.saturating_sub(1)) * BLOCK_FRAMES as u64
    }

    /// How far a clock at this speed gets from `start_frame` to a frame, which may be an earlier one.
    pub fn distance_to(&self, frame: u64) -> f64 {
        let Some(frames) = frame.checked_sub(self.start_frame) else {
            return -((self.start_frame - frame) as f64) * f64::from(self.from);
        };
        let whole_blocks = frames / BLOCK_FRAMES as u64;
        let moving = whole_blocks.min(self.blocks.into()) as f64;
        let step = f64::from(self.to - self.from) / f64::from(self.blocks.max(1));
        let while_moving = moving * f64::from(self.from) + step * moving * (moving + 1.0) / 2.0;
        let afterwards = (whole_blocks as f64 - moving) * f64::from(self.to);
        let within_block = (frames % BLOCK_FRAMES as u64) as f64 * f64::from(self.at(frame));
        (while_moving + afterwards) * BLOCK_FRAMES as f64 + within_block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_is_the_sum_of_the_speeds() {
        let ramp = SpeedRamp { from: 2.0, to: 0.5, start_frame: 256, blocks: 4 };
        let mut sum = ramp.distance_to(0);
        for frame in 0..2000 {
            assert_eq!(ramp.distance_to(frame), sum);
            sum += f64::from(ramp.at(frame));
        }
        assert_eq!([255, 256, 639, 640].map(|frame| ramp.at(frame)), [2.0, 1.625, 0.875, 0.5]);
    }
}
