//! The capture file: a line of text, a version, and then frames that each have their length and a checksum.
//!
//! A frame is written as soon as it is known, so a file that a crash has cut is good up to its last whole frame.

mod replay;
mod writer;

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};
use tonegraph_graph::random;
use tonegraph_scheduler::Record;

pub use replay::Replay;
pub(crate) use writer::Capture;

const MAGIC: &[u8; 18] = b"tonegraph capture\n";
const VERSION: u32 = 1;
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
enum Frame {
    /// The settings are JSON, so that they can gain keys.
    Header {
        release: String,
        settings: String,
        hrtf_hash: Option<u64>,
    },
    /// The next clip, which records then name by its number.
    ClipFile {
        path: String,
        hash: u64,
    },
    ClipSamples {
        sample_rate: u32,
        channels: Vec<Vec<f32>>,
    },
    Record(Vec<u32>, Record),
    /// An offline engine left out this many frames at the start.
    Trim(u64),
    /// It put out this many in all.
    Length(u64),
}

fn hash(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    words
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .chain(rest.iter().map(|&byte| byte.into()))
        .fold(bytes.len() as u64, random::nth)
}

impl Frame {
    fn write(&self, file: &mut impl Write) -> std::io::Result<()> {
        let bytes = postcard::to_stdvec(self).map_err(std::io::Error::other)?;
        [&(bytes.len() as u64).to_le_bytes(), &hash(&bytes).to_le_bytes(), &bytes[..]]
            .into_iter()
            .try_for_each(|part| file.write_all(part))
    }

    /// Gives `None` at the end, or at a cut.
    fn read(file: &mut impl Read) -> Result<Option<Self>, String> {
        let (mut head, mut bytes) = ([[0; 8]; 2], Vec::new());
        if file.read_exact(head.as_flattened_mut()).is_err() {
            return Ok(None);
        }
        let [length, checksum] = head.map(u64::from_le_bytes);
        file.take(length).read_to_end(&mut bytes).map_err(|error| crate::files::explain(&error))?;
        // A crash can also leave zeros where the last writes should be.
        if (bytes.len() as u64) < length || length == 0 {
            return Ok(None);
        }
        let frame = postcard::from_bytes(&bytes).ok().filter(|_| hash(&bytes) == checksum);
        frame.map(Some).ok_or_else(|| "it is damaged".into())
    }
}
