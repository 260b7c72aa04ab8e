//! Reads a capture's frames, and fetches the clips that they name.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tonegraph_director::PlayNote;
use tonegraph_scheduler::capture::{DAMAGED, Recorded};

use super::frames::{Channels, ClipFile, ClipSamples, Frame, Header, MAGIC, VERSION, hash_file, read_frame};
use crate::assets::{FileReader, Mounts};
use crate::files::{Assets, file_identity};
use crate::{Clip, Error};

/// What a replay does next.
pub(super) enum Step {
    Take(Recorded),
    /// It leaves out this many frames at the start.
    Trim(u64),
    /// It puts out this many in all.
    Length(u64),
    Show(Annotation),
}

/// What a capture holds for the inspector's timeline.
#[cfg_attr(not(feature = "inspector"), expect(dead_code))]
pub(crate) enum Annotation {
    /// The engine gave this event, as JSON.
    Event(String),
    Note(PlayNote),
}

/// A capture of any version, as steps.
pub(super) trait Steps {
    fn next(&mut self, file: &mut CaptureFile) -> Result<Option<Step>, Error>;
}

/// An open capture, after its header.
pub(super) struct CaptureFile {
    pub path: PathBuf,
    pub version: u32,
    file: BufReader<Box<dyn FileReader>>,
    /// Where the files that it names are read from.
    pub mounts: Mounts,
    /// The file that the replay is to write, which must not be one that it reads.
    pub output: Option<PathBuf>,
}

impl CaptureFile {
    pub fn open(path: &Path, mut mounts: Mounts) -> Result<(Self, Header), Error> {
        mounts.mount_archives_above(path)?;
        let mut file = BufReader::new(mounts.open(path)?);
        let mut magic = [0; MAGIC.len()];
        let mut version = [0; 4];
        if file.read_exact(&mut magic).and_then(|()| file.read_exact(&mut version)).is_err() || magic != *MAGIC {
            return Err(Error::file(path, "it is not a capture"));
        }
        let version = u32::from_le_bytes(version);
        if !(1..=VERSION).contains(&version) {
            let cause =
                format!("capture version {version} is not supported; this release reads versions 1 to {VERSION}");
            return Err(Error::file(path, cause));
        }
        let mut capture = Self { path: path.into(), version, file, mounts, output: None };
        match capture.frame()? {
            Some(Frame::Header(header)) => Ok((capture, header)),
            _ => Err(capture.fault("it ends within its header")),
        }
    }

    pub fn frame<F: DeserializeOwned>(&mut self) -> Result<Option<F>, Error> {
        read_frame(&mut self.file).map_err(|cause| self.fault(cause))
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.path, cause)
    }

    /// Where a file that it names is.
    pub fn input(&self, written: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let folder = self.path.with_file_name("");
        if self.mounts.is_mounted(&folder) {
            return self.mounts.resolve(&folder, &written.as_ref().to_string_lossy());
        }
        let path = folder.join(written);
        self.check_input(&path)?;
        Ok(path)
    }

    pub fn check_input(&self, path: &Path) -> Result<(), Error> {
        if self.output.as_ref().is_some_and(|output| file_identity(output) == file_identity(path)) {
            return Err(Error::file(path, "this replay reads it, so choose another name"));
        }
        Ok(())
    }

    /// Some of the clips so far, by their numbers.
    pub fn pick(&self, numbers: &[u32], clips: &[Clip]) -> Result<Vec<Clip>, Error> {
        let picked = numbers.iter().map(|&number| clips.get(number as usize).cloned());
        picked.collect::<Option<_>>().ok_or_else(|| self.fault(DAMAGED))
    }
}

pub(super) fn changed(path: &Path) -> Error {
    Error::file(path, "it has changed since the capture was made")
}

/// Reads the version that this release writes.
#[derive(Default)]
pub(super) struct Current {
    clips: Vec<Clip>,
}

impl Steps for Current {
    fn next(&mut self, file: &mut CaptureFile) -> Result<Option<Step>, Error> {
        while let Some(frame) = file.frame()? {
            match frame {
                Frame::ClipFile(stored) => self.clips.push(load(stored, file)?),
                Frame::ClipSamples(stored) => self.clips.push(unpack(stored, file)?),
                Frame::Record { clips, record } => {
                    return Ok(Some(Step::Take(Recorded { record, clips: file.pick(&clips, &self.clips)? })));
                }
                Frame::Trim(frames) => return Ok(Some(Step::Trim(frames))),
                Frame::Length(frames) => return Ok(Some(Step::Length(frames))),
                Frame::Event(json) => return Ok(Some(Step::Show(Annotation::Event(json)))),
                Frame::Note(note) => return Ok(Some(Step::Show(Annotation::Note(note)))),
                Frame::Header(_) => return Err(file.fault(DAMAGED)),
            }
        }
        Ok(None)
    }
}

fn load(stored: ClipFile, file: &CaptureFile) -> Result<Clip, Error> {
    let path = file.input(&stored.path)?;
    let clip = Assets::new(file.mounts.clone()).clip(&path)?;
    if clip.fingerprint() != stored.samples_hash && hash_file(file.mounts.open(&path)?).ok() != Some(stored.bytes_hash)
    {
        return Err(changed(&path));
    }
    Ok(clip.with_loop_frames(stored.loop_frames))
}

fn unpack(stored: ClipSamples, file: &CaptureFile) -> Result<Clip, Error> {
    let clip = match stored.channels {
        Channels::Float(channels) => Clip::new(stored.sample_rate, channels),
        Channels::Int(channels) => Clip::from_i16(stored.sample_rate, channels),
    };
    let clip = clip.map_err(|cause| file.fault(cause))?;
    let channels = clip.layout().channels();
    let fits = |places: &Vec<u8>| {
        (1..=channels).contains(&places.len()) && places.iter().all(|&place| usize::from(place) < channels)
    };
    if !stored.places.as_ref().is_none_or(fits) {
        return Err(file.fault(DAMAGED));
    }
    Ok(clip.with_loop_frames(stored.loop_frames).with_places(stored.places.as_deref()))
}
