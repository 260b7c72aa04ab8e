//! Changes over time: as the program asks for them, and as the renderer carries them out.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{BLOCK_FRAMES, Block, Ramp};

use crate::error::ControlError;
use crate::settings::Settings;

/// The shape of a [`Tween`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Easing {
    /// A straight line.
    #[default]
    Linear,
    /// Slow, then fast: t².
    In,
    /// Fast, then slow: 1 − (1 − t)².
    Out,
    /// Slow at both ends: 3t² − 2t³.
    InOut,
    /// `InOut` in power instead of amplitude, so that two unrelated sounds crossfade at a steady loudness.
    EqualPower,
}

tonegraph_graph::deserialize_in_any_case!(Easing: Linear, In, Out, InOut, EqualPower);

impl Easing {
    fn shape(self, t: f32) -> f32 {
        match self {
            Self::Linear => t,
            Self::In => t * t,
            Self::Out => t * (2.0 - t),
            Self::InOut | Self::EqualPower => t * t * (3.0 - 2.0 * t),
        }
    }
}

/// When a change starts, how long it takes, and its shape. Gains move in amplitude.
///
/// The default starts with the next block and takes about 10 ms, which is just enough not to click. Before the first
/// block is rendered it takes no time at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tween {
    duration_s: Option<f64>,
    easing: Easing,
    frame: Option<u64>,
}

impl Tween {
    /// Takes this long, rounded to a whole number of blocks and at least one.
    pub fn seconds(duration_s: f64) -> Self {
        Self { duration_s: Some(duration_s), ..Self::default() }
    }

    /// [`seconds`](Self::seconds) in milliseconds.
    pub fn millis(duration_ms: f64) -> Self {
        Self::seconds(duration_ms / 1000.0)
    }

    /// Sets the shape.
    pub fn easing(self, easing: Easing) -> Self {
        Self { easing, ..self }
    }

    /// Starts on this frame of the engine's clock, or at once if that has passed.
    pub fn at_frame(self, frame: u64) -> Self {
        Self { frame: Some(frame), ..self }
    }

    /// What [`at_frame`](Self::at_frame) set.
    #[doc(hidden)]
    pub fn frame(self) -> Option<u64> {
        self.frame
    }

    /// The time that it names.
    #[doc(hidden)]
    pub fn duration_s(self) -> Option<f64> {
        self.duration_s
    }

    /// Whether it names a time of its own.
    #[doc(hidden)]
    pub fn has_duration(self) -> bool {
        self.duration_s.is_some()
    }

    /// Refuses a time that makes no sense.
    #[doc(hidden)]
    pub fn check(self) -> Result<(), ControlError> {
        self.duration_s.map_or(Ok(()), |seconds| ControlError::check_seconds("a tween's seconds", seconds))
    }

    pub(crate) fn glide(self, settings: &Settings) -> Result<Glide, ControlError> {
        let Some(seconds) = self.duration_s else {
            return Ok(Glide { easing: self.easing, ..Glide::declick(settings.ramp_blocks()) });
        };
        self.check()?;
        Ok(Glide { blocks: settings.blocks(seconds), easing: self.easing, ..Glide::default() })
    }
}

/// A tween in blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Glide {
    pub blocks: u32,
    pub easing: Easing,
    pub is_declick: bool,
    /// The frame of its first block on which it starts.
    pub offset: u8,
}

impl Glide {
    pub fn declick(blocks: u32) -> Self {
        Self { blocks, easing: Easing::Linear, is_declick: true, offset: 0 }
    }

    /// The same from a frame of the block. One that takes no time has no such frame.
    pub fn starting_at(self, offset: usize) -> Self {
        Self { offset: if self.blocks == 0 { 0 } else { offset.min(BLOCK_FRAMES - 1) as u8 }, ..self }
    }

    /// The blocks that it reaches into.
    fn steps(self) -> u32 {
        self.blocks.saturating_add((self.offset > 0).into())
    }

    /// Where nothing has been heard yet, there is no click to avoid.
    pub fn unless_unheard(self, is_unheard: bool) -> Self {
        if is_unheard && self.is_declick { Self::default() } else { self }
    }
}

/// The frame of a block on which a tween sets in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Knee {
    pub offset: usize,
    /// The value on the frame before.
    pub value: f32,
}

/// How a value moves through one block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Motion {
    pub ramp: Ramp,
    pub knee: Option<Knee>,
    /// The last block had a knee.
    pub follows_knee: bool,
}

impl Motion {
    pub fn steady(value: f32) -> Self {
        Self { ramp: Ramp::steady(value), ..Self::default() }
    }

    pub fn to_block(self) -> Block {
        let Some(Knee { offset, value }) = self.knee else {
            return Block(std::array::from_fn(|frame| self.ramp.at(frame)));
        };
        let Ramp { start, end } = self.ramp;
        Block(std::array::from_fn(|frame| match frame.checked_sub(offset) {
            None => start + (value - start) * ((frame + 1) as f32 / offset as f32),
            Some(since) => {
                end - (end - value) * ((BLOCK_FRAMES - offset - since - 1) as f32 / (BLOCK_FRAMES - offset) as f32)
            }
        }))
    }
}

/// A value on its way to a goal, one step a block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Smoothed {
    value: f32,
    origin: f32,
    goal: f32,
    elapsed: u32,
    /// The glide's, since every tween of every play that is looked at is asked whether it is moving.
    steps: u32,
    glide: Glide,
    is_waiting: bool,
}

impl Smoothed {
    pub fn new(value: f32) -> Self {
        Self { value, origin: value, goal: value, ..Self::default() }
    }

    pub fn set(&mut self, goal: f32, glide: Glide) {
        let value = if glide.blocks == 0 { goal } else { self.value };
        // Up to the new tween's frame, the old one carries on.
        let origin = match glide.offset {
            0 => value,
            offset => value + (self.next_value() - value) * (f32::from(offset) / BLOCK_FRAMES as f32),
        };
        *self = Self { value, origin, goal, elapsed: 0, steps: glide.steps(), glide, is_waiting: false };
    }

    /// [`set`](Self::set) for a value that can change only between blocks. It is never early, so it waits for the next.
    pub fn set_between_blocks(&mut self, goal: f32, glide: Glide) {
        self.set(goal, glide.starting_at(0));
        self.is_waiting = glide.offset > 0;
    }

    /// Makes the tween under way sit out one block.
    pub fn wait(&mut self) {
        self.is_waiting = true;
    }

    #[inline]
    pub fn advance(&mut self) -> f32 {
        if self.is_waiting {
            self.is_waiting = false;
        } else if self.is_moving() {
            self.step();
        }
        self.value
    }

    /// [`advance`](Self::advance), with the way that it takes.
    #[inline]
    pub fn advance_exactly(&mut self) -> Motion {
        let has_offset = self.glide.offset > 0 && self.is_moving() && !self.is_waiting;
        let start = self.value;
        let ramp = Ramp { start, end: self.advance() };
        let knee = Knee { offset: self.glide.offset.into(), value: self.origin };
        Motion {
            ramp,
            knee: (has_offset && self.elapsed == 1).then_some(knee),
            follows_knee: has_offset && self.elapsed == 2,
        }
    }

    fn step(&mut self) {
        self.elapsed += 1;
        let blocks = self.elapsed as f32 - f32::from(self.glide.offset) / BLOCK_FRAMES as f32;
        let progress = self.glide.easing.shape(blocks / self.glide.blocks as f32);
        let between = |from: f32, to: f32| from + (to - from) * progress;
        self.value = match self.glide.easing {
            _ if !self.is_moving() => self.goal,
            Easing::EqualPower if self.origin.min(self.goal) >= 0.0 => {
                between(self.origin * self.origin, self.goal * self.goal).sqrt()
            }
            _ => between(self.origin, self.goal),
        };
    }

    /// What [`advance`](Self::advance) would give.
    #[inline]
    pub fn next_value(&self) -> f32 {
        if !self.is_moving() {
            return self.value;
        }
        let mut next = *self;
        next.advance()
    }

    pub fn value(&self) -> f32 {
        self.value
    }

    pub fn goal(&self) -> f32 {
        self.goal
    }

    pub fn blocks_left(&self) -> u32 {
        self.glide.blocks.saturating_sub(self.elapsed)
    }

    pub fn is_moving(&self) -> bool {
        self.elapsed < self.steps
    }

    pub fn has_reached_zero(&self) -> bool {
        self.value == 0.0 && self.goal == 0.0
    }
}
