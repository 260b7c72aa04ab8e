//! Files on a disk.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::{Entry, FileReader, FileSystem};

/// The files below a folder of the disk.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// The folder need not be there yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        Some(self.0.join(path)).filter(|place| place != Path::new("")).unwrap_or_else(|| ".".into())
    }
}

impl FileSystem for Folder {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        Ok(Box::new(File::open(self.place_of(path))?))
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let metadata = self.place_of(path).metadata()?;
        if metadata.is_dir() {
            return Ok(Entry::Folder);
        }
        // A pipe's time changes as it is read, and it can be read only once.
        let modified = metadata.modified().ok().filter(|_| metadata.is_file());
        let version = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Ok(Entry::File { length: metadata.len(), version: version.as_nanos() as u64 })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.place_of(folder).read_dir()?.map(|entry| Ok(entry?.file_name())).collect()
    }
}
