//! Records all that reaches a renderer, with the block in which it did, and gives the same to another renderer.
//!
//! ```
//! use tonegraph_scheduler::capture::Sink;
//!
//! // Give the sink to `Controller::new`, and what arrives to a `Replayer`.
//! let (sender, _records) = std::sync::mpsc::channel();
//! let sink: Sink = Box::new(move |recorded| _ = sender.send(recorded));
//! ```
//!
//! Whatever made the control side decide as it did, such as timing, threads and ray casts, is then of no account.
//! Only the types in [`format`](mod@format) are stored. `recorder` makes them from commands, and `restorer` makes commands from them.

mod commits;
mod conversions;
pub mod format;
mod recompiler;
mod recorder;
mod replayer;
mod restorer;

use std::collections::BTreeMap;

use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_graph::{Clip, Registry};

pub(crate) use commits::{CommitRecord, CommitRecorder};
pub use recompiler::{NumberedNode, Recompiler};
pub use recorder::Sink;
pub(crate) use recorder::{Recorder, VoiceNames};
pub use replayer::Replayer;

/// The complaint about a record that no controller could have made.
pub const DAMAGED: &str = "it is damaged";

/// Far beyond any run, and far from overflowing as frames.
const MAX_BLOCK: u64 = 1 << 40;

/// A record with the clips that it uses, in order. Whoever stores the record stores those apart.
pub struct Recorded {
    /// What happened.
    pub record: format::Record,
    /// One for each voice, and those that each new node names.
    pub clips: Vec<Clip>,
}

/// The code that a recording names, and can't hold.
#[derive(Clone)]
pub struct Supplies {
    /// The kinds of node.
    pub registry: Registry,
    /// The voice templates, by name.
    pub templates: BTreeMap<String, VoiceTemplate>,
}
