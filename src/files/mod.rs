//! Reading and writing files.

mod apple_chunks;
mod assets;
mod audio_file;
mod codecs;
mod container;
mod decode;
mod decoder;
mod destination;
mod edit_list;
mod embedded;
mod flac;
mod folder;
mod mended_wav;
mod outline;
mod part_decoder;
mod parts;
mod preferences;
mod replacement;
mod speakers;
mod stream;
mod tags;
mod vorbis;
mod wav;
mod wav_chunks;

use std::io::ErrorKind;
use std::path::Path;

use crate::Error;
pub(crate) use assets::Assets;
pub(crate) use audio_file::AudioFile;
pub(crate) use codecs::Codec;
pub(crate) use decode::{MAX_DECODED_BYTES, reserve_channels};
pub use decode::{decode_clip, load_clip};
pub(crate) use decoder::Decoder;
pub use destination::is_standard_output;
pub(crate) use destination::{Destination, file_identity};
pub(crate) use folder::{is_project_file, is_toml, toml_files};
pub(crate) use outline::Outline;
pub(crate) use part_decoder::PartDecoder;
pub(crate) use parts::Part;
pub(crate) use preferences::PreferenceFile;
pub use replacement::save_file;
pub(crate) use replacement::{Replacement, create_folder, set_aside};
pub(crate) use stream::{FileStream, Pump};
pub(crate) use wav::WavFile;
pub use wav::{WavFormat, save_clip};

pub(crate) const BACKSLASH_HINT: &str =
    "; in double quotes a backslash starts an escape, so put such a path in single quotes";

/// An I/O error's message, without its number.
pub(crate) fn explain(error: &std::io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error").next().unwrap_or_default().to_lowercase()
}

/// Why a file can't be opened. A project from Windows or macOS may spell a name in a way that only those forgive.
pub(crate) fn unopened(path: &Path, error: &std::io::Error) -> Error {
    let hint = match folder::respelt(path).filter(|actual| error.kind() == ErrorKind::NotFound && actual != path) {
        Some(actual) => {
            format!("; `{}` differs only in letter case, or in how its accents are stored", actual.display())
        }
        None if path.to_string_lossy().contains(char::is_control) => BACKSLASH_HINT.into(),
        None => String::new(),
    };
    Error::io(path, error, explain(error) + &hint)
}

pub(crate) fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::io(path, error, format!("it can't be written: {}", explain(error)))
}
