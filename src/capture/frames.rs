//! The frames of a capture, and how each is sealed.

use std::io::{self, Read, Write};
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tonegraph_director::PlayNote;
use tonegraph_graph::random;
use tonegraph_scheduler::capture::DAMAGED;
use tonegraph_scheduler::capture::format::Record;

use crate::files::explain;

pub(super) const MAGIC: &[u8; 18] = b"tonegraph capture\n";
pub(super) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) enum Frame {
    Header(Header),
    /// The next clip, which records then name by its number.
    ClipFile(ClipFile),
    ClipSamples(ClipSamples),
    Record {
        clips: Vec<u32>,
        record: Record,
    },
    /// An offline engine left out this many frames at the start.
    Trim(u64),
    /// It put out this many in all.
    Length(u64),
    /// An event as JSON, for the inspector's timeline. A replay has no need of it.
    Event(String),
    /// The same for a play's explanation.
    Note(PlayNote),
}

/// It is the first frame of every version.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub release: String,
    /// An `[engine]` table as JSON, so that it can gain keys.
    pub settings: String,
    pub hrtf_hash: Option<u64>,
}

/// Either hash vouches for the file. That of its bytes outlasts a mended decoder, and that of its samples new tags.
#[derive(Serialize, Deserialize)]
pub(super) struct ClipFile {
    pub path: String,
    pub bytes_hash: u64,
    pub samples_hash: u64,
    pub loop_frames: Range<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ClipSamples {
    pub sample_rate: u32,
    pub channels: Channels,
    pub loop_frames: Range<usize>,
    /// Where each of its file's channels is, unless all are in their own places.
    pub places: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Channels {
    Float(Vec<Vec<f32>>),
    Int(Vec<Vec<i16>>),
}

pub(super) fn hash(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let numbers = words.iter().copied().map(u64::from_le_bytes).chain(rest.iter().map(|&byte| byte.into()));
    numbers.fold(bytes.len() as u64, random::nth)
}

pub(super) fn hash_file(mut file: impl Read) -> io::Result<u64> {
    const PIECE_BYTES: u64 = 1 << 16;

    let mut piece = Vec::new();
    let mut sum = 0;
    while (&mut file).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        sum = random::nth(sum, hash(&piece));
        piece.clear();
    }
    Ok(sum)
}

pub(super) fn write_frame(frame: &Frame, file: &mut impl Write) -> io::Result<()> {
    let bytes = postcard::to_stdvec(frame).map_err(io::Error::other)?;
    file.write_all(&(bytes.len() as u64).to_le_bytes())?;
    file.write_all(&hash(&bytes).to_le_bytes())?;
    file.write_all(&bytes)
}

/// Gives `None` at the end, or at a cut.
pub(super) fn read_frame<F: DeserializeOwned>(file: &mut impl Read) -> Result<Option<F>, String> {
    let mut head = [[0; 8]; 2];
    if file.read_exact(head.as_flattened_mut()).is_err() {
        return Ok(None);
    }
    let [length, checksum] = head.map(u64::from_le_bytes);
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes).map_err(|error| explain(&error))?;
    // A crash can also leave zeros where the last writes should be.
    if (bytes.len() as u64) < length || length == 0 {
        return Ok(None);
    }
    let frame = postcard::from_bytes(&bytes).ok().filter(|_| hash(&bytes) == checksum);
    frame.map(Some).ok_or_else(|| DAMAGED.into())
}
