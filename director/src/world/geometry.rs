//! A project's zones and walls. Indexing them takes time, so that can be done on a copy while the world goes on.

use crate::definition::{DefinitionKey, Key};
use tonegraph_mixer_model::Name;

use super::walls::Walls;
use super::zone_map::ZoneMap;
use super::{Wall, Zone};
use crate::error::Fault;

/// Zones and walls, with their look-ups for one level.
#[derive(Default)]
pub struct Geometry {
    pub(crate) zones: ZoneMap,
    pub(crate) walls: Walls,
    /// The level that the look-ups are for, unless a definition has changed since they were made.
    indexed_for: Option<Option<Name>>,
    /// Counts definitions.
    version: u64,
}

impl Geometry {
    /// The same definitions, with no look-ups. It takes no time.
    pub fn draft(&self) -> Self {
        Self { zones: self.zones.unindexed(), walls: self.walls.unindexed(), indexed_for: None, version: self.version }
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
        self.walls.define(wall)?;
        self.note_change();
        Ok(())
    }

    /// Takes out a zone or a wall.
    pub fn remove(&mut self, key: &DefinitionKey) {
        match &key.0 {
            Key::Zone { name, level } => self.zones.remove(name, level.as_ref()),
            Key::Wall(identity) => self.walls.remove(identity),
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
        self.indexed_for = Some(level.cloned());
        true
    }
}
