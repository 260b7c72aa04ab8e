//! A project's zones, walls, meshes and materials. Indexing them takes time, so that can be done on a copy while the world goes on.

use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::material::Materials;
use super::meshes::Meshes;
use super::walls::Walls;
use super::zone_map::ZoneMap;
use super::{Material, Mesh, Wall, Zone};
use crate::definition::{DefinitionKey, Key};
use crate::error::Fault;

/// Zones and walls, with their look-ups for one level.
#[derive(Default)]
pub struct Geometry {
    pub(crate) zones: ZoneMap,
    pub(crate) walls: Walls,
    pub(crate) meshes: Meshes,
    pub(super) materials: Arc<Materials>,
    /// Whether it has any mesh, or any wall with a material. One that has been removed counts until the next indexing.
    pub(crate) has_solids: bool,
    /// The level that the look-ups are for, unless a definition has changed since they were made.
    indexed_for: Option<Option<Name>>,
    /// Counts definitions.
    version: u64,
}

impl Geometry {
    /// The same definitions, with no look-ups. It takes no time.
    pub fn draft(&self) -> Self {
        Self {
            zones: self.zones.unindexed(),
            walls: self.walls.unindexed(),
            meshes: self.meshes.clone(),
            materials: self.materials.clone(),
            has_solids: self.has_solids,
            indexed_for: None,
            version: self.version,
        }
    }

    /// Whether nothing has been defined in either since one was drafted from the other.
    pub fn has_definitions_of(&self, other: &Self) -> bool {
        self.version == other.version
    }

    /// The zone has been checked.
    pub(crate) fn define_zone(&mut self, zone: Zone) {
        self.zones.define(zone);
        self.note_change();
    }

    pub(crate) fn define_wall(&mut self, wall: Wall) -> Result<(), Fault> {
        let is_solid = wall.material.is_some();
        self.walls.define(wall, &self.materials)?;
        self.has_solids |= is_solid;
        self.note_change();
        Ok(())
    }

    pub(crate) fn define_mesh(&mut self, mesh: Mesh) -> Result<(), Fault> {
        mesh.check(&self.materials)?;
        self.meshes.define(mesh);
        // The look-ups have nothing to do with meshes.
        self.has_solids = true;
        self.version += 1;
        Ok(())
    }

    pub(crate) fn define_material(&mut self, material: Material) -> Result<(), Fault> {
        material.check()?;
        Arc::make_mut(&mut self.materials).define(material);
        self.version += 1;
        Ok(())
    }

    /// Takes out a zone, a wall, a mesh or a material.
    pub fn remove(&mut self, key: &DefinitionKey) {
        match &key.0 {
            Key::Zone { name, level } => self.zones.remove(name, level.as_ref()),
            Key::Wall(identity) => self.walls.remove(identity),
            Key::Mesh(identity) => self.meshes.remove(identity),
            Key::Material(name) => Arc::make_mut(&mut self.materials).remove(name),
            _ => return,
        }
        self.note_change();
    }

    fn note_change(&mut self) {
        self.indexed_for = None;
        self.version += 1;
    }

    /// Brings the look-ups up to date for a level, and returns whether they were not.
    pub fn index(&mut self, level: Option<&Name>) -> bool {
        if self.indexed_for.as_ref().is_some_and(|indexed| indexed.as_ref() == level) {
            return false;
        }
        self.zones.index(level);
        self.walls.index(level);
        self.has_solids =
            !self.meshes.defined.is_empty() || self.walls.defined.values().any(|wall| wall.material.is_some());
        self.indexed_for = Some(level.cloned());
        true
    }
}
