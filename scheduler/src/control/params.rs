//! The values of nodes' parameters since the last commit. Each tween's goal shows from the block in which it starts.

use std::collections::BTreeMap;

use tonegraph_graph::{BLOCK_FRAMES, GraphError, NodeId};

use super::outbox::Outbox;
use crate::action::Action;
use crate::ids::NodeKey;
use crate::running_graph::{RunningGraph, SetValues, Value};
use crate::tween::Glide;

#[derive(Default)]
pub(super) struct Params {
    pub values: SetValues,
    /// Counts changes.
    pub version: u64,
    /// The tweens that wait on the renderer's agenda, by their frame and then in order of sending.
    waiting: BTreeMap<(u64, u64), ParamTween>,
}

/// A checked change of one parameter.
pub(super) struct ParamTween {
    id: NodeId,
    /// The processor that it is for.
    node: NodeKey,
    param: &'static str,
    index: usize,
    value: f32,
    /// The value as the processor sees it.
    goal: f32,
    glide: Glide,
}

impl ParamTween {
    pub fn new(running: &RunningGraph, id: NodeId, param: &str, value: f32, glide: Glide) -> Result<Self, GraphError> {
        let (node, description) = running.get(id)?;
        let index = description.check_param(&node.path, param, value)?;
        let declared = &description.params()[index];
        Ok(Self { id, node: node.key, param: declared.name(), index, value, goal: declared.to_rendered(value), glide })
    }

    fn action(&self) -> Action {
        Action::SetParam { node: self.node, index: self.index, goal: self.goal, glide: self.glide }
    }
}

impl Params {
    /// Sends a tween, to start on `frame` or else at once.
    pub fn send(&mut self, tween: ParamTween, frame: Option<u64>, outbox: &mut Outbox) {
        self.show_started(outbox.landing_frame());
        let frame = outbox.exact_frame(frame);
        outbox.push_action(tween.action(), frame);
        match frame.filter(|&frame| frame >= outbox.landing_frame() + BLOCK_FRAMES as u64) {
            Some(frame) => {
                self.version += 1;
                self.waiting.insert((frame, self.version), tween);
            }
            None => self.show(&tween),
        }
    }

    /// Shows the goals of the tweens that start no later than the block at `frame`.
    pub fn show_started(&mut self, frame: u64) {
        while let Some(due) = self.waiting.first_entry().filter(|entry| entry.key().0 < frame + BLOCK_FRAMES as u64) {
            let tween = due.remove();
            self.show(&tween);
        }
    }

    fn show(&mut self, tween: &ParamTween) {
        self.version += 1;
        self.values.insert((tween.id, tween.index), Value { value: tween.value, version: self.version });
    }

    /// Goes over to a graph that has the values up to `version`.
    ///
    /// What was set while that was compiled is sent again if the commit would undo it, as are the waiting tweens of nodes that
    /// have a new processor. Those of removed nodes are dropped.
    pub fn follow_commit(&mut self, commit: CommitView<'_>, outbox: &mut Outbox) {
        let CommitView { old, new, version, actions, declick } = commit;
        // A whole new graph may give an id to another node.
        let is_kept = |id: NodeId| old.graph.get(id).map(|(path, _)| path) == new.graph.get(id).map(|(path, _)| path);
        for ((id, index), change) in std::mem::take(&mut self.values) {
            let Some((earlier, description)) = old.get(id).ok().filter(|_| change.version > version && is_kept(id))
            else {
                continue;
            };
            let Ok(tween) = ParamTween::new(new, id, description.params()[index].name(), change.value, declick) else {
                continue;
            };
            let sets_it = |action: &Action| matches!(*action, Action::SetParam { node, index, .. } if node == tween.node && index == tween.index);
            if tween.node != earlier.key || actions.iter().any(sets_it) {
                outbox.push_action(tween.action(), None);
            }
            self.show(&tween);
        }

        self.waiting.retain(|&(frame, _), waiting| {
            let tween = ParamTween::new(new, waiting.id, waiting.param, waiting.value, waiting.glide);
            let Some(tween) = tween.ok().filter(|_| is_kept(waiting.id)) else { return false };
            if tween.node != waiting.node {
                outbox.push_action(tween.action(), Some(frame));
            }
            *waiting = tween;
            true
        });
    }
}

/// A commit, as far as parameters are concerned.
pub(super) struct CommitView<'a> {
    pub old: &'a RunningGraph,
    pub new: &'a RunningGraph,
    pub version: u64,
    pub actions: &'a [Action],
    pub declick: Glide,
}
