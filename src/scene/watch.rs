//! Reloads a scene as its files are edited.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tonegraph_director::resolve_path;

use super::clips::Patterns;
use super::{Loader, Scene};
use crate::assets::{FileVersion, PatternFinder, is_archive, is_toml};
use crate::{Engine, Error};

type Stamps = BTreeMap<PathBuf, Option<FileVersion>>;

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
    /// Those of the last attempt.
    patterns: Patterns,
}

impl Watcher {
    /// `scene` is what `loader` read, and what the engine has [loaded](Engine::load).
    pub fn new(loader: Loader, scene: Scene) -> Self {
        let patterns = scene.patterns.clone();
        let none = Stamps::new;
        let watcher =
            Self { loader, scene, loaded: none(), tried: none(), seen: none(), fault: String::new(), patterns };
        let stamps = watcher.stamps();
        Self { loaded: stamps.clone(), tried: stamps.clone(), seen: stamps, ..watcher }
    }

    /// Call it a few times a second. Once files have changed and then kept still from one call to the next, it reloads
    /// them on this thread, and gives the outcome. After an error the old version plays on.
    pub fn poll(&mut self, engine: &mut Engine) -> Option<Result<(), Error>> {
        let now = self.stamps();
        let has_kept_still = self.seen == now;
        self.seen = now.clone();
        if !has_kept_still || now == self.tried {
            return None;
        }
        let outcome = self.reload(engine, &now);
        self.fault = outcome.as_ref().err().map(Error::to_string).unwrap_or_default();
        engine.lock().reload_fault = outcome.is_err().then(|| self.fault.clone());
        // What was edited again while it was being read must still count as changed.
        self.tried = self.stamps();
        for (path, stamp) in &mut self.tried {
            *stamp = now.get(path).copied().unwrap_or(*stamp);
        }
        if outcome.is_ok() {
            self.loaded = self.tried.clone();
        }
        Some(outcome)
    }

    fn reload(&mut self, engine: &mut Engine, now: &Stamps) -> Result<(), Error> {
        let (scene, outcome) = self.loader.read_again(&self.scene);
        self.patterns = scene.patterns.clone();
        outcome?;
        let mut changed = scene.changed_clips(&engine.shared, Some(&self.scene));
        // The program's own sounds may name files that the scene does not.
        let is_edited = |&(path, stamp): &(&PathBuf, _)| self.loaded.get(path) != Some(stamp);
        changed.extend(now.iter().filter(is_edited).map(|(path, _)| path.clone()));
        scene.load_with(&engine.shared, Some(&self.scene), changed)?;
        self.scene = scene;
        Ok(())
    }

    /// The scene's files, any `.toml` file that appears beside them, and any that a pattern has come to match.
    ///
    /// A broken edit may be waiting for a file that its fault names.
    fn stamps(&self) -> Stamps {
        let Self { scene, fault, .. } = self;
        let mounts = self.loader.mounts();
        let mut paths: Vec<_> =
            scene.files.iter().chain(&*scene.clip_files).chain(&scene.meshes.paths).cloned().collect();
        paths.extend(scene.resources.assets.clip_paths());
        let folders: BTreeSet<PathBuf> = paths.iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
        for folder in folders {
            let names = mounts.names_in(&folder).unwrap_or_default().into_iter();
            let wanted = names.filter(|name| is_toml(Path::new(name)) || fault.contains(&*name.to_string_lossy()));
            paths.extend(wanted.map(|name| folder.join(name)));
        }
        for folder in scene.included_folders.iter().chain([&scene.path]) {
            paths.extend(mounts.toml_files(folder).into_iter().flatten());
        }
        paths.extend(scene.path.ancestors().filter(|path| is_archive(path)).map(Path::to_owned));
        let mut finder = PatternFinder::new(mounts);
        for (folder, pattern) in &self.patterns {
            paths.extend(
                finder.find(folder, pattern).unwrap_or_default().iter().map(|found| resolve_path(folder, found)),
            );
        }
        paths.into_iter().map(|path| (path.clone(), mounts.version(&path))).collect()
    }
}
