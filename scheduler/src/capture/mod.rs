//! Records all that reaches a renderer, with the block in which it did, and gives the same to another renderer.
//!
//! Whatever made the control side decide as it did, such as timing, threads and ray casts, is then of no account.

mod recorder;
mod replayer;
mod vetting;
mod witness;

use serde::{Deserialize, Serialize};
use tonegraph_graph::Clip;

use crate::message::Action;
use crate::voices::VoiceStart;
use crate::{Placing, VoiceId};
pub(crate) use recorder::Recorder;
pub use recorder::Sink;
pub use replayer::{Replayer, Supplies};
pub(crate) use witness::Witness;

/// One step of a recording. It and all that it holds are the capture format, so a change to them needs a new version.
///
/// Its clips are stored apart, by whoever stores it.
#[derive(Serialize, Deserialize)]
pub struct Record {
    what: What,
    /// The clips that it uses, in order.
    #[serde(skip)]
    pub clips: Vec<Clip>,
}

#[derive(Serialize, Deserialize)]
enum What {
    Batch {
        block: u64,
        notes: Vec<Note>,
    },
    Fed {
        block: u64,
        feed: u64,
        samples: Vec<f32>,
        is_complete: bool,
    },
    /// All that happened before this block has been recorded.
    Until(u64),
}

/// A command, in a form from which it can be made again.
#[derive(Serialize, Deserialize)]
pub(crate) enum Note {
    Commit(Box<CommitNote>),
    Play { id: VoiceId, start: Box<VoiceStart>, feed: Option<(u64, FeedShape)> },
    Do { action: Action, frame: Option<u64> },
    Seek { voice: VoiceId, clip_frame: u64, feed: Option<(u64, FeedShape)> },
    Place(Vec<Placing>),
    AddBank { template: String, max_voices: usize },
    GrowVoices(usize),
    GrowAgenda(usize),
}

/// All that the compiler was given.
#[derive(Serialize, Deserialize)]
pub(crate) struct CommitNote {
    graph: GraphNote,
    ring_outs: Vec<(String, u32)>,
    block: u64,
    /// What it has learnt since the last: the first and the last of some commits, and where they landed.
    landings: Vec<[u64; 3]>,
}

#[derive(Serialize, Deserialize)]
struct GraphNote {
    nodes: Vec<NodeNote>,
    edges: Vec<(String, String)>,
    output: String,
}

#[derive(Serialize, Deserialize)]
struct NodeNote {
    name: String,
    values: Vec<f32>,
    /// Unless it carries on from the last graph: its kind, its keys as JSON, and the names of its clips.
    recipe: Option<(String, String, Vec<String>)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FeedShape {
    pub channels: usize,
    pub frames: usize,
    pub jitter: Option<(usize, usize)>,
}
