//! A take on disk: a folder with `mix.wav`, a file for each stem that sounds, and `reference.json`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Take;
use crate::capture::RELEASE;
use crate::files::{Assets, create_folder};
use crate::{Clip, Error, WavFormat, load_clip, save_clip, save_file};

const VERSION: u32 = 1;
const MANIFEST: &str = "reference.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    #[serde(default)]
    release: String,
    /// Each one's name, and whether it has a file. A silent one needs none.
    #[serde(default)]
    stems: Vec<(String, bool)>,
}

/// A name that any file system takes, and that no other stem has.
pub(crate) fn stem_file(name: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-".contains(&byte);
    let encoded = name.bytes().map(|byte| if is_safe(byte) { char::from(byte).into() } else { format!("%{byte:02X}") });
    format!("stem-{}.wav", encoded.collect::<String>())
}

fn read_manifest(folder: &Path) -> Result<Manifest, Error> {
    let path = folder.join(MANIFEST);
    match serde_json::from_str(&Assets::default().text(&path)?).map_err(|error| Error::file(&path, error))? {
        manifest @ Manifest { version: VERSION, .. } => Ok(manifest),
        Manifest { version, .. } => Err(Error::file(
            &path,
            format!("reference version {version} is not supported; this release reads version {VERSION}"),
        )),
    }
}

pub(super) fn release_of(folder: &Path) -> Option<String> {
    read_manifest(folder).ok().map(|manifest| manifest.release)
}

impl Take {
    /// Stores it in a folder, as a reference.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        create_folder(folder)?;
        let sounds = |clip: &Clip| {
            (0..clip.layout().channels()).any(|channel| clip.channel(channel).iter().any(|&sample| sample != 0.0))
        };
        let stems: Vec<_> = self.stems.iter().map(|(name, clip)| (name.clone(), sounds(clip))).collect();
        let stale: Vec<_> = read_manifest(folder)
            .into_iter()
            .flat_map(|old| old.stems)
            .filter(|old| old.1 && !stems.contains(old))
            .collect();
        save_clip(folder.join("mix.wav"), &self.mix, WavFormat::Float)?;
        for (name, clip) in self.stems.iter().filter(|(_, clip)| sounds(clip)) {
            save_clip(folder.join(stem_file(name)), clip, WavFormat::Float)?;
        }
        let manifest = serde_json::to_string(&Manifest { version: VERSION, release: RELEASE.into(), stems });
        save_file(folder.join(MANIFEST), manifest.unwrap_or_default() + "\n")?;
        stale.iter().for_each(|(name, _)| _ = std::fs::remove_file(folder.join(stem_file(name))));
        Ok(())
    }

    /// Reads a folder that [`save`](Self::save) made, or one audio file as a mix with no stems.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Ok(load_clip(path)?.into());
        }
        let (manifest, mix) = (read_manifest(path)?, load_clip(path.join("mix.wav"))?);
        let silence = Clip::new(mix.sample_rate(), vec![vec![0.0; mix.frames()]; mix.layout().channels()])?;
        let stem = |(name, has_file): (String, bool)| {
            let clip = if has_file { load_clip(path.join(stem_file(&name)))? } else { silence.clone() };
            Ok((name, clip))
        };
        Ok(Self { stems: manifest.stems.into_iter().map(stem).collect::<Result<_, Error>>()?, mix })
    }
}
