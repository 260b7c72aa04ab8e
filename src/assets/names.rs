//! What a path says by its letters alone.

use std::path::{Component, Path, PathBuf};

const AUDIO_EXTENSIONS: &[&str] =
    &["aac", "aif", "aifc", "aiff", "caf", "flac", "m4a", "mp3", "oga", "ogg", "opus", "wav", "wave"];

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub(crate) fn is_toml(path: &Path) -> bool {
    has_extension(path, &["toml"])
}

/// A file of zones is read only by the level that names it.
pub(crate) fn is_project_file(path: &Path) -> bool {
    is_toml(path) && !has_extension(&path.with_extension(""), &["zones"])
}

pub(crate) fn is_audio(path: &Path) -> bool {
    has_extension(path, AUDIO_EXTENSIONS)
}

pub(crate) fn is_archive(path: &Path) -> bool {
    has_extension(path, &["bank", "pk3", "zip"])
}

/// A path with each `..` taken back, which is right where there are no links.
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

/// The same, unless it leaves the folder that it starts from.
pub(super) fn confined(path: &Path) -> Option<PathBuf> {
    // On Windows, a drive in the middle of a path would start it afresh.
    let is_name =
        |part: Component<'_>| matches!(Path::new(part.as_os_str()).components().next(), Some(Component::Normal(_)));
    Some(simplified(path)).filter(|simple| simple.components().all(is_name))
}
