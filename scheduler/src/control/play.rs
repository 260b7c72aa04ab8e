//! A request to play a clip, and the handle that it gives.

use std::ops::Range;

use slotmap::Key;
use tonegraph_graph::voice::{Ambisonic, Placement, VoiceLimit};
use tonegraph_graph::{Clip, NodeId};

use crate::{Feed, Tween};

slotmap::new_key_type! {
    pub(crate) struct VoiceKey;
}

/// A handle to one voice. Once that has stopped, commands on the handle do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VoiceId {
    pub(crate) key: VoiceKey,
}

impl VoiceId {
    /// A small number that no other voice has until this one's end has been polled.
    pub fn slot(self) -> usize {
        self.key.data().as_ffi() as u32 as usize
    }
}

/// Ties a start to another voice's progress, so that it stays exact through pauses.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    /// When that voice has played this many frames of output.
    Elapsed(VoiceId, u64),
    /// This many frames after its clip ends.
    End(VoiceId, u64),
}

/// A limit on all the voices that name the same group, whether rendered or virtual.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimit {
    /// Any number that tells the group from others.
    pub group: u64,
    /// How many, and who gives way.
    pub limit: VoiceLimit,
}

/// How to play a clip.
#[derive(Debug)]
pub struct Play<'a> {
    /// What to play. With a `feed`, only its sample rate and layout count.
    pub clip: Clip,
    /// Where the samples come from instead, and how many frames there are to play.
    pub feed: Option<(Feed, usize)>,
    /// What errors call it.
    pub label: &'a str,
    /// The voice input that it plays into.
    pub input: NodeId,
    /// Its template, if not the first.
    pub template: Option<&'a str>,
    /// Its gain in decibels, its pitch and its pan.
    pub built_in: [f32; 3],
    /// Values for the parameters of the template's effects.
    pub params: &'a [(&'a str, f32)],
    /// How far into the clip it starts.
    pub start_s: f64,
    /// The frames that repeat.
    pub repeat: Option<Range<usize>>,
    /// Higher wins.
    pub priority: i32,
    /// Whether, like a loop, it goes virtual when it loses its place.
    pub keeps_time: bool,
    /// The frame on which it starts, or at once if that has passed.
    pub frame: u64,
    /// What corrects that frame.
    pub anchor: Option<Anchor>,
    /// A fade from silence.
    pub fade_in: Option<Tween>,
    /// The groups that it counts in.
    pub groups: [Option<GroupLimit>; 3],
    /// Where it is, unless it is direct.
    pub placement: Option<Placement>,
    /// Whether it is out of earshot, so that a loop starts virtual.
    pub is_culled: bool,
    /// How its clip holds a sound field, if it does.
    pub ambisonic: Option<Ambisonic>,
    /// For a loop that has begun already, the frames that it has played. It reports no start.
    pub elapsed: Option<u64>,
}

/// A voice's new placement.
#[derive(Clone, Copy, Debug)]
pub struct Placing {
    /// The voice.
    pub voice: VoiceId,
    /// Where it goes.
    pub placement: Placement,
    /// How long it takes.
    pub blocks: u32,
    /// Whether it is out of earshot, so that a loop goes virtual.
    pub is_culled: bool,
}
