//! Reads a scene's files.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tonegraph_graph::fold_name;

use super::Scene;
use super::graph_tables::GraphTables;
use super::source::{Entry, Source};
use crate::command::parse_script_line;
use crate::custom::{Node, Param};
use crate::engine::{Cue, Library};
use crate::sound::Sound;
use crate::{ControlError, Error, Graph, Location, Settings};

const VERSION: i64 = 1;

/// Loads scenes that use your own kinds of node, or files that are built into your program.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    library: Library,
}

impl Loader {
    /// A loader of the built-in kinds, from the disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kind of node, whose keys are the fields that it deserialises.
    pub fn register<N: Node + DeserializeOwned>(mut self, kind: &str) -> Self {
        self.library.registry.register::<N>(kind);
        self
    }

    /// Adds a kind whose keys are read as a `C`, from which `make` builds the node.
    pub fn register_with<C: DeserializeOwned, N: Node>(
        mut self,
        kind: &str,
        make: impl Fn(C) -> N + Send + Sync + 'static,
    ) -> Self {
        self.library.registry.register_with(kind, make);
        self
    }

    /// Supplies a file's content, so that `path` is not looked for on the disk.
    pub fn embed(mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Self {
        self.library.assets.embed(path.as_ref(), Arc::from(content.as_ref()));
        self
    }

    /// Reads and checks a scene. A file that is not named `.toml` is taken as audio, to be played as it is.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        let path = path.as_ref();
        let mut scene = Scene {
            path: path.into(),
            settings: Settings::new(),
            duration_s: None,
            library: Library { assets: self.library.assets.afresh(), ..self.library.clone() },
            graph: GraphTables::default(),
            script: Vec::new(),
        };
        if crate::files::is_toml(path) {
            let source = Source::new(path, scene.library.assets.text(path)?);
            scene.read(Entry { source: &source, value: &source.parse()? })?;
        } else {
            scene.wrap_audio_file()?;
        }
        scene.rehearse().map_err(|error| match error {
            Error::At { .. } => error,
            _ => Error::file(path, error),
        })?;
        Ok(scene)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SoundTable {
    name: String,
    clips: Vec<String>,
    gain_db: Option<f32>,
    pitch: Option<f32>,
    #[serde(default, rename = "loop")]
    looping: bool,
    #[serde(default)]
    priority: i32,
}

impl Scene {
    fn wrap_audio_file(&mut self) -> Result<(), Error> {
        let clip = self.library.assets.clip_at(&self.path)?;
        self.settings =
            Settings::new().sample_rate(clip.sample_rate()).output(clip.layout()).limiter(false).max_voices(32);
        self.duration_s = Some(clip.duration_s());
        let sound =
            Sound { name: "file".into(), clips: vec![clip], gain_db: 0.0, pitch: 1.0, looping: false, priority: 0 };
        self.library.sounds.insert(sound.name.clone(), sound);
        let location = Location::new(self.path.as_path().into(), 1, "");
        self.script.push(Cue { seconds: 0.0, command: "play file".parse()?, location });
        Ok(())
    }

    fn read(&mut self, file: Entry<'_>) -> Result<(), Error> {
        // First, since a later version's keys would all be unknown.
        if let Some(version) = file.read_key::<i64>("version")?.filter(|&version| version != VERSION) {
            let cause =
                format!("scene format version {version} is not supported; this release reads version {VERSION}");
            return Err(Error::Invalid(cause).at(&file.location_of("version")));
        }
        file.allow_only(&["version", "engine", "scene", "subgraph", "node", "edge", "sound"])?;
        self.library.folder = file.source.folder().into();
        file.get("engine").map(|table| self.read_engine(table)).transpose()?;
        file.tables("subgraph")?.into_iter().try_for_each(|table| self.read_subgraph(table))?;
        self.graph = GraphTables::read(file)?;
        file.tables("sound")?.into_iter().try_for_each(|table| self.read_sound(table))?;
        file.get("scene").map(|table| self.read_scene(table)).transpose()?;
        Ok(())
    }

    fn read_engine(&mut self, table: Entry<'_>) -> Result<(), Error> {
        self.settings = table.read()?;
        self.settings.for_scheduler().check().map_err(|error| {
            let key = if let ControlError::OutOfRange { name, .. } = error { name } else { "" };
            Error::from(error).at(&table.location_of(key))
        })
    }

    fn read_subgraph(&mut self, table: Entry<'_>) -> Result<(), Error> {
        let fault = |cause: String| Error::Invalid(cause).at(&table.location_of("name"));
        table.allow_only(&["name", "node", "edge"])?;
        let name: String = table.read_key("name")?.ok_or_else(|| fault("missing key `name`".into()))?;
        let name = fold_name(&name).into_owned();
        if self.library.subgraphs.contains_key(&name) || self.library.registry.kinds().any(|kind| kind == name) {
            return Err(fault(format!("there is already a sub-graph or a kind named `{name}`")));
        }
        let (tables, mut graph) = (GraphTables::read(table)?, Graph::subgraph());
        tables.add_to(&mut graph, &self.library)?;
        graph.validate().map_err(|error| tables.locate(error.into()))?;
        self.library.subgraphs.insert(name, graph);
        Ok(())
    }

    fn read_sound(&mut self, table: Entry<'_>) -> Result<(), Error> {
        let fault = |key: &str, cause: String| Error::Invalid(cause).at(&table.location_of(key));
        let SoundTable { name, clips, gain_db, pitch, looping, priority } = table.read()?;
        let (gain_db, pitch) = (gain_db.unwrap_or(0.0), pitch.unwrap_or(1.0));
        if self.library.sounds.contains_key(&*fold_name(&name)) {
            return Err(fault("name", format!("there is already a sound named `{name}`")));
        } else if clips.is_empty() {
            return Err(fault("clips", format!("sound `{name}` has no clips")));
        }
        for param in [Param::gain("gain_db", gain_db), Param::new("pitch", pitch, 0.001..=1000.0)] {
            param
                .check(&name, param.value())
                .map_err(|error| Error::from(error).at(&table.location_of(param.name())))?;
        }
        let clips = clips.iter().map(|written| self.library.assets.clip(table.source.folder(), written));
        let clips = clips.collect::<Result<_, _>>().map_err(|error| error.at(&table.location_of("clips")))?;
        self.library.sounds.insert(fold_name(&name).into(), Sound { name, clips, gain_db, pitch, looping, priority });
        Ok(())
    }

    fn read_scene(&mut self, table: Entry<'_>) -> Result<(), Error> {
        table.read::<toml::Table>()?;
        table.allow_only(&["duration_s", "script"])?;
        self.duration_s = table.read_key("duration_s")?;
        if let Some(seconds) = self.duration_s.filter(|seconds| *seconds < 0.0 || !seconds.is_finite()) {
            let cause = format!("`duration_s` must be 0 or more, not {seconds}");
            return Err(Error::Invalid(cause).at(&table.location_of("duration_s")));
        }
        for (line, location) in table.get("script").map(Entry::lines).transpose()?.unwrap_or_default() {
            let parsed = parse_script_line(&line).map_err(|error| error.at(&location))?;
            self.script.extend(parsed.map(|(seconds, command)| Cue { seconds, command, location }));
        }
        self.script.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(())
    }
}
