//! Writes a file under no name, and gives it its destination's only when it is whole.
//!
//! So neither a full disk nor an interruption, even a kill, harms the old file or leaves a draft behind.

use std::fs::{File, Permissions};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::{explain, unwritable};
use crate::Error;

/// Dropping it leaves the destination as it was.
pub(crate) struct Replacement {
    draft: File,
    /// As the user wrote it.
    path: PathBuf,
    destination: Destination,
}

/// Replaces a file only once the new one is whole.
pub fn save_file(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<(), Error> {
    let replacement = Replacement::begin(path.as_ref())?;
    replacement.file()?.write_all(content.as_ref()).map_err(|error| replacement.fault(&error))?;
    replacement.commit()
}

/// Moves a file to the first free name of `NAME.LABEL-1`, `NAME.LABEL-2` and so on. A link to it stays where it is.
pub(crate) fn set_aside(path: &Path, label: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut names = (1..).map(|number: u64| path.with_added_extension(format!("{label}-{number}")));
    std::fs::rename(&path, names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default())
}

pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(path).map_err(|error| Error::file(path, format!("it can't be made: {}", explain(&error))))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Replacement {
    pub fn begin(path: &Path) -> Result<Self, Error> {
        let destination = Destination::of(path)?;
        let draft = match &destination {
            Destination::File(target) => tempfile::tempfile_in(folder_of(target)),
            Destination::Stream(_) => tempfile::tempfile(),
        };
        Ok(Self { draft: draft.map_err(|error| unwritable(path, &error))?, path: path.into(), destination })
    }

    /// Another handle on the draft.
    pub fn file(&self) -> Result<File, Error> {
        self.draft.try_clone().map_err(|error| self.fault(&error))
    }

    pub fn fault(&self, error: &io::Error) -> Error {
        unwritable(&self.path, error)
    }

    pub fn commit(mut self) -> Result<(), Error> {
        let outcome = match &mut self.destination {
            Destination::File(target) => replace(target, &self.draft),
            Destination::Stream(stream) => copy_whole(&self.draft, stream),
        };
        outcome.map_err(|error| self.fault(&error))
    }
}

fn copy_whole(mut draft: &File, to: &mut File) -> io::Result<()> {
    draft.rewind()?;
    io::copy(&mut draft, to).map(drop)
}

/// Only a rename replaces a file in one step, so the draft has a name of its own for a moment.
fn replace(target: &Path, draft: &File) -> io::Result<()> {
    let permissions: Option<Permissions> = target.metadata().ok().map(|old| old.permissions());
    let finish = |file: &File| {
        if let Some(permissions) = &permissions {
            file.set_permissions(permissions.clone())?;
        }
        file.sync_all()
    };
    let mut names = tempfile::Builder::new();
    names.prefix(".tonegraph-").suffix(".part");

    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        use std::os::fd::AsRawFd;

        finish(draft)?;
        let unnamed = format!("/proc/self/fd/{}", draft.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        // Some file systems can't name such a file, and then it is copied as on other systems.
        if let Ok(named) = names.make_in(folder_of(target), link) {
            return Ok(named.persist(target)?);
        }
    }

    // Not `tempfile_in`, whose files only their owner can read.
    let mut named = names.make_in(folder_of(target), |name| File::create_new(name))?;
    copy_whole(draft, named.as_file_mut())?;
    finish(named.as_file())?;
    // Not `persist`, which on Windows can't replace a file that is open, as a bank is while a game plays from it.
    let name = named.into_temp_path();
    std::fs::rename(&name, target)
}
