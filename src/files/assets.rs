//! Where a scene's files come from: the disk, or memory.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tonegraph_director::{LoadJob, Media, resolve_path};

use super::stream::FileStream;
use super::{AudioFile, Decoder, Pump, unopened};
use crate::{Clip, Error};

/// For what is read whole: scenes and SOFA files.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Clones share the clips that are kept.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assets {
    embedded: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
    kept: Arc<Mutex<BTreeMap<PathBuf, Clip>>>,
}

fn tidy(path: &Path) -> PathBuf {
    resolve_path(path, "")
}

impl Assets {
    pub fn embed(&mut self, path: &Path, bytes: Arc<[u8]>) {
        Arc::make_mut(&mut self.embedded).insert(tidy(path), bytes);
    }

    /// The same files, to be read anew.
    pub fn afresh(&self) -> Self {
        Self { embedded: self.embedded.clone(), kept: Arc::default() }
    }

    /// Adds `other`'s embedded files, and takes over its clips.
    pub fn merge(&mut self, other: Self) {
        Arc::make_mut(&mut self.embedded)
            .extend(other.embedded.iter().map(|(path, bytes)| (path.clone(), bytes.clone())));
        self.kept = other.kept;
    }

    /// Every `.toml` file below a folder, or else the path itself.
    pub fn toml_files(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let embedded = self
            .embedded
            .keys()
            .filter(|file| file.starts_with(path) && (*file == path || super::is_project_file(file)));
        let embedded: Vec<_> = embedded.cloned().collect();
        if embedded.is_empty() { super::toml_files(path) } else { Ok(embedded) }
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, Error> {
        match self.embedded.get(&tidy(path)) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => {
                let (file, mut bytes) = (std::fs::File::open(path), Vec::new());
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

    fn file(&self, path: &Path) -> AudioFile {
        AudioFile { path: path.into(), bytes: self.embedded.get(path).cloned() }
    }

    fn kept(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Clip>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A clip, named as it was written. It is kept for the next to ask.
    pub fn clip(&self, folder: &Path, written: &str) -> Result<Clip, Error> {
        Ok(self.clip_at(&resolve_path(folder, written))?.named(written))
    }

    pub fn clip_at(&self, path: &Path) -> Result<Clip, Error> {
        let clip = self.decode(path)?;
        Ok(self.kept().entry(path.into()).or_insert(clip).clone())
    }

    pub fn decode(&self, path: &Path) -> Result<Clip, Error> {
        let kept = self.kept().get(path).cloned();
        kept.map_or_else(|| self.file(path).decode(), Ok)
    }

    /// Checks that a file is there and is audio, without decoding it.
    pub fn probe(&self, path: &Path) -> Result<(), Error> {
        Decoder::open(&self.file(path)).map(drop)
    }

    /// A sound's clip or stream. It is not kept, so that unloading it frees it.
    pub fn media(&self, job: &LoadJob, pumps: &Sender<Box<Pump>>) -> Result<Media, Error> {
        if job.is_stream {
            return FileStream::prepare(self.file(&job.path), pumps.clone());
        }
        Ok(Media { clip: self.decode(&job.path)?, stream: None })
    }

    pub fn clip_paths(&self) -> Vec<PathBuf> {
        self.kept().keys().cloned().collect()
    }
}
