//! Lets the program's commands pass a script's, which wait in the renderer for their block, unless their order matters.
//!
//! It matters where both are about the same thing, such as one play or one parameter. The later one then waits as long.

use rustc_hash::FxHashMap;

use crate::action::{Action, Placing, PlayChange};
use crate::ids::{NodeKey, PlayId};
use crate::message::{Batch, Command};
use crate::rules::Start;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    /// Whether a node is there, and for a voice input which plays it has.
    Node(u32),
    Param(NodeKey, usize),
    Rules(u32),
    Play(PlayId),
    Placement(PlayId),
    NodePlacement(NodeKey, usize),
    Occlusion,
    Music,
    VoiceLimit,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Reads(Subject),
    Writes(Subject),
    /// It can affect what any earlier command made.
    FollowsAll,
}

#[derive(Default)]
pub(super) struct Ordering {
    /// The block of the last held batch that changes each thing.
    held: FxHashMap<Subject, u64>,
    /// The latest of any held batch.
    pub last_block: u64,
    /// `held` is cleared out when it has grown to this.
    crowded_at: usize,
}

impl Ordering {
    /// Holds a batch for as long as it must be, given that `block` is the next to be rendered.
    ///
    /// Returns the placings that it takes out, with their block, since one play must not hold up the whole world.
    pub fn hold(&mut self, batch: &mut Batch, block: u64) -> Option<(Vec<Placing>, u64)> {
        if self.last_block <= block && batch.earliest_block <= block {
            return None;
        }
        if self.held.len() >= self.crowded_at {
            self.held.retain(|_, held_until| *held_until > block);
            self.crowded_at = 2 * self.held.len() + 256;
        }
        for command in batch.commands.iter().filter(|command| !matches!(command, Command::Place(_))) {
            uses(command, |used| batch.earliest_block = batch.earliest_block.max(self.held_until(used)));
        }

        let mut late = Vec::new();
        let mut late_block = 0;
        for command in &mut batch.commands {
            let Command::Place(placings) = command else { continue };
            late.extend(placings.extract_if(.., |placing| {
                let subjects = [Subject::Play(placing.play), Subject::Placement(placing.play)];
                let held_until =
                    subjects.map(|subject| self.held_until(Use::Reads(subject))).into_iter().fold(0, u64::max);
                late_block = late_block.max(held_until);
                held_until > batch.earliest_block.max(block)
            }));
        }
        if batch.earliest_block > block {
            self.note(batch);
        }
        (!late.is_empty()).then_some((late, late_block))
    }

    fn held_until(&self, used: Use) -> u64 {
        match used {
            Use::Reads(subject) | Use::Writes(subject) => self.held.get(&subject).copied().unwrap_or(0),
            Use::FollowsAll => self.last_block,
        }
    }

    fn note(&mut self, batch: &Batch) {
        self.last_block = self.last_block.max(batch.earliest_block);
        for command in &batch.commands {
            uses(command, |used| {
                if let Use::Writes(subject) = used {
                    self.held.insert(subject, batch.earliest_block);
                }
            });
        }
    }
}

fn uses(command: &Command, mut visit: impl FnMut(Use)) {
    match command {
        Command::Swap(swap) => {
            visit(Use::FollowsAll);
            for (slot, _) in swap.nodes.iter().filter(|(_, node)| node.is_some()) {
                visit(Use::Writes(Subject::Node(*slot)));
            }
        }
        Command::Play(id, play) => {
            visit(Use::Writes(Subject::Play(*id)));

            let Some(play) = play else { return };
            for slot in play.destinations() {
                visit(Use::Reads(Subject::Node(slot)));
            }
            match play.start_rule() {
                Some(Start::Switch(..) | Start::Via(..)) => visit(Use::Writes(Subject::Music)),
                Some(Start::Replacing(old)) => visit(Use::Writes(Subject::Play(old))),
                _ => {}
            }
        }
        Command::Do { action, .. } => uses_of_action(action, visit),
        Command::Seek { play, .. } => visit(Use::Writes(Subject::Play(*play))),
        Command::Place(placings) => {
            for placing in placings {
                visit(Use::Writes(Subject::Placement(placing.play)));
            }
        }
        Command::PlaceNode(placing) => {
            visit(Use::Reads(Subject::Node(placing.node.slot)));
            visit(Use::Writes(Subject::NodePlacement(placing.node, placing.part)));
        }
        Command::AddBank(_) | Command::Spares(_) | Command::GrowPlays(_) | Command::GrowAgenda(_) => {}
    }
}

fn uses_of_action(action: &Action, mut visit: impl FnMut(Use)) {
    match *action {
        Action::SetParam { node, index, .. } => {
            visit(Use::Reads(Subject::Node(node.slot)));
            visit(Use::Writes(Subject::Param(node, index)));
        }
        Action::Trigger { node, .. } => visit(Use::Reads(Subject::Node(node.slot))),
        Action::Play { play, change } => {
            visit(Use::Writes(Subject::Play(play)));
            if let PlayChange::Route(slot) = change {
                visit(Use::Reads(Subject::Node(slot)));
            }
        }
        Action::Music(_) => visit(Use::Writes(Subject::Music)),
        Action::StopInput { slot, .. } | Action::FlushInput(slot) | Action::MoveVoices { to: slot, .. } => {
            visit(Use::FollowsAll);
            visit(Use::Writes(Subject::Node(slot)));
        }
        Action::SetInputRules { slot, rules } => {
            visit(Use::Writes(Subject::Rules(slot)));
            for slot in [Some(slot), rules.parent, rules.reverb, rules.bed, rules.feed].into_iter().flatten() {
                visit(Use::Reads(Subject::Node(slot)));
            }
        }
        Action::Mark(_) => {}
        Action::LimitVoices(_) => visit(Use::Writes(Subject::VoiceLimit)),
        Action::SetOcclusion(_) => visit(Use::Writes(Subject::Occlusion)),
    }
}
