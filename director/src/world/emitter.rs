//! Something in the game that makes sounds.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tonegraph_graph::voice::Stealing;
use tonegraph_mixer_model::Name;

use super::extent::Extent;
use super::{Motion, Pose};
use crate::ids::PlayKey;

/// What sounds attach to. It carries a pose, context tags, its own values of game parameters, and a limit.
///
/// Sounds that start before it has a position are direct, and stay so.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Emitter {
    pub(crate) pose: Pose,
    pub(crate) privacy: u32,
    pub(crate) cull: Option<bool>,
    pub(crate) tags: Vec<Name>,
    pub(crate) max_voices: Option<usize>,
    pub(crate) stealing: Stealing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) occlusion: Option<f32>,
}

impl Emitter {
    /// One with no position, no tags and no limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a context tag, for the variants of its sounds.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.into());
        self
    }

    tonegraph_graph::setters! {
        /// Where it is.
        pose: impl Into<Pose> => Into::<Pose>::into,
        /// Only listeners on this channel hear it. 0 is public.
        privacy: u32,
        /// Whether its sounds are skipped or put to sleep while they are out of earshot, as they are by default.
        cull: bool,
        /// The most voices that it has at once.
        max_voices: usize,
        /// Who gives way at that limit.
        stealing: Stealing,
        /// Its occlusion, from 0 to 1, in place of what walls, meshes and rays would give it.
        occlusion: f32,
    }
}

/// An emitter, as it is kept. There can be very many, so what few of them use is boxed.
pub(crate) struct EmitterState {
    /// Counts emitters, from 1.
    pub number: u64,
    pub motion: Motion,
    pub privacy: u32,
    pub is_placed: bool,
    pub culls: bool,
    /// It has no handle, or no longer, and goes with its last play.
    pub is_orphan: bool,
    /// It was made for a play that had only a pose.
    pub is_anonymous: bool,
    /// The finest grid that one of its loops has been in.
    pub finest_octave: Option<i8>,
    pub plays: SmallVec<[PlayKey; 2]>,
    pub extras: Option<Box<Extras>>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Extras {
    pub tags: Vec<Name>,
    pub parameters: BTreeMap<Name, f32>,
    pub max_voices: Option<usize>,
    pub stealing: Stealing,
    /// It is all zeros for a point.
    pub size: Vec3,
    pub occlusion: Option<f32>,
}

impl EmitterState {
    /// It has yet to be given its pose.
    pub fn new(number: u64, Emitter { privacy, cull, tags, max_voices, stealing, occlusion, .. }: Emitter) -> Self {
        let extras = Extras { tags, max_voices, stealing, occlusion, ..Extras::default() };
        Self {
            number,
            motion: Motion::default(),
            privacy,
            is_placed: false,
            culls: cull.unwrap_or(true),
            is_orphan: false,
            is_anonymous: false,
            finest_octave: None,
            plays: SmallVec::new(),
            extras: (extras != Extras::default()).then(|| extras.into()),
        }
    }

    pub fn size(&self) -> Vec3 {
        self.extras.as_ref().map_or(Vec3::ZERO, |extras| extras.size)
    }

    /// `None` for a point.
    #[inline]
    pub fn extent(&self) -> Option<Extent> {
        let extras = self.extras.as_ref().filter(|extras| extras.size != Vec3::ZERO)?;
        Some(Extent::new(&self.motion, extras.size))
    }

    /// Its nearest point to another.
    #[inline]
    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        self.extent().map_or(self.motion.position, |extent| extent.nearest_to(point))
    }

    /// What the game has set its occlusion to.
    #[inline]
    pub fn occlusion(&self) -> Option<f32> {
        self.extras.as_ref()?.occlusion
    }

    pub fn is_heard_on(&self, channel: u32) -> bool {
        self.privacy == 0 || self.privacy == channel
    }
}
