//! Sends a script's commands ahead of their time, each held until its block.

use std::borrow::Cow;
use std::collections::HashMap;

use tonegraph_graph::fold_name;
use tonegraph_graph::units::seconds_to_frames;

use super::Locked;
use super::commands::draft;
use super::cues::Cue;
use crate::command::Instruction;
use crate::sounds::MusicCommand;
use crate::{Error, EventKind};

/// A rehearsal ends after this many, since each one searches all names for a hint.
pub(crate) const MOST_FAULTS: usize = 200;

/// How far ahead a script is sent. It outlasts a device's buffer and a hiccup of the script's thread.
const LOOKAHEAD_S: f64 = 0.2;
/// The same while the program moves things itself. The world then goes by the clock, and must not see a line much too soon.
const STEERED_LOOKAHEAD_S: f64 = 0.05;

/// How far ahead a live engine without a script sends a scattered sound's calls, so that each starts on its frame.
const CALLS_AHEAD_S: f64 = 0.05;
/// A checkpoint is whole once the renderer has got to it and reported. That takes this long after it is heard.
const SETTLING_S: f64 = 0.05;

impl Locked<'_> {
    /// Starts a script now.
    pub(super) fn schedule(&mut self, script: &[Cue]) {
        let start = self.controller().now();
        let mut last_checkpoint_s = f64::NEG_INFINITY;
        for cue in script {
            let seconds = match cue.command {
                // The next would overwrite the marks that one has yet to read.
                Instruction::Checkpoint { .. } if cue.seconds <= last_checkpoint_s => last_checkpoint_s,
                Instruction::Checkpoint { .. } => cue.seconds.max(last_checkpoint_s + SETTLING_S),
                Instruction::Restore { .. } => cue.seconds.max(last_checkpoint_s + LOOKAHEAD_S + SETTLING_S),
                _ => cue.seconds,
            };
            if let Instruction::Checkpoint { .. } = cue.command {
                last_checkpoint_s = seconds;
            }
            let frame = start + seconds_to_frames(seconds, self.settings.sample_rate);
            self.script.cues.entry(frame).or_default().push(cue.clone());
        }
        if !script.is_empty() {
            self.script.has_begun = true;
            self.director.begin_script();
        }
    }

    /// Whether the world's ticks are held for their blocks, in turn with the script's lines.
    ///
    /// A game's ticks are not, since its moves would come too late for them. It only gives up being exact to the bit.
    fn ticks_ahead(&self) -> bool {
        self.is_offline || (self.script.has_begun && !self.director.is_steered())
    }

    /// The next frame on which the script, the music, a scattered sound or the world has something to do.
    pub fn next_decision(&self) -> Option<u64> {
        let cue = self.script.cues.keys().next().copied();
        let tick = self.director.next_tick().filter(|_| self.ticks_ahead());
        [self.director.next_step(), cue, self.director.next_call(), tick].into_iter().flatten().min()
    }

    /// Whether enough has been reported for what is due on a frame to be decided.
    fn is_settled(&self, frame: u64) -> bool {
        let is_skip = |cue: &Cue| cue.command == Instruction::Music { action: MusicCommand::Next };
        let skips = self.script.cues.get(&frame).is_some_and(|cues| cues.iter().any(is_skip));
        frame <= self.director.script_limit() && (!skips || self.director.knows_track_on(frame))
    }

    /// Does what is due before `horizon`, in order of time.
    pub fn advance(&mut self, horizon: u64) {
        let _turn = self.wait_for(&self.shared.script_turn);
        self.director.catch_up();
        while let Some(frame) = self.next_decision().filter(|&frame| frame < horizon && self.is_settled(frame)) {
            if self.director.next_step() == Some(frame) {
                self.controller().hold(Some(frame));
                self.director.step();
                self.controller().hold(None);
            } else if let Some(cues) = self.script.cues.remove(&frame) {
                for fault in self.run_at(frame, &cues, Faults::of_a_run()).found {
                    log::warn!("{fault}");
                    self.director.events.schedule(frame, EventKind::command_failed(fault.to_string()));
                }
            } else if self.director.next_call() == Some(frame) {
                self.controller().hold(Some(frame));
                self.director.call();
                self.controller().hold(None);
            } else {
                self.controller().hold(Some(frame));
                self.tick();
                self.controller().hold(None);
            }
            self.give_way();
        }
    }

    /// Brings the world up to the controller's time. A game's calls can come while its rays are being cast.
    fn tick(&mut self) {
        let mut tracing = self.director.begin_tick();
        if let Some(tracing) = &mut tracing {
            self.unlocked(|| tracing.carry_out());
        }
        self.director.finish_tick(tracing);
    }

    /// Sends a live engine's script, as far ahead as it goes.
    pub(super) fn run_script_ahead(&mut self) {
        if self.script.has_begun {
            let lookahead_s = if self.director.is_steered() { STEERED_LOOKAHEAD_S } else { LOOKAHEAD_S };
            let horizon = self.controller().now() + seconds_to_frames(lookahead_s, self.settings.sample_rate);
            self.advance(horizon);
        }
    }

    /// Does all for a live engine that is not done in turn with its script.
    pub(super) fn keep_up(&mut self) {
        self.director.catch_up();
        let now = self.controller().now();
        // The music must not wait for a script that is busy loading.
        if self.director.next_step().is_some_and(|frame| frame <= now || !self.script.has_begun) {
            self.director.step();
        }
        let horizon =
            if self.script.has_begun { now } else { now + seconds_to_frames(CALLS_AHEAD_S, self.settings.sample_rate) };
        while self.director.next_call().is_some_and(|frame| frame < horizon) {
            self.director.call();
        }
        self.note_latency();
        if !self.ticks_ahead() && self.director.next_tick() == Some(now) && self.controller().backlog() == 0 {
            self.tick();
        }
        self.tidy();
    }

    /// Runs the whole script without rendering, and returns the faults that `counts`.
    pub fn rehearse(&mut self, counts: fn(&Error) -> bool) -> Vec<Error> {
        let mut faults = Faults { found: Vec::new(), counts, most: MOST_FAULTS };
        for (frame, cues) in std::mem::take(&mut self.script.cues) {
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
        self.controller().hold(Some(frame));
        self.run_cues(cues, &mut faults);
        if self.ticks_ahead() && self.director.needs_tick_now() {
            self.tick();
        }
        self.director.announce_clips();
        self.controller().hold(None);
        faults
    }

    /// The edits are one commit, in the place of the first of them.
    fn run_cues(&mut self, cues: &[Cue], faults: &mut Faults) {
        let removals = removals(cues);
        let edits = || cues.iter().filter(|cue| cue.command.is_edit());
        let mut is_committed = false;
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
            } else if !is_committed {
                is_committed = true;
                let commit = self.edit(|graph, resources, _| {
                    edits().try_for_each(|cue| draft(graph, resources, &cue.command).map_err(|e| e.at(&cue.location)))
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
    let name = endpoint.split(':').next().unwrap_or_default().to_lowercase();
    let node = node.to_lowercase();
    node.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
