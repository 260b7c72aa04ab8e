//! Several file systems as one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;

use tonegraph_graph::random;

use super::file_system::not_found;
use super::{Entry, FileReader, FileSystem};

/// File systems on top of each other. A file of a later one, such as a mod, takes the place of an earlier one's.
#[derive(Clone, Default)]
pub struct Overlay {
    pub(super) layers: Vec<Arc<dyn FileSystem>>,
}

impl Overlay {
    /// One with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts a file system on top.
    pub fn with(mut self, files: impl FileSystem) -> Self {
        self.layers.push(Arc::new(files));
        self
    }

    /// The number of the top layer that has something at a path, and what that is.
    pub(super) fn find(&self, path: &Path) -> io::Result<(usize, Entry)> {
        for (number, layer) in self.layers.iter().enumerate().rev() {
            match layer.entry(path) {
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                found => return Ok((number, found?)),
            }
        }
        Err(not_found())
    }
}

impl FileSystem for Overlay {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        self.layers[self.find(path)?.0].open(path)
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        Ok(match self.find(path)? {
            (number, Entry::File { length, version }) => {
                Entry::File { length, version: random::nth(version, number as u64) }
            }
            (_, Entry::Folder) => Entry::Folder,
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut names = BTreeSet::new();
        for layer in self.layers.iter().filter(|layer| layer.entry(folder).is_ok_and(|entry| entry == Entry::Folder)) {
            names.extend(layer.list(folder)?);
        }
        Ok(names.into_iter().collect())
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Overlay").field("layers", &self.layers.len()).finish()
    }
}
