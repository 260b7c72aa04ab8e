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

mod flac;

mod mended_wav;
mod meshes;
mod outline;
mod part_decoder;
mod parts;
mod preferences;
mod primed;
mod replacement;
mod shared_vorbis;
mod speakers;
mod stream;
mod tags;
mod vorbis;
mod wav;
mod wav_chunks;

use std::path::Path;

use crate::Error;
use crate::assets::Mounts;
pub(crate) use assets::{Assets, Prepared};
pub(crate) use audio_file::AudioFile;
pub(crate) use codecs::Codec;
pub(crate) use decode::{MAX_DECODED_BYTES, reserve_channels};
pub use decode::{decode_clip, load_clip};
pub(crate) use decoder::Decoder;
pub use destination::is_standard_output;
pub(crate) use destination::{Destination, file_identity};

pub use meshes::load_triangles;
pub(crate) use meshes::read_triangles;
pub(crate) use outline::Outline;
pub(crate) use part_decoder::PartDecoder;
pub(crate) use parts::Part;
pub(crate) use preferences::PreferenceFile;
pub(crate) use primed::Primed;
pub use replacement::save_file;
pub(crate) use replacement::{Replacement, create_folder, set_aside};
pub(crate) use stream::{FileStream, Pump, PumpState};
pub(crate) use wav::WavFile;
pub use wav::{WavFormat, save_clip};
#[cfg(feature = "split")]
pub(crate) use {primed::PieceDecoder, stream::Head, stream::Piece, stream::PieceReader, stream::StreamSource};

pub(crate) const BACKSLASH_HINT: &str =
    "; in double quotes a backslash starts an escape, so put such a path in single quotes";

/// An I/O error's message, without its number.
pub(crate) fn explain(error: &std::io::Error) -> String {
    let message = error.to_string();
    if error.raw_os_error().is_none() {
        return message;
    }
    // Windows has several messages for that, each in the user's language.
    if error.kind() == std::io::ErrorKind::NotFound {
        return "no such file or directory".into();
    }
    message.split(" (os error").next().unwrap_or_default().trim_end_matches('.').to_lowercase()
}

pub(crate) fn unopened(path: &Path, error: &std::io::Error) -> Error {
    Mounts::default().unopened(path, error)
}

pub(crate) fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::io(path, error, format!("it can't be written: {}", explain(error)))
}
