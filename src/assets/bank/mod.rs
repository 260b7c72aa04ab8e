//! A bank: a zip archive of a project's files as they are, with a manifest.
//!
//! A project can be split into several banks. Each has all its definitions, so they can be loaded in any order, and each has
//! its own share of the clips.

mod manifest;
mod writer;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

pub use self::manifest::BankPart;
pub(crate) use self::manifest::Manifest;
pub(crate) use self::writer::write;
use super::names::confined;
use super::tree::Tree;
use super::{Archive, Entry, FileReader, FileSystem, Mounts, Overlay};
use crate::Error;

/// Audio is stored as it is, so only definitions expand.
const MAX_EXPANSION_BYTES: u64 = 64 << 20;

/// A bank that has been mounted.
#[derive(Debug)]
pub(crate) struct Bank {
    /// The name that its files lie under.
    pub root: PathBuf,
    pub manifest: Manifest,
    /// Its sounds' clips that it holds, and those that other banks do.
    pub own_clips: BTreeSet<PathBuf>,
    pub other_clips: BTreeSet<PathBuf>,
}

impl Bank {
    /// Whether an archive is meant as one.
    pub fn is_in(archive: &Archive, path: &Path) -> bool {
        archive.entry(Path::new(Manifest::NAME)).is_ok()
            || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bank"))
    }

    /// Checks an archive's index against its manifest, and mounts it.
    pub fn mount(path: &Path, archive: Archive, mounts: &mut Mounts) -> Result<Self, Error> {
        if archive.expansion() > MAX_EXPANSION_BYTES {
            return Err(Error::file(path, format!("it expands by more than {} MiB", MAX_EXPANSION_BYTES >> 20)));
        }
        let mut manifest = Manifest::read(&archive).map_err(|cause| Error::file(path, cause))?;
        let damaged = |name: &str| Error::file(path, format!("it is damaged: `{name}` is missing from it"));
        let inner = |name: &String| confined(Path::new(name)).ok_or_else(|| damaged(name));
        for name in manifest.scenes.iter().chain(&manifest.shared).chain(&manifest.clips) {
            archive.entry(&inner(name)?).map_err(|_| damaged(name))?;
        }
        inner(&manifest.folder)?;

        let root: PathBuf = match manifest.part {
            BankPart::Whole => tonegraph_director::resolve_path(path, ""),
            _ => inner(&format!("{}.banks", manifest.project))?,
        };
        let own = std::mem::take(&mut manifest.clips).iter().map(inner).collect::<Result<Vec<_>, _>>()?;
        let others = std::mem::take(&mut manifest.elsewhere).iter().map(inner).collect::<Result<Vec<_>, _>>()?;
        let rooted = |clips: &[PathBuf]| clips.iter().map(|clip| root.join(clip)).collect();
        let bank = Self { own_clips: rooted(&own), other_clips: rooted(&others), root: root.clone(), manifest };
        if bank.is_part() {
            let elsewhere = Elsewhere(Tree(others.into_iter().map(|clip| (clip, ())).collect()));
            mounts.share(&root, Overlay::new().with(elsewhere).with(archive));
        } else {
            mounts.mount(&root, archive);
        }
        Ok(bank)
    }

    /// Whether it is one of several.
    pub fn is_part(&self) -> bool {
        self.manifest.part != BankPart::Whole
    }
}

/// Stands in for the clips of a project's other banks, so that a pattern finds the same ones in each.
struct Elsewhere(Tree<()>);

impl FileSystem for Elsewhere {
    fn open(&self, _: &Path) -> io::Result<Box<dyn FileReader>> {
        Err(io::Error::new(io::ErrorKind::NotFound, "it is in another of the project's banks, which is not loaded"))
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.0.entry(path, |()| Entry::File { length: 0, version: 0 })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.0.list(folder))
    }
}
