//! The control side of a recording.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tonegraph_graph::{Clip, Graph};

use super::witness::Testimony;
use super::{CommitNote, FeedShape, GraphNote, NodeNote, Note, Record, What, Witness};
use crate::Feed;
use crate::message::Command;

/// Takes each record, on the control side.
pub type Sink = Box<dyn FnMut(Record) + Send>;

pub(crate) struct Recorder {
    sink: Sink,
    clock: Arc<AtomicU64>,
    /// For the commands under way that the renderer takes apart, in order.
    pending: VecDeque<(Note, Vec<Clip>)>,
    testimonies: Vec<Testimony>,
    feeds: u64,
    pub landings: Vec<[u64; 3]>,
    until: u64,
}

impl Recorder {
    /// `first` is the graph that the renderer is made with.
    pub fn new(sink: Sink, clock: Arc<AtomicU64>, first: &Graph) -> Self {
        let (pending, testimonies, landings) = Default::default();
        let mut recorder = Self { sink, clock, pending, testimonies, feeds: 0, landings, until: 0 };
        recorder.note_commit(None, first, &BTreeMap::new(), 0);
        let (note, clips) = recorder.pending.pop_front().expect("it was just noted");
        (recorder.sink)(Record { what: What::Batch { block: 0, notes: vec![note] }, clips });
        recorder
    }

    pub fn note(&mut self, note: Note, clip: Option<&Clip>) {
        self.pending.push_back((note, clip.into_iter().cloned().collect()));
    }

    pub fn note_commit(&mut self, old: Option<&Graph>, graph: &Graph, ring_outs: &BTreeMap<Arc<str>, u32>, block: u64) {
        let mut clips = Vec::new();
        let graph = {
            let node = |(_, name, node): (_, &Arc<str>, &tonegraph_graph::Description)| {
                let earlier = old.and_then(|old| old.get(old.id(&**name).ok()?));
                let recipe = earlier.is_none_or(|(_, earlier)| !earlier.same_structure(node)).then(|| {
                    let names = node.loaded_clips().iter().map(|clip| clip.name().to_string()).collect();
                    clips.extend(node.loaded_clips());
                    (node.kind().into(), serde_json::to_string(&node.config()).unwrap_or_default(), names)
                });
                NodeNote { name: name.to_string(), values: node.values().into(), recipe }
            };
            let output = graph.get(graph.output()).map(|(name, _)| name.to_string()).unwrap_or_default();
            GraphNote {
                nodes: graph.nodes().map(node).collect(),
                edges: graph.edges().map(|edge| graph.edge_names(edge)).collect(),
                output,
            }
        };
        let ring_outs = ring_outs.iter().map(|(name, &blocks)| (name.to_string(), blocks)).collect();
        let note = CommitNote { graph, ring_outs, block, landings: std::mem::take(&mut self.landings) };
        self.pending.push_back((Note::Commit(Box::new(note)), clips));
    }

    /// Has a feed's samples recorded as its voice sees them.
    pub fn watch(&mut self, feed: Feed) -> (Feed, (u64, FeedShape)) {
        self.feeds += 1;
        let (shape, (witness, testimony)) = (feed.shape(), Witness::new(self.feeds, feed.shape(), self.clock.clone()));
        self.testimonies.push(testimony);
        (feed.witnessed_by(witness), (self.feeds, shape))
    }

    /// Records a batch that has come back.
    pub fn landed(&mut self, commands: &mut Vec<Command>, block: u64) {
        let mut clips = Vec::new();
        let note = |command| match command {
            Command::Do { action, frame } => Some(Note::Do { action, frame }),
            Command::Place(placings) => Some(Note::Place(placings)),
            _ => self.pending.pop_front().map(|(note, used)| {
                clips.extend(used);
                note
            }),
        };
        let notes = commands.drain(..).filter_map(note).collect();
        (self.sink)(Record { what: What::Batch { block, notes }, clips });
    }

    /// `block` is where the clock stood before the returned batches were taken.
    pub fn complete_until(&mut self, block: u64) {
        let mut record = |what| (self.sink)(Record { what, clips: Vec::new() });
        self.testimonies.retain_mut(|testimony| testimony.take(&mut record));
        if std::mem::replace(&mut self.until, block) != block {
            record(What::Until(block));
        }
    }
}
