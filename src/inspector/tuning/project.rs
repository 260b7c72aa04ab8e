//! What the loaded scenes' files say, and the writing of them.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::editing::{Edit, edited};
use super::knobs::{Knob, is_same};
use super::tables::{Table, TableKind};
use crate::Error;
use crate::assets::Mounts;
use crate::files::Replacement;
use crate::mixer::Mixer;
use crate::scene::{LoadedScenes, WrittenTable};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default)]
pub(super) struct Project {
    /// The numbers of its scenes.
    scenes: Vec<u64>,
    tables: BTreeMap<Table, WrittenTable>,
    /// The only files that may be written, each with the checksum of its text as it was last read or saved.
    checksums: BTreeMap<PathBuf, u32>,
    /// It takes the tables of the default buses, which need none until they are tuned.
    first_file: Option<PathBuf>,
}

impl Project {
    pub fn new(scenes: &LoadedScenes) -> Self {
        let mut project = Self::default();
        for scene in scenes.scenes() {
            project.scenes.push(scene.number());
            for (path, checksum) in scene.own_files() {
                project.first_file.get_or_insert(path.into());
                project.checksums.insert(path.into(), checksum);
            }
            for table in scene.written_tables() {
                let named = json!({ "kind": table.kind, "name": table.keys["name"], "level": table.keys["level"] });
                project.tables.extend(serde_json::from_value(named).ok().map(|name| (name, table)));
            }
        }
        project
    }

    pub fn is_of(&self, scenes: &LoadedScenes) -> bool {
        scenes.scenes().map(|scene| scene.number()).eq(self.scenes.iter().copied())
    }

    pub fn value_of(&self, knob: &Knob) -> Option<Value> {
        knob.value_in(&self.tables.get(&knob.table)?.keys)
    }

    /// Whether another reading of the files says the same of a knob.
    pub fn agrees_with(&self, other: &Self, knob: &Knob) -> bool {
        let said = |project: &Self| {
            let telling_keys = project.tables.get(&knob.table).and_then(|table| knob.telling_keys_in(&table.keys));
            telling_keys.cloned().or_else(|| project.value_of(knob)).unwrap_or_default()
        };
        is_same(&said(self), &said(other))
    }

    /// Where a knob would be saved.
    pub fn file_for(&self, knob: &Knob) -> Option<PathBuf> {
        let Some(written) = self.tables.get(&knob.table) else {
            let is_default = knob.table.kind == TableKind::Bus && Mixer::new().has_bus(&knob.table.name);
            return self.first_file.clone().filter(|_| is_default && knob.parts.is_empty());
        };
        // A game may have added effects and sends of its own.
        let is_written = knob.places_in(&written.keys).is_some();
        (is_written && self.checksums.contains_key(&written.file)).then(|| written.file.clone())
    }

    /// No file is replaced until all have been found unchanged, and all their new texts are on the disk.
    pub fn save(&mut self, by_file: &BTreeMap<PathBuf, Vec<(&Knob, &Value)>>) -> Result<(), Error> {
        let drafts: Vec<_> = by_file.iter().map(|(path, values)| self.draft(path, values)).collect::<Result<_, _>>()?;
        for ((path, values), (replacement, checksum)) in by_file.iter().zip(drafts) {
            replacement.commit()?;
            self.checksums.insert(path.clone(), checksum);
            for (knob, value) in values {
                let new = || WrittenTable { kind: knob.table.kind.name(), keys: json!({}), file: path.clone() };
                knob.put(value, &mut self.tables.entry(knob.table.clone()).or_insert_with(new).keys);
            }
        }
        Ok(())
    }

    /// Also gives the checksum of the new text.
    fn draft(&self, path: &Path, values: &[(&Knob, &Value)]) -> Result<(Replacement, u32), Error> {
        let disk = Mounts::default();
        let text = disk.text(path)?;
        if self.checksums.get(path) != Some(&crc32fast::hash(text.as_bytes())) {
            return Err(Error::file(path, "it has changed since it was read, so nothing was saved; reload it first"));
        }
        let places_of = |knob: &Knob| knob.places_in(&self.tables.get(&knob.table)?.keys);
        let edits =
            values.iter().map(|&(knob, value)| Edit { knob, places: places_of(knob).unwrap_or_default(), value });
        let text = edited(&text, edits).map_err(|cause| Error::file(path, cause))?;
        let mark = if disk.bytes(path)?.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
        let replacement = Replacement::begin(path)?;
        write!(replacement.file()?, "{mark}{text}").map_err(|error| replacement.fault(&error))?;
        Ok((replacement, crc32fast::hash(text.as_bytes())))
    }
}
