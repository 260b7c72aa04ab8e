//! Keeps a [`Space`] the same as the meshes and walls that are in force.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat3, DVec3, Vec3};
use smallvec::SmallVec;
use tonegraph_acoustics::{Solid, SolidKey, Space, Surface, Transform};
use tonegraph_mixer_model::Name;

use crate::world::doors::{DoorState, Stance};
use crate::world::material::Materials;
use crate::world::{Mesh, MeshIdentity, Wall, WallIdentity};

/// The definitions as they were at one moment.
pub(crate) struct Scenery {
    pub meshes: Arc<BTreeMap<MeshIdentity, Mesh>>,
    pub walls: Arc<BTreeMap<WallIdentity, Wall>>,
    pub materials: Arc<Materials>,
    pub level: Option<Name>,
    pub units_per_metre: f32,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Mesh(MeshIdentity),
    Wall(WallIdentity),
}

#[derive(PartialEq)]
enum Body {
    Mesh(Mesh),
    Wall(Wall),
}

impl Body {
    fn name(&self) -> &Name {
        match self {
            Self::Mesh(mesh) => &mesh.name,
            Self::Wall(wall) => &wall.name,
        }
    }
}

#[derive(Default)]
pub(super) struct Solids {
    pub space: Space,
    present: BTreeMap<Identity, (Body, SolidKey)>,
    by_name: BTreeMap<Name, SmallVec<[Identity; 1]>>,
    doors: BTreeMap<Name, DoorState>,
    materials: Materials,
    units_per_metre: f32,
}

impl Solids {
    /// Only what differs is touched, so that what is known of the rest of the level stays.
    pub fn follow_definitions(&mut self, scenery: &Scenery) {
        let is_in_force = |level: &Option<Name>| level.is_none() || *level == scenery.level;
        let meshes = scenery.meshes.iter().filter(|(_, mesh)| is_in_force(&mesh.level));
        let walls = scenery.walls.iter().filter(|(_, wall)| wall.material.is_some() && is_in_force(&wall.level));
        let mut wanted: BTreeMap<Identity, Body> =
            meshes.map(|(identity, mesh)| (Identity::Mesh(identity.clone()), Body::Mesh(mesh.clone()))).collect();
        wanted.extend(walls.map(|(identity, wall)| (Identity::Wall(identity.clone()), Body::Wall(wall.clone()))));

        let has_same_terms = self.materials == *scenery.materials && self.units_per_metre == scenery.units_per_metre;
        self.materials.clone_from(&scenery.materials);
        self.units_per_metre = scenery.units_per_metre;
        self.present.retain(|identity, (body, key)| {
            let stays = has_same_terms && wanted.get(identity) == Some(body);
            if stays {
                wanted.remove(identity);
            } else {
                self.space.remove(*key);
            }
            stays
        });
        for (identity, body) in wanted {
            if let Some(solid) = self.build(&body) {
                self.present.insert(identity, (body, self.space.insert(solid)));
            }
        }

        self.by_name.clear();
        for (identity, (body, _)) in self.present.iter().filter(|(_, (body, _))| !body.name().is_empty()) {
            self.by_name.entry(body.name().clone()).or_default().push(identity.clone());
        }
    }

    pub fn follow_door(&mut self, name: Name, state: DoorState) {
        for identity in self.by_name.get(&name).into_iter().flatten() {
            let (body, key) = &self.present[identity];
            let transform = match body {
                Body::Mesh(mesh) => self.transform_of(mesh, state),
                Body::Wall(_) => Transform::IDENTITY,
            };
            self.space.change(*key, |solid| solid.with_openness(state.openness).with_transform(transform));
        }
        self.doors.insert(name, state);
    }

    fn build(&self, body: &Body) -> Option<Solid> {
        let state = self.doors.get(body.name()).copied().unwrap_or_default();
        let surface = |owner: &str, material: &Name| {
            Surface::new(&format!("{owner} ({material})"), self.materials.get(material).unwrap_or_default())
        };
        let solid = match body {
            Body::Mesh(mesh) => {
                let owner = format!("mesh `{}`", mesh.label());
                let surface_of = |name: &str| surface(&owner, &mesh.material_of(name, &self.materials));
                Solid::mesh(mesh.triangles.clone()?, surface_of, self.transform_of(mesh, state))
            }
            Body::Wall(wall) => {
                let owner = if wall.name.is_empty() { "a wall".into() } else { format!("wall `{}`", wall.name) };
                let [min, max] = wall.corners().map(|corner| self.to_metres(corner));
                Solid::cuboid(min, max, surface(&owner, wall.material.as_ref()?))
            }
        };
        Some(if body.name().is_empty() { solid } else { solid.with_openness(state.openness) })
    }

    fn to_metres(&self, point: [f32; 3]) -> DVec3 {
        Vec3::from(point).as_dvec3() / f64::from(self.units_per_metre)
    }

    fn transform_of(&self, mesh: &Mesh, state: DoorState) -> Transform {
        let stance = state.stance.unwrap_or(Stance::AT_THE_ORIGIN.changed_by(&mesh.pose()));
        let facing = Vec3::from(stance.facing).as_dvec3().normalize();
        let right = facing
            .cross(Vec3::from(stance.up).as_dvec3())
            .normalize_or(DVec3::X.reject_from(facing).normalize_or(DVec3::Z));
        Transform {
            scale: f64::from(mesh.scale.unwrap_or(1.0)) / f64::from(self.units_per_metre),
            rotation: DMat3::from_cols(right, right.cross(facing), -facing),
            translation: self.to_metres(stance.at),
        }
    }
}
