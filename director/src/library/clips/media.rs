//! What a sound's path leads to, and the job of reading it.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use tonegraph_graph::Clip;
use tonegraph_scheduler::Stream;

/// A path as a file in `folder` wrote it.
pub fn resolve_path(folder: &Path, written: &str) -> PathBuf {
    folder.join(written.replace('\\', "/")).components().filter(|part| *part != Component::CurDir).collect()
}

/// Something that can be played.
#[derive(Clone)]
pub struct Media {
    /// The samples or, for a stream, only their format.
    pub clip: Clip,
    /// Where the samples come from, if they aren't in memory.
    pub stream: Option<Arc<dyn Stream>>,
}

impl Media {
    /// Whether the two are one reading of one file.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.stream, &other.stream) {
            (Some(own), Some(other)) => Arc::ptr_eq(own, other),
            (None, None) => self.clip.address() == other.clip.address(),
            _ => false,
        }
    }
    pub(crate) fn frames(&self) -> usize {
        self.stream.as_ref().map_or(self.clip.frames(), |stream| stream.frames())
    }

    pub(crate) fn loop_frames(&self) -> Range<usize> {
        self.stream.as_ref().map_or_else(|| self.clip.loop_frames(), |stream| stream.loop_frames())
    }

    pub(super) fn bytes(&self) -> usize {
        self.stream.as_ref().map_or(self.clip.bytes(), |stream| stream.budgeted_bytes())
    }
}

/// What a clip will take, as far as is known before it is decoded.
#[derive(Clone, Copy, Default)]
pub struct ClipSize {
    /// Its samples' memory.
    pub bytes: usize,
    /// Its [`Clip::address`], if something else holds it already.
    pub address: Option<usize>,
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub struct LoadJob {
    /// Where it is.
    pub path: PathBuf,
    /// How it is to be kept.
    pub keeping: Keeping,
}

/// What stays in memory of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub enum Keeping {
    /// Its samples.
    Decoded,
    /// Its file's bytes, which are decoded as it plays.
    Compressed,
    /// Only its start. Its file is read as it plays.
    Streamed,
}

impl Keeping {
    pub(super) const ALL: [Self; 3] = [Self::Decoded, Self::Compressed, Self::Streamed];
}
