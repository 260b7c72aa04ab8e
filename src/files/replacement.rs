//! Writes a file beside its destination, and moves it into place only when it is whole.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::explain;
use crate::Error;

/// Dropping it leaves the destination as it was.
pub(crate) struct Replacement {
    draft: NamedTempFile,
    /// As the user wrote it, and with links followed.
    path: PathBuf,
    target: PathBuf,
}

/// Replaces a file only once the new one is whole.
pub fn save_file(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<(), Error> {
    let replacement = Replacement::begin(path.as_ref())?;
    replacement.file()?.write_all(content.as_ref()).map_err(|error| replacement.fault(&error))?;
    replacement.commit()
}

/// Moves a file to the first free name of `NAME.LABEL-1`, `NAME.LABEL-2` and so on.
pub(crate) fn set_aside(path: &Path, label: &str) -> std::io::Result<()> {
    let mut names = (1..).map(|number: u64| path.with_added_extension(format!("{label}-{number}")));
    std::fs::rename(path, names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default())
}

pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(path).map_err(|error| Error::file(path, format!("it can't be made: {}", explain(&error))))
}

impl Replacement {
    pub fn begin(path: &Path) -> Result<Self, Error> {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let existing = target.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::file(path, "it exists and is not a regular file, so it won't be replaced"));
        } else if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
            return Err(Error::file(path, "it is read-only"));
        }
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Not `tempfile_in`, whose files only their owner can read.
        let draft = tempfile::Builder::new().prefix(".tonegraph-").suffix(".part").make_in(folder, |path| {
            let file = File::create_new(path)?;
            existing.as_ref().map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
            Ok(file)
        });
        let draft = draft.map_err(|error| Error::file(path, format!("it can't be written: {}", explain(&error))))?;
        Ok(Self { draft, path: path.into(), target })
    }

    /// Another handle on the draft.
    pub fn file(&self) -> Result<File, Error> {
        self.draft.as_file().try_clone().map_err(|error| self.fault(&error))
    }

    pub fn fault(&self, error: &std::io::Error) -> Error {
        Error::file(&self.path, format!("it can't be written: {}", explain(error)))
    }

    pub fn commit(self) -> Result<(), Error> {
        self.draft.as_file().sync_all().map_err(|error| self.fault(&error))?;
        self.draft.persist(&self.target).map(drop).map_err(|failure| Error::file(&self.path, explain(&failure.error)))
    }
}
