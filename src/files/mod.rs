//! Reading and writing files.

mod assets;
mod decode;
mod decoder;
mod edit_list;
mod folder;
mod loop_points;
mod mended_wav;
mod preferences;
mod replacement;
mod speakers;
mod stream;
mod wav;
mod wav_chunks;

pub(crate) use assets::Assets;
pub use decode::{decode_clip, load_clip};
pub(crate) use decoder::{AudioFile, Decoder};
pub(crate) use folder::{is_project_file, is_toml, toml_files};
pub(crate) use preferences::PreferenceFile;
pub use replacement::save_file;
pub(crate) use replacement::{Replacement, create_folder};
pub(crate) use stream::Pump;
pub(crate) use wav::WavFile;
pub use wav::{WavFormat, save_clip};

/// An I/O error's message, without its number.
pub(crate) fn explain(error: &std::io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error").next().unwrap_or_default().to_lowercase()
}
