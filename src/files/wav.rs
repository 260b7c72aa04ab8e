//! Writes WAV files.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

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

impl WavFormat {
    fn bits(self) -> u16 {
        match self {
            Self::Float => 32,
            Self::Int24 => 24,
            Self::Int16 => 16,
        }
    }
}

/// Writes a clip as a WAV file. An existing file is replaced only once the new one is whole.
pub fn save_clip(path: impl AsRef<Path>, clip: &Clip, format: WavFormat) -> Result<(), Error> {
    let mut file = WavFile::create(path.as_ref(), format, clip.sample_rate(), clip.layout(), clip.frames() as u64)?;
    file.write_clip(clip)?;
    file.finish()?.commit()
}

pub(crate) struct WavFile {
    writer: WavWriter<BufWriter<File>>,
    replacement: Replacement,
    format: WavFormat,
    layout: Layout,
    written: u64,
    path: PathBuf,
}

impl WavFile {
    /// The sizes in the header have 32 bits.
    const MAX_DATA_BYTES: u64 = u32::MAX as u64 - 100;
    const PIECE_FRAMES: usize = 4096;
    const RIFF_SIZE_OFFSET: u64 = 4;
    const SPEAKER_MASK_OFFSET: u64 = 40;

    pub fn create(
        path: &Path,
        format: WavFormat,
        sample_rate: u32,
        layout: Layout,
        frames: u64,
    ) -> Result<Self, Error> {
        Self::check_length(path, format, sample_rate, layout, frames)?;
        let bits_per_sample = format.bits();
        let sample_format = if format == WavFormat::Float { SampleFormat::Float } else { SampleFormat::Int };
        if path == Path::new("-") || names_another_format(path) {
            return Err(Error::file(path, "only WAV files are written, so name one that ends in `.wav`"));
        }
        let replacement = Replacement::begin(path)?;
        let spec = WavSpec { channels: layout.channels() as u16, sample_rate, bits_per_sample, sample_format };
        let writer = WavWriter::new(BufWriter::new(replacement.file()?), spec).map_err(|e| fault(&replacement, e))?;
        Ok(Self { writer, replacement, format, layout, written: 0, path: path.into() })
    }

    /// Refuses more frames than a file can hold.
    pub fn check_length(
        path: &Path,
        format: WavFormat,
        sample_rate: u32,
        layout: Layout,
        frames: u64,
    ) -> Result<(), Error> {
        let most_frames = Self::MAX_DATA_BYTES / (layout.channels() as u64 * u64::from(format.bits() / 8));
        if frames > most_frames {
            let seconds = most_frames / u64::from(sample_rate);
            return Err(Error::file(path, format!("a WAV file holds 4 GiB, which is {seconds} s in this format")));
        }
        Ok(())
    }

    pub fn write_clip(&mut self, clip: &Clip) -> Result<(), Error> {
        let mut channels: Vec<_> =
            (0..clip.layout().channels()).map(|channel| clip.samples(channel).floats()).collect();
        let mut interleaved = Vec::new();
        for start in (0..clip.frames()).step_by(Self::PIECE_FRAMES) {
            interleaved.clear();
            for _ in start..clip.frames().min(start + Self::PIECE_FRAMES) {
                interleaved.extend(channels.iter_mut().filter_map(Iterator::next));
            }
            self.write(&interleaved)?;
        }
        Ok(())
    }

    /// Appends interleaved samples.
    pub fn write(&mut self, samples: &[f32]) -> Result<(), Error> {
        let frames = (self.written + samples.len() as u64).div_ceil(self.layout.channels() as u64);
        Self::check_length(&self.path, self.format, self.writer.spec().sample_rate, self.layout, frames)?;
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
        Self::complete_header(replacement.file()?, layout, format).map_err(|error| replacement.fault(&error))?;
        Ok(replacement)
    }

    /// Does what hound leaves undone.
    fn complete_header(mut file: File, layout: Layout, format: WavFormat) -> std::io::Result<()> {
        // A chunk of an odd size is followed by a byte, which counts towards the size of the whole.
        let length = file.seek(SeekFrom::End(0))?;
        if length % 2 == 1 {
            file.write_all(&[0])?;
            file.seek(SeekFrom::Start(Self::RIFF_SIZE_OFFSET))?;
            file.write_all(&(length as u32 + 1 - 8).to_le_bytes())?;
        }
        // Only the extensible header names speakers, and hound takes them to be the first ones of WAV's list.
        if layout.channels() > 2 || format != WavFormat::Int16 {
            file.seek(SeekFrom::Start(Self::SPEAKER_MASK_OFFSET))?;
            file.write_all(&(mask_of(layout) as u32).to_le_bytes())?;
        }
        Ok(())
    }
}

/// Whether a file's extension would make people and programs take it for something else than WAV.
fn names_another_format(path: &Path) -> bool {
    const WAV_OR_NEUTRAL: [&str; 12] =
        ["wav", "wave", "bwf", "amb", "tmp", "temp", "part", "bak", "new", "out", "bin", "dat"];
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    // What follows the last point in `take.2` or `mix.before-ducking` is no extension.
    let is_extension = extension.len() <= 5
        && extension.chars().all(|letter| letter.is_ascii_alphanumeric())
        && extension.contains(|letter: char| letter.is_ascii_alphabetic());
    is_extension && !WAV_OR_NEUTRAL.contains(&extension.as_str())
}

fn fault(replacement: &Replacement, error: hound::Error) -> Error {
    match error {
        hound::Error::IoError(error) => replacement.fault(&error),
        other => replacement.fault(&std::io::Error::other(other)),
    }
}
