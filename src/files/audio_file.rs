//! An audio file's bytes, wherever they are.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tonegraph_graph::FileStamp;

use super::{explain, unopened};
use crate::Error;
use crate::assets::{Entry, FileReader, Located, Mounts, Window};

/// The most that is kept of a pipe, which can be read only once, or of a clip that is to stay compressed.
const MAX_KEPT_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug)]
pub(crate) struct AudioFile {
    pub path: PathBuf,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Bytes(Arc<[u8]>),
    Located(Located),
}

impl AudioFile {
    pub fn of_bytes(path: &Path, bytes: Arc<[u8]>) -> Self {
        Self { path: path.into(), source: Source::Bytes(bytes) }
    }

    pub fn on_disk(path: &Path) -> Result<Self, Error> {
        Self::find(path, &Mounts::default())
    }

    pub fn find(path: &Path, mounts: &Mounts) -> Result<Self, Error> {
        if let Some(bytes) = mounts.embedded(path) {
            return Ok(Self::of_bytes(path, bytes.clone()));
        }
        let located = mounts.locate(path)?;
        if located.entry == Entry::Folder {
            return Err(Error::file(path, "it is a folder, not an audio file"));
        }
        let is_pipe = located.is_on_disk && !path.is_file();
        let file = Self { path: path.into(), source: Source::Located(located) };
        if is_pipe { file.in_memory() } else { Ok(file) }
    }

    /// The same file, whose bytes have all been read.
    pub fn in_memory(&self) -> Result<Self, Error> {
        if let Source::Bytes(_) = self.source {
            return Ok(self.clone());
        }
        let mut bytes = Vec::new();
        let read = self.reader()?.take(MAX_KEPT_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| unopened(&self.path, &error))? as u64 > MAX_KEPT_BYTES {
            return Err(self.fault(format!("it gives over {} GiB, which is too much to keep", MAX_KEPT_BYTES >> 30)));
        }
        Ok(Self::of_bytes(&self.path, bytes.into()))
    }

    /// How it is now, if it lies on the disk under its own path.
    pub fn stamp(&self) -> Option<FileStamp> {
        let is_on_disk = matches!(&self.source, Source::Located(located) if located.is_on_disk);
        is_on_disk.then(|| FileStamp::of(&self.path)).flatten()
    }

    fn reader(&self) -> Result<Box<dyn FileReader>, Error> {
        match &self.source {
            Source::Bytes(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            Source::Located(located) => located.open().map_err(|error| unopened(&self.path, &error)),
        }
    }

    /// All of it.
    pub fn open(&self) -> Result<Window, Error> {
        Window::new(self.reader()?).map_err(|error| self.fault(explain(&error)))
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.path, cause)
    }
}

/// The big-endian number at this place in `bytes`.
pub(super) fn big_endian_at(bytes: &[u8], place: Range<usize>) -> Option<u64> {
    Some(bytes.get(place)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

/// The little-endian number at this place in `bytes`.
pub(super) fn little_endian_at(bytes: &[u8], place: Range<usize>) -> Option<u64> {
    Some(bytes.get(place)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}
