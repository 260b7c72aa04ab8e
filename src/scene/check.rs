//! What `tonegraph check` finds in a scene, or in every scene below a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::memory::GroupMemory;
use super::{Loader, Scene};
use crate::Error;
use crate::assets::{Mounts, is_audio};

/// What was found in a scene that has no fault.
#[derive(Debug)]
pub struct Checked {
    pub warnings: Vec<Error>,
    pub memory: Vec<GroupMemory>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub scenes: Vec<(PathBuf, Result<Checked, Error>)>,
    /// A warning for each audio file that none of them uses.
    pub unused_clips: Vec<Error>,
}

impl Loader {
    /// Loads each scene below a folder, and then as one the files that none of those includes.
    #[doc(hidden)]
    pub fn check(&self, path: impl AsRef<Path>) -> Report {
        let path = path.as_ref();
        let mounts = self.mounts();
        let mut report = Report::default();
        let mut used = BTreeSet::new();
        let mut note = |path: &Path, (mut scene, outcome): (Scene, Result<(), Error>)| {
            let outcome = outcome.and_then(|()| if scene.bank.is_some() { scene.verify() } else { Ok(()) });
            report.scenes.push((path.into(), outcome.and_then(|()| scene.checked())));
            if scene.bank.is_none() && scene.wrapped_clip.is_none() {
                used.extend(scene.audio_files().iter().map(|path| mounts.identity(path)));
            }
            scene
        };

        let files = mounts.toml_files(path).ok().filter(|files| mounts.is_folder(path) && !files.is_empty());
        let nearby = match files {
            Some(files) => {
                let (scenes, mut parts): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_scene(file, mounts));
                for file in scenes {
                    let scene = note(&file, self.read(&file));
                    parts.retain(|part| !scene.files.contains(&mounts.identity(part)));
                }
                if !parts.is_empty() {
                    let mut scene = self.empty_scene(path);
                    let outcome = scene.read_files(&parts);
                    note(path, (scene, outcome));
                }
                mounts.files_below(path).unwrap_or_default()
            }
            None => beside_clips(&note(path, self.read(path)), mounts),
        };
        // A scene that can't be read may use any of them.
        if report.scenes.iter().all(|(_, outcome)| outcome.is_ok()) {
            let unused = nearby.iter().filter(|file| is_clip(file) && !used.contains(&mounts.identity(file)));
            report.unused_clips = unused.map(|file| Error::file(file, "no sound uses this clip")).collect();
        }
        report
    }
}

fn is_scene(file: &Path, mounts: &Mounts) -> bool {
    let table = mounts.text(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
    table.is_none_or(|table| table.contains_key("scene") || table.contains_key("include"))
}

/// A test's references are no clips.
fn is_clip(file: &Path) -> bool {
    is_audio(file) && !file.ancestors().any(|folder| folder.extension().is_some_and(|name| name == "reference"))
}

/// The files in the folders that hold a scene's clips.
fn beside_clips(scene: &Scene, mounts: &Mounts) -> Vec<PathBuf> {
    let folders: BTreeSet<_> = scene.clip_files.iter().filter_map(|clip| clip.parent()).collect();
    let files = |folder: &Path| -> Vec<_> {
        mounts.names_in(folder).unwrap_or_default().into_iter().map(|name| folder.join(name)).collect()
    };
    folders.into_iter().filter(|_| scene.bank.is_none()).flat_map(files).collect()
}

impl Scene {
    fn checked(&self) -> Result<Checked, Error> {
        let (warnings, undecodable) = self.lint();
        Error::all(undecodable).map(|()| Checked { warnings, memory: self.group_memory() })
    }

    fn audio_files(&self) -> BTreeSet<PathBuf> {
        let mounts = &self.resources.assets.mounts;
        let of_nodes =
            self.texts.iter().flat_map(|path| self.files_of_nodes(path, &mounts.text(path).unwrap_or_default()));
        self.resources.assets.node_paths().into_iter().chain(of_nodes).chain(self.clip_files.iter().cloned()).collect()
    }
}
