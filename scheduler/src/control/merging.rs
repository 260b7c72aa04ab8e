//! Finds the command that a new one makes pointless, so that a stalled renderer costs no memory.
//!
//! Commands of one batch apply in one block, so of two that set the same thing only the later is heard.

use std::collections::HashMap;

use crate::action::{Action, PlayChange};
use crate::ids::{NodeKey, PlayId};
use crate::rules::{Level, MusicChange};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MergeKey {
    NodeParam(NodeKey, usize),
    VoiceParam { play: PlayId, voice: usize, index: usize },
    GraphParam { play: PlayId, voice: usize, index: usize },
    Length { play: PlayId, voice: usize },
    Occlusion,
    Level(PlayId, Level),
    Paused(PlayId),
    Stopped(PlayId),
    MusicPaused,
    VoiceLimit,
    Route(PlayId),
    Rules(u32),
}

impl MergeKey {
    fn of(action: &Action) -> Option<Self> {
        Some(match *action {
            Action::SetParam { node, index, .. } => Self::NodeParam(node, index),
            Action::Play { play, change } => match change {
                PlayChange::SetVoice { voice, index, .. } => Self::VoiceParam { play, voice, index },
                PlayChange::SetGraph { voice, index, .. } => Self::GraphParam { play, voice, index },
                PlayChange::SetLength { voice, .. } => Self::Length { play, voice },
                PlayChange::SetLevel { level, .. } => Self::Level(play, level),
                PlayChange::Pause(_) | PlayChange::Resume(_) => Self::Paused(play),
                PlayChange::Stop { .. } => Self::Stopped(play),
                PlayChange::Route(_) => Self::Route(play),
                PlayChange::Cancel => return None,
            },
            Action::Music(MusicChange::SetPaused(_)) => Self::MusicPaused,
            Action::SetInputRules { slot, .. } => Self::Rules(slot),
            Action::LimitVoices(_) => Self::VoiceLimit,
            Action::SetOcclusion(_) => Self::Occlusion,
            Action::Trigger { .. }
            | Action::Mark(_)
            | Action::Music(_)
            | Action::StopInput { .. }
            | Action::FlushInput(_)
            | Action::MoveVoices { .. } => {
                return None;
            }
        })
    }
}

/// Where the open batch sets each thing.
#[derive(Default)]
pub(super) struct Merging {
    values: HashMap<MergeKey, usize>,
    /// These name voice inputs, and so can't move ahead of a command that makes, empties or removes one.
    routing: HashMap<MergeKey, usize>,
}

impl Merging {
    pub fn start_batch(&mut self) {
        self.values.clear();
        self.routing.clear();
    }

    pub fn note_commit(&mut self) {
        self.routing.clear();
    }

    /// The place in the batch of the action that this one can replace. If there is none, it is taken to go at `end`.
    pub fn place_of(&mut self, action: &Action, end: usize) -> Option<usize> {
        let place = *MergeKey::of(action).map(|setting| self.places(setting).entry(setting).or_insert(end))?;
        (place != end).then_some(place)
    }

    /// Notes an action that is added to the batch, which no later one may get ahead of if their order matters.
    pub fn note_added(&mut self, action: &Action, can_be_replaced: bool) {
        match *action {
            Action::StopInput { .. } | Action::FlushInput(_) | Action::MoveVoices { .. } => self.routing.clear(),
            // A stop's fade depends on whether its voice is paused by then.
            Action::Play { play, change: PlayChange::Stop { .. } } => _ = self.values.remove(&MergeKey::Paused(play)),
            Action::Music(MusicChange::Stop(_)) => _ = self.values.remove(&MergeKey::MusicPaused),
            _ => {}
        }
        if let Some(setting) = MergeKey::of(action).filter(|_| !can_be_replaced) {
            self.places(setting).remove(&setting);
        }
    }

    fn places(&mut self, setting: MergeKey) -> &mut HashMap<MergeKey, usize> {
        if matches!(setting, MergeKey::Route(_) | MergeKey::Rules(_)) { &mut self.routing } else { &mut self.values }
    }
}

/// What two actions on one thing come to. A second stop can only bring the end nearer.
pub(super) fn merged(earlier: Action, later: Action) -> Action {
    let stop_blocks = |action| match action {
        Action::Play { change: PlayChange::Stop { glide, .. }, .. } => Some(glide.blocks),
        _ => None,
    };
    if stop_blocks(earlier) < stop_blocks(later) { earlier } else { later }
}
