//! Loaders, and the projects that they read.

use std::ffi::{c_char, c_void};

use parking_lot::Mutex;
use tonegraph::{Loader, Scene};

use crate::arguments::{out, slice, text};
use crate::engine::{TgEngine, with_engine};
use crate::handles::{Table, new_id};
use crate::result::{Failure, TgResult, guard};

/// Knows where files are, and which kinds of node there are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgLoader {
    /// 0 is null.
    pub id: u64,
}

/// A scene, a folder of definitions, a bank or an audio file that has been read and checked.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgProject {
    /// 0 is null.
    pub id: u64,
}

/// Leaves out the project's script, for a game that plays the sounds itself.
pub const TG_PROJECT_WITHOUT_SCRIPT: u32 = 1;
/// Loads it even if some of its clips can't be read, as a shipped game should.
pub const TG_PROJECT_ALLOW_MISSING_CLIPS: u32 = 2;

static LOADERS: Table<Mutex<Loader>> = Table::new("loader");
pub(crate) static PROJECTS: Table<Scene> = Table::new("project");

impl TgLoader {
    pub(crate) fn change(self, change: impl FnOnce(Loader) -> Loader) -> Result<(), Failure> {
        let shared = LOADERS.get(self.id)?;
        let mut loader = shared.lock();
        *loader = change(loader.clone());
        Ok(())
    }
}

/// Makes a loader of the built-in kinds, from the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_loader_new(loader: *mut TgLoader) -> TgResult {
    guard(|| {
        let loader = unsafe { out(loader, "loader") }?;
        let id = new_id();
        LOADERS.insert(id, Mutex::new(Loader::new()));
        loader.write(TgLoader { id });
        Ok(())
    })
}

/// Frees a loader. The projects that it has read keep what they need of it.
#[unsafe(no_mangle)]
pub extern "C" fn tg_loader_free(loader: TgLoader) -> TgResult {
    guard(|| LOADERS.remove(loader.id).map(drop))
}

/// Copies a file's content, so that `path` is not looked for on the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_loader_embed(
    loader: TgLoader,
    path: *const c_char,
    content: *const c_void,
    length: usize,
) -> TgResult {
    guard(|| {
        let path = unsafe { text(path, "path") }?;
        let content = unsafe { slice(content.cast::<u8>(), length, "content") }?;
        loader.change(|loader| loader.embed(path, content))
    })
}

/// Reads a project. A null `loader` reads from the disk, and `flags` are any of `TG_PROJECT_...`. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_project_open(
    loader: TgLoader,
    path: *const c_char,
    flags: u32,
    project: *mut TgProject,
) -> TgResult {
    guard(|| {
        let path = unsafe { text(path, "path") }?;
        let project = unsafe { out(project, "project") }?;
        let loader = if loader.id == 0 { Loader::new() } else { LOADERS.get(loader.id)?.lock().clone() };
        let mut scene = loader.allow_missing_clips(flags & TG_PROJECT_ALLOW_MISSING_CLIPS != 0).load(path)?;
        if flags & TG_PROJECT_WITHOUT_SCRIPT != 0 {
            scene = scene.without_script();
        }
        let id = new_id();
        PROJECTS.insert(id, scene);
        project.write(TgProject { id });
        Ok(())
    })
}

/// Frees a project. An engine that has loaded it plays on.
#[unsafe(no_mangle)]
pub extern "C" fn tg_project_free(project: TgProject) -> TgResult {
    guard(|| PROJECTS.remove(project.id).map(drop))
}

/// Adds a project's definitions, loads the clips that are in no group, and starts its script.
#[unsafe(no_mangle)]
pub extern "C" fn tg_load(engine: TgEngine, project: TgProject) -> TgResult {
    guard(|| {
        let scene = PROJECTS.get(project.id)?;
        with_engine(engine, |engine| engine.load(&scene))
    })
}

/// Takes out what `tg_load` added. Its loops and its music fade out.
#[unsafe(no_mangle)]
pub extern "C" fn tg_unload(engine: TgEngine, project: TgProject) -> TgResult {
    guard(|| {
        let scene = PROJECTS.get(project.id)?;
        with_engine(engine, |engine| engine.unload(&scene))
    })
}
