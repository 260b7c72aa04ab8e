//! Where a scene's files come from: the disk, or memory.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tonegraph_graph::WeakClip;

use super::embedded::{Embedded, simplified};
use super::{AudioFile, Outline, unopened};
use crate::{Clip, Error};

/// For what is read whole: scenes and SOFA files.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Clones share what is known of audio files. It holds no samples itself, so a clip is freed once nothing plays or names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assets {
    embedded: Arc<Embedded>,
    known: Arc<Mutex<BTreeMap<PathBuf, KnownFile>>>,
    /// What an earlier reading of the same scene knew. A file moves to `known` when it is asked for.
    earlier: Arc<BTreeMap<PathBuf, KnownFile>>,
}

#[derive(Clone, Debug)]
struct KnownFile {
    outline: Arc<Outline>,
    clip: Option<WeakClip>,
}

impl Assets {
    pub fn embed(&mut self, path: &Path, bytes: Arc<[u8]>) {
        Arc::make_mut(&mut self.embedded).insert(path, bytes);
    }

    /// The same files, to be read anew.
    pub fn afresh(&self) -> Self {
        Self { embedded: self.embedded.clone(), known: Arc::default(), earlier: self.earlier.clone() }
    }

    /// Spares it reading again the files that `other` has read, unless they have changed.
    pub fn learn_from(&mut self, other: &Self) {
        self.earlier = Arc::new(other.known().clone());
    }

    /// Adds `other`'s embedded files, and takes over what it knows.
    pub fn merge(&mut self, other: Self) {
        Arc::make_mut(&mut self.embedded).extend(&other.embedded);
        self.known = other.known;
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.embedded.is_folder(path) || path.is_dir()
    }

    /// The one path of a file, however it was reached.
    pub fn identity(&self, path: &Path) -> PathBuf {
        match self.embedded.get(path) {
            Some(_) => simplified(path),
            None => path.canonicalize().unwrap_or_else(|_| path.into()),
        }
    }

    /// Every `.toml` file below a folder, or else the path itself.
    pub fn toml_files(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        if self.embedded.get(path).is_some() {
            return Ok(vec![path.into()]);
        }
        let embedded = self.embedded.project_files(path);
        let is_only_embedded = self.embedded.is_folder(path) && !path.is_dir();
        if embedded.is_empty() && !is_only_embedded { super::toml_files(path) } else { Ok(embedded) }
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, Error> {
        match self.embedded.get(path) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => {
                let file = std::fs::File::open(path);
                let mut bytes = Vec::new();
                let read = file.and_then(|file| match file.metadata()?.len() {
                    // A pipe has no length, so reading stops at the limit too.
                    ..=MAX_FILE_BYTES => Ok(file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64),
                    length => Ok(length),
                });
                if read.map_err(|error| unopened(path, &error))? > MAX_FILE_BYTES {
                    return Err(Error::file(path, format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
                }
                Ok(bytes)
            }
        }
    }

    pub fn text(&self, path: &Path) -> Result<String, Error> {
        let text = String::from_utf8(self.bytes(path)?).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::file(path, format!("line {line} is not UTF-8 text; save the file as UTF-8"))
        })?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).into())
    }

    fn file(&self, path: &Path) -> Result<AudioFile, Error> {
        match self.embedded.get(path) {
            Some(bytes) => Ok(AudioFile { path: path.into(), bytes: Some(bytes.clone()) }),
            None => AudioFile::on_disk(path),
        }
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<PathBuf, KnownFile>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks that a file is there and is audio, by its headers alone.
    pub fn probe(&self, path: &Path) -> Result<(), Error> {
        Outline::probe(&self.file(path)?)
    }

    /// An audio file's outline, which is read once for each version of the file.
    pub fn outline(&self, path: &Path) -> Result<Arc<Outline>, Error> {
        let known = self.known().get(path).map(|known| known.outline.clone());
        if let Some(outline) = known.filter(|outline| outline.is_current()) {
            return Ok(outline);
        }
        if let Some(earlier) = self.earlier.get(path).filter(|earlier| earlier.outline.is_current()) {
            self.known().insert(path.into(), earlier.clone());
            return Ok(earlier.outline.clone());
        }
        let outline = Arc::new(Outline::of(self.file(path)?)?);
        self.known().insert(path.into(), KnownFile { outline: outline.clone(), clip: None });
        Ok(outline)
    }

    /// The file's clip, if something still holds it.
    pub fn held_clip(&self, outline: &Arc<Outline>) -> Option<Clip> {
        let known = self.known();
        known.get(&outline.file.path).filter(|known| Arc::ptr_eq(&known.outline, outline))?.clip.as_ref()?.upgrade()
    }

    /// The file's clip, which all who hold it share.
    pub fn decode(&self, outline: &Arc<Outline>) -> Result<Clip, Error> {
        if let Some(clip) = self.held_clip(outline) {
            return Ok(clip);
        }
        let clip = outline.decode()?;
        self.known()
            .insert(outline.file.path.clone(), KnownFile { outline: outline.clone(), clip: Some(clip.downgrade()) });
        Ok(clip)
    }

    pub fn clip(&self, path: &Path) -> Result<Clip, Error> {
        self.decode(&self.outline(path)?)
    }

    /// The audio files that have been read.
    pub fn clip_paths(&self) -> Vec<PathBuf> {
        self.known().keys().cloned().collect()
    }
}
