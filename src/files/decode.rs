//! Turns audio files into clips.

use std::path::Path;

use super::{AudioFile, Decoder};
use crate::{Clip, Error};

/// An hour and a half of stereo at 48 kHz.
const MAX_DECODED_BYTES: u64 = 2 << 30;

/// Reads a whole WAV, AIFF, CAF, FLAC, ALAC, AAC, Ogg Vorbis or MP3 file, or with the `opus` feature an Opus one.
/// The format is told by the content, and the clip is named by the path.
///
/// Loop points come from a `smpl` chunk, or from `LOOPSTART` and `LOOPLENGTH` tags. A damaged stretch becomes silence, with a warning in the [`log`].
pub fn load_clip(path: impl AsRef<Path>) -> Result<Clip, Error> {
    AudioFile { path: path.as_ref().into(), bytes: None }.decode()
}

/// [`load_clip`] for a file that is in memory. Events and errors call it `name`.
pub fn decode_clip(name: &str, bytes: impl AsRef<[u8]>) -> Result<Clip, Error> {
    AudioFile { path: name.into(), bytes: Some(bytes.as_ref().into()) }.decode()
}

impl AudioFile {
    pub(crate) fn decode(&self) -> Result<Clip, Error> {
        let mut decoder = Decoder::open(self)?;
        let mut channels = vec![Vec::new(); decoder.channels];
        loop {
            if decoder.position().max(decoder.known_frames).saturating_mul(4 * decoder.channels as u64)
                > MAX_DECODED_BYTES
            {
                let cause = format!("it decodes to more than {} GiB; a sound can `stream` it", MAX_DECODED_BYTES >> 30);
                return Err(Error::file(&self.path, cause));
            } else if !decoder.read(&mut channels)? {
                break;
            }
        }
        decoder.log_warnings();
        let clip = Clip::new(decoder.sample_rate, channels).map_err(|error| Error::file(&self.path, error))?;
        let clip = decoder.loop_points().into_iter().fold(clip, Clip::with_loop_frames);
        let clip = if self.bytes.is_none() { clip.read_from(&self.path) } else { clip };
        Ok(clip.named(&self.path.to_string_lossy()))
    }
}
