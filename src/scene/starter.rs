//! A small project to start from.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use super::json_schema;
use crate::files::create_folder;
use crate::{Clip, Error, WavFormat, save_clip, save_file};

/// Whole cycles of a tone and its octave, with an envelope.
fn tone(hz: f64, seconds: f64, envelope: fn(f64) -> f64) -> Result<Clip, Error> {
    let sample = |frame: u32| {
        let time = f64::from(frame) / 48_000.0;
        (envelope(time / seconds) * (0.2 * libm::sin(TAU * hz * time) + 0.05 * libm::sin(2.0 * TAU * hz * time))) as f32
    };
    Ok(Clip::new(48_000, vec![(0..(seconds * 48_000.0) as u32).map(sample).collect()])?)
}

/// Writes a small working project into a folder, and returns its scene's path. It replaces no file.
pub fn init_project(folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let folder = folder.as_ref();
    let texts = [("scene.toml", include_str!("starter.toml").into()), ("tonegraph.schema.json", json_schema())];
    let clips = [
        ("clips/theme.wav", tone(220.0, 1.0, |_| 1.0)?),
        ("clips/halt.wav", tone(440.0, 1.0, |share| (20.0 * share.min(1.0 - share)).min(1.0))?),
        ("clips/ping.wav", tone(880.0, 0.5, |share| (50.0 * share).min((1.0 - share) * (1.0 - share)))?),
    ];
    let mut paths =
        texts.iter().map(|(name, _)| name).chain(clips.iter().map(|(name, _)| name)).map(|name| folder.join(name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::file(&taken, "it exists already, so nothing was written"));
    }
    create_folder(&folder.join("clips"))?;
    for (name, clip) in clips.iter() {
        save_clip(folder.join(name), clip, WavFormat::Int24)?;
    }
    for (name, text) in texts.iter() {
        save_file(folder.join(name), text)?;
    }
    Ok(folder.join("scene.toml"))
}
