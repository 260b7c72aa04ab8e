//! Scene files: an engine's settings, a graph, sounds and a script.

mod graph_tables;
mod loader;
mod place;
mod project;
mod render;
mod source;
mod world;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::engine::{Core, Cue, Library};
use crate::mixer::Change;
use crate::sounds::{Definition, DirectorError};
use crate::world::WorldConfig;
use crate::{Error, Offline, Settings};
use graph_tables::GraphTables;
pub use loader::Loader;
use place::{Place, Places};
pub use render::RenderOptions;

/// A scene that has been read and checked, with its clips in memory.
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
    settings: Settings,
    duration_s: Option<f64>,
    library: Library,
    graph: GraphTables,
    changes: Vec<Change>,
    script: Vec<Cue>,
    /// The TOML files that it was read from.
    files: BTreeSet<PathBuf>,
    places: Places,
    definitions: Vec<(Definition, Place)>,
    world: Option<(WorldConfig, Place)>,
    /// While it is being read.
    zone_files: Vec<world::ZoneFile>,
    /// The audio files that its sounds name, and what is wrong with them.
    clip_files: BTreeSet<PathBuf>,
    missing_clips: Vec<Error>,
}

impl Scene {
    /// Reads a scene file or a folder of definitions, or makes a scene that plays one audio file. For your own kinds of node, use a [`Loader`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Loader::new().load(path)
    }

    /// Its `[engine]` table.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// How long it lasts, if it says.
    pub fn duration_s(&self) -> Option<f64> {
        self.duration_s
    }

    /// What is probably a slip, such as a portal that leads nowhere.
    pub fn warnings(&self) -> Vec<Error> {
        self.odd_zones()
    }

    /// An offline engine with the scene's settings, and the scene loaded.
    pub fn offline(&self) -> Result<Offline, Error> {
        self.offline_with(self.settings())
    }

    fn offline_with(&self, settings: Settings) -> Result<Offline, Error> {
        let mut engine = Offline::new(settings)?;
        engine.load(self)?;
        Ok(engine)
    }

    pub(crate) fn apply(&self, core: &mut Core) -> Result<(), Error> {
        let mut library = core.library.clone();
        library.merge(self.library.clone());
        let outcome = core.mix(&self.changes, Some(&mut |graph| self.graph.add_to(graph, &library)), Some(&library));
        outcome.map_err(|error| self.places.locate(self.graph.locate(error)))?;
        core.library = library;
        let mut definitions: Vec<_> = self.definitions.iter().collect();
        definitions.sort_by_key(|(definition, _)| definition.rank());
        let mut faults = Vec::new();
        if let Some((config, place)) = &self.world {
            faults.extend(place.blame(core.director.stage.configure_world(config.clone())).err());
        }
        for (definition, place) in definitions {
            faults.extend(place.blame(core.director.define(definition.clone())).err());
        }
        core.fetch_clips(true);
        faults.extend(core.fit_rooms().err());
        Error::all(faults).map(|()| core.schedule(&self.script))
    }

    /// Runs the whole script without rendering, which finds every name and value that would be refused.
    fn rehearse(&self, allows_missing_clips: bool) -> Result<(), Error> {
        let mut faults = if allows_missing_clips { Vec::new() } else { self.missing_clips.clone() };
        match self.offline() {
            Ok(engine) => {
                let is_known = |fault: &Error| matches!(fault, Error::At { cause, .. } if matches!(**cause, Error::Sound(DirectorError::MissingClip { .. })));
                faults.extend(
                    engine
                        .core()
                        .rehearse()
                        .into_iter()
                        .filter(|fault| self.missing_clips.is_empty() || !is_known(fault)),
                );
            }
            Err(Error::Several(more)) => faults.extend(more),
            Err(fault @ Error::At { .. }) => faults.push(fault),
            Err(fault) => faults.push(Error::file(&self.path, fault)),
        }
        Error::all(faults)
    }
}
