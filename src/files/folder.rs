//! Finds files in folders.

use std::path::{Path, PathBuf};

use tonegraph_graph::fold_name;
use walkdir::WalkDir;

use crate::Error;

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// A file of zones is read only by the level that names it.
pub(crate) fn is_project_file(path: &Path) -> bool {
    is_toml(path)
        && !path.with_extension("").extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zones"))
}

/// The path on the disk that is the same once case and accents are folded.
pub(super) fn respelt(path: &Path) -> Option<PathBuf> {
    /// Thousands of missing files must not each cost a search of thousands more.
    const MOST_ENTRIES: usize = 1000;
    path.iter().try_fold(PathBuf::new(), |folder, part| {
        if folder.join(part).exists() {
            return Some(folder.join(part));
        }
        let wanted = fold_name(part.to_str()?);
        let mut entries = folder.join(".").read_dir().ok()?.flatten().take(MOST_ENTRIES);
        let entry = entries.find(|entry| fold_name(&entry.file_name().to_string_lossy()) == wanted)?;
        Some(folder.join(entry.file_name()))
    })
}

/// Every project file below a folder in order of name, leaving out hidden ones, or else the path itself.
pub(crate) fn toml_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let entry = entry.map_err(|error| Error::file(path, error))?;
        files.extend((entry.file_type().is_file() && is_project_file(entry.path())).then(|| entry.into_path()));
    }
    Ok(files)
}
