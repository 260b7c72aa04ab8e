//! The level's zones and walls, and the tone of the zone that the listener is in.

use std::collections::BTreeMap;

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::tone::Tones;

use super::zones::Zones;
use super::{Environment, Geometry, Hit, RayCaster};
use crate::error::SoundError;

#[derive(Default)]
pub(crate) struct Surroundings {
    pub geometry: Geometry,
    pub zones: Zones,
    pub tones: Tones,
    /// How far the portals and walls of each name have been opened.
    pub openings: BTreeMap<Name, f32>,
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

        self.openings.clear();
    }

    pub fn can_occlude(&self) -> bool {
        !self.geometry.walls.is_empty() || self.geometry.zones.has_liquid
    }

    /// The context tags of a sound at a point.
    pub fn tags_at(&self, point: Vec3) -> &[Name] {
        if self.geometry.zones.is_empty() { &[] } else { &self.zones.at(point, &self.geometry.zones).tags }
    }

    pub fn set_openness(&mut self, name: Name, openness: f32) -> Result<(), SoundError> {
        let known = || self.geometry.zones.portal_names().chain(self.geometry.walls.names());
        if !self.openings.contains_key(&name) && !known().any(|known| *known == name) {
            return Err(SoundError::unknown("portal or wall", &name, known()));
        } else if !(0.0..=1.0).contains(&openness) {
            return Err(SoundError::Invalid(format!("the openness must be from 0 to 1, not {openness}")));
        }
        self.openings.insert(name, openness);
        Ok(())
    }
}

impl RayCaster for &Surroundings {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        self.geometry.walls.cast(from.into(), to.into(), &self.openings)
    }

    fn is_in_liquid(&mut self, point: [f32; 3]) -> bool {
        let map = &self.geometry.zones;
        map.has_liquid && self.zones.at(point.into(), map).zone.environment() == Environment::Underwater
    }
}
