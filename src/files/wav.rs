//! Writes WAV files.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use hound::{SampleFormat, WavSpec, WavWriter};
use tonegraph_graph::random;

use super::Replacement;
use super::speakers::mask_of;
use crate::{Clip, Error, Layout};

/// How a WAV file stores a sample. The integer formats clip at full scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WavFormat {
    /// 32-bit float: exactly what the engine put out.
    #[default]
    Float,
    /// 24-bit, rounded.
    Int24,
    /// 16-bit, with triangular dither that is the same in every run.
    Int16,
}

/// Writes a clip as a WAV file. An existing file is replaced only once the new one is whole.
pub fn save_clip(path: impl AsRef<Path>, clip: &Clip, format: WavFormat) -> Result<(), Error> {
    let mut file = WavFile::create(path.as_ref(), format, clip.sample_rate(), clip.layout(), clip.frames() as u64)?;
    for frame in 0..clip.frames() {
        (0..clip.layout().channels()).try_for_each(|channel| file.write(&[clip.channel(channel)[frame]]))?;
    }
    file.finish()?.commit()
}

pub(crate) struct WavFile {
    writer: WavWriter<BufWriter<File>>,
    replacement: Replacement,
    format: WavFormat,
    layout: Layout,
    written: u64,
    most_frames: u64,
    too_long: Error,
}

impl WavFile {
    /// The sizes in the header have 32 bits.
    const MAX_DATA_BYTES: u64 = u32::MAX as u64 - 100;
    const SPEAKER_MASK_OFFSET: u64 = 40;

    pub fn create(
        path: &Path,
        format: WavFormat,
        sample_rate: u32,
        layout: Layout,
        frames: u64,
    ) -> Result<Self, Error> {
        let (bits_per_sample, sample_format) = match format {
            WavFormat::Float => (32, SampleFormat::Float),
            WavFormat::Int24 => (24, SampleFormat::Int),
            WavFormat::Int16 => (16, SampleFormat::Int),
        };
        let most_frames = Self::MAX_DATA_BYTES / (layout.channels() as u64 * u64::from(bits_per_sample / 8));
        let seconds = most_frames / u64::from(sample_rate);
        let too_long = Error::file(path, format!("a WAV file holds 4 GiB, which is {seconds} s in this format"));
        if frames > most_frames {
            return Err(too_long);
        }
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path == Path::new("-")
            || ["mp3", "ogg", "flac", "opus", "m4a", "aiff", "toml"].iter().any(|other| extension == *other)
        {
            return Err(Error::file(path, "only WAV files are written, so name one that ends in `.wav`"));
        }
        let replacement = Replacement::begin(path)?;
        let spec = WavSpec { channels: layout.channels() as u16, sample_rate, bits_per_sample, sample_format };
        let writer = WavWriter::new(BufWriter::new(replacement.file()?), spec).map_err(|e| fault(&replacement, e))?;
        Ok(Self { writer, replacement, format, layout, written: 0, most_frames, too_long })
    }

    /// Appends interleaved samples.
    pub fn write(&mut self, samples: &[f32]) -> Result<(), Error> {
        if self.written + samples.len() as u64 > self.most_frames * self.layout.channels() as u64 {
            return Err(self.too_long.clone());
        }
        let quantise = |sample: f32, full_scale: f64, dither: f32| {
            (f64::from(sample) * full_scale + f64::from(dither)).round().clamp(-full_scale, full_scale - 1.0) as i32
        };
        for &sample in samples {
            self.written += 1;
            let result = match self.format {
                WavFormat::Float => self.writer.write_sample(sample),
                WavFormat::Int24 => self.writer.write_sample(quantise(sample, 8_388_608.0, 0.0)),
                WavFormat::Int16 => {
                    let dither = random::unit(0, 2 * self.written) - random::unit(0, 2 * self.written + 1);
                    self.writer.write_sample(quantise(sample, 32_768.0, dither))
                }
            };
            result.map_err(|error| fault(&self.replacement, error))?;
        }
        Ok(())
    }

    /// Completes the file, which is then ready to move into place.
    pub fn finish(self) -> Result<Replacement, Error> {
        let Self { writer, replacement, layout, format, .. } = self;
        writer.finalize().map_err(|error| fault(&replacement, error))?;
        // Only the extensible header names speakers, and hound takes them to be the first ones of WAV's list.
        if layout.channels() > 2 || format != WavFormat::Int16 {
            let mut file = replacement.file()?;
            let seek = file.seek(SeekFrom::Start(Self::SPEAKER_MASK_OFFSET));
            seek.and_then(|_| file.write_all(&(mask_of(layout) as u32).to_le_bytes()))
                .map_err(|e| replacement.fault(&e))?;
        }
        Ok(replacement)
    }
}

fn fault(replacement: &Replacement, error: hound::Error) -> Error {
    match error {
        hound::Error::IoError(error) => replacement.fault(&error),
        other => replacement.fault(&std::io::Error::other(other)),
    }
}
