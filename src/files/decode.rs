//! Turns audio files into clips.

use std::path::Path;
use std::sync::Arc;
use tonegraph_director::Keeping;

use tonegraph_graph::Samples;

use super::{AudioFile, Decoder, Outline};
use crate::{Clip, Error};

/// An hour and a half of stereo at 48 kHz.
pub(crate) const MAX_DECODED_BYTES: u64 = 2 << 30;

/// Reads a whole WAV, AIFF, CAF, FLAC, ALAC, AAC, Ogg Vorbis or MP3 file, or with the `opus` feature an Opus one.
/// The format is told by the content, and the clip is named by the path.
///
/// Loop points come from its chunks or tags. A damaged stretch becomes silence, with a warning in the [`log`].
pub fn load_clip(path: impl AsRef<Path>) -> Result<Clip, Error> {
    Arc::new(Outline::of(AudioFile::on_disk(path.as_ref())?)?).decode()
}

/// [`load_clip`] for a file that is in memory. Events and errors call it `name`.
pub fn decode_clip(name: &str, bytes: impl AsRef<[u8]>) -> Result<Clip, Error> {
    Arc::new(Outline::of(AudioFile::of_bytes(Path::new(name), bytes.as_ref().into()))?).decode()
}

/// Empty channels with room for `frames`, or `None` if the system has no such memory.
pub(crate) fn reserve_channels<T>(channels: usize, frames: usize) -> Option<Vec<Vec<T>>> {
    let reserve = |_| {
        let mut samples = Vec::new();
        samples.try_reserve_exact(frames).ok().map(|()| samples)
    };
    (0..channels).map(reserve).collect()
}

impl Outline {
    /// The memory that it takes as a clip, unless it is too long for one.
    pub fn clip_bytes(&self) -> Result<usize, Error> {
        if self.decoded_bytes() > MAX_DECODED_BYTES {
            let cause = format!("it decodes to more than {} GiB; a sound can `stream` it", MAX_DECODED_BYTES >> 30);
            return Err(self.file.fault(cause));
        }
        Ok(self.decoded_bytes() as usize)
    }

    /// What it counts for against the budget of clips.
    pub fn budgeted_bytes(&self, keeping: Keeping) -> Result<usize, Error> {
        match keeping {
            Keeping::Decoded => self.clip_bytes(),
            Keeping::Compressed => Ok(self.file_bytes as usize),
            Keeping::Streamed => Ok(0),
        }
    }

    fn decode_channels<T>(self: &Arc<Self>, convert: impl Fn(f32) -> T) -> Result<Vec<Vec<T>>, Error> {
        let bytes = self.clip_bytes()?;
        let no_memory =
            || self.file.fault(format!("there is no memory for its {bytes} bytes; a sound can `stream` it"));
        let mut channels = reserve_channels(self.channels(), self.frames).ok_or_else(no_memory)?;

        let mut decoder = Decoder::open(self.clone())?;
        let mut piece = vec![Vec::new(); self.channels()];
        while channels[0].len() < self.frames && decoder.read(&mut piece)? {
            for (channel, piece) in channels.iter_mut().zip(&mut piece) {
                let room = self.frames - channel.len();
                channel.extend(piece.drain(..).take(room).map(&convert));
            }
        }
        decoder.log_warnings();
        Ok(channels)
    }

    pub fn decode(self: &Arc<Self>) -> Result<Clip, Error> {
        let sample_rate = self.format.sample_rate();
        let clip = match self.format.is_16_bit() {
            true => Clip::from_i16(sample_rate, self.decode_channels(Samples::to_int)?),
            false => Clip::new(sample_rate, self.decode_channels(|sample| sample)?),
        };
        let mut clip = clip.map_err(|error| self.file.fault(error))?;
        if let Some(origin) = self.origin() {
            clip = clip.read_from(origin);
        }
        let clip = clip.with_loop_frames(self.loop_frames.clone()).with_places(self.format.places());
        let clip = clip.with_markers(self.format.markers().iter().cloned());
        Ok(clip.named(&self.file.path.to_string_lossy()))
    }
}
