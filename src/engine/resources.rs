//! What commands can name: kinds of node, sub-graphs and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tonegraph_graph::{Config, NodeError, Registry, fold_name};

use crate::assets::simplified;
use crate::files::Assets;
use crate::{Clip, Error, Graph};

#[derive(Clone, Debug)]
pub(crate) struct Resources {
    pub registry: Registry,
    pub subgraphs: BTreeMap<String, Arc<Graph>>,
    pub assets: Assets,
    /// Nodes' clips that were decoded elsewhere, for an engine that reads no file.
    pub received_clips: BTreeMap<PathBuf, Clip>,
    /// What the paths in commands are relative to.
    pub folder: PathBuf,
    /// The command under way comes from the inspector's page.
    denies_files: bool,
    /// How many more bytes of clips the nodes of the edit under way may decode. Clones share it.
    clip_room: Arc<AtomicUsize>,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            registry: tonegraph_director::registry(),
            subgraphs: BTreeMap::new(),
            assets: Assets::default(),
            received_clips: BTreeMap::new(),
            folder: PathBuf::new(),
            denies_files: false,
            clip_room: Arc::new(usize::MAX.into()),
        }
    }
}

impl Resources {
    /// Adds all that `other` has, which wins where the names are the same.
    pub fn merge(&mut self, other: Self) {
        self.registry.merge(other.registry);
        self.subgraphs.extend(other.subgraphs);
        self.assets.merge(other.assets);
        self.received_clips.extend(other.received_clips);
        self.folder = other.folder;
    }

    /// The same kinds and files, to be read anew.
    pub fn afresh(&self) -> Self {
        Self { assets: self.assets.afresh(), clip_room: Arc::new(usize::MAX.into()), ..self.clone() }
    }

    /// The same for one edit, whose nodes may decode `clip_room` bytes of clips.
    pub fn for_edit(&self, clip_room: usize, denies_files: bool) -> Self {
        self.set_clip_room(clip_room);
        Self { denies_files, ..self.clone() }
    }

    pub fn set_clip_room(&self, bytes: usize) {
        self.clip_room.store(bytes, Ordering::Relaxed);
    }

    /// A node's clip, named as it was written.
    pub fn clip(&self, folder: &Path, written: &str) -> Result<Clip, Error> {
        let path = self.assets.mounts.resolve(folder, written)?;
        if let Some(clip) = self.received_clips.get(&simplified(&path)) {
            return Ok(clip.clone().named(written));
        }
        let outline = self.assets.outline_for_node(&path)?;
        if let Some(clip) = self.assets.held_clip(&outline) {
            return Ok(clip.named(written));
        }
        let bytes = outline.clip_bytes()?;
        let room = self.clip_room.load(Ordering::Relaxed);
        if bytes > room {
            return Err(outline
                .file
                .fault(format!("its {bytes} bytes don't fit in the {room} that `clip_memory_mb` leaves")));
        }
        self.set_clip_room(room - bytes);
        Ok(self.assets.decode(&outline)?.named(written))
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
                    Ok(self.clip(folder, written)?)
                }
            };
            graph.add_description(name, self.registry.build(name, kind, config, &clips)?)?;
            return Ok(());
        };
        Ok(tonegraph_nodes::add_copy(graph, name, inner, config)?)
    }

    pub fn builder(&self) -> impl Fn(&mut Graph, &str, &str, &Config, &Path) -> Result<(), Error> {
        |graph, name, kind, config, folder| self.add_to(graph, name, kind, config, folder)
    }
}
