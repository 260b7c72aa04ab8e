//! A stretch of a file.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::io::MediaSource;

use super::FileReader;

/// A stretch of a file, which reads as a file of its own.
pub(crate) struct Window {
    source: Box<dyn FileReader>,
    range: Range<u64>,
    position: u64,
}

impl Window {
    /// All of a file.
    pub fn new(mut source: Box<dyn FileReader>) -> io::Result<Self> {
        let length = source.seek(SeekFrom::End(0))?;
        Ok(Self { source, range: 0..length, position: 0 })
    }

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
pub(crate) fn sought(to: SeekFrom, position: u64, length: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::End(offset) => length.checked_add_signed(offset),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
    };
    target.ok_or(ErrorKind::InvalidInput.into())
}
