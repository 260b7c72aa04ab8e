//! Emitters and listeners.

use std::ffi::c_char;

use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::world::{Listener, Pose};

use crate::arguments::{Growable, optional_text, out, read_struct, text};
use crate::engine::{TgEngine, handle_of, with_engine};
use crate::result::{Failure, TgResult, guard};

/// A point or a direction. +X is right, +Y is up, and the listener starts at the origin facing -Z.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgVector {
    /// To the right.
    pub x: f32,
    /// Up.
    pub y: f32,
    /// Back.
    pub z: f32,
}

impl From<TgVector> for [f32; 3] {
    fn from(vector: TgVector) -> Self {
        [vector.x, vector.y, vector.z]
    }
}

impl From<[f32; 3]> for TgVector {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl TgVector {
    fn unless_zero(self) -> Option<[f32; 3]> {
        Some(self.into()).filter(|vector| *vector != [0.0; 3])
    }
}

/// The pose has a `velocity`. Without one, that is derived from the positions.
pub const TG_POSE_VELOCITY: u32 = 1;
/// The pose has `extents`. Without them, an emitter keeps its own.
pub const TG_POSE_EXTENTS: u32 = 2;
/// The move is a jump, which has no Doppler.
pub const TG_POSE_TELEPORT: u32 = 4;

/// Where something is.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgPose {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Any of `TG_POSE_...`.
    pub flags: u32,
    /// Its position.
    pub at: TgVector,
    /// Its heading. Zero leaves that as it is.
    pub facing: TgVector,
    /// For a listener or a mesh, the way that its top points. Zero leaves that as it is.
    pub up: TgVector,
    /// In units a second.
    pub velocity: TgVector,
    /// For an emitter, the full extents of a box round it.
    pub extents: TgVector,
    /// The time in which it glides there.
    pub over_s: f32,
}

unsafe impl Growable for TgPose {}

pub(crate) unsafe fn read_pose(pointer: *const TgPose) -> Result<Pose, Failure> {
    let given = unsafe { read_struct(pointer, "pose") }?;
    let mut pose = Pose::new().at(<[f32; 3]>::from(given.at));
    if let Some(facing) = given.facing.unless_zero() {
        pose = pose.facing(facing);
    }
    if let Some(up) = given.up.unless_zero() {
        pose = pose.up(up);
    }
    if given.flags & TG_POSE_VELOCITY != 0 {
        pose = pose.velocity(<[f32; 3]>::from(given.velocity));
    }
    if given.flags & TG_POSE_EXTENTS != 0 {
        pose = pose.size(<[f32; 3]>::from(given.extents));
    }
    if given.flags & TG_POSE_TELEPORT != 0 {
        pose = pose.teleport();
    }
    if given.over_s != 0.0 {
        pose = pose.over_s(given.over_s.into());
    }
    Ok(pose)
}

/// Something that sounds can attach to. It is null if it is all zeros.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgEmitter {
    /// The library's own.
    pub key: u64,
    /// The library's own.
    pub engine: u64,
}

impl TgEmitter {
    pub(crate) fn optional_id(self) -> Option<EmitterId> {
        Some([self.key, self.engine]).filter(|bits| *bits != [0; 2]).map(EmitterId::from_bits)
    }

    pub(crate) fn id(self) -> Result<EmitterId, Failure> {
        self.optional_id().ok_or_else(|| Failure::null("emitter"))
    }
}

impl From<EmitterId> for TgEmitter {
    fn from(id: EmitterId) -> Self {
        let [key, engine] = id.to_bits();
        Self { key, engine }
    }
}

/// Adds an emitter. With a null `pose`, it has no position until it is moved. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_emitter_add(engine: TgEngine, pose: *const TgPose, emitter: *mut TgEmitter) -> TgResult {
    guard(|| {
        let emitter = unsafe { out(emitter, "emitter") }?;
        let pose = if pose.is_null() { Pose::new() } else { unsafe { read_pose(pose) }? };
        emitter.write(handle_of(engine)?.add_emitter(Emitter::new().pose(pose))?.into());
        Ok(())
    })
}

/// Removes an emitter. Its loops are stopped, and its one-shots play out. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_emitter_remove(engine: TgEngine, emitter: TgEmitter) -> TgResult {
    guard(|| Ok(handle_of(engine)?.remove_emitter(emitter.id()?)?))
}

/// Moves an emitter, and all that plays on it. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_emitter_move(engine: TgEngine, emitter: TgEmitter, pose: *const TgPose) -> TgResult {
    guard(|| Ok(handle_of(engine)?.move_emitter(emitter.id()?, unsafe { read_pose(pose) }?)?))
}

/// Sets an emitter's occlusion, from 0 to 1, in place of what the world gives it. Below 0 leaves it to the world again. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_emitter_occlude(engine: TgEngine, emitter: TgEmitter, occlusion: f32) -> TgResult {
    let occlusion = if occlusion < 0.0 { None } else { Some(occlusion) };
    guard(|| Ok(handle_of(engine)?.set_occlusion(emitter.id()?, occlusion)?))
}

/// Adds a context tag to an emitter, or with 0 removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_emitter_tag(engine: TgEngine, emitter: TgEmitter, tag: *const c_char, on: i32) -> TgResult {
    guard(|| {
        let tag = unsafe { text(tag, "tag") }?;
        let emitter = emitter.id()?;
        with_engine(engine, |engine| engine.tag_emitter(emitter, tag, on != 0))
    })
}

/// Names an emitter, so that commands can use it and it can be found after `tg_restore`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_emitter_name(engine: TgEngine, emitter: TgEmitter, name: *const c_char) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        let emitter = emitter.id()?;
        with_engine(engine, |engine| engine.name_emitter(emitter, name))
    })
}

/// Finds an emitter by its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_emitter_named(engine: TgEngine, name: *const c_char, emitter: *mut TgEmitter) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        let emitter = unsafe { out(emitter, "emitter") }?;
        emitter.write(with_engine(engine, |engine| engine.emitter_named(name))?.into());
        Ok(())
    })
}

/// Moves the listener of a name, which is added if need be. A null `name` is the main one. Never waits, unless it adds one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_listener_move(engine: TgEngine, name: *const c_char, pose: *const TgPose) -> TgResult {
    guard(|| {
        let listener = unsafe { optional_text(name, "name") }?.map_or_else(Listener::main, Listener::named);
        Ok(handle_of(engine)?.set_listener(listener.pose(unsafe { read_pose(pose) }?))?)
    })
}

/// Removes a listener, unless it is the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_listener_remove(engine: TgEngine, name: *const c_char) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        with_engine(engine, |engine| engine.remove_listener(name))
    })
}
