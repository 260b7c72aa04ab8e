//! Clips and projects as assets.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetPath, LoadContext};
use bevy_ecs::error::BevyError;
use bevy_reflect::TypePath;
use parking_lot::Mutex;
use tonegraph::{Clip, Error, Scene};

use crate::files::Sources;

pub(crate) fn add(app: &mut App, sources: Sources) {
    app.init_asset::<AudioClip>().register_asset_loader(ClipLoader);
    let loader = ProjectLoader { sources: Mutex::new(sources), dependencies: Mutex::default() };
    app.init_asset::<AudioProject>().register_asset_loader(loader);
}

/// An audio file, decoded.
#[derive(Asset, Clone, Debug, TypePath)]
pub struct AudioClip(pub Clip);

#[derive(TypePath)]
struct ClipLoader;

impl AssetLoader for ClipLoader {
    type Asset = AudioClip;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, file: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<AudioClip, BevyError> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).await?;
        Ok(AudioClip(tonegraph::decode_clip(&context.path().to_string(), bytes)?))
    }

    fn extensions(&self) -> &[&str] {
        &["aac", "aif", "aiff", "caf", "flac", "m4a", "mp3", "oga", "ogg", "opus", "wav"]
    }
}

/// A scene file with all that it includes, a zip archive of one, or a bank. [`LoadProject`](crate::LoadProject) gives it to the engine.
#[derive(Asset, Debug, TypePath)]
pub struct AudioProject {
    /// One that has faults still loads as an asset, since Bevy would not watch its other files for the edit that mends them.
    scene: Result<Scene, Error>,
    /// Tells this reading from every other.
    pub(crate) revision: u64,
}

impl AudioProject {
    fn new(scene: Result<Scene, Error>) -> Self {
        static REVISIONS: AtomicU64 = AtomicU64::new(0);
        Self { scene, revision: REVISIONS.fetch_add(1, Ordering::Relaxed) }
    }

    /// The scene, or what is wrong with its files.
    pub fn scene(&self) -> Result<&Scene, &Error> {
        self.scene.as_ref()
    }
}

impl From<Scene> for AudioProject {
    fn from(scene: Scene) -> Self {
        Self::new(Ok(scene))
    }
}

#[derive(TypePath)]
struct ProjectLoader {
    sources: Mutex<Sources>,
    dependencies: Mutex<Dependencies>,
}

impl AssetLoader for ProjectLoader {
    type Asset = AudioProject;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, _: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<AudioProject, BevyError> {
        let project = context.path().clone();
        let (scene, mut files) = self.sources.lock().read(&project);
        files.retain(|file| self.dependencies.lock().add(&project, file));
        for file in files {
            // Reading a file is the only way to have Bevy reload the project with it. It may have gone since.
            let _ = context.read_asset_bytes(file).await;
        }
        Ok(AudioProject::new(scene))
    }

    fn extensions(&self) -> &[&str] {
        &["bank"]
    }
}

/// The files that each project is reloaded with. Projects can include each other, but Bevy would follow such a circle for ever.
#[derive(Default)]
struct Dependencies(HashMap<AssetPath<'static>, HashSet<AssetPath<'static>>>);

impl Dependencies {
    /// Returns `false` if it would close a circle.
    fn add(&mut self, project: &AssetPath<'static>, file: &AssetPath<'static>) -> bool {
        if self.leads_to(file, project) {
            return false;
        }
        self.0.entry(project.clone()).or_default().insert(file.clone());
        true
    }

    fn leads_to(&self, start: &AssetPath<'static>, goal: &AssetPath<'static>) -> bool {
        let mut seen = HashSet::new();
        let mut unvisited = vec![start];
        while let Some(path) = unvisited.pop() {
            if seen.insert(path) {
                unvisited.extend(self.0.get(path).into_iter().flatten());
            }
        }
        seen.contains(goal)
    }
}
