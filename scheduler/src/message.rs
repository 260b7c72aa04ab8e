//! What the control side sends to the renderer.
//!
//! The renderer never drops any of it. It exchanges what a command brings for what that replaces, and sends the batch
//! back.

use std::collections::VecDeque;

use basedrop::Owned;

use crate::action::NodePlacing;
use crate::action::{Action, Placing};
use crate::agenda::Agenda;
use crate::feed::Feed;

use crate::ids::PlayId;
use crate::render::Swap;
use crate::report::{Report, Reporter};
use crate::voice_graph::SpareCommand;
use crate::voices::{Bank, LivePlay, PoolMemory};

/// Commands that apply together, in order, at the start of one block.
#[derive(Default)]
pub(crate) struct Batch {
    pub commands: Vec<Command>,
    /// Counts batches in the order of sending.
    pub number: u64,
    /// The renderer keeps it until this block, and lets later batches pass.
    pub earliest_block: u64,
    /// The number of the last commit in it.
    pub commit: Option<u64>,
    /// Set by the renderer.
    pub landed_block: u64,
}

pub(crate) enum Command {
    Swap(Box<Swap>),
    Play(PlayId, Option<Owned<LivePlay>>),
    Do {
        action: Action,
        frame: Option<u64>,
    },
    /// `feeds` has an entry for each voice, or none if nothing is streamed.
    Seek {
        play: PlayId,
        position: f64,
        feeds: Vec<Option<Owned<Feed>>>,
    },
    Place(Vec<Placing>),
    PlaceNode(Box<NodePlacing>),
    AddBank(Option<Box<Bank>>),
    Spares(SpareCommand),
    GrowPlays(Box<(PoolMemory, VecDeque<Report>)>),
    GrowAgenda(Agenda),
}

impl Command {
    /// Makes room for this many plays, and for their reports.
    pub fn grow_plays(plays: usize) -> Self {
        Self::GrowPlays(Box::new((PoolMemory::with_capacity(plays), Reporter::reserve_for(plays))))
    }
}
