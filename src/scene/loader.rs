//! Reads a scene's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use tonegraph_nodes::BedDecoder;

use super::Scene;
use super::place::Place;
use crate::custom::Node;
use crate::engine::{Cue, Resources};
use crate::error::Location;
use crate::files::is_toml;
use crate::sounds::Sound;
use crate::{Error, Graph, GraphSpec, Settings};

/// Loads scenes and graphs that use your own kinds of node, or files that are built into your program.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    resources: Resources,
    allows_missing_clips: bool,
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
        self.resources.assets.embed(path.as_ref(), Arc::from(content.as_ref()));
        self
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

    /// Reads and checks a scene, or every `.toml` file below a folder as one. Any other file is taken as audio, to be
    /// played as it is.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        let path = path.as_ref();
        if is_toml(path) || self.resources.assets.is_folder(path) {
            return self.load_files(path, &self.resources.assets.toml_files(path)?);
        }
        let mut scene = self.empty_scene(path);
        scene.wrap_audio_file()?;
        Ok(scene)
    }

    /// Reads a scene again. What is known of the audio files that have not changed is kept.
    pub(super) fn reload(&self, scene: &Scene) -> Result<Scene, Error> {
        let mut loader = self.clone();
        loader.resources.assets.learn_from(&scene.resources.assets);
        loader.load(&scene.path)
    }

    /// Loads each scene below a folder, and then as one the files that none of those includes. Returns each outcome,
    /// with its [warnings](Scene::warnings).
    #[doc(hidden)]
    pub fn check(&self, path: impl AsRef<Path>) -> Vec<(PathBuf, Result<Vec<Error>, Error>)> {
        let path = path.as_ref();
        let checked = |scene: &Scene| {
            let (warnings, undecodable) = scene.lint();
            Error::all(undecodable).map(|()| warnings)
        };
        let files = match self.resources.assets.toml_files(path) {
            Ok(files) if self.resources.assets.is_folder(path) && !files.is_empty() => files,
            _ => return vec![(path.into(), self.load(path).and_then(|scene| checked(&scene)))],
        };
        let is_scene = |file: &PathBuf| {
            let table = self.resources.assets.text(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
            table.is_none_or(|table| table.contains_key("scene") || table.contains_key("include"))
        };
        let (scenes, mut parts): (Vec<_>, Vec<_>) = files.into_iter().partition(is_scene);
        let mut outcomes = Vec::new();
        for file in scenes {
            let mut scene = self.empty_scene(&file);
            let outcome = scene.read_files(std::slice::from_ref(&file));
            parts.retain(|part| !scene.files.contains(&self.resources.assets.identity(part)));
            outcomes.push((file, outcome.and_then(|()| checked(&scene))));
        }
        outcomes.extend(
            (!parts.is_empty()).then(|| (path.into(), self.load_files(path, &parts).and_then(|scene| checked(&scene)))),
        );
        outcomes
    }

    fn load_files(&self, path: &Path, files: &[PathBuf]) -> Result<Scene, Error> {
        if files.is_empty() {
            return Err(Error::file(path, "there is no `.toml` file below it"));
        }
        let mut scene = self.empty_scene(path);
        scene.read_files(files)?;
        Ok(scene)
    }

    fn empty_scene(&self, path: &Path) -> Scene {
        let folder = if self.resources.assets.is_folder(path) { path } else { path.parent().unwrap_or(path) };
        let mut resources = self.resources.afresh();
        resources.folder = folder.into();
        Scene {
            path: path.into(),
            settings: Settings::new(),
            duration_s: None,
            resources,
            graph: Default::default(),
            changes: Vec::new(),
            script: Vec::new(),
            files: Default::default(),
            places: Default::default(),
            definitions: Vec::new(),
            expectations: Vec::new(),
            world: None,
            zone_files: Vec::new(),
            clip_files: Default::default(),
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
    fn read_files(&mut self, files: &[PathBuf]) -> Result<(), Error> {
        for file in files.iter() {
            self.read_file(file, 0)?;
        }
        self.admit_zone_files();
        self.rehearse()
    }

    fn wrap_audio_file(&mut self) -> Result<(), Error> {
        let clip =
            self.resources.assets.clip(&tonegraph_director::resolve_path(&self.path, "")).map_err(
                |error| match self.resources.assets.text(&self.path) {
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
        self.definitions.push((sound.into(), Place::at(location.clone())));
        self.script.push(Cue { seconds: 0.0, command: "play file".parse()?, location });
        Ok(())
    }
}
