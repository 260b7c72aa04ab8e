//! The level's geometry, and what the game has done to it.

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::doors::{Doors, Stance};
use super::propagation::Scenery;
use super::rays::Occluders;
use super::tone::Tones;

use super::zones::Zones;
use super::{Environment, Geometry, Hit, Mesh, Pose, RayCaster, WorldConfig};
use crate::error::SoundError;

#[derive(Default)]
pub(crate) struct Surroundings {
    pub geometry: Geometry,
    pub zones: Zones,
    pub tones: Tones,
    pub doors: Doors,
    /// The definitions, the level or the scale have changed since the [`scenery`](Self::scenery) was last taken.
    pub(super) is_redefined: bool,
    level: Option<Name>,
}

impl Surroundings {
    /// Brings the look-ups of zones and walls up to date with their definitions and the level.
    pub fn index(&mut self) {
        if self.geometry.index(self.level.as_ref()) {
            self.zones.follow_map(&self.geometry.zones);
        }
    }

    pub fn enter_level(&mut self, level: Option<Name>) {
        self.level = level;
        self.zones.leave_level();

        self.doors.reset();
        self.is_redefined = true;
    }

    pub fn can_occlude(&self) -> bool {
        self.geometry.walls.has_plain || self.geometry.zones.has_liquid
    }

    pub(super) fn scenery(&self, config: &WorldConfig) -> Scenery {
        Scenery {
            meshes: self.geometry.meshes.defined.clone(),
            walls: self.geometry.walls.defined.clone(),
            materials: self.geometry.materials.clone(),
            level: self.level.clone(),
            units_per_metre: config.units_per_metre,
        }
    }

    /// The one of a name that is in force.
    pub fn mesh(&self, name: &Name) -> Result<&Mesh, SoundError> {
        let meshes = &self.geometry.meshes;
        meshes.named(name, self.level.as_ref()).ok_or_else(|| SoundError::unknown("mesh", name, meshes.names()))
    }

    /// The pose has been checked.
    pub(super) fn move_mesh(
        &mut self,
        name: Name,
        pose: &Pose,
        frame: u64,
        sample_rate: f32,
    ) -> Result<(), SoundError> {
        let defined = Stance::AT_THE_ORIGIN.changed_by(&self.mesh(&name)?.pose());
        self.doors.move_mesh(name, defined, pose, frame, sample_rate);
        Ok(())
    }

    /// The context tags of a sound at a point.
    pub fn tags_at(&self, point: Vec3) -> &[Name] {
        if self.geometry.zones.is_empty() { &[] } else { &self.zones.at(point, &self.geometry.zones).tags }
    }

    pub fn set_openness(&mut self, name: Name, openness: f32) -> Result<(), SoundError> {
        let known = || {
            self.geometry.zones.portal_names().chain(self.geometry.walls.names()).chain(self.geometry.meshes.names())
        };
        if !self.doors.openness().contains_key(&name) && !known().any(|known| *known == name) {
            return Err(SoundError::unknown("portal, wall or mesh", &name, known()));
        } else if !(0.0..=1.0).contains(&openness) {
            return Err(SoundError::Invalid(format!("the openness must be from 0 to 1, not {openness}")));
        }
        self.doors.set_openness(name, openness);
        Ok(())
    }
}

impl Occluders for &Surroundings {
    fn blocked(&mut self, ear: Vec3, target: Vec3, source: Vec3, metre: f32) -> f32 {
        1.0 - self.geometry.walls.clear_share(ear, target, source, self.doors.openness(), metre)
    }
}

impl RayCaster for &Surroundings {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        self.geometry.walls.cast(from.into(), to.into(), self.doors.openness())
    }

    fn is_in_liquid(&mut self, point: [f32; 3]) -> bool {
        let map = &self.geometry.zones;
        map.has_liquid && self.zones.at(point.into(), map).zone.environment() == Environment::Underwater
    }
}
