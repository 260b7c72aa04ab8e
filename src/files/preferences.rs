//! The file that holds the player's preferences.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Replacement, explain};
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
        let read = match std::fs::read_to_string(path) {
            Ok(text) => toml::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.message().to_owned()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Preferences::default()),
            Err(error) => Err(explain(&error)),
        };
        if let Err(cause) = &read {
            log::warn!("{}: {cause}; the default preferences are used, and the file is kept", path.display());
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
            std::fs::rename(&self.path, self.unused_name()).map_err(fault)?;
        }
        self.is_damaged = false;
        replacement.commit()
    }

    fn unused_name(&self) -> PathBuf {
        let with_suffix = |number: u32| {
            let mut name = self.path.clone().into_os_string();
            name.push(format!(".damaged-{number}"));
            PathBuf::from(name)
        };
        (1..).map(with_suffix).find(|name| !name.exists()).unwrap_or_default()
    }
}
