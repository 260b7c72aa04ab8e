//! The file that holds the player's preferences.

use crate::assets::Mounts;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Replacement, explain, set_aside};
use crate::Error;
use crate::mixer::Preferences;

pub(crate) struct PreferenceFile {
    path: PathBuf,
    /// What was last read, or written, or tried.
    pub saved: Preferences,
    /// The file couldn't be read, and must be moved aside before it is replaced.
    is_damaged: bool,
}

impl PreferenceFile {
    /// A missing or damaged file gives the defaults.
    pub fn open(path: &Path) -> Self {
        let read = match path.try_exists() {
            Ok(false) => Ok(Preferences::default()),
            _ => Mounts::default()
                .text(path)
                .and_then(|text| toml::from_str(&text).map_err(|error| Error::file(path, error.message()))),
        };
        if let Err(error) = &read {
            log::warn!("{error}; the default preferences are used, and the file is kept");
        }
        Self { path: path.into(), is_damaged: read.is_err(), saved: read.unwrap_or_default() }
    }

    pub fn save(&mut self, preferences: Preferences) {
        self.saved = preferences;
        if let Err(error) = self.write() {
            log::warn!("the preferences were not saved: {error}");
        }
    }

    fn write(&mut self) -> Result<(), Error> {
        let fault = |error: std::io::Error| Error::file(&self.path, explain(&error));
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(fault)?;
        let text = toml::to_string(&self.saved).map_err(|error| Error::file(&self.path, error))?;
        let replacement = Replacement::begin(&self.path)?;
        replacement.file()?.write_all(text.as_bytes()).map_err(|error| replacement.fault(&error))?;
        if self.is_damaged && self.path.exists() {
            set_aside(&self.path, "damaged").map_err(fault)?;
        }
        self.is_damaged = false;
        replacement.commit()
    }
}
