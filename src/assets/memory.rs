//! Files in memory.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use super::tree::Tree;
use super::{Entry, FileReader, FileSystem, simplified};

#[derive(Clone)]
pub(super) struct MemoryFile {
    pub bytes: Arc<[u8]>,
    version: u64,
}

impl Tree<MemoryFile> {
    pub fn insert(&mut self, path: &Path, bytes: Arc<[u8]>) {
        static VERSIONS: AtomicU64 = AtomicU64::new(0);
        self.0.insert(simplified(path), MemoryFile { bytes, version: VERSIONS.fetch_add(1, Ordering::Relaxed) });
    }
}

impl FileSystem for Tree<MemoryFile> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        Ok(Box::new(Cursor::new(self.file(path)?.bytes.clone())))
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        Tree::entry(self, path, |file| Entry::File { length: file.bytes.len() as u64, version: file.version })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(Tree::list(self, folder))
    }
}

/// Files in memory. Its clones share them, so a game can add what it has fetched after mounting it.
#[derive(Clone, Default)]
pub struct Memory(Arc<RwLock<Tree<MemoryFile>>>);

impl Memory {
    /// One with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or replaces one.
    pub fn insert(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let bytes = content.as_ref().into();
        self.0.write().insert(path.as_ref(), bytes);
    }

    /// Takes out a file. Whatever has it open reads on.
    pub fn remove(&self, path: impl AsRef<Path>) {
        self.0.write().0.remove(&simplified(path.as_ref()));
    }
}

impl FileSystem for Memory {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        self.0.read().open(path)
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        FileSystem::entry(&*self.0.read(), path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(Tree::list(&self.0.read(), folder))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Memory").field("files", &self.0.read().0.len()).finish()
    }
}
