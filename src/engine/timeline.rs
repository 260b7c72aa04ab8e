//! Sends a script's commands ahead of their time, each held until its block.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use tonegraph_graph::fold_name;
use tonegraph_graph::units::seconds_to_frames;

use super::Core;
use super::commands::draft;
use crate::command::Instruction;
use crate::error::Location;
use crate::{Error, EventKind};

/// A rehearsal ends after this many, since each one searches all names for a hint.
pub(crate) const MOST_FAULTS: usize = 200;

/// A line of a script.
#[derive(Clone, Debug)]
pub(crate) struct Cue {
    pub seconds: f64,
    pub command: Instruction,
    pub location: Location,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// The cues of each frame, as written.
    cues: BTreeMap<u64, Vec<Cue>>,
    has_run_a_script: bool,
}

impl Core {
    /// Starts a script now.
    pub fn schedule(&mut self, script: &[Cue]) {
        let (start, sample_rate) = (self.controller().now(), self.controller().settings().sample_rate);
        for cue in script {
            self.timeline
                .cues
                .entry(start + seconds_to_frames(cue.seconds, sample_rate))
                .or_default()
                .push(cue.clone());
        }
        self.timeline.has_run_a_script |= !script.is_empty();
    }

    /// Holding delays the program's own calls, so a game does without, and only gives up being exact to the bit.
    fn holds(&self) -> bool {
        self.is_offline || self.timeline.has_run_a_script
    }

    fn ticks_ahead(&self) -> bool {
        self.is_offline || (self.holds() && !self.director.is_steered())
    }

    /// The next frame on which the script, the music, the dialogue or the world has something to do.
    pub fn next_decision(&self) -> Option<u64> {
        let (cue, tick) = (self.timeline.cues.keys().next().copied(), self.director.next_tick());
        [self.director.next_step(), cue, tick.filter(|_| self.ticks_ahead())].into_iter().flatten().min()
    }

    /// Sends what is due before `horizon`, in order of time.
    pub fn advance(&mut self, horizon: u64) {
        self.director.stage.catch_up();
        while let Some(frame) = self.next_decision().filter(|&frame| frame < horizon) {
            self.director.advance(frame + 1, self.holds());
            if let Some(cues) = self.timeline.cues.remove(&frame) {
                for fault in self.run_at(frame, &cues, Faults::of_a_run()).found {
                    log::warn!("{fault}");
                    self.director.stage.journal.foretell(frame, EventKind::command_failed(fault.to_string()));
                }
            } else if self.director.next_tick() == Some(frame) && self.ticks_ahead() {
                self.director.tick(Some(frame));
            }
        }
        self.director.advance(horizon, self.holds());
        let is_due = self.director.next_tick() == Some(self.controller().landing_frame());
        if is_due && !self.ticks_ahead() && self.controller().backlog() == 0 {
            self.director.tick(None);
        }
        self.tidy();
    }

    /// Runs the whole script without rendering, and returns the faults that `counts`.
    pub fn rehearse(&mut self, counts: fn(&Error) -> bool) -> Vec<Error> {
        let mut faults = Faults { found: Vec::new(), counts, most: MOST_FAULTS };
        for (frame, cues) in std::mem::take(&mut self.timeline.cues) {
            faults = self.run_at(frame, &cues, faults);
            self.controller().discard_backlog();
            if let Some(last) = cues.last().filter(|_| faults.is_full()) {
                faults
                    .found
                    .push(Error::Invalid(format!("checking ends here, after {MOST_FAULTS} faults")).at(&last.location));
                break;
            }
        }
        faults.found
    }

    fn run_at(&mut self, frame: u64, cues: &[Cue], mut faults: Faults) -> Faults {
        self.controller().hold_until(frame);
        self.controller().begin_group();
        self.director.stage.cue_frame = Some(frame);
        self.run_cues(cues, &mut faults);
        self.director.tick_if_hurried();
        self.director.stage.announce_clips();
        self.director.stage.cue_frame = None;
        self.controller().end_group();
        faults
    }

    /// The edits are one commit, in the place of the first of them.
    fn run_cues(&mut self, cues: &[Cue], faults: &mut Faults) {
        let removals = removals(cues);
        let (edits, mut is_committed) = (|| cues.iter().filter(|cue| cue.command.is_edit()), false);
        for (index, cue) in cues.iter().enumerate() {
            if faults.is_full() {
                break;
            } else if !cue.command.is_edit() {
                // A later edit of the same time has already removed its node.
                let is_overtaken =
                    is_committed && targets(&cue.command).iter().any(|name| removals.get(name) > Some(&index));
                if !is_overtaken {
                    faults.add(self.run(&cue.command).err().map(|error| error.at(&cue.location)));
                }
            } else if !std::mem::replace(&mut is_committed, true) {
                let commit = self.edit(|graph, library, _| {
                    edits().try_for_each(|cue| draft(graph, library, &cue.command).map_err(|e| e.at(&cue.location)))
                });
                faults.add(commit.err().map(|error| {
                    let culprit = edits().rev().find(|cue| is_blamed(&cue.command, &error)).unwrap_or(cue);
                    error.at(&culprit.location)
                }));
            }
        }
    }
}

struct Faults {
    found: Vec<Error>,
    counts: fn(&Error) -> bool,
    most: usize,
}

impl Faults {
    fn of_a_run() -> Self {
        Self { found: Vec::new(), counts: |_| true, most: usize::MAX }
    }

    fn add(&mut self, fault: Option<Error>) {
        self.found.extend(fault.filter(self.counts));
    }

    fn is_full(&self) -> bool {
        self.found.len() >= self.most
    }
}

/// The place of the last cue that removes each name.
fn removals(cues: &[Cue]) -> HashMap<Cow<'_, str>, usize> {
    let mut places = HashMap::new();
    for (index, cue) in cues.iter().enumerate() {
        if let Instruction::Remove { name, .. } = &cue.command {
            places.insert(fold_name(name), index);
        }
    }
    places
}

/// The node that a command is for, and each sub-graph round that.
fn targets(command: &Instruction) -> Vec<Cow<'_, str>> {
    let (Instruction::Set { target, .. } | Instruction::Trigger { input: target, .. }) = command else {
        return Vec::new();
    };
    std::iter::successors(target.split(':').next(), |name| Some(name.rsplit_once('/')?.0)).map(fold_name).collect()
}

fn is_blamed(command: &Instruction, error: &Error) -> bool {
    use crate::error::GraphError::{Cycle, InvalidNode};
    match (command, error) {
        (Instruction::Add { name, .. }, Error::Graph(InvalidNode { node, .. })) => is_node(name, node),
        (Instruction::Connect { from, to }, Error::Graph(Cycle { nodes })) => {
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
