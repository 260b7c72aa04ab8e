//! Where a scene's files come from: the disk, or memory.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{decode_clip, explain, load_clip};
use crate::{Clip, Error};

/// Clones share their decoded clips.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assets {
    embedded: BTreeMap<PathBuf, Arc<[u8]>>,
    clips: Arc<Mutex<BTreeMap<PathBuf, Clip>>>,
}

/// A path as a file in `folder` wrote it.
pub(crate) fn resolve(folder: &Path, written: &str) -> PathBuf {
    tidy(&folder.join(written.replace('\\', "/")))
}

fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

impl Assets {
    pub fn embed(&mut self, path: &Path, bytes: Arc<[u8]>) {
        self.embedded.insert(tidy(path), bytes);
    }

    /// The same files, to be read anew.
    pub fn afresh(&self) -> Self {
        Self { embedded: self.embedded.clone(), clips: Arc::default() }
    }

    /// Every `.toml` file below a folder, or else the path itself.
    pub fn toml_files(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let embedded = self.embedded.keys().filter(|file| file.starts_with(path) && super::is_toml(file));
        let embedded: Vec<_> = embedded.cloned().collect();
        if embedded.is_empty() { super::toml_files(path) } else { Ok(embedded) }
    }

    pub fn text(&self, path: &Path) -> Result<String, Error> {
        let bytes = match self.embedded.get(&tidy(path)) {
            Some(bytes) => bytes.to_vec(),
            None => std::fs::read(path).map_err(|error| Error::file(path, explain(&error)))?,
        };
        let text = String::from_utf8(bytes).map_err(|_| Error::file(path, "it is not UTF-8 text"))?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).into())
    }

    /// A clip, named as it was written.
    pub fn clip(&self, folder: &Path, written: &str) -> Result<Clip, Error> {
        Ok(self.clip_at(&resolve(folder, written))?.named(written))
    }

    pub fn clip_at(&self, path: &Path) -> Result<Clip, Error> {
        let mut clips = self.clips.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(clip) = clips.get(path) {
            return Ok(clip.clone());
        }
        let clip = match self.embedded.get(path) {
            Some(bytes) => decode_clip(&path.to_string_lossy(), bytes.clone())?,
            None => load_clip(path)?,
        };
        Ok(clips.entry(path.into()).or_insert(clip).clone())
    }

    pub fn clip_paths(&self) -> Vec<PathBuf> {
        self.clips.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }
}
