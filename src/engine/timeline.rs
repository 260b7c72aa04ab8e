//! Sends a script's commands ahead of their time, each held until its block.

use std::collections::BTreeMap;

use tonegraph_graph::units::seconds_to_frames;

use super::Core;
use super::commands::draft;
use crate::{Command, Error, Location};

/// A line of a script.
#[derive(Clone, Debug)]
pub(crate) struct Cue {
    pub seconds: f64,
    pub command: Command,
    pub location: Location,
}

/// The cues of each frame, as written.
#[derive(Default)]
pub(super) struct Timeline(BTreeMap<u64, Vec<Cue>>);

impl Core {
    /// Starts a script now.
    pub fn schedule(&mut self, script: &[Cue]) {
        let (start, sample_rate) = (self.controller.now(), self.controller.settings().sample_rate);
        for cue in script {
            self.timeline.0.entry(start + seconds_to_frames(cue.seconds, sample_rate)).or_default().push(cue.clone());
        }
    }

    /// Sends what is due before `horizon`. It stops at a cue that fails, and the next call goes on from the next time.
    pub fn advance(&mut self, horizon: u64) -> Result<(), Error> {
        while let Some(entry) = self.timeline.0.first_entry().filter(|entry| *entry.key() < horizon) {
            let (frame, cues) = entry.remove_entry();
            self.controller.hold_until(frame);
            self.controller.begin_group();
            let result = self.run_cues(&cues, frame);
            self.controller.end_group();
            result?;
        }
        self.tidy();
        Ok(())
    }

    /// The edits are one commit, in the place of the first of them.
    fn run_cues(&mut self, cues: &[Cue], frame: u64) -> Result<(), Error> {
        let (edits, mut is_committed) = (|| cues.iter().filter(|cue| cue.command.is_edit()), false);
        for (index, cue) in cues.iter().enumerate() {
            if !cue.command.is_edit() {
                let is_overtaken = is_committed && removes_target(&cues[index..], &cue.command);
                if !is_overtaken {
                    self.run(&cue.command, Some(frame)).map_err(|error| error.at(&cue.location))?;
                }
            } else if !std::mem::replace(&mut is_committed, true) {
                let commit = self.edit(|graph, library, _| {
                    edits().try_for_each(|cue| draft(graph, library, &cue.command).map_err(|e| e.at(&cue.location)))
                });
                commit.map_err(|error| {
                    let culprit = edits().rev().find(|cue| is_blamed(&cue.command, &error)).unwrap_or(cue);
                    error.at(&culprit.location)
                })?;
            }
        }
        Ok(())
    }
}

/// Whether a later edit of the same time removes the node that `command` is for.
fn removes_target(later: &[Cue], command: &Command) -> bool {
    let (Command::Set { target, .. } | Command::Trigger { input: target, .. }) = command else { return false };
    later.iter().any(|cue| matches!(&cue.command, Command::Remove { name, .. } if is_node(target, name)))
}

fn is_blamed(command: &Command, error: &Error) -> bool {
    use crate::GraphError::{Cycle, InvalidNode};
    match (command, error) {
        (Command::Add { name, .. }, Error::Graph(InvalidNode { node, .. })) => is_node(name, node),
        (Command::Connect { from, to }, Error::Graph(Cycle { nodes })) => {
            [from, to].iter().all(|end| nodes.iter().any(|node| is_node(end, node)))
        }
        _ => false,
    }
}

/// Whether an endpoint is on `node`, or on the sub-graph that holds it.
pub(crate) fn is_node(endpoint: &str, node: &str) -> bool {
    let (name, node) = (endpoint.split(':').next().unwrap_or_default().to_lowercase(), node.to_lowercase());
    node.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
