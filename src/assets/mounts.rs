//! Finds the file system that a path leads to: the embedded files, a mounted one, or else the disk.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use tonegraph_director::resolve_path;
use tonegraph_graph::fold_name;

use super::memory::MemoryFile;
use super::names::confined;
use super::tree::Tree;
use super::{Archive, Entry, FileReader, FileSystem, Folder, Overlay, is_archive, is_project_file, simplified};
use crate::Error;
use crate::files::{BACKSLASH_HINT, explain};

/// For what is read whole: scenes and SOFA files.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_FOLDER_DEPTH: usize = 256;

static DISK: LazyLock<Arc<dyn FileSystem>> = LazyLock::new(|| Arc::new(Folder::new("")));

#[derive(Clone)]
struct Mount {
    files: Overlay,
    /// It is one of a project's several banks, which all lie under one name.
    is_shared: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Mounts {
    embedded: Arc<Tree<MemoryFile>>,
    named: Arc<BTreeMap<PathBuf, Mount>>,
}

/// A file or a folder that has been found.
#[derive(Clone)]
pub(crate) struct Located {
    files: Arc<dyn FileSystem>,
    path: PathBuf,
    pub entry: Entry,
    /// Its path is the disk's own.
    pub is_on_disk: bool,
}

/// What tells one reading of a path from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FileVersion {
    /// The address of a mounted file system. Whoever compares it keeps that alive.
    files: Option<usize>,
    entry: Entry,
}

impl Located {
    pub fn open(&self) -> io::Result<Box<dyn FileReader>> {
        self.files.open(&self.path)
    }
}

/// Mounting.
impl Mounts {
    pub fn embed(&mut self, path: &Path, bytes: Arc<[u8]>) {
        Arc::make_mut(&mut self.embedded).insert(path, bytes);
    }

    pub fn mount(&mut self, name: &Path, files: impl FileSystem) {
        self.insert(name, Mount { files: Overlay::new().with(files), is_shared: false });
    }

    /// Mounts one of several banks, whose top layer joins the others' when they are [merged](Self::merge).
    pub fn share(&mut self, name: &Path, files: Overlay) {
        self.insert(name, Mount { files, is_shared: true });
    }

    fn insert(&mut self, name: &Path, mount: Mount) {
        Arc::make_mut(&mut self.named).insert(resolve_path(name, ""), mount);
    }

    /// Adds all that `other` has, which wins where the names are the same.
    pub fn merge(&mut self, other: &Self) {
        if !other.embedded.0.is_empty() {
            Arc::make_mut(&mut self.embedded).0.extend(other.embedded.0.clone());
        }
        for (name, mount) in other.named.iter() {
            match Arc::make_mut(&mut self.named).get_mut(name).filter(|own| own.is_shared && mount.is_shared) {
                Some(own) => own.files.layers.extend(mount.files.layers.last().cloned()),
                None => self.insert(name, mount.clone()),
            }
        }
    }

    /// Mounts each archive that a path leads through, under its own path.
    pub fn mount_archives_above(&mut self, path: &Path) -> Result<(), Error> {
        let archives: Vec<_> = path.ancestors().skip(1).filter(|folder| is_archive(folder)).collect();
        for archive in archives.into_iter().rev() {
            if self.is_file(archive) {
                self.mount(archive, Archive::new(archive, self.open(archive)?)?);
            }
        }
        Ok(())
    }
}

/// Finding.
impl Mounts {
    /// The innermost mount that a path starts in, and its name.
    fn mount_of(&self, path: &Path) -> Option<(&PathBuf, &Mount)> {
        path.ancestors().find_map(|name| self.named.get_key_value(name))
    }

    pub fn is_mounted(&self, path: &Path) -> bool {
        self.mount_of(&resolve_path(path, "")).is_some()
    }

    /// A path as a file in `folder` wrote it, unless it leads outside the mount that the file is in.
    pub fn resolve(&self, folder: &Path, written: &str) -> Result<PathBuf, Error> {
        let path = resolve_path(folder, written);
        let Some((name, _)) = self.mount_of(&resolve_path(folder, "")) else { return Ok(path) };
        let is_absolute = Path::new(&written.replace('\\', "/")).has_root();
        match path.strip_prefix(name).ok().and_then(confined).filter(|_| !is_absolute) {
            Some(inner) => Ok(name.join(inner)),
            None => Err(Error::Invalid(format!("`{written}` leads outside `{}`", name.display()))),
        }
    }

    pub fn embedded(&self, path: &Path) -> Option<&Arc<[u8]>> {
        Some(&self.embedded.0.get(&simplified(path))?.bytes)
    }

    fn find(&self, path: &Path) -> io::Result<Located> {
        let simple = simplified(path);
        let embedded =
            (!self.embedded.0.is_empty()).then(|| FileSystem::entry(&*self.embedded, &simple).ok()).flatten();
        let in_memory =
            |entry| Located { files: self.embedded.clone(), path: simple.clone(), entry, is_on_disk: false };
        match embedded {
            // An archive or a bank is a folder once it has been mounted under its own path.
            Some(entry @ Entry::File { .. }) if !self.named.contains_key(&resolve_path(path, "")) => {
                Ok(in_memory(entry))
            }
            _ => self.find_unembedded(path).or_else(|error| embedded.map(in_memory).ok_or(error)),
        }
    }

    fn find_unembedded(&self, path: &Path) -> io::Result<Located> {
        let plain = resolve_path(path, "");
        let Some((name, mount)) = self.mount_of(&plain) else {
            return Ok(Located { files: DISK.clone(), path: path.into(), entry: DISK.entry(path)?, is_on_disk: true });
        };
        let outside = || io::Error::new(io::ErrorKind::PermissionDenied, format!("it is outside `{}`", name.display()));
        let path = plain.strip_prefix(name).ok().and_then(confined).ok_or_else(outside)?;
        let (layer, entry) = mount.files.find(&path)?;
        let files = match entry {
            Entry::Folder => Arc::new(mount.files.clone()),
            Entry::File { .. } => mount.files.layers[layer].clone(),
        };
        Ok(Located { files, path, entry, is_on_disk: false })
    }

    pub fn locate(&self, path: &Path) -> Result<Located, Error> {
        self.find(path).map_err(|error| self.unopened(path, &error))
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        Some(self.find(path).ok()?.entry)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.entry(path) == Some(Entry::Folder)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self.entry(path), Some(Entry::File { .. }))
    }

    pub fn version(&self, path: &Path) -> Option<FileVersion> {
        let Located { files, entry, is_on_disk, .. } = self.find(path).ok()?;
        let is_mounted = !is_on_disk && self.embedded(path).is_none();
        Some(FileVersion { files: is_mounted.then(|| Arc::as_ptr(&files).addr()), entry })
    }

    /// The one path of a file, however it was reached.
    pub fn identity(&self, path: &Path) -> PathBuf {
        match self.find(path) {
            Ok(located) if located.is_on_disk => path.canonicalize().unwrap_or_else(|_| path.into()),
            _ => simplified(path),
        }
    }

    /// Why a file can't be opened. A project from Windows or macOS may spell a name in a way that only those forgive.
    pub fn unopened(&self, path: &Path, error: &io::Error) -> Error {
        let respelt = (error.kind() == io::ErrorKind::NotFound).then(|| self.respelt(path)).flatten();
        let hint = match respelt.filter(|actual| actual != path) {
            Some(actual) => {
                format!("; `{}` differs only in letter case, or in how its accents are stored", actual.display())
            }
            None if path.to_string_lossy().contains(char::is_control) => BACKSLASH_HINT.into(),
            None => String::new(),
        };
        Error::io(path, error, explain(error) + &hint)
    }

    /// The path that is there, and is the same once case and accents are folded.
    fn respelt(&self, path: &Path) -> Option<PathBuf> {
        /// Thousands of missing files must not each cost a search of thousands more.
        const MOST_ENTRIES: usize = 1000;
        path.iter().try_fold(PathBuf::new(), |folder, part| {
            if self.entry(&folder.join(part)).is_some() {
                return Some(folder.join(part));
            }
            let wanted = fold_name(part.to_str()?);
            let is_wanted = |name: &OsString| fold_name(&name.to_string_lossy()) == wanted;
            let name = match self.find(&folder).ok()?.is_on_disk {
                true => {
                    let entries = folder.join(".").read_dir().ok()?.flatten();
                    entries.take(MOST_ENTRIES).map(|entry| entry.file_name()).find(is_wanted)
                }
                false => self.names_in(&folder).ok()?.into_iter().take(MOST_ENTRIES).find(is_wanted),
            };
            Some(folder.join(name?))
        })
    }
}

/// Reading.
impl Mounts {
    pub fn open(&self, path: &Path) -> Result<Box<dyn FileReader>, Error> {
        self.locate(path)?.open().map_err(|error| self.unopened(path, &error))
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let length = match self.locate(path)?.entry {
            Entry::File { length, .. } if length > MAX_FILE_BYTES => length,
            // A pipe has no length, so reading stops at the limit too.
            _ => {
                let read = self.open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
                read.map_err(|error| self.unopened(path, &error))? as u64
            }
        };
        if length > MAX_FILE_BYTES {
            return Err(Error::file(path, format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        Ok(bytes)
    }

    pub fn text(&self, path: &Path) -> Result<String, Error> {
        let text = String::from_utf8(self.bytes(path)?).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::file(path, format!("line {line} is not UTF-8 text; save the file as UTF-8"))
        })?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).into())
    }

    /// The names in a folder, in order, leaving out hidden ones.
    pub fn names_in(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let located = self.find(folder)?;
        let mut names = located.files.list(&located.path)?;
        names.extend(Tree::list(&self.embedded, &simplified(folder)));
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Every file below a folder in order of name, leaving out hidden ones.
    pub fn files_below(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut files = Vec::new();
        self.walk(folder, &mut Vec::new(), &mut files)?;
        Ok(files)
    }

    /// `above` holds the folders on the way here, by which a link that leads back is known.
    fn walk(&self, folder: &Path, above: &mut Vec<PathBuf>, files: &mut Vec<PathBuf>) -> Result<(), Error> {
        let identity = self.identity(folder);
        if above.contains(&identity) {
            return Ok(());
        } else if above.len() > MAX_FOLDER_DEPTH {
            return Err(Error::file(folder, format!("folders are nested more than {MAX_FOLDER_DEPTH} deep")));
        }
        above.push(identity);
        for name in self.names_in(folder).map_err(|error| self.unopened(folder, &error))? {
            let path = folder.join(name);
            if self.is_folder(&path) {
                self.walk(&path, above, files)?;
            } else {
                files.push(path);
            }
        }
        above.pop();
        Ok(())
    }

    /// Every `.toml` file below a folder, or else the path itself. Embedded ones hide any that the disk has there.
    pub fn toml_files(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        if !self.is_folder(path) {
            return Ok(vec![path.into()]);
        }
        let embedded: Vec<_> =
            self.embedded.files_below(&simplified(path)).filter(|file| is_project_file(file)).collect();
        if !embedded.is_empty() {
            return Ok(embedded);
        }
        Ok(self.files_below(path)?.into_iter().filter(|file| is_project_file(file)).collect())
    }
}

/// Where files are changes no setting, so settings that differ only in that are the same.
impl PartialEq for Mounts {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Mounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.named.keys()).finish()
    }
}

impl fmt::Debug for Located {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(formatter)
    }
}
