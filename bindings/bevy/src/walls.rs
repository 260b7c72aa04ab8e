//! Walls from the triangles of Bevy's meshes.

use std::collections::HashSet;

use bevy_app::prelude::*;
use bevy_asset::{AssetEvent, AssetId, AssetServer, Assets, LoadState};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_math::{Mat3, Vec3};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::prelude::*;
use tonegraph::Error;
use tonegraph::world::{Pose, Triangles};

use crate::events::Errors;
use crate::job::Job;
use crate::plays::absence;
use crate::projects::Projects;
use crate::{Audio, AudioSystems};

/// A turn changes the stretch only by rounding, which must not have the triangles built again.
const STRETCH_TOLERANCE: f32 = 1e-4;

pub(crate) fn add(app: &mut App) {
    app.init_resource::<Walls>().add_observer(remove_wall);
    let systems = (note_changes, start_building, finish_building).chain();
    app.add_systems(PostUpdate, systems.run_if(resource_exists::<Assets<Mesh>>).in_set(AudioSystems::World));
}

/// Has sound go through, round and off an entity's `Mesh3d`, wherever its `GlobalTransform` puts that.
///
/// The mesh must keep its vertices in the main world, as it does by default.
#[derive(Clone, Component, Debug, PartialEq)]
#[require(Transform)]
pub struct AudioWall {
    /// One of the built-in materials, or of a project's.
    pub material: String,
    /// How far it is open as a door, from 0 to 1.
    pub openness: f32,
}

impl AudioWall {
    /// One of a material such as `brick`, which is shut.
    pub fn new(material: &str) -> Self {
        Self { material: material.into(), openness: 0.0 }
    }
}

impl Default for AudioWall {
    fn default() -> Self {
        Self::new("generic")
    }
}

/// A transform as a rigid motion, which the engine follows, and a stretch, which goes into the triangles.
struct Stance {
    at: Vec3,
    turn: Mat3,
    stretch: Mat3,
}

impl Stance {
    fn of(transform: &GlobalTransform) -> Self {
        let axes = Mat3::from(transform.affine().matrix3);
        let back = axes.z_axis.try_normalize().or(axes.x_axis.cross(axes.y_axis).try_normalize()).unwrap_or(Vec3::Z);
        let up = axes.y_axis.reject_from_normalized(back).try_normalize();
        let up = up.or(back.cross(axes.x_axis).try_normalize()).unwrap_or(back.any_orthonormal_vector());
        let turn = Mat3::from_cols(up.cross(back), up, back);
        Self { at: transform.translation(), turn, stretch: turn.transpose() * axes }
    }

    fn pose(&self) -> Pose {
        Pose::new().at(self.at.to_array()).facing((-self.turn.z_axis).to_array()).up(self.turn.y_axis.to_array())
    }
}

/// What a wall's triangles, and its definition in the engine, are made from.
struct Recipe {
    mesh: AssetId<Mesh>,
    stretch: Mat3,
    material: String,
}

impl Recipe {
    fn fits(&self, wall: &AudioWall, mesh: &Mesh3d, stance: &Stance) -> bool {
        let size = self.stretch.to_cols_array().into_iter().map(f32::abs).fold(0.0, f32::max);
        self.mesh == mesh.id()
            && self.material == wall.material
            && self.stretch.abs_diff_eq(stance.stretch, STRETCH_TOLERANCE * size)
    }
}

#[derive(Default, Resource)]
struct Walls {
    recipes: EntityHashMap<Recipe>,
    /// Those whose triangles are to be built, once their mesh has loaded.
    outdated: EntityHashSet,
    building: EntityHashMap<Job<Result<Triangles, Error>>>,
    defined: EntityHashSet,
}

type WallParts = (&'static AudioWall, &'static Mesh3d, &'static GlobalTransform);

fn name_of(entity: Entity) -> String {
    format!("wall/{entity}")
}

fn note_changes(
    changed: Query<(Entity, WallParts), Or<(Changed<AudioWall>, Changed<Mesh3d>, Changed<GlobalTransform>)>>,
    mut edits: MessageReader<AssetEvent<Mesh>>,
    mut walls: ResMut<Walls>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    let Walls { recipes, outdated, defined, .. } = &mut *walls;
    let modified = |edit: &AssetEvent<Mesh>| if let AssetEvent::Modified { id } = edit { Some(*id) } else { None };
    let edited: HashSet<_> = edits.read().filter_map(modified).collect();
    if !edited.is_empty() {
        outdated.extend(recipes.iter().filter(|(_, recipe)| edited.contains(&recipe.mesh)).map(|(&entity, _)| entity));
    }

    for (entity, (wall, mesh, transform)) in &changed {
        let stance = Stance::of(transform);
        if !recipes.get(&entity).is_some_and(|recipe| recipe.fits(wall, mesh, &stance)) {
            outdated.insert(entity);
        }
        if defined.contains(&entity) {
            errors.check(entity, place(entity, wall, &stance, &mut audio));
        }
    }
}

fn place(entity: Entity, wall: &AudioWall, stance: &Stance, audio: &mut Audio) -> Result<(), Error> {
    let name = name_of(entity);
    audio.move_mesh(&name, stance.pose())?;
    audio.set_openness(&name, wall.openness)
}

fn start_building(
    parts: Query<WallParts>,
    meshes: Res<Assets<Mesh>>,
    server: Res<AssetServer>,
    audio: Res<Audio>,
    mut walls: ResMut<Walls>,
    mut errors: Errors,
) {
    let Walls { recipes, outdated, building, .. } = &mut *walls;
    outdated.retain(|&entity| {
        let Ok((wall, handle, transform)) = parts.get(entity) else { return false };
        let mesh = match (meshes.get(handle), server.load_state(handle.id())) {
            // One that keeps growing must not keep starting again.
            _ if building.contains_key(&entity) => return true,
            (Some(mesh), _) => Ok(mesh),
            (None, LoadState::Loading | LoadState::Loaded) => return true,
            (None, state) => Err(absence(&state)),
        };
        let stretch = Stance::of(transform).stretch;
        recipes.insert(entity, Recipe { mesh: handle.id(), stretch, material: wall.material.clone() });
        if let Some(corners) = errors.check(entity, mesh.and_then(corners_of)) {
            building.insert(entity, Job::start(&audio, move || build(&corners, stretch)));
        }
        false
    });
}

/// Three for each triangle.
fn corners_of(mesh: &Mesh) -> Result<Vec<Vec3>, Error> {
    let fault = |cause: &dyn std::fmt::Display| Error::Invalid(format!("its mesh can't be a wall: {cause}"));
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).map_err(|error| fault(&error))?;
    if let Some(corners) = positions.as_float3()
        && mesh.indices().is_none()
        && mesh.primitive_topology() == bevy_mesh::PrimitiveTopology::TriangleList
    {
        return Ok(corners.iter().copied().map(Vec3::from).collect());
    }
    Ok(mesh.triangles().map_err(|error| fault(&error))?.flat_map(|triangle| triangle.vertices).collect())
}

fn build(corners: &[Vec3], stretch: Mat3) -> Result<Triangles, Error> {
    let vertices: Vec<_> = corners.iter().map(|&corner| (stretch * corner).to_array()).collect();
    let triangles: Vec<_> =
        (0..vertices.len() as u32 / 3).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    Ok(Triangles::new(&vertices, &triangles)?)
}

fn finish_building(
    parts: Query<WallParts>,
    projects: Res<Projects>,
    mut walls: ResMut<Walls>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    // Its material may be a project's.
    if projects.is_loading() {
        return;
    }
    let Walls { building, defined, .. } = &mut *walls;
    let mut built = Vec::new();
    building.retain(|&entity, job| job.poll().map(|triangles| built.push((entity, triangles))).is_none());
    // The order of a map must not reach the sound.
    built.sort_by_key(|(entity, _)| *entity);

    for (entity, triangles) in built {
        let Ok((wall, _, transform)) = parts.get(entity) else { continue };
        let stance = Stance::of(transform);
        let outcome = triangles.and_then(|triangles| {
            // A change of level puts each mesh back where it was defined.
            let mesh = tonegraph::world::Mesh::new(&triangles).name(&name_of(entity)).material(&wall.material);
            let mesh = mesh.at(stance.at.to_array()).facing((-stance.turn.z_axis).to_array());
            audio.define(mesh.up(stance.turn.y_axis.to_array()))?;
            defined.insert(entity);
            place(entity, wall, &stance, &mut audio)
        });
        errors.check(entity, outcome);
    }
}

fn remove_wall(
    remove: On<Remove<(AudioWall, Mesh3d)>>,
    mut walls: ResMut<Walls>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    walls.recipes.remove(&remove.entity);
    walls.building.remove(&remove.entity);
    if walls.defined.remove(&remove.entity) {
        errors.check(remove.entity, audio.remove_mesh(&name_of(remove.entity)));
    }
}
