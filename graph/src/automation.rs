//! A parameter's or a control input's value on every frame of a block.

use crate::{BLOCK_FRAMES, Block, Ramp};

/// A value across one block, to the frame.
///
/// It is a straight line unless an audio edge or an envelope drives it, or a tween starts within the block.
#[derive(Clone, Copy, Debug)]
pub enum Automation<'a> {
    /// A straight line.
    Ramp(Ramp),
    /// A value for each frame.
    Frames(&'a Block),
}

impl Automation<'_> {
    /// The value on a frame of the block.
    #[inline(always)]
    pub fn at(self, frame: usize) -> f32 {
        match self {
            Self::Ramp(ramp) => ramp.at(frame),
            Self::Frames(frames) => frames[frame % BLOCK_FRAMES],
        }
    }

    /// The value on the block's last frame.
    #[inline(always)]
    pub fn end(self) -> f32 {
        self.at(BLOCK_FRAMES - 1)
    }

    /// The value, if it is known to stay put.
    #[inline(always)]
    pub fn steady(self) -> Option<f32> {
        match self {
            Self::Ramp(ramp) if ramp.is_steady() => Some(ramp.end),
            _ => None,
        }
    }

    /// The value on every frame.
    #[inline(always)]
    pub fn to_block(self) -> Block {
        match self {
            Self::Ramp(ramp) => Block(std::array::from_fn(|frame| ramp.at(frame))),
            Self::Frames(frames) => *frames,
        }
    }

    /// Multiplies each sample by its frame's value.
    #[inline(always)]
    pub fn scale(self, samples: &mut Block) {
        match self {
            Self::Ramp(Ramp::UNITY) => {}
            Self::Ramp(ramp) => samples.scale(ramp),
            Self::Frames(frames) => {
                for (sample, gain) in samples.iter_mut().zip(frames.iter()) {
                    *sample *= gain;
                }
            }
        }
    }
}

impl From<Ramp> for Automation<'_> {
    #[inline(always)]
    fn from(ramp: Ramp) -> Self {
        Self::Ramp(ramp)
    }
}

/// One of a node's parameters or control inputs, by its index in an [`Io`](crate::Io).
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueId {
    Param(usize),
    Control(usize),
}

/// The frames of a value that is no straight line in this block.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Detail {
    pub value: ValueId,
    pub frames: Block,
}
