//! Meshes, doors and the program's own ray casts.

use std::ffi::{c_char, c_void};

use tonegraph::Error;
use tonegraph::world::{Hit, Mesh, Ray, Triangles};

use crate::arguments::{Growable, optional_text, read_struct, slice, text};
use crate::emitters::{TgPose, TgVector, read_pose};
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::result::{Failure, TgResult, guard};

/// Triangles that sound goes through, round and off.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgMesh {
    /// The struct's `sizeof`.
    pub size: u32,
    /// A name, by which it can be opened like a door, moved, replaced or removed.
    pub name: *const c_char,
    /// Such as `brick`, or one of the project's. Null is `generic`.
    pub material: *const c_char,
    /// The level that it belongs to.
    pub level: *const c_char,
    /// An OBJ or glTF file, in place of the vertices and the indices.
    pub file: *const c_char,
    /// Its corners.
    pub vertices: *const TgVector,
    /// How many there are.
    pub vertex_count: usize,
    /// For each triangle, three places in `vertices`.
    pub indices: *const u32,
    /// How many triangles there are.
    pub triangle_count: usize,
}

unsafe impl Growable for TgMesh {}

impl TgMesh {
    unsafe fn build(&self) -> Result<Mesh, Failure> {
        let mut mesh = match unsafe { optional_text(self.file, "file") }? {
            Some(path) => Mesh::from_file(path),
            None => {
                let vertices = unsafe { slice(self.vertices.cast::<[f32; 3]>(), self.vertex_count, "vertices") }?;
                let triangles = unsafe { slice(self.indices.cast::<[u32; 3]>(), self.triangle_count, "indices") }?;
                Mesh::new(&Triangles::new(vertices, triangles).map_err(Error::from)?)
            }
        };
        if let Some(name) = unsafe { optional_text(self.name, "name") }? {
            mesh = mesh.name(name);
        }
        if let Some(material) = unsafe { optional_text(self.material, "material") }? {
            mesh = mesh.material(material);
        }
        if let Some(level) = unsafe { optional_text(self.level, "level") }? {
            mesh = mesh.level(level);
        }
        Ok(mesh)
    }
}

/// Adds a mesh, or replaces the one of its name. Its ray tree is built on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_mesh_add(engine: TgEngine, mesh: *const TgMesh) -> TgResult {
    guard(|| {
        let mesh = unsafe { read_struct(mesh, "mesh")?.build() }?;
        with_engine(engine, |engine| engine.define(mesh))
    })
}

/// Moves a named mesh. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_mesh_move(engine: TgEngine, name: *const c_char, pose: *const TgPose) -> TgResult {
    guard(|| Ok(handle_of(engine)?.move_mesh(unsafe { text(name, "name") }?, unsafe { read_pose(pose) }?)?))
}

/// Takes out a named mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_mesh_remove(engine: TgEngine, name: *const c_char) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        with_engine(engine, |engine| engine.remove_mesh(name))
    })
}

/// Sets how far the portals, walls and meshes of one name are open, from 0 to 1. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_set_openness(engine: TgEngine, name: *const c_char, openness: f32) -> TgResult {
    guard(|| Ok(handle_of(engine)?.set_openness(unsafe { text(name, "name") }?, openness)?))
}

/// The program's own geometry.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgRayCaster {
    /// The struct's `sizeof`.
    pub size: u32,
    /// `cast` is given it.
    pub user: *mut c_void,
    /// If a ray meets a surface, it writes the first such point and the surface's normal, and returns 1. Otherwise it returns 0.
    pub cast: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            from: TgVector,
            to: TgVector,
            point: *mut TgVector,
            normal: *mut TgVector,
        ) -> i32,
    >,
}

unsafe impl Growable for TgRayCaster {}

/// Casts one update's rays for occlusion, on this thread. Call it once a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_cast_rays(engine: TgEngine, caster: *const TgRayCaster) -> TgResult {
    guard(|| {
        let TgRayCaster { user, cast, .. } = unsafe { read_struct(caster, "caster") }?;
        let cast = cast.ok_or_else(|| Failure::null("cast"))?;
        let first_hit = |ray: Ray| {
            let mut point = TgVector::from(ray.to);
            let mut normal = TgVector::from([0.0; 3]);
            let has_hit = unsafe { cast(user, ray.from.into(), ray.to.into(), &mut point, &mut normal) } != 0;
            has_hit.then(|| Hit::new(<[f32; 3]>::from(point), <[f32; 3]>::from(normal)))
        };
        let batch = with_engine(engine, |engine| Ok(engine.take_rays()))?;
        let hits: Vec<_> = batch.rays().into_iter().map(first_hit).collect();
        with_engine(engine, |engine| engine.answer_rays(batch, &hits))
    })
}
