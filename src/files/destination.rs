//! What a path that is to be written really is.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::unwritable;
use crate::Error;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) enum Destination {
    /// A regular file, which may not be there yet, with all links followed.
    File(PathBuf),
    /// A pipe, a terminal, or a file that this program was handed open. It is added to, and never replaced.
    Stream(File),
}

impl Destination {
    pub fn of(path: &Path) -> Result<Self, Error> {
        if let Some(stream) = open_stream(path).map_err(|error| unwritable(path, &error))? {
            return Ok(Self::Stream(stream));
        }
        let target = final_target(path);
        match target.symlink_metadata() {
            Ok(existing) if !existing.is_file() => {
                Err(Error::file(path, "it exists and is not a regular file, so it won't be replaced"))
            }
            Ok(existing) if existing.permissions().readonly() => Err(Error::file(path, "it is read-only")),
            _ => Ok(Self::File(target)),
        }
    }
}

/// A path, and then each that its links lead to, whether or not the last is there.
fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

fn final_target(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_default()
}

/// The same for every path that leads to one file, even to one that is not there yet.
pub(crate) fn file_identity(path: &Path) -> PathBuf {
    let target = std::path::absolute(final_target(path)).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?));
    target.canonicalize().ok().or_else(in_real_folder).unwrap_or(target.clone())
}

/// Whether a path is where this program's standard output goes.
pub fn is_standard_output(path: &Path) -> bool {
    same_handle(path, &std::io::stdout()).is_some()
}

/// A handle that shares its place in the file with one of ours, if that is on the file at `path`.
#[cfg(unix)]
fn same_handle(path: &Path, own: &impl std::os::fd::AsFd) -> Option<File> {
    use std::os::unix::fs::MetadataExt;

    let own = File::from(own.as_fd().try_clone_to_owned().ok()?);
    let [a, b] = [own.metadata().ok()?, path.metadata().ok()?].map(|file| (file.dev(), file.ino()));
    (a == b).then_some(own)
}

#[cfg(unix)]
fn open_stream(path: &Path) -> std::io::Result<Option<File>> {
    use std::os::unix::fs::FileTypeExt;

    if let Some(own) = same_handle(path, &std::io::stdout()).or_else(|| same_handle(path, &std::io::stderr())) {
        return Ok(Some(own));
    }
    let is_pipe_or_terminal =
        path.metadata().is_ok_and(|file| file.file_type().is_fifo() || file.file_type().is_char_device());
    let is_descriptor = link_chain(path).any(|link| link.starts_with("/dev/fd") || link.starts_with("/proc/self/fd"));
    (is_pipe_or_terminal || is_descriptor).then(|| File::options().append(true).open(path)).transpose()
}

#[cfg(not(unix))]
fn same_handle<T>(_: &Path, _: &T) -> Option<File> {
    None
}

#[cfg(not(unix))]
fn open_stream(_: &Path) -> std::io::Result<Option<File>> {
    Ok(None)
}
