//! The data that a template's stages work on.

use super::{Ambisonic, Course, Destinations, Sends};
use crate::{Block, Clip, Layout, Playhead, Ramp};

/// The lanes in a packet. Their samples take 8 KiB, which stays in the first-level cache from stage to stage.
pub const LANES: usize = 16;

/// The most parameters that a template's stages can declare between them.
pub const MAX_VOICE_PARAMS: usize = 8;

/// Some of a packet's lanes. It iterates over their indices, lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneSet(pub u16);

impl LaneSet {
    /// Adds a lane.
    #[inline(always)]
    pub fn insert(&mut self, lane: usize) {
        self.0 |= 1 << lane;
    }

    /// Takes out a lane.
    #[inline(always)]
    pub fn remove(&mut self, lane: usize) {
        self.0 &= !(1 << lane);
    }

    /// Whether it has this lane.
    #[inline(always)]
    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 == 1
    }

    /// Whether it has no lanes.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros() as usize % LANES;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

/// One channel of one voice, for one block.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lane {
    /// What plays, unless the voice's graph makes this channel. The voice holds the clip too, so dropping this one never frees it.
    pub clip: Option<Clip>,
    /// For a streamed voice, the samples around the playhead, as [`Playhead::in_excerpt`] places them. Else empty.
    pub excerpt: Vec<f32>,

    /// Where it plays. The source stage advances it.
    pub playhead: Playhead,
    /// Which of the clip's channels this lane carries.
    pub channel: u8,
    /// What the voice's channels mean, once its graph has run.
    pub layout: Layout,
    /// The voice has a graph, after which `transport` is applied.
    pub has_graph: bool,
    /// What is heard is its [`Head`]s, and not its playhead.
    pub is_stretched: bool,
    /// Copies of it go to other buses.
    pub has_sends: bool,
    /// The frame of this block on which a tween of its pan sets in.
    pub pan_offset: u8,
    /// Where a tween of its gain sets in, if that is within this block.
    pub gain_knee: Option<GainKnee>,
    /// The frames of silence before the sound starts in this block.
    pub start_offset: u8,
    /// The slot in [`Destinations`] that it is mixed into.
    pub destination: u32,
    /// While it moves to `destination`, the slot that it is leaving and the share that still goes there.
    pub leaving: Option<(u32, Ramp)>,
    /// The fade around a pause or a seek, which the source applies. At a steady 0 the playhead stands still.
    pub transport: Ramp,
    /// The voice's gain, with any fade in or out.
    pub gain: Ramp,
    /// From −1, left, to 1, right, at the end of this block.
    pub pan: f32,
    /// How its clip holds a sound field, if it does.
    pub ambisonic: Option<Ambisonic>,
    /// The playhead's step without Doppler.
    pub step_at_rest: u64,
}

/// The frame of a block on which a lane's gain leaves the way that it was on.
#[derive(Clone, Copy, Debug)]
pub struct GainKnee {
    /// That frame.
    pub offset: u8,
    /// Where the gain would have been by the block's end.
    pub undisturbed_end: f32,
}

/// A place near a playhead from which a time-stretched lane is read. A streamed lane's excerpt has a half for each of two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Head {
    /// How far it is ahead of the playhead, in 32.32 fixed point.
    pub offset: i64,
    /// How far each output frame moves it.
    pub step: u64,
    /// Its share of the crossfade.
    pub gain: Ramp,
}

impl Lane {
    /// The slots that it is mixed into, each with its share of `gain`.
    #[inline(always)]
    pub fn shares(&self, gain: Ramp) -> impl Iterator<Item = (u32, Ramp)> + use<> {
        let arrived = |(_, left): (u32, Ramp)| gain.times(Ramp { start: 1.0 - left.start, end: 1.0 - left.end });
        let old = self.leaving.map(|(old, left)| (old, gain.times(left)));
        let new = self.leaving.map_or(gain, arrived);
        old.into_iter().chain([(self.destination, new)])
    }

    /// Visits its [`shares`](Self::shares), which is quicker than a loop over them.
    #[doc(hidden)]
    #[inline(always)]
    pub fn each_share(&self, gain: Ramp, mut visit: impl FnMut(u32, Ramp)) {
        if self.leaving.is_none() {
            return visit(self.destination, gain);
        }
        for (slot, share) in self.shares(gain) {
            visit(slot, share);
        }
    }
}

/// What a packet keeps from block to block.
#[derive(Clone, Debug, Default)]
pub struct PacketState {
    /// The lanes in use.
    pub active: LaneSet,
    /// Those of them that have a placement.
    pub placed: LaneSet,
    /// What each lane plays.
    pub lanes: [Lane; LANES],
    /// Where each placed lane is.
    pub courses: [Course; LANES],
    /// Each lane's values for the template's parameters.
    pub params: [[Ramp; MAX_VOICE_PARAMS]; LANES],
    /// Those of each lane that is stretched.
    pub heads: [[Head; 2]; LANES],
    /// Those of each lane that has any.
    pub sends: [Sends; LANES],
}

/// Up to 16 lanes on their way through a template.
#[non_exhaustive]
pub struct Packet<'a> {
    /// Which packet this is. A stage keeps its own state for lane `n` at `index * LANES + n`.
    pub index: usize,
    /// The lanes in use. The others hold stale data.
    pub active: LaneSet,
    /// The lanes that have a placement. All others are direct.
    pub placed: LaneSet,
    /// Where each placed lane is.
    pub courses: &'a [Course; LANES],
    /// What each lane plays.
    pub lanes: &'a mut [Lane; LANES],
    /// Each lane's samples.
    pub wire: &'a mut [Block; LANES],
    /// Whether the source may leave lanes in their clips, since no later stage needs their wires.
    pub may_leave_in_clips: bool,
    /// The lanes that it has left there. Each one's block ends where its playhead now is.
    pub in_clips: LaneSet,
    /// A gain that is owed to each lane's samples. The last stage applies it as it mixes, which saves a pass.
    pub owed_gain: [Ramp; LANES],
    /// Each lane's values for the template's parameters.
    pub params: &'a [[Ramp; MAX_VOICE_PARAMS]; LANES],
    /// Those of each lane that is stretched.
    pub heads: &'a [[Head; 2]; LANES],
    /// Those of each lane that has any.
    pub sends: &'a [Sends; LANES],
    /// Where the running stage's own parameters start in `params`.
    pub first_param: usize,
    /// Where the last stage mixes to.
    pub destinations: &'a mut Destinations,
    /// The source sets these lanes, whose clip ends within this block, with each one's frame in `end_offsets`.
    pub ended: LaneSet,
    /// See `ended`.
    pub end_offsets: [u8; LANES],
    /// A stage sets these lanes if it found NaN or infinity in them, which it must silence.
    pub faulty: LaneSet,
    /// A stage sets this once, when the effect that it runs has panicked.
    pub has_panicked: bool,
}

impl<'a> Packet<'a> {
    /// A packet ahead of its first stage.
    #[inline]
    pub fn new(
        index: usize,
        PacketState { active, placed, lanes, courses, params, heads, sends }: &'a mut PacketState,
        wire: &'a mut [Block; LANES],
        destinations: &'a mut Destinations,
    ) -> Self {
        let owed_gain = [Ramp::UNITY; LANES];
        let none = LaneSet::default();
        let end_offsets = [0; LANES];
        Self {
            index,
            active: *active,
            placed: *placed,
            courses,
            lanes,
            wire,
            may_leave_in_clips: false,
            in_clips: none,
            owed_gain,
            params,
            heads,
            sends,
            first_param: 0,
            destinations,
            ended: none,
            end_offsets,
            faulty: none,
            has_panicked: false,
        }
    }
}
