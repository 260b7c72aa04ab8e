//! The trait through which every file is read.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::path::Path;

/// A tree of files that can be read from any thread.
///
/// It is given only relative paths with no `.` or `..` in them, so no scene can lead outside it. Its root is the empty path.
pub trait FileSystem: Send + Sync + 'static {
    /// Opens a file. One may be open several times at once.
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>>;

    /// What is at a path. It fails with [`NotFound`](io::ErrorKind::NotFound) if nothing is.
    fn entry(&self, path: &Path) -> io::Result<Entry>;

    /// The names of the files and folders in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;
}

/// An open file. Any type that can read and seek is one.
pub trait FileReader: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> FileReader for T {}

/// What a [`FileSystem`] has at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A folder.
    Folder,
    /// A file.
    File {
        /// Its size in bytes.
        length: u64,
        /// A number that changes when its content does, by which it is reloaded. It can be 0 if that never happens.
        version: u64,
    },
}

pub(super) fn not_found() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "no such file or directory")
}
