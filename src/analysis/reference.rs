//! A take on disk: a folder with `mix.wav`, a file for each stem that sounds, and `reference.json`.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_graph::random;

use super::track::{FileTrack, Spool, Track, pieces};
use super::{Recording, Take};
use crate::assets::Mounts;
use crate::capture::RELEASE;
use crate::files::{WavFile, create_folder};
use crate::{Clip, Error, WavFormat, load_clip, save_file};

/// Version 1 differs only in its dump, which has every node and no definitions.
const VERSION: u32 = 2;
const MANIFEST: &str = "reference.json";

/// File systems take names of 255 bytes, and `stem-` and `.wav` are nine of those.
const LONGEST_STEM_NAME: usize = 246;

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
    let mut encoded: String = encoded.collect();
    if encoded.len() > LONGEST_STEM_NAME {
        // No name is encoded with a tilde, so a shortened one differs from all that are whole.
        encoded.truncate(LONGEST_STEM_NAME / 2);
        encoded += &format!("~{:016x}", random::seed_for(0, name));
    }
    format!("stem-{encoded}.wav")
}

fn read_manifest(folder: &Path) -> Result<Manifest, Error> {
    let path = folder.join(MANIFEST);
    match serde_json::from_str(&Mounts::default().text(&path)?).map_err(|error| Error::file(&path, error))? {
        manifest @ Manifest { version: 1..=VERSION, .. } => Ok(manifest),
        Manifest { version, .. } => Err(Error::file(
            &path,
            format!("reference version {version} is not supported; this release reads versions 1 to {VERSION}"),
        )),
    }
}

pub(crate) fn version_of(folder: &Path) -> Result<u32, Error> {
    Ok(read_manifest(folder)?.version)
}

pub(crate) fn release_of(folder: &Path) -> Option<String> {
    read_manifest(folder).ok().map(|manifest| manifest.release)
}

fn save_track(path: &Path, track: &dyn Track) -> Result<(), Error> {
    let mut file = WavFile::create(path, WavFormat::Float, track.sample_rate(), track.layout(), track.frames() as u64)?;
    for piece in pieces(0..track.frames()) {
        file.write_clip(&track.read(piece)?)?;
    }
    file.finish()?.commit()
}

impl Recording {
    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        create_folder(folder)?;
        let stems: Vec<_> = self.stems.iter().map(|(name, track)| (name.clone(), !track.is_silent())).collect();
        let stale: Vec<_> = read_manifest(folder)
            .into_iter()
            .flat_map(|old| old.stems)
            .filter(|old| old.1 && !stems.contains(old))
            .collect();
        save_track(&folder.join("mix.wav"), &*self.mix)?;
        for (name, track) in self.stems.iter().filter(|(_, track)| !track.is_silent()) {
            save_track(&folder.join(stem_file(name)), &**track)?;
        }
        let manifest = serde_json::to_string(&Manifest { version: VERSION, release: RELEASE.into(), stems });
        save_file(folder.join(MANIFEST), manifest.unwrap_or_default() + "\n")?;
        for (name, _) in stale.iter() {
            _ = std::fs::remove_file(folder.join(stem_file(name)));
        }
        Ok(())
    }

    /// Opens what [`Take::load`] reads.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = |file: &Path| Ok::<Arc<dyn Track>, Error>(Arc::new(FileTrack::open(file)?));
        if !path.is_dir() {
            return Ok(Self { mix: open(path)?, stems: Vec::new() });
        }
        let manifest = read_manifest(path)?;
        let mix = open(&path.join("mix.wav"))?;
        let silence: Arc<dyn Track> = Arc::new(Spool::silence(mix.sample_rate(), mix.layout(), mix.frames()));
        let stem = |(name, has_file): (String, bool)| {
            let track = if has_file { open(&path.join(stem_file(&name)))? } else { silence.clone() };
            Ok((name, track))
        };
        Ok(Self { stems: manifest.stems.into_iter().map(stem).collect::<Result<_, Error>>()?, mix })
    }
}

impl Take {
    /// Stores it in a folder, as a reference.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.as_recording().save(folder.as_ref())
    }

    /// Reads a folder that [`save`](Self::save) made, or one audio file as a mix with no stems.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Ok(load_clip(path)?.into());
        }
        let manifest = read_manifest(path)?;
        let mix = load_clip(path.join("mix.wav"))?;
        let silence = Clip::new(mix.sample_rate(), vec![vec![0.0; mix.frames()]; mix.layout().channels()])?;
        let stem = |(name, has_file): (String, bool)| {
            let clip = if has_file { load_clip(path.join(stem_file(&name)))? } else { silence.clone() };
            Ok((name, clip))
        };
        Ok(Self { stems: manifest.stems.into_iter().map(stem).collect::<Result<_, Error>>()?, mix })
    }
}
