//! Sound that is read a stretch at a time, so that a long render needs no more memory than a short one.

use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::files::{AudioFile, Decoder, Outline, explain};
use crate::interleaved::{ClipBuilder, deinterleave};
use crate::{Clip, Error, Layout};

const PIECE_FRAMES: usize = 1 << 16;

pub(crate) trait Track: Debug + Send + Sync {
    fn sample_rate(&self) -> u32;
    fn layout(&self) -> Layout;
    fn frames(&self) -> usize;

    /// These frames, which it must have.
    fn read(&self, frames: Range<usize>) -> Result<Clip, Error>;

    /// Whether all its samples are known to be zero.
    fn is_silent(&self) -> bool;

    fn duration_s(&self) -> f64 {
        self.frames() as f64 / f64::from(self.sample_rate())
    }
}

/// Some frames, in stretches that are small enough to hold.
pub(super) fn pieces(frames: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    frames.clone().step_by(PIECE_FRAMES).map(move |start| start..frames.end.min(start + PIECE_FRAMES))
}

impl Track for Clip {
    fn sample_rate(&self) -> u32 {
        self.sample_rate()
    }

    fn layout(&self) -> Layout {
        self.layout()
    }

    fn frames(&self) -> usize {
        self.frames()
    }

    fn read(&self, frames: Range<usize>) -> Result<Clip, Error> {
        if frames == (0..self.frames()) {
            return Ok(self.clone());
        }
        let channels = (0..self.layout().channels()).map(|channel| self.channel(channel)[frames.clone()].to_vec());
        Ok(Clip::new(self.sample_rate(), channels.collect())?)
    }

    fn is_silent(&self) -> bool {
        (0..self.layout().channels()).all(|channel| is_silence(self.channel(channel)))
    }
}

fn is_silence(samples: &[f32]) -> bool {
    // Without an early exit, it vectorises.
    samples.iter().fold(true, |is_silent, &sample| is_silent & (sample == 0.0))
}

/// Rendered sound in a temporary file, which has no name and so can't be left behind. Silence takes no room.
#[derive(Debug)]
pub(crate) struct Spool {
    sample_rate: u32,
    layout: Layout,
    frames: usize,
    /// Interleaved samples, up to the last piece that was not silent.
    file: Option<Mutex<File>>,
}

fn spool_fault(error: io::Error) -> Error {
    Error::file(&std::env::temp_dir(), format!("it can't hold the render: {}", explain(&error)))
}

impl Spool {
    pub fn new(sample_rate: u32, layout: Layout) -> Self {
        Self { sample_rate, layout, frames: 0, file: None }
    }

    pub fn silence(sample_rate: u32, layout: Layout, frames: usize) -> Self {
        Self { frames, ..Self::new(sample_rate, layout) }
    }

    /// Appends interleaved samples.
    pub fn append(&mut self, samples: &[f32]) -> Result<(), Error> {
        let start = self.offset(self.frames);
        self.frames += samples.len() / self.layout.channels();
        if is_silence(samples) {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(Mutex::new(tempfile::tempfile().map_err(spool_fault)?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let bytes: Vec<[u8; 4]> = samples.iter().map(|sample| sample.to_ne_bytes()).collect();
        file.seek(start).and_then(|_| file.write_all(bytes.as_flattened())).map_err(spool_fault)
    }

    fn offset(&self, frame: usize) -> SeekFrom {
        SeekFrom::Start(frame as u64 * (self.layout.channels() * size_of::<f32>()) as u64)
    }

    fn interleaved(&self, frames: Range<usize>) -> io::Result<Vec<f32>> {
        let length = frames.len() * self.layout.channels();
        let mut bytes = Vec::with_capacity(length * size_of::<f32>());
        if let Some(file) = &self.file {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(self.offset(frames.start))?;
            (&mut *file).take((length * size_of::<f32>()) as u64).read_to_end(&mut bytes)?;
        }
        let mut samples: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
        samples.resize(length, 0.0);
        Ok(samples)
    }
}

impl Track for Spool {
    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    fn frames(&self) -> usize {
        self.frames
    }

    fn read(&self, frames: Range<usize>) -> Result<Clip, Error> {
        if frames.len() <= PIECE_FRAMES {
            return deinterleave(&self.interleaved(frames).map_err(spool_fault)?, self.sample_rate, self.layout);
        }
        let mut clip = ClipBuilder::new(self.layout, frames.len())?;
        for piece in pieces(frames) {
            clip.append(&self.interleaved(piece).map_err(spool_fault)?);
        }
        clip.finish(self.sample_rate)
    }

    fn is_silent(&self) -> bool {
        self.file.is_none()
    }
}

/// An audio file. Reading on from the last stretch is quick.
pub(super) struct FileTrack {
    outline: Arc<Outline>,
    cursor: Mutex<Cursor>,
}

struct Cursor {
    decoder: Decoder,
    /// The last piece that was decoded, which ends at the decoder's position.
    piece: Vec<Vec<f32>>,
}

impl FileTrack {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let outline = Arc::new(Outline::of(AudioFile::on_disk(path)?)?);
        let cursor = Cursor { decoder: Decoder::open(outline.clone())?, piece: vec![Vec::new(); outline.channels()] };
        Ok(Self { outline, cursor: Mutex::new(cursor) })
    }
}

impl Debug for FileTrack {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.outline.file.path.fmt(formatter)
    }
}

impl Track for FileTrack {
    fn sample_rate(&self) -> u32 {
        self.outline.format.sample_rate()
    }

    fn layout(&self) -> Layout {
        self.outline.format.layout()
    }

    fn frames(&self) -> usize {
        self.outline.frames
    }

    fn read(&self, frames: Range<usize>) -> Result<Clip, Error> {
        let Cursor { decoder, piece } = &mut *self.cursor.lock().unwrap_or_else(PoisonError::into_inner);
        let mut channels = vec![Vec::with_capacity(frames.len()); piece.len()];
        let mut next = frames.start;
        while next < frames.end {
            let piece_end = decoder.position() as usize;
            let piece_start = piece_end - piece[0].len();
            if (piece_start..piece_end).contains(&next) {
                let end = piece_end.min(frames.end);
                for (channel, decoded) in channels.iter_mut().zip(piece.iter()) {
                    channel.extend_from_slice(&decoded[next - piece_start..end - piece_start]);
                }
                next = end;
                continue;
            }
            for channel in piece.iter_mut() {
                channel.clear();
            }
            decoder.seek(next as u64)?;
            if !decoder.read(piece)? {
                return Err(self.outline.file.fault(format!("it ends early, at frame {next}")));
            }
        }
        Clip::new(self.sample_rate(), channels).map_err(|error| self.outline.file.fault(error))
    }

    fn is_silent(&self) -> bool {
        false
    }
}
