//! Files that a program has built in.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::is_project_file;

/// Their content, by their paths without `.` and `..`.
#[derive(Clone, Debug, Default)]
pub(super) struct Embedded(BTreeMap<PathBuf, Arc<[u8]>>);

/// A path with each `..` taken back by its letters alone, which is right where there are no links.
pub(crate) fn simplified(path: &Path) -> PathBuf {
    let mut simple = PathBuf::new();
    for part in path.components() {
        match (part, simple.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = simple.pop(),
            _ => simple.push(part),
        }
    }
    simple
}

impl Embedded {
    pub fn insert(&mut self, path: &Path, bytes: Arc<[u8]>) {
        self.0.insert(simplified(path), bytes);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    pub fn get(&self, path: &Path) -> Option<&Arc<[u8]>> {
        self.0.get(&simplified(path))
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.below(&simplified(path)).next().is_some()
    }

    /// Every project file below a folder in order of name, leaving out hidden ones.
    pub fn project_files(&self, folder: &Path) -> Vec<PathBuf> {
        let folder = simplified(folder);
        let is_hidden =
            |file: &Path| file.iter().skip(folder.iter().count()).any(|name| name.as_encoded_bytes().starts_with(b"."));
        self.below(&folder).filter(|file| is_project_file(file) && !is_hidden(file)).map(Path::to_owned).collect()
    }

    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from_folder_on = self.0.range(folder.to_owned()..).map(|(file, _)| file.as_path());
        from_folder_on.take_while(move |file| file.starts_with(folder)).filter(move |file| *file != folder)
    }
}
