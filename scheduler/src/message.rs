//! What crosses between the two sides.
//!
//! The renderer never drops any of it. It exchanges what a command brings for what that replaces, and sends the batch
//! back.

use std::collections::VecDeque;

use basedrop::Owned;
use tonegraph_graph::voice::{Destinations, InputRules, VoiceLimit};
use tonegraph_graph::{Block, Layout, Reading};

use crate::plan::Plan;
use crate::render::{Agenda, LinkState, NodeState};
use crate::tween::Glide;
use crate::voices::{Bank, Voice, VoiceTable};
use crate::{Cost, Fault, Feed, Placing, RefuseReason, StopReason, VoiceId};

/// Commands that apply together, in order, at the start of one block.
#[derive(Default)]
pub(crate) struct Batch {
    pub commands: Vec<Command>,
    /// The renderer leaves it, and all behind it, in the queue until this block.
    pub earliest_block: u64,
    /// The number of the last commit in it.
    pub commit: Option<u64>,
    /// Set by the renderer.
    pub landed_block: u64,
}

pub(crate) enum Command {
    Swap(Box<Swap>),
    Play(Option<Owned<Voice>>),
    Do { action: Action, frame: Option<u64> },
    Seek { voice: VoiceId, clip_frame: u64, feed: Option<Owned<Feed>> },
    Place(Vec<Placing>),
    AddBank(Option<Box<Bank>>),
    GrowVoices(Box<(VoiceTable, VecDeque<Report>)>),
    GrowAgenda(Agenda),
}

impl Command {
    /// Makes room for this many voices, and for a start and a stop of each.
    pub fn grow_voices(voices: usize) -> Self {
        Self::GrowVoices(Box::new((VoiceTable::with_capacity(voices), VecDeque::with_capacity(2 * voices))))
    }
}

/// A new plan, with the changes that it needs in the arenas.
pub(crate) struct Swap {
    pub plan: Plan,
    pub larger_nodes: Option<(Vec<Option<Box<NodeState>>>, Destinations)>,
    pub larger_links: Option<Vec<LinkState>>,
    /// Removals, then additions.
    pub nodes: Vec<(u32, Option<Box<NodeState>>)>,
    pub destinations: Vec<(u32, Layout, Vec<Block>)>,
    pub links: Vec<(u32, LinkChange)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkChange {
    /// A new link that is fully open from its first block.
    CreateOpen,
    /// A new link that fades in after this many blocks.
    Create(u32),
    /// A closing link turns round after this many blocks.
    Reopen(u32),
    /// It fades out after this many blocks, unless it was due to do so sooner.
    Close(u32),
}

/// One processor. Slots are reused, and serial numbers are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeKey {
    pub slot: u32,
    pub serial: u64,
}

/// A command that owns nothing, and so can wait on the agenda.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    SetParam {
        node: NodeKey,
        index: usize,
        goal: f32,
        glide: Glide,
    },
    Trigger {
        node: NodeKey,
        port: usize,
        value: f32,
    },
    Voice {
        voice: VoiceId,
        change: VoiceChange,
    },
    /// Stops every voice that plays into this slot.
    StopInput {
        slot: u32,
        reason: StopReason,
        glide: Glide,
    },
    MoveVoices {
        from: u32,
        to: u32,
    },
    SetInputRules {
        slot: u32,
        rules: InputRules<u32>,
    },
    LimitVoices(VoiceLimit),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum VoiceChange {
    Set { index: usize, goal: f32, glide: Glide },
    Stop(Glide),
    Pause(Glide),
    Resume(Glide),
    Route(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Report {
    pub frame: u64,
    pub news: News,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum News {
    Started(VoiceId),
    Stopped(VoiceId, StopReason),
    Refused(VoiceId, RefuseReason),
    Virtualised(VoiceId),
    Resumed(VoiceId),
    Starved(VoiceId),
    NodeFault(NodeKey, Fault),
    StageFault {
        bank: usize,
        stage: usize,
        fault: Fault,
    },
    Reading(NodeKey, Reading),
    /// With no key, of the voices.
    Cost(Option<NodeKey>, Cost),
    Overflow(u64),
}
