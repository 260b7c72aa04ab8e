//! Scene files: an engine's settings, a graph, sounds and a script.

mod check;
mod clip_lint;
mod clips;
mod defining;
mod definitions;
mod graph_tables;
mod lint;
mod listing;
mod loaded;
mod loader;
mod loading;
mod memory;
mod pack;
#[cfg(feature = "split")]
mod pieces;
mod place;
mod project;
mod render;
mod schema;
mod source;
mod starter;
#[cfg(feature = "inspector")]
mod tables;
mod watch;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::{Expect, Failure, Recording};
use crate::assets::FileVersion;
use crate::assets::bank::Bank;
use crate::engine::{Cue, Loading, Resources};
use crate::error::{Location, SoundError};
use crate::files::Assets;
use crate::mixer::Change;
use crate::sounds::Definition;
use crate::world::WorldConfig;
use crate::{Clip, Error, Offline, Settings};
use graph_tables::{GraphTables, SubgraphTable};
pub(crate) use loaded::LoadedScenes;
use loaded::TableKey;
pub use loader::Loader;
pub use pack::PackOptions;
use place::{Place, Places};
pub use render::RenderOptions;
pub use schema::json_schema;
pub use starter::init_project;
pub use watch::Watcher;
#[cfg(feature = "inspector")]
pub(crate) use {listing::to_json, tables::WrittenTable};
#[cfg(feature = "split")]
pub(crate) use {loading::SceneLoad, pieces::SceneAssembly, pieces::ScenePiece};

/// A scene that has been read and checked. Its clips are decoded by the engine that loads it, within that one's budget.
///
/// ```no_run
/// use tonegraph::{RenderOptions, Scene};
///
/// Scene::load("tavern.toml")?.render_to("tavern.wav", RenderOptions::new())?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    path: PathBuf,
    /// Tells it from every other reading of a scene. Its clones have the same.
    number: u64,
    /// The bank that it was read from.
    bank: Option<Arc<Bank>>,
    reporter: clips::Reporter,
    settings: Settings,
    duration_s: Option<f64>,
    resources: Resources,
    graph: GraphTables,
    subgraphs: Arc<Vec<SubgraphTable>>,
    changes: Vec<(TableKey, Change)>,
    script: Vec<Cue>,
    /// The files that it was read from, each by its one true path.
    files: BTreeSet<PathBuf>,
    /// The TOML files as they were reached, those of them that it began with, and the folders that they include.
    texts: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    /// That of each file's text as it was read, by which a later edit is known.
    checksums: BTreeMap<PathBuf, u32>,
    included_folders: BTreeSet<PathBuf>,
    places: Arc<Places>,
    definitions: Arc<Vec<(Definition, Place)>>,
    expectations: Vec<(Expect, Location)>,
    world: Option<(WorldConfig, Place)>,
    meshes: world::MeshFiles,
    /// While it is being read.
    zone_files: Vec<world::ZoneFile>,
    /// The audio files that its sounds name, and what is wrong with them.
    clip_files: Arc<BTreeSet<PathBuf>>,
    /// How each of those was as the scene was read.
    clip_versions: Arc<[Option<FileVersion>]>,
    patterns: clips::Patterns,
    /// The patterns that match nothing, as paths.
    unmatched: BTreeSet<PathBuf>,
    missing_clips: Vec<Error>,
    allows_missing_clips: bool,
    /// The budget for clips that its settings and its profile come to, in bytes.
    clip_budget: Option<usize>,
    /// The audio file that it was made from.
    wrapped_clip: Option<Clip>,
    /// The audio file that its `input` nodes hear.
    input: Option<PathBuf>,
    /// The nodes in its sub-graphs that lead nowhere.
    unheard_in_subgraphs: Vec<Error>,
    /// About how much memory its sub-graphs take.
    subgraph_bytes: usize,
}

impl Scene {
    /// Reads a scene file, a folder of definitions or a bank, or makes a scene that plays one audio file. For your own kinds of node, use a [`Loader`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Loader::new().load(path)
    }

    /// Its `[engine]` table.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// The same scene with other settings, such as its own with a [capture](Settings::capture).
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The same scene with only its definitions, for a game that plays the sounds itself.
    pub fn without_script(self) -> Self {
        Self { script: Vec::new(), ..self }
    }

    /// The same scene with an audio file for its `input` nodes, when it is rendered. Without a `duration_s`, it lasts as long as that.
    pub fn with_input(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let outline = Assets::new(self.settings.mounts.clone()).outline(path.as_ref())?;
        let duration_s = self.duration_s.unwrap_or(outline.frames as f64 / f64::from(outline.format.sample_rate()));
        Ok(Self { input: Some(path.as_ref().into()), duration_s: Some(duration_s), ..self })
    }

    /// How long it lasts, if it says.
    pub fn duration_s(&self) -> Option<f64> {
        self.duration_s
    }

    /// What is probably a slip, such as a portal that leads nowhere or a loop that clicks. It decodes every clip.
    pub fn warnings(&self) -> Vec<Error> {
        let (warnings, undecodable) = self.lint();
        [undecodable, warnings].concat()
    }

    /// Its warnings, and the errors of the clips that can't be decoded.
    fn lint(&self) -> (Vec<Error>, Vec<Error>) {
        let (odd_clips, undecodable) = self.odd_clips();
        (
            [
                self.odd_zones(),
                odd_clips,
                self.placed_stereo_clips(),
                self.groups_over_budget(),
                self.unused_sounds(),
                self.unheard_nodes(),
            ]
            .concat(),
            undecodable,
        )
    }

    pub(crate) fn length_s(&self) -> Result<f64, Error> {
        self.duration_s
            .ok_or_else(|| Error::file(&self.path, "to be rendered, it needs a `duration_s` in a `[scene]` table"))
    }

    pub(crate) fn tap_expected_stems(&self, engine: &mut Offline) -> Result<(), Error> {
        let tap = |(expect, location): &(Expect, Location)| {
            expect.stem.iter().try_for_each(|stem| engine.tap(stem).map_err(|error| error.at(location)))
        };
        self.expectations.iter().try_for_each(tap)
    }

    pub(crate) fn has_expectations(&self) -> bool {
        !self.expectations.is_empty()
    }

    pub(crate) fn unmet_expectations(&self, take: &Recording) -> Result<Vec<(&Location, Failure)>, Error> {
        let mut unmet = Vec::new();
        for (expect, location) in &self.expectations {
            let verdict = take.check(expect).map_err(|error| error.at(location))?;
            unmet.extend(verdict.err().map(|failure| (location, failure)));
        }
        Ok(unmet)
    }

    /// An offline engine with the scene's settings, and the scene loaded.
    pub fn offline(&self) -> Result<Offline, Error> {
        let mut engine = Offline::new(self.settings())?;
        engine.load(self)?;
        if let Some(path) = &self.input {
            engine.set_input_file(path)?;
        }
        Ok(engine)
    }

    /// The same, but for checking alone: it decodes no sound's clips, and can't render.
    fn dry_run(&self) -> Result<Offline, Error> {
        let mut engine = Offline::with_loading(self.settings(), Loading::OutlinesOnly)?;
        engine.load(self)?;
        Ok(engine)
    }

    /// Reads its clips and runs its whole script without rendering, which finds every name and value that would be refused.
    fn verify(&mut self) -> Result<(), Error> {
        self.check_clips();
        let mut faults = if self.allows_missing_clips { Vec::new() } else { self.missing_clips.clone() };
        match self.dry_run() {
            Ok(mut engine) => {
                self.clip_budget = engine.lock().director.library.clips.budget();
                faults.extend(self.tap_expected_stems(&mut engine).err());
                let is_news = |fault: &Error| !matches!(fault, Error::At { cause, .. } if matches!(**cause, Error::Sound(SoundError::MissingClip { .. })));
                faults.extend(engine.lock().rehearse(if self.missing_clips.is_empty() && !self.is_part() {
                    |_| true
                } else {
                    is_news
                }));
            }
            Err(Error::Several(more)) => faults.extend(more),
            Err(fault @ Error::At { .. }) => faults.push(fault),
            Err(fault) => faults.push(Error::file(&self.path, fault)),
        }
        Error::all(faults)
    }
}
