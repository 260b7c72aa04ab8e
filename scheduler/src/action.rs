//! The commands that own nothing, and so can wait on the agenda.

use tonegraph_graph::FullOcclusion;
use tonegraph_graph::voice::{InputRules, Placement, VoiceLimit};

use crate::event::StopReason;
use crate::ids::{NodeKey, PlayId};
use crate::rules::{Level, MusicChange};
use crate::tween::Glide;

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
    Play {
        play: PlayId,
        change: PlayChange,
    },
    Music(MusicChange),
    /// Stops every play whose voice input has this slot.
    StopInput {
        slot: u32,
        reason: StopReason,
        glide: Glide,
    },
    /// Fades out the voices of a voice input of which only their graphs' tails are left.
    FlushInput(u32),
    MoveVoices {
        from: u32,
        to: u32,
    },
    SetInputRules {
        slot: u32,
        rules: InputRules<u32>,
    },
    LimitVoices(VoiceLimit),
    SetOcclusion(FullOcclusion),
    /// Has every play note where it is, and then reports this number.
    Mark(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PlayChange {
    SetLevel {
        level: Level,
        goal: f32,
        glide: Glide,
    },
    SetVoice {
        voice: usize,
        index: usize,
        goal: f32,
        glide: Glide,
    },
    /// Says how long one voice's source now lasts.
    SetLength {
        voice: usize,
        frames: usize,
        repeats: bool,
    },
    /// Sets a parameter of one voice's graph.
    SetGraph {
        voice: usize,
        index: usize,
        goal: f32,
        glide: Glide,
    },
    Stop {
        reason: StopReason,
        glide: Glide,
    },
    /// Drops it if it is still waiting for its turn.
    Cancel,
    Pause(Glide),
    Resume(Glide),
    Route(u32),
}

/// A new placement for a node that the world places, or for one of its parts.
#[derive(Clone, Copy)]
pub(crate) struct NodePlacing {
    pub node: NodeKey,
    pub part: usize,
    pub placement: Placement,
    pub blocks: u32,
}

/// A play's new placement.
#[derive(Clone, Copy, Debug)]
pub struct Placing {
    /// The play.
    pub play: PlayId,
    /// Where it goes.
    pub placement: Placement,
    /// How long it takes.
    pub blocks: u32,
    /// Whether it is out of earshot, so that a loop goes virtual.
    pub is_culled: bool,
}
