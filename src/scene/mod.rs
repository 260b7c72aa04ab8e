//! Scene files: an engine's settings, a graph, sounds and a script.

mod graph_tables;
mod loader;
mod render;
mod source;

use std::path::{Path, PathBuf};

use crate::engine::{Core, Cue, Library};
use crate::{Error, Offline, Settings};
use graph_tables::GraphTables;
pub use loader::Loader;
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
    script: Vec<Cue>,
}

impl Scene {
    /// Reads a scene file, or makes a scene that plays one audio file. For your own kinds of node, use a [`Loader`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Loader::new().load(path)
    }

    /// Every `.toml` file below a folder in order of name, leaving out hidden ones, or else the path itself.
    pub fn find(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        let found = crate::files::toml_files(path.as_ref())?;
        if found.is_empty() { Err(Error::file(path.as_ref(), "there is no `.toml` file below it")) } else { Ok(found) }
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
        let edit = core.edit(|graph, _| self.graph.add_to(graph, &self.library));
        edit.map_err(|error| self.graph.locate(error))?;
        core.library.merge(self.library.clone());
        core.schedule(&self.script);
        Ok(())
    }

    /// Runs the whole script without rendering, which finds every name and value that would be refused.
    fn rehearse(&self) -> Result<(), Error> {
        self.offline()?.core().advance(u64::MAX)
    }
}
