//! Where a voice is, as the listener hears it.

use serde::Serialize;

use super::Propagation;
use crate::Ramp;

/// How a clip holds a whole sound field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ambisonic {
    /// B-format in the order W, Y, Z, X, with SN3D levels. Channels above the first order are left out.
    Ambix,
    /// B-format in the order W, X, Y and perhaps Z, with W at −3 dB.
    Fuma,
    /// UHJ, of two to four channels.
    Uhj,
}

crate::deserialize_in_any_case!(Ambisonic: Ambix, Fuma, Uhj);

/// What the world does to a voice. Every value on the straight line between two placements is one too.
///
/// Vectors are in the listener's frame: +X is right, +Y is up and −Z is ahead.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Placement {
    /// Towards the source. The shorter it is, the more the sound is all round. For a field, the world's −Z.
    pub direction: [f32; 3],
    /// For a field, the world's +Y.
    pub up: [f32; 3],
    /// The gain of the way that ignores the direction.
    pub direct: f32,
    /// The gain of panning among the speakers.
    pub speakers: f32,
    /// The gain of a binaural filter of its own.
    pub own_filter: f32,
    /// The gain into the ambisonic bed.
    pub bed: f32,
    /// The gain into the reverb.
    pub reverb: f32,
    /// A factor on the pitch.
    pub doppler: f32,
    /// The pole of the lowpass for walls and air. At 0 it changes nothing.
    pub occlusion: f32,
    /// The pole of the tone's lowpass, how far below 1 its highpass's is, and how much of the highpass is heard.
    pub tone: [f32; 3],
    /// What the level's geometry adds.
    pub propagation: Propagation,
}

impl Placement {
    /// One that changes nothing.
    pub const DIRECT: Self = Self {
        direction: [0.0; 3],
        up: [0.0; 3],
        direct: 1.0,
        speakers: 0.0,
        own_filter: 0.0,
        bed: 0.0,
        reverb: 0.0,
        doppler: 1.0,
        occlusion: 0.0,
        tone: [0.0; 3],
        propagation: Propagation::NONE,
    };

    /// Its gain among the speakers of a voice input. One of a program's own has no bed, and pans that share too.
    #[inline]
    pub fn panned(&self, has_bed: bool) -> f32 {
        if has_bed { self.speakers } else { self.speakers + self.bed }
    }

    /// Its gain by all ways but the reverb.
    #[inline]
    pub fn gain(&self) -> f32 {
        self.direct + self.speakers + self.own_filter + self.bed
    }

    #[inline(always)]
    fn toward(&self, goal: &Self, share: f32) -> Self {
        let step = |from: f32, to: f32| from + (to - from) * share;
        let steps = |from: [f32; 3], to: [f32; 3]| [step(from[0], to[0]), step(from[1], to[1]), step(from[2], to[2])];
        Self {
            direction: steps(self.direction, goal.direction),
            up: steps(self.up, goal.up),
            direct: step(self.direct, goal.direct),
            speakers: step(self.speakers, goal.speakers),
            own_filter: step(self.own_filter, goal.own_filter),
            bed: step(self.bed, goal.bed),
            reverb: step(self.reverb, goal.reverb),
            doppler: step(self.doppler, goal.doppler),
            occlusion: step(self.occlusion, goal.occlusion),
            tone: steps(self.tone, goal.tone),
            propagation: self.propagation.toward(&goal.propagation, share),
        }
    }
}

/// A lane's placement, on its way to a goal.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Course {
    /// At the end of the last block.
    pub before: Placement,
    /// At the end of this block.
    pub now: Placement,
    goal: Placement,
    blocks_left: u32,
    has_propagation: bool,
}

impl Default for Course {
    fn default() -> Self {
        Self::steady(Placement::DIRECT)
    }
}

impl Course {
    /// One that stays put.
    pub fn steady(placement: Placement) -> Self {
        Self {
            before: placement,
            now: placement,
            goal: placement,
            blocks_left: 0,
            has_propagation: placement.propagation != Propagation::NONE,
        }
    }

    /// Turns towards a new goal.
    #[inline]
    pub fn head_for(&mut self, goal: &Placement, blocks: u32) {
        self.goal = *goal;
        self.blocks_left = blocks;
        self.has_propagation |= goal.propagation != Propagation::NONE;
        self.now.propagation.take_channels_of(&goal.propagation);
        if blocks == 0 {
            self.now = *goal;
        }
    }

    /// Moves on by a block, and returns whether the next block will differ from this one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.before = self.now;
        match self.blocks_left {
            0 => return false,
            1 => self.now = self.goal,
            left => self.now = self.now.toward(&self.goal, 1.0 / left as f32),
        }
        self.blocks_left -= 1;
        true
    }

    /// Whether its [`Propagation`] has ever done anything. That is quicker to ask than what it does.
    #[inline(always)]
    pub fn has_propagation(&self) -> bool {
        self.has_propagation
    }

    /// Whether it is at its goal by the end of this block.
    #[inline(always)]
    pub fn has_arrived(&self) -> bool {
        self.blocks_left == 0
    }

    /// One of its values, across this block.
    #[inline(always)]
    pub fn ramp(&self, value: impl Fn(&Placement) -> f32) -> Ramp {
        Ramp { start: value(&self.before), end: value(&self.now) }
    }
}
