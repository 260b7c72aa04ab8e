//! What is known of the audio files that a scene or an engine reads, so that each is read once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tonegraph_director::Keeping;
use tonegraph_graph::WeakClip;

use super::{AudioFile, Outline, Primed};
use crate::assets::{FileVersion, Mounts};
use crate::{Clip, Error};

/// Clones share what is known. It holds no samples itself, so a clip is freed once nothing plays or names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assets {
    pub mounts: Mounts,
    known: Arc<Mutex<BTreeMap<PathBuf, KnownFile>>>,
    /// What an earlier reading of the same scene knew. A file moves to `known` when it is asked for.
    earlier: Arc<BTreeMap<PathBuf, KnownFile>>,
    /// The files that nodes have asked for.
    of_nodes: Arc<Mutex<BTreeSet<PathBuf>>>,
}

#[derive(Clone, Debug)]
struct KnownFile {
    version: Option<FileVersion>,
    outline: Arc<Outline>,
    clip: Option<WeakClip>,
    compressed: Weak<Primed>,
    streamed: Weak<Primed>,
}

/// A file that is ready to be played. For as long as this is held, asking for it again costs nothing.
pub(crate) enum Prepared {
    Clip(Clip),
    Primed(Arc<Primed>),
}

impl Assets {
    pub fn new(mounts: Mounts) -> Self {
        Self { mounts, ..Self::default() }
    }

    /// The same files, to be read anew.
    pub fn afresh(&self) -> Self {
        Self { earlier: self.earlier.clone(), ..Self::new(self.mounts.clone()) }
    }

    /// Spares it reading again the files that `other` has read, unless they have changed.
    pub fn learn_from(&mut self, other: &Self) {
        self.earlier = Arc::new(other.known.lock().clone());
    }

    /// Adds `other`'s files, and takes over what it knows.
    pub fn merge(&mut self, other: Self) {
        self.mounts.merge(&other.mounts);
        self.known = other.known;
        self.of_nodes = other.of_nodes;
    }

    pub fn forget(&self, path: &Path) {
        self.known.lock().remove(path);
    }

    /// Checks that a file is there and is audio, by its headers alone.
    pub fn probe(&self, path: &Path) -> Result<(), Error> {
        Outline::probe(&AudioFile::find(path, &self.mounts)?)
    }

    /// An audio file's outline, which is read once for each version of the file.
    pub fn outline(&self, path: &Path) -> Result<Arc<Outline>, Error> {
        let version = self.mounts.version(path);
        let is_current = |known: &&KnownFile| known.version == version;
        if let Some(known) = self.known.lock().get(path).filter(is_current) {
            return Ok(known.outline.clone());
        }
        let known = match self.earlier.get(path).filter(is_current) {
            Some(earlier) => earlier.clone(),
            None => {
                let outline = Arc::new(Outline::of(AudioFile::find(path, &self.mounts)?)?);
                KnownFile { version, outline, clip: None, compressed: Weak::new(), streamed: Weak::new() }
            }
        };
        let outline = known.outline.clone();
        self.known.lock().insert(path.into(), known);
        Ok(outline)
    }

    /// The same for a node.
    pub fn outline_for_node(&self, path: &Path) -> Result<Arc<Outline>, Error> {
        let outline = self.outline(path)?;
        self.of_nodes.lock().insert(path.into());
        Ok(outline)
    }

    /// Looks at what is known of a file, unless that has been outlined anew since.
    fn with_known<T>(&self, outline: &Arc<Outline>, look: impl FnOnce(&mut KnownFile) -> T) -> Option<T> {
        self.known.lock().get_mut(&outline.file.path).filter(|known| Arc::ptr_eq(&known.outline, outline)).map(look)
    }

    /// The file's clip, if something still holds it.
    pub fn held_clip(&self, outline: &Arc<Outline>) -> Option<Clip> {
        self.with_known(outline, |known| known.clip.as_ref()?.upgrade())?
    }

    /// The file's clip, which all who hold it share.
    pub fn decode(&self, outline: &Arc<Outline>) -> Result<Clip, Error> {
        if let Some(clip) = self.held_clip(outline) {
            return Ok(clip);
        }
        let clip = outline.decode()?;
        self.with_known(outline, |known| known.clip = Some(clip.downgrade()));
        Ok(clip)
    }

    pub fn clip(&self, path: &Path) -> Result<Clip, Error> {
        self.decode(&self.outline(path)?)
    }

    pub fn prepare(&self, outline: &Arc<Outline>, keeping: Keeping) -> Result<Prepared, Error> {
        type Place = fn(&mut KnownFile) -> &mut Weak<Primed>;
        type Prime = fn(&Arc<Outline>) -> Result<Primed, Error>;
        let (place, prime): (Place, Prime) = match keeping {
            Keeping::Decoded => return self.decode(outline).map(Prepared::Clip),
            Keeping::Compressed => (|known| &mut known.compressed, Primed::compressed),
            Keeping::Streamed => (|known| &mut known.streamed, Primed::streamed),
        };
        if let Some(Some(primed)) = self.with_known(outline, |known| place(known).upgrade()) {
            return Ok(Prepared::Primed(primed));
        }
        let primed = Arc::new(prime(outline)?);
        self.with_known(outline, |known| *place(known) = Arc::downgrade(&primed));
        Ok(Prepared::Primed(primed))
    }

    /// The audio files that have been read.
    pub fn clip_paths(&self) -> Vec<PathBuf> {
        self.known.lock().keys().cloned().collect()
    }

    /// Those of them that nodes have asked for.
    pub fn node_paths(&self) -> BTreeSet<PathBuf> {
        self.of_nodes.lock().clone()
    }
}
