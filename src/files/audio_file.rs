//! An audio file's bytes, wherever they are.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symphonia::core::io::MediaSource;

use super::{explain, unopened};
use crate::Error;

/// A pipe can be read only once, so its bytes are kept, up to this many.
const MAX_PIPE_BYTES: u64 = 2 << 30;

/// An audio file, on the disk or in memory.
#[derive(Clone, Debug)]
pub(crate) struct AudioFile {
    pub path: PathBuf,
    pub bytes: Option<Arc<[u8]>>,
}

impl AudioFile {
    pub fn on_disk(path: &Path) -> Result<Self, Error> {
        let metadata = path.metadata().map_err(|error| unopened(path, &error))?;
        if metadata.is_dir() {
            return Err(Error::file(path, "it is a folder, not an audio file"));
        } else if metadata.is_file() {
            return Ok(Self { path: path.into(), bytes: None });
        }
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|pipe| pipe.take(MAX_PIPE_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| unopened(path, &error))? as u64 > MAX_PIPE_BYTES {
            return Err(Error::file(
                path,
                format!("it is a pipe or a device that gives over {} GiB", MAX_PIPE_BYTES >> 30),
            ));
        }
        Ok(Self { path: path.into(), bytes: Some(bytes.into()) })
    }

    /// All of it.
    pub fn open(&self) -> Result<Window, Error> {
        let mut source: Box<dyn MediaSource> = match &self.bytes {
            Some(bytes) => Box::new(Cursor::new(bytes.clone())),
            None => Box::new(File::open(&self.path).map_err(|error| unopened(&self.path, &error))?),
        };
        let length = source.seek(SeekFrom::End(0)).map_err(|error| self.fault(explain(&error)))?;
        Ok(Window { source, range: 0..length, position: 0 })
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.path, cause)
    }
}

/// A stretch of a file, which reads as a file of its own.
pub(crate) struct Window {
    source: Box<dyn MediaSource>,
    range: Range<u64>,
    position: u64,
}

impl Window {
    pub fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// A stretch of this one.
    pub fn narrowed(self, stretch: Range<u64>) -> Self {
        let end = self.range.start + stretch.end.min(self.length());
        let start = end.min(self.range.start.saturating_add(stretch.start));
        Self { range: start..end, position: 0, ..self }
    }

    /// Up to `length` bytes. What can't be read counts as the end.
    pub fn read_at(&mut self, position: u64, length: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.position = position;
        let _ = self.take(length).read_to_end(&mut bytes);
        bytes
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.length().saturating_sub(self.position);
        if left == 0 {
            return Ok(0);
        }
        self.source.seek(SeekFrom::Start(self.range.start + self.position))?;
        let count = (&mut self.source).take(left).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.length())?;
        Ok(self.position)
    }
}

impl MediaSource for Window {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length())
    }
}

/// Where a seek from `position` leads, in something of this length.
pub(super) fn sought(to: SeekFrom, position: u64, length: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::End(offset) => length.checked_add_signed(offset),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
    };
    target.ok_or(ErrorKind::InvalidInput.into())
}

/// The big-endian number at this place in `bytes`.
pub(super) fn big_endian_at(bytes: &[u8], place: Range<usize>) -> Option<u64> {
    Some(bytes.get(place)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

/// The little-endian number at this place in `bytes`.
pub(super) fn little_endian_at(bytes: &[u8], place: Range<usize>) -> Option<u64> {
    Some(bytes.get(place)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}
