//! The files that have been imported, so that one which a designer has taken out does not come back.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::assets::Mounts;
use crate::{Error, save_file};

const NAME: &str = "imported.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    #[serde(default)]
    pub files: BTreeSet<String>,
}

impl Record {
    pub fn read(folder: &Path, mounts: &Mounts) -> Result<Self, Error> {
        let path = folder.join(NAME);
        // Without its definitions, the folder is being imported afresh.
        if !mounts.is_file(&path) || mounts.toml_files(folder)?.is_empty() {
            return Ok(Self { version: VERSION, files: BTreeSet::new() });
        }
        match serde_json::from_str(&mounts.text(&path)?).map_err(|error| Error::file(&path, error))? {
            record @ Self { version: VERSION, .. } => Ok(record),
            Self { version, .. } => Err(Error::file(
                &path,
                format!("version {version} is not supported; this release reads version {VERSION}"),
            )),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(NAME);
        save_file(&path, serde_json::to_string_pretty(self).map_err(|error| Error::file(&path, error))? + "\n")
    }
}
