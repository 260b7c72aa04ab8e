//! What commands can name: kinds of node, sub-graphs and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tonegraph_graph::{Config, NodeError, Registry, fold_name};

use crate::files::Assets;
use crate::{Clip, Error, Graph};

#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub registry: Registry,
    pub subgraphs: BTreeMap<String, Graph>,
    pub assets: Assets,
    /// What the paths in commands are relative to.
    pub folder: PathBuf,
    /// The command under way comes from the inspector's page.
    pub denies_files: bool,
}

impl Default for Library {
    fn default() -> Self {
        Self {
            registry: tonegraph_nodes::registry(),
            subgraphs: BTreeMap::new(),
            assets: Assets::default(),
            folder: PathBuf::new(),
            denies_files: false,
        }
    }
}

impl Library {
    /// Adds all that `other` has, which wins where the names are the same.
    pub fn merge(&mut self, other: Self) {
        self.registry.merge(other.registry);
        self.subgraphs.extend(other.subgraphs);
        self.assets.merge(other.assets);
        self.folder = other.folder;
    }

    /// Adds a node, or a copy of the sub-graph named `kind`.
    pub fn add_to(
        &self,
        graph: &mut Graph,
        name: &str,
        kind: &str,
        config: &Config,
        folder: &Path,
    ) -> Result<(), Error> {
        let Some(inner) = self.subgraphs.get(&*fold_name(kind)) else {
            let clips = |written: &str| -> Result<Clip, NodeError> {
                if self.denies_files {
                    Err("this console can't read files".into())
                } else {
                    Ok(self.assets.clip(folder, written)?)
                }
            };
            graph.add_description(name, self.registry.build(name, kind, config, &clips)?)?;
            return Ok(());
        };
        if let Some(key) = config.keys().next() {
            return Err(Error::Invalid(format!("`{name}` is a sub-graph, which takes no keys such as `{key}`")));
        }
        Ok(graph.add_subgraph(name, inner)?)
    }

    pub fn builder(&self) -> impl Fn(&mut Graph, &str, &str, &Config, &Path) -> Result<(), Error> {
        |graph, name, kind, config, folder| self.add_to(graph, name, kind, config, folder)
    }
}
