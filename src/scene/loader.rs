//! Reads a scene's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::de::DeserializeOwned;
use tonegraph_nodes::BedDecoder;

use super::Scene;
use super::clips::Reporter;
use super::place::Place;
use crate::assets::bank::Bank;
use crate::assets::{Archive, FileSystem, Mounts, Progress, is_archive, is_toml};
use crate::custom::Node;
use crate::engine::{Cue, Resources};
use crate::error::Location;
use crate::sounds::Sound;
use crate::{Error, Graph, GraphSpec, Replay, Settings};

/// Loads scenes and graphs that use your own kinds of node, or files that are not loose on a disk.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    resources: Resources,
    allows_missing_clips: bool,
    reporter: Reporter,
}

impl Loader {
    /// A loader of the built-in kinds, from the disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kind of node, whose keys are the fields that it deserialises.
    pub fn register<N: Node + DeserializeOwned>(mut self, kind: &str) -> Self {
        self.resources.registry.register::<N>(kind);
        self
    }

    /// Adds a kind whose keys are read as a `C`, from which `make` builds the node.
    pub fn register_with<C: DeserializeOwned, N: Node>(
        mut self,
        kind: &str,
        make: impl Fn(C) -> N + Send + Sync + 'static,
    ) -> Self {
        self.resources.registry.register_with(kind, make);
        self
    }

    /// Adds a kind whose nodes are copies of `node`, such as a closure or a fundsp expression. Its keys are that one's parameters.
    pub fn register_node(mut self, kind: &str, node: impl Node) -> Self {
        self.resources.registry.register_node(kind, node);
        self
    }

    /// Supplies a file's content, so that `path` is not looked for on the disk.
    pub fn embed(mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Self {
        self.resources.assets.mounts.embed(path.as_ref(), Arc::from(content.as_ref()));
        self
    }

    /// Reads every path that starts with `name` from `files`. No path in a scene there can lead outside it.
    ///
    /// An engine that loads such a scene gets the mount too, in the place of any earlier one of that name.
    pub fn mount(mut self, name: impl AsRef<Path>, files: impl FileSystem) -> Self {
        self.resources.assets.mounts.mount(name.as_ref(), files);
        self
    }

    /// Calls `report` after each clip: as a scene's are checked, and again as an engine loads them or as they are packed.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { reporter: Reporter(Some(Arc::new(report))), ..self }
    }

    /// One that knows the same kinds of node, and no files.
    pub(super) fn with_kinds_of(resources: &Resources) -> Self {
        let mut loader = Self::new();
        loader.resources.registry = resources.registry.clone();
        loader
    }

    pub(super) fn mounts(&self) -> &Mounts {
        &self.resources.assets.mounts
    }

    /// [`Replay::open`] for a capture that is among its files, or whose clips are.
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Replay, Error> {
        Replay::open_among(path.as_ref(), self.mounts().clone())
    }

    /// Sets whether a scene loads even if some of its sounds' clips can't be read, as a shipped game's should. Only their
    /// plays then fail.
    pub fn allow_missing_clips(self, allows_missing_clips: bool) -> Self {
        Self { allows_missing_clips, ..self }
    }

    /// Builds a graph that was serialised. The clips that its nodes name are read as paths.
    pub fn build_graph(&self, spec: &GraphSpec) -> Result<Graph, Error> {
        // Only an engine has the head that those need, and it puts them back.
        let spec = spec.clone().without(BedDecoder::KIND);
        let resources = self.resources.afresh();
        Ok(spec.build(&resources.registry, &|written: &str| Ok(resources.clip(Path::new(""), written)?))?)
    }

    /// Reads and checks a scene, or every `.toml` file below a folder or in a zip archive as one, or opens a bank.
    /// Any other file is taken as audio, to be played as it is.
    ///
    /// A path can lead into an archive, as `base.pk3/audio` does.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        let (scene, outcome) = self.read(path.as_ref());
        outcome.map(|()| scene)
    }

    /// The same, with as much of the scene as could be read.
    pub(super) fn read(&self, path: &Path) -> (Scene, Result<(), Error>) {
        let mut scene = self.empty_scene(path);
        let outcome = scene.read_path();
        (scene, outcome)
    }

    /// Reads a scene again. What is known of the audio files that have not changed is kept.
    pub(super) fn read_again(&self, scene: &Scene) -> (Scene, Result<(), Error>) {
        let mut loader = self.clone();
        loader.resources.assets.learn_from(&scene.resources.assets);
        loader.read(&scene.path)
    }

    pub(super) fn empty_scene(&self, path: &Path) -> Scene {
        static SCENES: AtomicU64 = AtomicU64::new(0);
        let folder = if self.mounts().is_folder(path) { path } else { path.parent().unwrap_or(path) };
        let mut resources = self.resources.afresh();
        resources.folder = folder.into();
        Scene {
            path: path.into(),
            number: SCENES.fetch_add(1, Ordering::Relaxed),
            bank: None,
            reporter: self.reporter.clone(),
            texts: Vec::new(),
            roots: Vec::new(),
            checksums: Default::default(),
            included_folders: Default::default(),
            patterns: Default::default(),
            unmatched: Default::default(),
            settings: Settings::new(),
            duration_s: None,
            resources,
            graph: Default::default(),
            subgraphs: Default::default(),
            changes: Vec::new(),
            script: Vec::new(),
            files: Default::default(),
            places: Default::default(),
            definitions: Arc::default(),
            expectations: Vec::new(),
            world: None,
            meshes: Default::default(),
            zone_files: Vec::new(),
            clip_files: Default::default(),
            clip_versions: Default::default(),
            missing_clips: Vec::new(),
            allows_missing_clips: self.allows_missing_clips,
            clip_budget: None,
            wrapped_clip: None,
            input: None,
            unheard_in_subgraphs: Vec::new(),
            subgraph_bytes: 0,
        }
    }
}

impl Scene {
    fn read_path(&mut self) -> Result<(), Error> {
        let path = self.path.clone();
        let mounts = &mut self.resources.assets.mounts;
        mounts.mount_archives_above(&path)?;
        if is_archive(&path) && !mounts.is_folder(&path) {
            self.files.insert(mounts.identity(&path));
            let archive = Archive::new(&path, mounts.open(&path)?)?;
            if Bank::is_in(&archive, &path) {
                return self.read_bank(archive);
            }
            mounts.mount(&path, archive);
        }
        if mounts.is_folder(&path) {
            self.resources.folder = path.clone();
        } else if !is_toml(&path) {
            return self.wrap_audio_file();
        }
        match &mounts.toml_files(&path)?[..] {
            [] => Err(Error::file(&path, "there is no `.toml` file below it")),
            files => self.read_files(files),
        }
    }

    pub(super) fn read_files(&mut self, files: &[PathBuf]) -> Result<(), Error> {
        self.read_tables(files)?;
        self.verify()
    }

    fn read_tables(&mut self, files: &[PathBuf]) -> Result<(), Error> {
        self.roots = files.into();
        for file in files {
            self.read_file(file, 0)?;
        }
        self.find_clips()?;
        self.admit_zone_files();
        Ok(())
    }

    /// It was checked when it was packed, so none of its clips is read.
    pub(super) fn read_bank(&mut self, archive: Archive) -> Result<(), Error> {
        let bank = Arc::new(Bank::mount(&self.path, archive, &mut self.resources.assets.mounts)?);
        let manifest = &bank.manifest;
        self.bank = Some(bank.clone());
        self.clip_budget = manifest.clip_budget.map(|bytes| bytes.try_into().unwrap_or(usize::MAX));
        self.resources.folder = bank.root.join(&manifest.folder);
        self.read_tables(&manifest.scenes.iter().map(|name| bank.root.join(name)).collect::<Vec<_>>())?;
        if !manifest.part.is_main() {
            self.script.clear();
            self.expectations.clear();
        }
        Error::all(if self.allows_missing_clips { Vec::new() } else { self.missing_clips.clone() })
    }

    fn wrap_audio_file(&mut self) -> Result<(), Error> {
        let clip =
            self.resources.assets.clip(&tonegraph_director::resolve_path(&self.path, "")).map_err(
                |error| match self.resources.assets.mounts.text(&self.path) {
                    Ok(text) if text.contains('=') => {
                        Error::file(&self.path, "it is text, and a scene's name must end in `.toml`")
                    }
                    _ => error,
                },
            )?;
        self.settings =
            Settings::new().sample_rate(clip.sample_rate()).output(clip.layout()).limiter(false).max_voices(32);
        self.duration_s = Some(clip.duration_s());
        self.wrapped_clip = Some(clip);
        let sound = Sound::of_file("file", &self.path);
        let location = Location::new(self.path.as_path().into(), 1, "");
        Arc::make_mut(&mut self.definitions).push((sound.into(), Place::at(location.clone())));
        self.script.push(Cue { seconds: 0.0, command: "play file".parse()?, location });
        Ok(())
    }
}
