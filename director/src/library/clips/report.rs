//! Who holds the memory of clips.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tonegraph_mixer_model::Name;

/// Who holds the memory of clips and streams, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Each loaded group's decoded clips. A clip that two groups share is in both.
    pub groups: BTreeMap<Name, usize>,
    /// The clips of nodes, such as a convolution's response, that no loaded group has too.
    pub nodes: usize,
    /// The clips that have been unloaded, and that plays still hold.
    pub unloaded: usize,
    /// All decoded clips, each counted once.
    pub clips: usize,
    /// Each stream's buffers.
    pub streams: BTreeMap<PathBuf, usize>,
    /// About what the processors take that sounds' sources and effects have pooled.
    pub voice_graphs: usize,
    /// The smaller of the setting and the profile's budget.
    pub budget: Option<usize>,
}
