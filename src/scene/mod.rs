//! Scene files: an engine's settings, a graph, sounds and a script.

mod graph_tables;
mod loader;
mod place;
mod project;
mod render;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::engine::{Core, Cue, Library};
use crate::mixer::Change;
use crate::{Error, Location, Offline, Settings};
use graph_tables::GraphTables;
pub use loader::Loader;
use place::Places;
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
    /// The buses that sounds name.
    named_buses: Vec<(String, Location)>,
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
        core.schedule(&self.script);
        Ok(())
    }

    /// Runs the whole script without rendering, which finds every name and value that would be refused.
    fn rehearse(&self) -> Result<(), Error> {
        let engine = self.offline()?;
        let mut core = engine.core();
        for (bus, location) in &self.named_buses {
            core.desk.mixer.bus(bus).map_err(|error| Error::from(error).at(location))?;
        }
        core.advance(u64::MAX)
    }
}
