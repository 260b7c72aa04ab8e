//! What a program can learn of the clips: who holds their memory, and how far loading has got.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tonegraph_mixer_model::Name;

use super::{ClipState, Keeping, LoadJob, Media};

/// How many of some files have been dealt with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// Those that have been read, or have failed.
    pub done: usize,
    /// All of them.
    pub total: usize,
}

impl Progress {
    #[doc(hidden)]
    pub fn new(done: usize, total: usize) -> Self {
        Self { done, total }
    }

    /// Whether none is left.
    pub fn is_done(self) -> bool {
        self.done == self.total
    }
}

/// Who holds the memory of clips and streams, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Each loaded group's clips, decoded or compressed. A clip that two groups share is in both.
    pub groups: BTreeMap<Name, usize>,
    /// The clips of nodes, such as a convolution's response, that no loaded group has too.
    pub nodes: usize,
    /// The clips that have been unloaded, and that plays still hold.
    pub unloaded: usize,
    /// All of those, each counted once.
    pub clips: usize,
    /// The decoded starts of compressed clips, and the buffers of those that play.
    pub compressed_buffers: usize,
    /// Each stream's buffers.
    pub streams: BTreeMap<PathBuf, usize>,
    /// About what the processors take that sounds' sources and effects have pooled.
    pub voice_graphs: usize,
    /// The smaller of the setting and the profile's budget.
    pub budget: Option<usize>,
}

impl MemoryReport {
    pub(super) fn add(&mut self, job: &LoadJob, media: &Media, groups: BTreeSet<&Name>) {
        let buffers = media.stream.as_ref().map_or(0, |stream| stream.bytes());
        if job.keeping == Keeping::Streamed {
            self.streams.insert(job.path.clone(), buffers);
            return;
        }
        self.compressed_buffers += buffers;
        for group in groups {
            *self.groups.entry(group.clone()).or_default() += media.bytes();
        }
    }
}

pub(super) fn describe(state: &ClipState, keeping: Keeping) -> String {
    match state {
        ClipState::Unloaded => "not loaded".into(),
        ClipState::Loading => "loading".into(),
        ClipState::Failed(cause) => format!("failed: {cause}"),
        ClipState::Ready(media) => {
            let clip = &media.clip;
            let seconds = media.frames() as f64 / f64::from(clip.sample_rate());
            let keeping = match keeping {
                Keeping::Decoded => "in memory",
                Keeping::Compressed => "compressed",
                Keeping::Streamed => "streamed",
            };
            format!("{seconds:.2} s, {}, {} Hz, {keeping}", clip.layout(), clip.sample_rate())
        }
    }
}
