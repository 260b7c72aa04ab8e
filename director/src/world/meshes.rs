//! The meshes that have been defined.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::{Mesh, MeshIdentity};

/// A clone shares them until either changes.
#[derive(Clone, Default)]
pub(crate) struct Meshes {
    pub defined: Arc<BTreeMap<MeshIdentity, Mesh>>,
}

impl Meshes {
    pub fn define(&mut self, mesh: Mesh) {
        Arc::make_mut(&mut self.defined).insert(mesh.identity(), mesh);
    }

    pub fn remove(&mut self, identity: &MeshIdentity) {
        Arc::make_mut(&mut self.defined).remove(identity);
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.defined.values().map(|mesh| &mesh.name).filter(|name| !name.is_empty())
    }

    /// A level's own comes before a global one.
    pub fn named(&self, name: &Name, level: Option<&Name>) -> Option<&Mesh> {
        let in_level = |level: Option<&Name>| self.defined.get(&(level.cloned(), name.clone(), 0, Default::default()));
        in_level(level).or_else(|| in_level(None))
    }
}
