//! The `[[mesh]]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_acoustics::Triangles;
use tonegraph_graph::suggest::hint;
use tonegraph_mixer_model::Name;

use super::material::{GENERIC, Materials};
use super::{Pose, Vector, array};
use crate::error::{Fault, in_range};

/// A `[[mesh]]`: triangles that sound goes through, round and off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mesh {
    #[doc(hidden)]
    pub file: Option<String>,
    pub(crate) name: Name,
    material: Option<Name>,
    materials: BTreeMap<Name, Name>,
    at: Option<[f32; 3]>,
    facing: Option<[f32; 3]>,
    up: Option<[f32; 3]>,
    pub(super) scale: Option<f32>,
    pub(crate) level: Option<Name>,
    /// `None` until its file has been read.
    #[doc(hidden)]
    #[serde(skip)]
    pub triangles: Option<Triangles>,
}

/// Its level and its name. One with no name is told from the others by its triangles and its place.
pub(crate) type MeshIdentity = (Option<Name>, Name, u64, [[u32; 3]; 4]);

impl Mesh {
    /// One of triangles that the program has built.
    pub fn new(triangles: &Triangles) -> Self {
        Self { triangles: Some(triangles.clone()), ..Self::default() }
    }

    /// One from an OBJ or glTF file, which is read when it is defined.
    pub fn from_file(path: &str) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// A name, by which it can be opened like a door, moved, replaced or removed.
        name: &str => Name::from,
        /// The material of the faces whose own names stand for none. The default is `generic`.
        material: &str => Name::from,
        /// Where its origin is.
        at: impl Vector => array,
        /// The way that its −Z points.
        facing: impl Vector => array,
        /// The way that its +Y points.
        up: impl Vector => array,
        /// A factor from its own units to the world's.
        scale: f32,
        /// The level that it belongs to.
        level: &str => Name::from,
    }

    /// Gives a material to the faces that have some name in its file.
    pub fn map_material(mut self, name_in_file: &str, material: &str) -> Self {
        self.materials.insert(name_in_file.into(), material.into());
        self
    }

    pub(super) fn pose(&self) -> Pose {
        Pose { at: self.at, facing: self.facing, up: self.up, ..Pose::new() }
    }

    pub(crate) fn identity(&self) -> MeshIdentity {
        if !self.name.is_empty() {
            return (self.level.clone(), self.name.clone(), 0, Default::default());
        }
        let place = [self.at, self.facing, self.up, self.scale.map(|scale| [scale; 3])];
        let digest = self.triangles.as_ref().map_or(0, Triangles::digest);
        (self.level.clone(), Name::default(), digest, place.map(|vector| vector.unwrap_or_default().map(f32::to_bits)))
    }

    /// What messages call it.
    pub(crate) fn label(&self) -> &str {
        if self.name.is_empty() { self.file.as_deref().unwrap_or("(unnamed)") } else { &self.name }
    }

    /// That of the faces which have some name in its file.
    pub(super) fn material_of(&self, name_in_file: &str, materials: &Materials) -> Name {
        let mapped = self.materials.get(&Name::from(name_in_file)).cloned();
        mapped.or_else(|| materials.named_by(name_in_file)).or(self.material.clone()).unwrap_or(GENERIC.into())
    }

    pub(super) fn check(&self, materials: &Materials) -> Result<(), Fault> {
        let triangles = self.triangles.as_ref().ok_or(("file", "it is missing".to_owned()))?;
        self.pose().check_keys()?;
        in_range("scale", self.scale, 1e-6..=1e6)?;
        if let Some(material) = &self.material {
            materials.check_name("material", material)?;
        }
        let names_in_file: Vec<Name> = triangles.materials().iter().map(|name| name.as_str().into()).collect();
        for (name, material) in &self.materials {
            materials.check_name("materials", material)?;
            if !names_in_file.contains(name) {
                let hint = hint(name, names_in_file.iter().map(|name| &**name));
                return Err(("materials", format!("none of its faces has a material named `{name}`{hint}")));
            }
        }
        Ok(())
    }
}
