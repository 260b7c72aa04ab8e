//! Bevy's asset sources, as file systems for the engine.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy_asset::io::{AssetReaderError, AssetSourceId, ErasedAssetReader, Reader};
use bevy_asset::{AssetPath, AssetServer, AssetServerMode};
use bevy_tasks::futures_lite::future::block_on;
use bevy_tasks::futures_lite::{AsyncReadExt, AsyncSeekExt, StreamExt};
use parking_lot::Mutex;
use tonegraph::assets::{Entry, FileReader, FileSystem};
use tonegraph::{Error, Loader, Scene};

/// Each read and each seek is a trip to another thread.
const BUFFER_BYTES: usize = 64 << 10;

/// Reads projects from any of a game's asset sources.
pub(crate) struct Sources {
    server: AssetServer,
    loader: Loader,
    mounted: HashMap<AssetSourceId<'static>, SourceFiles>,
}

impl Sources {
    pub fn new(server: AssetServer, loader: Loader) -> Self {
        Self { server, loader, mounted: HashMap::new() }
    }

    pub fn default_files(&self) -> SourceFiles {
        SourceFiles::new(self.server.clone(), AssetSourceId::Default)
    }

    /// Reads a project. Where assets are watched, it also gives the files that it has looked at.
    pub fn read(&mut self, path: &AssetPath<'static>) -> (Result<Scene, Error>, Vec<AssetPath<'static>>) {
        let source = path.source().clone_owned();
        let root = PathBuf::from(source.as_str().map(|name| format!("@{name}")).unwrap_or_default());
        // A source is mounted only once, since the engine takes the clips of another mount for other clips.
        let files = self.mounted.entry(source.clone()).or_insert_with(|| {
            let files = SourceFiles::new(self.server.clone(), source.clone());
            self.loader = self.loader.clone().mount(&root, files.clone());
            files
        });

        files.entries.lock().clear();
        let scene = self.loader.load(root.join(path.path()));
        if !self.server.watching_for_changes() {
            return (scene, Vec::new());
        }
        let entries = files.entries.lock();
        let seen = entries.iter().filter(|(_, entry)| **entry != Entry::Folder);
        (scene, seen.map(|(path, _)| AssetPath::from(path.clone()).with_source(source.clone())).collect())
    }
}

#[derive(Clone)]
pub(crate) struct SourceFiles {
    server: AssetServer,
    source: AssetSourceId<'static>,
    /// What has been found since a project was last read.
    entries: Arc<Mutex<HashMap<PathBuf, Entry>>>,
}

impl SourceFiles {
    fn new(server: AssetServer, source: AssetSourceId<'static>) -> Self {
        Self { server, source, entries: Arc::default() }
    }

    fn reader(&self) -> io::Result<&dyn ErasedAssetReader> {
        let source = self.server.get_source(self.source.clone()).map_err(io::Error::other)?;
        match self.server.mode() {
            AssetServerMode::Unprocessed => Ok(source.reader()),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
        }
    }

    fn look_up(&self, path: &Path) -> io::Result<Entry> {
        // A source that has no folders fails here, and reading says whether the file is missing.
        if block_on(self.reader()?.is_directory(path)).unwrap_or(false) {
            return Ok(Entry::Folder);
        }
        let mut file = self.open(path)?;
        // A source tells no times of change, so a version is a hash of the content.
        let version = if self.server.watching_for_changes() { hash(&mut file)? } else { 0 };
        Ok(Entry::File { length: file.seek(SeekFrom::End(0))?, version })
    }
}

impl FileSystem for SourceFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        let mut file = OpenFile::try_new((self.clone(), path.to_owned()), |(files, path)| {
            block_on(files.reader()?.read(path)).map_err(io_error)
        })?;
        if file.with_dependent_mut(|_, reader| reader.seekable().is_ok()) {
            return Ok(Box::new(Buffered { file: BufReader::with_capacity(BUFFER_BYTES, file), position: 0 }));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        if let Some(&entry) = self.entries.lock().get(path) {
            return Ok(entry);
        }
        let entry = self.look_up(path)?;
        self.entries.lock().insert(path.into(), entry);
        Ok(entry)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let paths = block_on(self.reader()?.read_directory(folder)).map_err(io_error)?;
        Ok(block_on(paths.filter_map(|path| path.file_name().map(Into::into)).collect()))
    }
}

fn io_error(error: AssetReaderError) -> io::Error {
    match error {
        AssetReaderError::NotFound(_) => io::Error::new(io::ErrorKind::NotFound, "no such file or directory"),
        other => io::Error::other(other),
    }
}

fn hash(file: impl Read) -> io::Result<u64> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
    let mut hasher = DefaultHasher::new();
    while let bytes @ [_, ..] = file.fill_buf()? {
        hasher.write(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hasher.finish())
}

type BoxedReader<'a> = Box<dyn Reader + 'a>;

self_cell::self_cell!(
    /// Bevy's reader borrows its source and its path.
    struct OpenFile {
        owner: (SourceFiles, PathBuf),
        #[covariant]
        dependent: BoxedReader,
    }
);

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_dependent_mut(|_, reader| block_on(reader.read(buffer)))
    }
}

impl Seek for OpenFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.with_dependent_mut(|_, reader| block_on(reader.seekable().map_err(io::Error::other)?.seek(place)))
    }
}

/// Keeps its buffer across a seek that stays within it, as most of an archive's do.
struct Buffered {
    file: BufReader<OpenFile>,
    position: u64,
}

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::Start(goal) = place
            && let Some(distance) = goal.checked_signed_diff(self.position)
        {
            self.file.seek_relative(distance)?;
            self.position = goal;
        } else {
            self.position = self.file.seek(place)?;
        }
        Ok(self.position)
    }
}
