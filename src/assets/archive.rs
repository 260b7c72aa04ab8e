//! Files in a zip archive.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zip::{CompressionMethod, ZipArchive};

use super::inflate::{Checkpoint, Inflated};
use super::names::confined;
use super::tree::Tree;
use super::{Entry, FileReader, FileSystem, Mounts, Window, sought};
use crate::Error;
use crate::files::explain;

const MAX_INFLATED_BYTES: u64 = 1 << 30;

/// The files of a zip archive, such as a `.pk3`. They can be stored or deflated.
///
/// Opening it reads only its index. Each file is checked against its checksum when it is first opened.
pub struct Archive {
    name: PathBuf,
    file: SharedFile,
    zip: Mutex<ZipArchive<BufReader<SharedFile>>>,
    members: Tree<Member>,
}

struct Member {
    index: usize,
    length: u64,
    checksum: u32,
    checked: OnceLock<Layout>,
}

/// Where a member's bytes are.
struct Layout {
    bytes: Range<u64>,
    /// `None` if it is stored as it is.
    checkpoints: Option<Arc<[Checkpoint]>>,
}

impl Archive {
    /// Opens one on the disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(path.as_ref(), Mounts::default().open(path.as_ref())?)
    }

    /// Opens one from anything that can read and seek. Errors call it `name`.
    pub fn new(name: impl AsRef<Path>, reader: impl FileReader + 'static) -> Result<Self, Error> {
        let name = name.as_ref();
        let file = SharedFile::new(reader).map_err(|error| Error::file(name, explain(&error)))?;
        let damaged = |cause| Error::file(name, format!("it is damaged, cut short or not an archive ({cause})"));
        let zip = ZipArchive::new(BufReader::new(file.clone())).map_err(damaged)?;
        let mut members = Tree::default();
        for index in 0..zip.len() {
            let member = zip.by_index_data(index).map_err(damaged)?;
            // Many programs write UTF-8 and don't say so.
            let written = match str::from_utf8(member.name_raw()) {
                Ok(name) => name.replace('\\', "/"),
                Err(_) => member.name().map_err(damaged)?.replace('\\', "/"),
            };
            if let Some(path) = confined(Path::new(&written)).filter(|_| !written.ends_with('/')) {
                let member =
                    Member { index, length: member.size(), checksum: member.crc32(), checked: OnceLock::new() };
                members.0.insert(path, member);
            }
        }
        Ok(Self { name: name.into(), file, zip: Mutex::new(zip), members })
    }

    /// By how many bytes its files together are larger than itself.
    pub(super) fn expansion(&self) -> u64 {
        let lengths = self.members.0.values().map(|member| member.length);
        lengths.fold(0, u64::saturating_add).saturating_sub(self.file.length)
    }

    fn fault(&self, cause: impl fmt::Display) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("in `{}`, {cause}", self.name.display()))
    }

    fn window(&self, bytes: &Range<u64>) -> io::Result<Window> {
        Ok(Window::new(Box::new(self.file.clone()))?.narrowed(bytes.clone()))
    }

    /// Where a member is, and whether it is deflated.
    fn find(&self, member: &Member) -> io::Result<(Range<u64>, bool)> {
        let mut zip = self.zip.lock();
        let header = zip.by_index_raw(member.index).map_err(|_| self.fault("it is damaged"))?;
        let start = header.data_start().unwrap_or_default();
        let bytes = start..start.saturating_add(header.compressed_size());
        match header.compression() {
            _ if header.encrypted() => Err(self.fault("it is encrypted")),
            CompressionMethod::Stored => Ok((bytes, false)),
            CompressionMethod::Deflated if member.length <= MAX_INFLATED_BYTES => Ok((bytes, true)),
            CompressionMethod::Deflated => {
                Err(self.fault(format!("it expands to more than {} GiB", MAX_INFLATED_BYTES >> 30)))
            }
            _ => Err(self.fault("it is packed by a method other than deflate")),
        }
    }

    fn check(&self, member: &Member) -> io::Result<Layout> {
        let (bytes, is_deflated) = self.find(member)?;
        let mut window = self.window(&bytes)?;
        let mut hasher = crc32fast::Hasher::new();
        let mut checkpoints = None;
        if is_deflated {
            let surveyed = Inflated::new(window, member.length, Arc::default()).survey(|page| hasher.update(page));
            checkpoints = Some(surveyed.map_err(|_| self.fault("it is damaged"))?);
        } else if window.length() == member.length {
            let mut page = vec![0; member.length.min(1 << 16) as usize];
            while let count @ 1.. = window.read(&mut page)? {
                hasher.update(&page[..count]);
            }
        }
        if hasher.finalize() != member.checksum {
            return Err(self.fault("it is damaged"));
        }
        Ok(Layout { bytes, checkpoints })
    }
}

impl FileSystem for Archive {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        let member = self.members.file(path)?;
        let layout = match member.checked.get() {
            Some(layout) => layout,
            None => self.check(member).map(|layout| member.checked.get_or_init(|| layout))?,
        };
        let window = self.window(&layout.bytes)?;
        Ok(match &layout.checkpoints {
            Some(checkpoints) => Box::new(Inflated::new(window, member.length, checkpoints.clone())),
            None => Box::new(window),
        })
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.members.entry(path, |member| Entry::File { length: member.length, version: member.checksum.into() })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.members.list(folder))
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Archive").field("name", &self.name).finish_non_exhaustive()
    }
}

/// One open file with many readers. They go on reading it even if another file takes its name.
#[derive(Clone)]
struct SharedFile {
    reader: Arc<Mutex<dyn FileReader>>,
    length: u64,
    position: u64,
}

impl SharedFile {
    fn new(mut reader: impl FileReader + 'static) -> io::Result<Self> {
        let length = reader.seek(SeekFrom::End(0))?;
        Ok(Self { reader: Arc::new(Mutex::new(reader)), length, position: 0 })
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut reader = self.reader.lock();
        reader.seek(SeekFrom::Start(self.position.min(self.length)))?;
        let count = reader.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.length)?;
        Ok(self.position)
    }
}
