//! The tables that a designer can tune, as a scene's files have them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Place, Scene, to_json};
use crate::sounds::Definition;

/// A `[[bus]]`, a `[[duck]]` or a `[[sound]]`.
pub(crate) struct WrittenTable {
    pub kind: &'static str,
    pub keys: Value,
    pub file: PathBuf,
}

impl WrittenTable {
    /// The ducking rules within a level's table, each with a key `level`.
    fn rules(self) -> Vec<Self> {
        let rule = |keys: &Value| {
            let mut keys = keys.clone();
            keys["level"] = self.keys["name"].clone();
            Self { kind: "duck", keys, file: self.file.clone() }
        };
        self.keys["duck"].as_array().into_iter().flatten().map(rule).collect()
    }
}

impl Scene {
    /// Tells it from every other reading of a scene.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn written_tables(&self) -> impl Iterator<Item = WrittenTable> {
        let file_of = |place: &Place| place.key(|_| false).path().to_owned();
        let of_the_mixer = self.changes.iter().filter(|((kind, _), _)| ["bus", "duck", "level"].contains(kind));
        let of_the_mixer = of_the_mixer.filter_map(move |((kind, name), change)| {
            let keys = to_json(change)["change"][kind].take();
            Some(WrittenTable { kind, keys, file: file_of(self.places.get(kind, name)?) })
        });
        let of_the_mixer =
            of_the_mixer.flat_map(|table| if table.kind == "level" { table.rules() } else { vec![table] });
        let sounds = self.definitions.iter().filter_map(move |(definition, place)| match definition {
            Definition::Sound(sound) => {
                Some(WrittenTable { kind: "sound", keys: to_json(sound), file: file_of(place) })
            }
            _ => None,
        });
        of_the_mixer.chain(sounds)
    }

    /// Its TOML files that lie loose on the disk, each with the checksum of its text. Those that it began with come first.
    pub(crate) fn own_files(&self) -> impl Iterator<Item = (&Path, u32)> {
        let is_on_disk = |path: &&PathBuf| self.resources.assets.mounts.locate(path).is_ok_and(|file| file.is_on_disk);
        let paths = self.roots.iter().chain(&self.texts).filter(is_on_disk);
        paths.filter_map(|path| Some((&**path, *self.checksums.get(path)?)))
    }
}
