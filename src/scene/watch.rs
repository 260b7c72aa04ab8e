//! Reloads a scene as its files are edited.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Loader, Scene};
use crate::files::toml_files;
use crate::{Engine, Error};

type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// Keeps an engine in step with a scene's files, without a click. The script and `[engine]` are not read again.
#[derive(Debug)]
pub struct Watcher {
    loader: Loader,
    scene: Scene,
    /// As of the version that plays, of the last attempt, and of the last look.
    loaded: Stamps,
    tried: Stamps,
    seen: Stamps,
    /// The message for the edit that is broken, if one is.
    fault: String,
}

impl Watcher {
    /// `scene` is what `loader` read, and what the engine has [loaded](Engine::load).
    pub fn new(loader: Loader, scene: Scene) -> Self {
        let stamps = stamps(&scene, "");
        Self { loader, scene, loaded: stamps.clone(), tried: stamps.clone(), seen: stamps, fault: String::new() }
    }

    /// Call it a few times a second. Once files have changed and then kept still from one call to the next, it reloads
    /// them on this thread, and gives the outcome. After an error the old version plays on.
    pub fn poll(&mut self, engine: &mut Engine) -> Option<Result<(), Error>> {
        let now = stamps(&self.scene, &self.fault);
        let has_kept_still = self.seen == now;
        self.seen = now.clone();
        if !has_kept_still || now == self.tried {
            return None;
        }
        let outcome = self.reload(engine, &now);
        self.fault = outcome.as_ref().err().map(Error::to_string).unwrap_or_default();
        // What was edited again while it was being read must still count as changed.
        self.tried = stamps(&self.scene, &self.fault);
        for (path, stamp) in &mut self.tried {
            *stamp = now.get(path).copied().unwrap_or(*stamp);
        }
        if outcome.is_ok() {
            self.loaded = self.tried.clone();
        }
        Some(outcome)
    }

    fn reload(&mut self, engine: &mut Engine, now: &Stamps) -> Result<(), Error> {
        let scene = self.loader.reload(&self.scene)?;
        let changed: Vec<&PathBuf> =
            now.iter().filter(|&(path, stamp)| self.loaded.get(path) != Some(stamp)).map(|(path, _)| path).collect();
        let _decoded = scene.decode_ahead(engine, &changed)?;
        let mut core = engine.lock();
        scene.define(&mut core, Some(&self.scene))?;
        for path in changed {
            core.director.library.clips.renew(path);
        }
        core.fetch_clips(true);
        for play in core.director.plays_to_reload() {
            core.director.reload(play)?;
            core.give_way();
        }
        drop(core);
        self.scene = scene;
        Ok(())
    }
}

/// Its files, and any `.toml` file that appears beside them. A broken edit may be waiting for a file that its fault names.
fn stamps(scene: &Scene, fault: &str) -> Stamps {
    let mut paths: Vec<_> =
        scene.files.iter().chain(&scene.clip_files).cloned().chain(scene.resources.assets.clip_paths()).collect();
    let mut folders: Vec<PathBuf> =
        paths.iter().filter_map(|path| std::path::absolute(path).ok()?.parent().map(Path::to_owned)).collect();
    folders.sort();
    folders.dedup();
    for entry in folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        let is_named = fault.contains(&*entry.file_name().to_string_lossy());
        paths.extend(Some(entry.path()).filter(|path| is_named || crate::files::is_toml(path)));
    }
    paths.extend(toml_files(&scene.path).into_iter().flatten());
    let stamp = |path: &Path| path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
    paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect()
}
