//! Something for each file, by its path. The folders follow from the paths.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Entry;
use super::file_system::not_found;

#[derive(Clone, Debug)]
pub(super) struct Tree<T>(pub BTreeMap<PathBuf, T>);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Tree<T> {
    pub fn file(&self, path: &Path) -> io::Result<&T> {
        self.0.get(path).ok_or_else(not_found)
    }

    pub fn entry(&self, path: &Path, describe: impl FnOnce(&T) -> Entry) -> io::Result<Entry> {
        let is_folder = || self.below(path).next().is_some() || path.as_os_str().is_empty();
        self.0.get(path).map(describe).or_else(|| is_folder().then_some(Entry::Folder)).ok_or_else(not_found)
    }

    pub fn list(&self, folder: &Path) -> Vec<OsString> {
        let mut names: Vec<_> = self.below(folder).filter_map(|rest| rest.iter().next()).collect();
        names.dedup();
        names.into_iter().map(Into::into).collect()
    }

    /// Every file below a folder in order of name, leaving out hidden ones.
    pub fn files_below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = PathBuf> {
        let is_shown = |rest: &&Path| !rest.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        self.below(folder).filter(is_shown).map(|rest| folder.join(rest))
    }

    /// The path from a folder to each file below it.
    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from_folder_on = self.0.range(folder.to_owned()..);
        from_folder_on.map_while(move |(file, _)| file.strip_prefix(folder).ok()).filter(|rest| rest != &Path::new(""))
    }
}
