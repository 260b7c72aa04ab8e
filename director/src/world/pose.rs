//! What a program says about where an emitter or a listener is.

use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;

use super::{Vector, array, check_vector};
use crate::error::{Fault, SoundError, in_range};

/// A position, a heading and a velocity, of which what is left out stays as it was. An array converts to a position.
///
/// +X is right, +Y is up, and everything starts out facing −Z. Without a velocity, one is derived from the positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pose {
    pub(crate) at: Option<[f32; 3]>,
    pub(crate) facing: Option<[f32; 3]>,
    pub(crate) up: Option<[f32; 3]>,
    pub(crate) velocity: Option<[f32; 3]>,
    pub(crate) over_s: Option<f64>,
    pub(crate) teleport: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) size: Option<[f32; 3]>,
}

impl Pose {
    /// One that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The position, in the world's units.
        at: impl Vector => array,
        /// The way that it faces.
        facing: impl Vector => array,
        /// For a listener or a mesh, the way that the top of the head points.
        up: impl Vector => array,
        /// The velocity, in the world's units a second.
        velocity: impl Vector => array,
        /// For an emitter, the full extents of a box round it, which turns with its heading. It is as loud as from the
        /// nearest point of that, and as wide as it looks.
        size: impl Vector => array,
        /// Glides there in a straight line.
        over_s: f64,
    }

    /// Marks it as a jump, which has no Doppler.
    pub fn teleport(self) -> Self {
        Self { teleport: true, ..self }
    }

    /// Whether it gives a position, and whether it gives a heading. Each glides by itself.
    pub(crate) fn aspects(&self) -> [bool; 2] {
        [self.at.is_some(), self.facing.is_some()]
    }

    pub(crate) fn check(&self) -> Result<(), SoundError> {
        self.check_keys().map_err(invalid)
    }

    pub(super) fn check_keys(&self) -> Result<(), Fault> {
        let vectors = [("at", self.at), ("facing", self.facing), ("up", self.up), ("velocity", self.velocity)];
        for (key, vector) in vectors {
            check_vector(key, vector)?;
        }
        for &length in self.size.iter().flatten() {
            in_range("size", length, 0.0..=1e6)?;
        }
        let is_null = |vector: [f32; 3]| vector.iter().all(|value| value.abs() < 1e-12);
        match vectors[1..3].iter().find(|(_, vector)| vector.is_some_and(is_null)) {
            Some((key, _)) => Err((*key, "a direction can't be 0,0,0".into())),
            None => in_range("over_s", self.over_s.map(|seconds| seconds as f32), 0.0..=1e6),
        }
    }
}

pub(super) fn invalid((key, cause): Fault) -> SoundError {
    SoundError::Invalid(format!("`{key}`: {cause}"))
}

impl From<[f32; 3]> for Pose {
    fn from(position: [f32; 3]) -> Self {
        Self::new().at(position)
    }
}

/// A change to a listener. A [`Pose`] or a position converts to one for the main listener.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listener {
    pub(crate) name: Option<Name>,
    pub(crate) pose: Pose,
    pub(crate) privacy: Option<u32>,
    pub(crate) attenuate_at: Option<[f32; 3]>,
    pub(crate) attenuates_at_head: bool,
}

impl Listener {
    /// The first listener, whose position picks the zone.
    pub fn main() -> Self {
        Self::default()
    }

    /// The listener of this name, which is added if need be. The first name takes over a main one that was never moved.
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// Where its head is.
        pose: impl Into<Pose> => Into::<Pose>::into,
        /// The privacy channel that it hears besides all that is public. 0 is none.
        privacy: u32,
        /// For a third-person view: where distances, walls and zones are judged from. Directions stay the head's.
        attenuate_at: impl Vector => array,
    }

    /// Undoes [`attenuate_at`](Self::attenuate_at).
    pub fn attenuate_at_head(self) -> Self {
        Self { attenuates_at_head: true, ..self }
    }
}

impl From<Pose> for Listener {
    fn from(pose: Pose) -> Self {
        Self::main().pose(pose)
    }
}

impl From<[f32; 3]> for Listener {
    fn from(position: [f32; 3]) -> Self {
        Self::main().pose(position)
    }
}
