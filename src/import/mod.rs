//! Writes definitions for a folder of audio files, and later adds to them.

mod documents;
mod grouping;
mod record;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::documents::Documents;
use self::grouping::{Found, Group};
use self::record::Record;
use crate::Error;
use crate::assets::{Mounts, Progress, is_audio};
use crate::files::{AudioFile, Outline};

/// What [`import_folder`] did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Import {
    /// The file that has the new sounds.
    pub file: PathBuf,
    /// Their names.
    pub sounds: Vec<String>,
    /// How many clips have been added, to those or to sounds that were there.
    pub clips: usize,
    /// Why each file that was left out can't be played.
    pub skipped: Vec<Error>,
}

/// Defines a sound in `sounds.toml` for each audio file below a folder that the project doesn't know yet.
///
/// Numbered takes become one shuffled sound, a file with loop points becomes a loop, and a long one is streamed. Nothing
/// that is there is changed, except that a new take joins its fellows. `report` is called after each file.
pub fn import_folder(folder: impl AsRef<Path>, mut report: impl FnMut(Progress)) -> Result<Import, Error> {
    let folder = folder.as_ref();
    let mounts = Mounts::default();
    if !mounts.is_folder(folder) {
        mounts.locate(folder)?;
        return Err(Error::file(folder, "it is not a folder"));
    }
    let mut documents = Documents::read(folder, &mounts)?;
    let mut record = Record::read(folder, &mounts)?;
    let mut import = Import { file: documents.own_path().into(), ..Import::default() };

    let mut new = Vec::new();
    let mut files: Vec<_> = mounts.files_below(folder)?.into_iter().filter(|file| is_audio(file)).collect();
    files.retain(|file| !file.ancestors().any(|folder| folder.extension().is_some_and(|name| name == "reference")));
    if files.is_empty() {
        return Err(Error::file(folder, "there is no audio file below it"));
    }
    for (done, file) in (1..).zip(&files) {
        let written = written_from(folder, file);
        let is_known = written.as_ref().is_ok_and(|written| record.files.contains(written));
        if !is_known && !documents.names_file(file) {
            let found = written.and_then(|written| Ok(Found::new(written, &Outline::of(AudioFile::on_disk(file)?)?)));
            new.extend(found.map_err(|error| import.skipped.push(error)));
        }
        report(Progress::new(done, files.len()));
    }

    let mut taken: BTreeSet<String> = documents.sound_names();
    for group in Group::all(new) {
        import.clips += group.clips.len();
        record.files.extend(group.clips.iter().cloned());
        if !(group.are_takes && documents.add_to_fellows(folder, &group.clips)) {
            let name = group.free_name(&taken);
            documents.add_sound(&group.table(&name));
            taken.insert(name.clone());
            import.sounds.push(name);
        }
    }
    if import.clips > 0 {
        documents.save()?;
        record.save(folder)?;
    }
    Ok(import)
}

/// How a file in `folder` would write a path.
fn written_from(folder: &Path, file: &Path) -> Result<String, Error> {
    let parts: Option<Vec<_>> = file.strip_prefix(folder).unwrap_or(file).iter().map(|part| part.to_str()).collect();
    let written = parts.map(|parts| parts.join("/")).filter(|written| !written.contains('\\'));
    written.ok_or_else(|| Error::file(file, "a scene can't name it, since its name has a backslash or is not UTF-8"))
}
