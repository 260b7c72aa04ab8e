//! The control side of a recording: turns the commands that come back from the renderer into records.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tonegraph_graph::{Clip, Description, Graph, Param};

use super::format::{self, Landing, Record};
use super::witness::Testimony;
use super::{NumberedNode, Recorded, Witness};
use crate::compile::Topology;
use crate::message::{Action, Command, VoiceChange};
use crate::voices::VoiceStart;
use crate::{Anchor, Feed, Placing, VoiceId};

/// Takes each record, on the control side.
pub type Sink = Box<dyn FnMut(Recorded) + Send>;

/// What a commit was given, and what it came to.
pub(crate) struct Compilation<'a> {
    pub graph: &'a Graph,
    pub ring_outs: &'a BTreeMap<Arc<str>, u32>,
    pub earliest_block: u64,
    pub topology: &'a Topology,
}

/// What is kept of a command that the renderer takes apart, until its batch comes back.
enum Note {
    Commit {
        commit: format::Commit,
        clips: Vec<Clip>,
        born: Vec<NumberedNode>,
    },
    Play(Box<PlayNote>),
    Seek {
        feed: Option<format::Feed>,
    },
    /// A bank of lanes. Where one command adds several, only the first has it.
    Bank(Option<format::Command>),
}

struct PlayNote {
    id: VoiceId,
    start: VoiceStart,
    clip: Clip,
    feed: Option<format::Feed>,
    template: String,
    params: Arc<[Param]>,
}

/// The latest play in one of the renderer's slots.
struct KnownPlay {
    id: VoiceId,
    number: u64,
    params: Arc<[Param]>,
}

pub(crate) struct Recorder {
    sink: Sink,
    clock: Arc<AtomicU64>,
    /// In the order of their commands.
    notes: VecDeque<Note>,
    /// The graph of the last commit that was sent, and the serial number that the next new node will have.
    last_graph: Option<Graph>,
    next_serial: u64,
    landings: Vec<Landing>,
    /// What each slot held as of the last command that came back.
    nodes: HashMap<u32, NumberedNode>,
    plays: HashMap<usize, KnownPlay>,
    plays_recorded: u64,
    testimonies: Vec<Testimony>,
    feeds: u64,
    until: u64,
}

impl Recorder {
    /// `first` is what the renderer is made with.
    pub fn new(sink: Sink, clock: Arc<AtomicU64>, first: &Compilation<'_>) -> Self {
        let mut recorder = Self {
            sink,
            clock,
            notes: VecDeque::new(),
            last_graph: None,
            next_serial: 0,
            landings: Vec::new(),
            nodes: HashMap::new(),
            plays: HashMap::new(),
            plays_recorded: 0,
            testimonies: Vec::new(),
            feeds: 0,
            until: 0,
        };
        recorder.note_commit(first);
        let mut clips = Vec::new();
        let commands = recorder.take_note(None, &mut clips).into_iter().collect();
        (recorder.sink)(Recorded { record: Record::Batch { block: 0, commands }, clips });
        recorder
    }

    pub fn note_landing(&mut self, landing: Landing) {
        self.landings.push(landing);
    }

    pub fn note_commit(&mut self, compilation: &Compilation<'_>) {
        let graph = compilation.graph;
        let mut clips = Vec::new();
        let nodes = graph.nodes().map(|(_, name, node)| self.describe(name, node, &mut clips)).collect();
        let edges = graph.edges().map(|edge| graph.edge_names(edge)).map(|(from, to)| format::Edge { from, to });
        let ring_outs = compilation.ring_outs.iter();
        let commit = format::Commit {
            nodes,
            edges: edges.collect(),
            output: graph.get(graph.output()).map(|(name, _)| name.to_string()).unwrap_or_default(),
            ring_outs: ring_outs.map(|(node, &blocks)| format::RingOut { node: node.to_string(), blocks }).collect(),
            earliest_block: compilation.earliest_block,
            landings: std::mem::take(&mut self.landings),
        };
        let born = NumberedNode::born_since(&mut self.next_serial, compilation.topology);
        self.last_graph = Some(graph.clone());
        self.notes.push_back(Note::Commit { commit, clips, born });
    }

    fn describe(&self, name: &str, node: &Description, clips: &mut Vec<Clip>) -> format::Node {
        let earlier = self.last_graph.as_ref().and_then(|graph| Some(graph.get(graph.id(name).ok()?)?.1));
        let kept = earlier.filter(|earlier| earlier.same_structure(node));
        let definition = kept.is_none().then(|| {
            let own_clips = node.loaded_clips();
            let clip_names = own_clips.iter().map(|clip| clip.name().to_string()).collect();
            clips.extend(own_clips);
            format::Definition {
                kind: node.kind().into(),
                keys: serde_json::to_string(&node.config()).unwrap_or_default(),
                clip_names,
                is_successor: earlier.is_some_and(|earlier| earlier.same_keys(node)),
            }
        });
        let params = node.params().iter().zip(node.values()).enumerate();
        let changed = params.filter(|&(index, (_, &value))| kept.is_none_or(|kept| kept.values()[index] != value));
        let params = changed.map(|(_, (param, &value))| (param.name().into(), value)).collect();
        format::Node { name: name.into(), definition, params }
    }

    /// `params` are those of the play's template.
    pub fn note_play(
        &mut self,
        id: VoiceId,
        start: &VoiceStart,
        clip: &Clip,
        feed: Option<format::Feed>,
        template: &str,
        params: &Arc<[Param]>,
    ) {
        let note = PlayNote {
            id,
            start: start.clone(),
            clip: clip.clone(),
            feed,
            template: template.into(),
            params: params.clone(),
        };
        self.notes.push_back(Note::Play(Box::new(note)));
    }

    pub fn note_seek(&mut self, feed: Option<format::Feed>) {
        self.notes.push_back(Note::Seek { feed });
    }

    /// Notes the command that leads to the next `banks` banks of lanes.
    pub fn note_banks(&mut self, command: format::Command, banks: usize) {
        self.notes.push_back(Note::Bank(Some(command)));
        self.notes.extend((1..banks).map(|_| Note::Bank(None)));
    }

    /// Has a feed's samples recorded as its voice sees them.
    pub fn watch(&mut self, feed: &mut Feed) -> format::Feed {
        self.feeds += 1;
        let stored = feed.stored_as(self.feeds);
        let (witness, testimony) = Witness::new(stored, self.clock.clone());
        self.testimonies.push(testimony);
        feed.set_witness(witness);
        stored
    }

    /// Records a batch that has come back.
    pub fn landed(&mut self, commands: &[Command], block: u64) {
        let mut clips = Vec::new();
        let store = |command: &Command| match command {
            Command::Do { action, frame } => Some(format::Command::Do { action: self.action(action)?, frame: *frame }),
            Command::Place(placings) => {
                Some(format::Command::Place(placings.iter().filter_map(|placing| self.placing(placing)).collect()))
            }
            Command::GrowVoices(_) | Command::GrowAgenda(_) => None,
            noted => self.take_note(Some(noted), &mut clips),
        };
        let commands = commands.iter().filter_map(store).collect();
        (self.sink)(Recorded { record: Record::Batch { block, commands }, clips });
    }

    /// `block` is where the clock stood before the returned batches were taken.
    pub fn complete_until(&mut self, block: u64) {
        let mut record = |record| (self.sink)(Recorded { record, clips: Vec::new() });
        self.testimonies.retain_mut(|testimony| testimony.take(&mut record));
        if self.until != block {
            self.until = block;
            record(Record::Until(block));
        }
    }

    fn take_note(&mut self, command: Option<&Command>, all_clips: &mut Vec<Clip>) -> Option<format::Command> {
        match self.notes.pop_front()? {
            Note::Commit { commit, clips, born } => {
                all_clips.extend(clips);
                self.nodes.extend(born.into_iter().map(|node| (node.slot, node)));
                Some(format::Command::Commit(Box::new(commit)))
            }
            Note::Play(note) => {
                let play = self.play(&note)?;
                let known = KnownPlay { id: note.id, number: self.plays_recorded, params: note.params };
                self.plays.insert(note.id.slot(), known);
                self.plays_recorded += 1;
                all_clips.push(note.clip);
                Some(format::Command::Play(Box::new(play)))
            }
            Note::Seek { feed } => {
                let Some(&Command::Seek { voice, clip_frame, .. }) = command else { return None };
                Some(format::Command::Seek { play: self.known(voice)?.number, clip_frame, feed })
            }
            Note::Bank(command) => command,
        }
    }

    /// Gives `None` for a voice that has ended and lost its slot, on which a command does nothing.
    fn known(&self, voice: VoiceId) -> Option<&KnownPlay> {
        self.plays.get(&voice.slot()).filter(|known| known.id == voice)
    }

    fn name(&self, slot: u32) -> Option<String> {
        Some(self.nodes.get(&slot)?.name.to_string())
    }

    fn play(&self, note: &PlayNote) -> Option<format::Play> {
        let start = &note.start;
        let anchor = |anchor| match anchor {
            Anchor::Elapsed(voice, frames) => Some(format::Anchor::Elapsed { play: self.known(voice)?.number, frames }),
            Anchor::End(voice, frames) => Some(format::Anchor::AfterEnd { play: self.known(voice)?.number, frames }),
        };
        let params = note.params.iter().zip(start.params);
        let groups = start.groups.iter().flatten();
        Some(format::Play {
            template: note.template.clone(),
            input: self.name(start.destination)?,
            frame: start.frame,
            anchor: start.anchor.and_then(anchor),
            playhead: start.playhead.into(),
            feed: note.feed,
            params: params.map(|(param, value)| (param.name().into(), value)).collect(),
            fade_in: start.fade_in.map(Into::into),
            priority: start.priority,
            keeps_time: start.keeps_time,
            groups: groups.map(|group| format::Group { id: group.group, limit: group.limit.into() }).collect(),
            placement: start.placement.map(Into::into),
            ambisonic: start.ambisonic.map(Into::into),
            is_culled: start.is_culled,
            elapsed: start.elapsed,
        })
    }

    fn placing(&self, placing: &Placing) -> Option<format::Placing> {
        Some(format::Placing {
            play: self.known(placing.voice)?.number,
            placement: placing.placement.into(),
            blocks: placing.blocks,
            is_culled: placing.is_culled,
        })
    }

    fn action(&self, action: &Action) -> Option<format::Action> {
        Some(match *action {
            Action::SetParam { node, index, goal, glide } => {
                let node = self.nodes.get(&node.slot)?;
                let param = node.description.params().get(index)?.name().into();
                format::Action::SetNode { node: node.name.to_string(), param, value: goal, fade: glide.into() }
            }
            Action::Trigger { node, port, value } => {
                let node = self.nodes.get(&node.slot)?;
                let input = node.description.input(port)?.0.into();
                format::Action::Trigger { node: node.name.to_string(), input, value }
            }
            Action::Voice { voice, change } => self.change(self.known(voice)?, change)?,
            Action::StopInput { slot, reason, glide } => {
                format::Action::StopInput { input: self.name(slot)?, reason: reason.into(), fade: glide.into() }
            }
            Action::MoveVoices { from, to } => format::Action::HandOver { from: self.name(from)?, to: self.name(to)? },
            Action::SetInputRules { slot, rules } => {
                let named = rules.renamed(|&slot| self.name(slot).ok_or(())).ok()?;
                let rules = format::Rules {
                    is_paused: named.is_paused,
                    limit: named.limit.map(Into::into),
                    parent: named.parent,
                    reverb: named.reverb,
                    bed: named.bed,
                };
                format::Action::SetRules { input: self.name(slot)?, rules }
            }
            Action::LimitVoices(limit) => format::Action::LimitVoices(limit.into()),
        })
    }

    fn change(&self, known: &KnownPlay, change: VoiceChange) -> Option<format::Action> {
        let play = known.number;
        Some(match change {
            VoiceChange::Set { index, goal, glide } => {
                let param = known.params.get(index)?.name().into();
                format::Action::SetPlay { play, param, value: goal, fade: glide.into() }
            }
            VoiceChange::Stop(glide) => format::Action::Stop { play, fade: glide.into() },
            VoiceChange::Pause(glide) => format::Action::Pause { play, fade: glide.into() },
            VoiceChange::Resume(glide) => format::Action::Resume { play, fade: glide.into() },
            VoiceChange::Route(slot) => format::Action::Route { play, input: self.name(slot)? },
        })
    }
}
