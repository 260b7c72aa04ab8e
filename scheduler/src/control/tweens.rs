//! Tweens of nodes' parameters. The graph shows each one's goal from the block in which it starts.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::{BLOCK_FRAMES, Endpoint, GraphError, NodeId};

use super::Controller;
use crate::message::{Action, NodeKey};
use crate::tween::Glide;
use crate::{ControlError, Tween};

/// The tweens that wait on the renderer's agenda, by their frame and then in order of sending.
#[derive(Default)]
pub(super) struct WaitingTweens {
    tweens: BTreeMap<(u64, u64), ParamTween>,
    sent: u64,
}

struct ParamTween {
    id: NodeId,
    path: Arc<str>,
    /// The processor that it was sent to.
    node: NodeKey,
    param: &'static str,
    index: usize,
    value: f32,
    /// The value as the processor sees it.
    goal: f32,
    glide: Glide,
}

impl ParamTween {
    fn action(&self) -> Action {
        Action::SetParam { node: self.node, index: self.index, goal: self.goal, glide: self.glide }
    }
}

impl Controller {
    /// Tweens a node's parameter, without a recompile.
    pub fn set<'a>(
        &mut self,
        node: impl Into<Endpoint<'a>>,
        param: &str,
        value: f32,
        tween: Tween,
    ) -> Result<(), ControlError> {
        let id = self.graph.id(node)?;
        let glide = self.glide_of(tween)?;
        let (path, description) = self.graph.get(id).ok_or(GraphError::StaleHandle)?;
        let index = description.check_param(path, param, value)?;
        let declared = &description.params()[index];
        let node = self.compiler.topology.current(path).ok_or(GraphError::StaleHandle)?.key;
        let goal = declared.to_rendered(value);
        let change = ParamTween { id, path: path.clone(), node, param: declared.name(), index, value, goal, glide };

        self.show_started_tweens();
        let frame = tween.frame().filter(|&frame| frame >= self.landing_frame() + BLOCK_FRAMES as u64);
        self.act(change.action(), frame);
        match frame {
            Some(frame) => {
                self.waiting_tweens.sent += 1;
                self.waiting_tweens.tweens.insert((frame, self.waiting_tweens.sent), change);
            }
            None => self.show(&change),
        }
        Ok(())
    }

    /// Brings the graph up to date with the tweens that start no later than a command would land.
    pub fn show_started_tweens(&mut self) {
        let end = self.landing_frame() + BLOCK_FRAMES as u64;
        while let Some(due) = self.waiting_tweens.tweens.first_entry().filter(|entry| entry.key().0 < end) {
            let change = due.remove();
            self.show(&change);
        }
    }

    fn show(&mut self, change: &ParamTween) {
        let Some(instance) = self.compiler.topology.current_mut(&change.path) else { return };
        if instance.key == change.node {
            // The value was checked against this very node.
            let _ = instance.placed.description.set(&change.path, change.param, change.value);
            let _ = self.graph.set(&*change.path, change.param, change.value);
        }
    }

    /// Sends the waiting tweens of nodes that a commit has given a new processor again, and drops those of removed nodes.
    pub(super) fn resend_waiting_tweens(&mut self) {
        let mut actions = Vec::new();
        self.waiting_tweens.tweens.retain(|&(frame, _), change| {
            let Some(instance) = self.compiler.topology.current(&change.path) else { return false };
            if instance.key != change.node {
                let has_param =
                    instance.placed.description.check_param("", change.param, change.value) == Ok(change.index);
                if !has_param || self.graph.id(&*change.path) != Ok(change.id) {
                    return false;
                }
                change.node = instance.key;
                actions.push((change.action(), frame));
            }
            true
        });
        for (action, frame) in actions {
            self.act(action, Some(frame));
        }
    }
}
