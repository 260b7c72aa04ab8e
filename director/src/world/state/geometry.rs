//! Changes to zones, walls and meshes.

use super::World;
use crate::definition::{DefinitionKey, Key};
use crate::error::SoundError;
use crate::world::{Geometry, Pose};

impl World {
    /// Moves a named mesh.
    pub fn move_mesh(&mut self, name: &str, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        self.surroundings.move_mesh(name.into(), pose, self.view.frame, self.view.sample_rate)?;
        self.steer();
        self.mark_changed();
        Ok(())
    }

    /// Whether a mesh of this name is in force.
    pub fn has_mesh(&self, name: &str) -> bool {
        self.geometry().has_solids && self.surroundings.mesh(&name.into()).is_ok()
    }

    /// Takes out a named mesh, and returns its key.
    pub fn remove_mesh(&mut self, name: &str) -> Result<DefinitionKey, SoundError> {
        let key = DefinitionKey(Key::Mesh(self.surroundings.mesh(&name.into())?.identity()));
        self.geometry_mut().remove(&key);
        self.surroundings.doors.forget(&name.into());
        Ok(key)
    }

    /// Sets how far the portals, walls and meshes of one name are open, from 0 to 1.
    pub fn set_openness(&mut self, name: &str, openness: f32) -> Result<(), SoundError> {
        self.surroundings.set_openness(name.into(), openness)?;
        self.mark_changed();
        Ok(())
    }

    /// The zones and walls.
    pub fn geometry(&self) -> &Geometry {
        &self.surroundings.geometry
    }

    pub(crate) fn geometry_mut(&mut self) -> &mut Geometry {
        self.mark_changed();
        self.surroundings.is_redefined = true;
        &mut self.surroundings.geometry
    }

    /// Goes over to other zones and walls, and returns the earlier ones.
    pub fn replace_geometry(&mut self, geometry: Geometry) -> Geometry {
        self.surroundings.zones.follow_map(&geometry.zones);
        self.surroundings.is_redefined = true;
        self.refresh_all();
        std::mem::replace(&mut self.surroundings.geometry, geometry)
    }
}
