//! Compiles edits, apart from the controller, whose lock therefore need not be held meanwhile.
//!
//! An edit takes three steps: [`Controller::basis`](crate::Controller::basis), [`Editor::compile`] and
//! [`Controller::commit`](crate::Controller::commit). Only the second takes time that grows with the graph.

mod edit;

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_graph::{Diagram, Graph, GraphError};

pub use self::edit::Edit;
use crate::action::Action;
use crate::capture::format::Landing;
use crate::capture::{CommitRecord, CommitRecorder};
use crate::compile::{Commit, Compiler};
use crate::running_graph::{RunningGraph, SetValues};
use crate::settings::Settings;

/// What the controller knows, and the editor has yet to.
pub struct Basis {
    pub(crate) values: SetValues,
    pub(crate) version: u64,
    pub(crate) landings: Vec<Landing>,
    /// A commit can land no sooner than this.
    pub(crate) earliest_block: u64,
}

/// An edit that is ready for the renderer. It must be committed before the editor is used again.
#[must_use]
pub struct Compiled {
    pub(crate) commit: Commit,
    pub(crate) running: Arc<RunningGraph>,
    /// It has the values up to this one.
    pub(crate) version: u64,
    pub(crate) record: Option<CommitRecord>,
}

/// Owns the compiler.
pub struct Editor {
    settings: Settings,
    compiler: Compiler,
    /// Its values are those of the compiler's topology.
    graph: Arc<Graph>,
    running: Option<Arc<RunningGraph>>,
    /// That of the last basis.
    version: u64,
    earliest_block: u64,
    recorder: Option<CommitRecorder>,
}

impl Editor {
    pub(crate) fn new(settings: Settings, graph: Graph, is_recorded: bool) -> Result<(Self, Compiled), GraphError> {
        let mut editor = Self {
            settings,
            compiler: Compiler::new(settings),
            graph: Arc::default(),
            running: None,
            version: 0,
            earliest_block: 0,
            recorder: is_recorded.then(CommitRecorder::default),
        };
        let first = editor.build(Arc::new(graph), &BTreeMap::new(), &[])?;
        Ok((editor, first))
    }

    /// Takes in what has happened since the last edit.
    pub fn catch_up(&mut self, basis: Basis) {
        for landing in basis.landings {
            self.compiler.topology.land(landing.first_commit..=landing.last_commit, landing.block);
            if let Some(recorder) = &mut self.recorder {
                recorder.note_landing(landing);
            }
        }
        for (&(id, index), change) in basis.values.iter().filter(|(_, change)| change.version > self.version) {
            let graph = Arc::make_mut(&mut self.graph);
            let Some((path, description)) = graph.get(id) else { continue };
            let Some(instance) = self.compiler.topology.current_mut(path) else { continue };
            let param = description.params()[index].name();
            // The value was checked against this very node.
            let _ = instance.placed.description.set(path, param, change.value);
            let _ = graph.set(id, param, change.value);
        }
        self.version = basis.version;
        self.earliest_block = basis.earliest_block;
    }

    /// The graph, as of the last [`catch_up`](Self::catch_up).
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Compiles steps as one, to be heard as one. If any fails, nothing changes.
    pub fn compile<T, E: From<GraphError>>(
        &mut self,
        steps: impl FnOnce(&mut Edit) -> Result<T, E>,
    ) -> Result<(T, Compiled), E> {
        let mut edit = Edit { graph: Graph::clone(&self.graph), ring_outs: BTreeMap::new(), handovers: Vec::new() };
        let result = steps(&mut edit)?;
        let ring_outs = edit.ring_outs.into_iter().map(|(name, cap_s)| (name, self.settings.blocks(cap_s))).collect();
        Ok((result, self.build(Arc::new(edit.graph), &ring_outs, &edit.handovers)?))
    }

    /// The block from which something that was removed has faded out, and can be dropped.
    pub fn first_expiry(&self) -> Option<u64> {
        self.compiler.topology.first_expiry
    }

    /// Drops what has faded out, if anything has.
    pub fn prune(&mut self) -> Option<Compiled> {
        self.first_expiry().filter(|&expiry| expiry <= self.earliest_block)?;
        // This graph has compiled before and needs no new processor, so it can't fail.
        self.build(self.graph.clone(), &BTreeMap::new(), &[]).ok()
    }

    fn build(
        &mut self,
        graph: Arc<Graph>,
        ring_outs: &BTreeMap<Arc<str>, u32>,
        handovers: &[(String, String)],
    ) -> Result<Compiled, GraphError> {
        let mut commit = self.compiler.commit(&graph, ring_outs, self.earliest_block)?;
        let running = Arc::new(RunningGraph::new(graph.clone(), &self.compiler.topology));
        let slot_of = |running: &RunningGraph, input: &str| running.input_slot(running.graph.id(input).ok()?).ok();
        let moves = handovers.iter().filter_map(|(from, to)| {
            Some(Action::MoveVoices { from: slot_of(self.running.as_ref()?, from)?, to: slot_of(&running, to)? })
        });
        // The voices must have moved by the time that their input is closed.
        commit.actions.splice(0..0, moves);

        let record = self.recorder.as_mut().map(|recorder| recorder.record(&graph, ring_outs, self.earliest_block));
        self.graph = graph;
        self.running = Some(running.clone());
        Ok(Compiled { commit, running, version: self.version, record })
    }

    /// Adds the nodes in running order to a diagram, with whatever is still fading out.
    pub fn draw(&self, diagram: &mut Diagram) {
        self.compiler.draw(diagram);
    }
}
