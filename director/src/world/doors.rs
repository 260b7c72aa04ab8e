//! What the game has done to the named portals, walls and meshes: how far each is open, and where a mesh has been moved to.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;

use super::{Glide, Motion, Pose};

/// Where a mesh stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stance {
    pub at: [f32; 3],
    pub facing: [f32; 3],
    pub up: [f32; 3],
}

impl Stance {
    pub const AT_THE_ORIGIN: Self = Self { at: [0.0; 3], facing: [0.0, 0.0, -1.0], up: [0.0, 1.0, 0.0] };

    pub fn changed_by(self, pose: &Pose) -> Self {
        Self {
            at: pose.at.unwrap_or(self.at),
            facing: pose.facing.unwrap_or(self.facing),
            up: pose.up.unwrap_or(self.up),
        }
    }

    pub fn pose(self) -> Pose {
        Pose::new().at(self.at).facing(self.facing).up(self.up)
    }

    fn motion(self) -> Motion {
        let mut motion = Motion::default();
        motion.position = self.at.into();
        motion.facing = Vec3::from(self.facing).normalize();
        motion
    }
}

/// All that has been done to what has one name.
#[derive(Clone, Copy, Default)]
pub(crate) struct DoorState {
    pub openness: f32,
    pub stance: Option<Stance>,
}

impl DoorState {
    pub fn of(name: &Name, doors: &Doors) -> Self {
        Self { openness: doors.openness.get(name).copied().unwrap_or(0.0), stance: doors.stances.get(name).copied() }
    }
}

#[derive(Default)]
pub(crate) struct Doors {
    openness: BTreeMap<Name, f32>,
    stances: BTreeMap<Name, Stance>,
    /// By the mesh, and which of its pose's aspects moves.
    glides: BTreeMap<(Name, usize), Glide>,
    /// Those that have changed since that was last asked.
    changed: BTreeSet<Name>,
}

impl Doors {
    pub fn openness(&self) -> &BTreeMap<Name, f32> {
        &self.openness
    }

    /// Those of the meshes that have been moved.
    pub fn stances(&self) -> &BTreeMap<Name, Stance> {
        &self.stances
    }

    pub fn set_openness(&mut self, name: Name, openness: f32) {
        if self.openness.insert(name.clone(), openness) != Some(openness) {
            self.changed.insert(name);
        }
    }

    /// `defined` is where the mesh stands until it is first moved. The pose has been checked.
    pub fn move_mesh(&mut self, name: Name, defined: Stance, pose: &Pose, frame: u64, sample_rate: f32) {
        let stance = self.stances.entry(name.clone()).or_insert(defined);
        let glides = Glide::both(&stance.motion(), pose, frame, sample_rate);
        let is_gliding = glides.iter().any(Option::is_some);
        let earlier = *stance;
        *stance = stance.changed_by(&if is_gliding { Pose { at: None, facing: None, ..*pose } } else { *pose });
        for (aspect, (is_given, glide)) in pose.aspects().into_iter().zip(glides).enumerate() {
            match glide {
                Some(glide) => _ = self.glides.insert((name.clone(), aspect), glide),
                None if is_given => _ = self.glides.remove(&(name.clone(), aspect)),
                None => {}
            }
        }
        if *stance != earlier {
            self.changed.insert(name);
        }
    }

    /// Moves the gliding meshes on, and returns whether there are any.
    pub fn glide(&mut self, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let is_gliding = !self.glides.is_empty();
        self.glides.retain(|(name, _), glide| {
            let Some(stance) = self.stances.get_mut(name) else { return false };
            let mut motion = stance.motion();
            let goes_on = glide.follow(&mut motion, frame, ahead, sample_rate);
            stance.at = motion.position.into();
            stance.facing = motion.facing.into();
            self.changed.insert(name.clone());
            goes_on
        });
        is_gliding
    }

    /// Puts one mesh back where it is defined, and shuts it.
    pub fn forget(&mut self, name: &Name) {
        self.openness.remove(name);
        self.stances.remove(name);
        self.changed.insert(name.clone());
    }

    /// Puts everything back as it is defined.
    pub fn reset(&mut self) {
        self.changed.extend(std::mem::take(&mut self.openness).into_keys());
        self.changed.extend(std::mem::take(&mut self.stances).into_keys());
        self.glides.clear();
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = (Name, DoorState)> {
        std::mem::take(&mut self.changed).into_iter().map(|name| (name.clone(), DoorState::of(&name, self)))
    }
}
