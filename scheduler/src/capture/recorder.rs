//! The control side of a recording. It stores each batch as it is sent, and hands that on once its block is known.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tonegraph_graph::{Clip, Param};

use super::Recorded;
use super::commits::{CommitRecord, define_graph};
use super::format::{self, Record};
use crate::action::NodePlacing;
use crate::action::{Action, Placing, PlayChange};
use crate::feed::{Feed, FeedTap, FeedTapReader, Jitter};
use crate::ids::PlayId;
use crate::message::{Batch, Command};
use crate::render::InputTapReader;
use crate::rules::{Point, Start};
use crate::running_graph::RunningGraph;
use crate::voice_graph::{SpareCommand, VoicePlan};
use crate::voices::{PlaySpec, VoiceSpec};

/// Takes each record, on the control side.
pub type Sink = Box<dyn FnMut(Recorded) + Send>;

/// What can't be read from a command itself, until its batch is sent.
enum Note {
    Commit(CommitRecord, Arc<RunningGraph>),
    Play(Box<PlayNote>),
    Seek(Vec<Option<format::Feed>>),
}

/// Where the names of a voice's parameters are found.
pub(crate) struct VoiceNames {
    pub template: Arc<[Param]>,
    pub graph: Option<Arc<VoicePlan>>,
}

struct PlayNote {
    id: PlayId,
    spec: PlaySpec,
    /// Each with the slot of any input of its own, which gets its name once the commits ahead of it have been sent.
    voices: Vec<(format::Voice, Option<u32>)>,
    clips: Vec<Clip>,
    names: Vec<VoiceNames>,
}

/// The latest play in one of the renderer's slots.
struct KnownPlay {
    id: PlayId,
    number: u64,

    names: Vec<VoiceNames>,
}

/// A batch that has yet to land.
#[derive(Default)]
struct Stored {
    commands: Vec<format::Command>,
    clips: Vec<Clip>,
}

pub(crate) struct Recorder {
    sink: Sink,
    clock: Arc<AtomicU64>,
    /// In the order of their commands.
    notes: VecDeque<Note>,
    /// One for each bank of lanes, since those pass other commands. Where one command adds several, only the first has it.
    bank_notes: VecDeque<Option<format::Command>>,
    /// As of the last command that was sent.
    graph: Arc<RunningGraph>,
    plays: HashMap<usize, KnownPlay>,
    plays_recorded: u64,
    /// By the batch's number.
    in_flight: HashMap<u64, Stored>,
    /// Each with its feed's number.
    taps: Vec<(u64, FeedTapReader)>,
    feeds: u64,
    input: InputTapReader,
    until: u64,
}

impl Recorder {
    /// `first` is what the renderer is made with.
    pub fn new(
        mut sink: Sink,
        clock: Arc<AtomicU64>,
        first: CommitRecord,
        graph: Arc<RunningGraph>,
        input: InputTapReader,
    ) -> Self {
        let commands = vec![format::Command::Commit(Box::new(first.commit))];
        sink(Recorded { record: Record::Batch { block: 0, commands }, clips: first.clips });
        Self {
            sink,
            clock,
            notes: VecDeque::new(),
            bank_notes: VecDeque::new(),
            graph,
            plays: HashMap::new(),
            plays_recorded: 0,
            in_flight: HashMap::new(),
            taps: Vec::new(),
            feeds: 0,
            input,
            until: 0,
        }
    }

    pub fn note_commit(&mut self, record: CommitRecord, graph: Arc<RunningGraph>) {
        self.notes.push_back(Note::Commit(record, graph));
    }

    /// Notes a play, whose voices come next.
    pub fn note_play(&mut self, id: PlayId, spec: &PlaySpec) {
        let note = PlayNote { id, spec: spec.clone(), voices: Vec::new(), clips: Vec::new(), names: Vec::new() };
        self.notes.push_back(Note::Play(Box::new(note)));
    }

    /// Notes a voice of the last play.
    pub fn note_voice(&mut self, spec: &VoiceSpec, feed: Option<&mut Feed>, template: &str, names: VoiceNames) {
        let playhead = spec.span.playhead;
        let params = &names.template;
        let graph = spec.graph.as_ref().zip(names.graph.as_ref()).map(|(graph, plan)| format::VoiceGraph {
            number: graph.slot,
            seed: graph.seed,
            repeats: graph.repeats,
            values: plan
                .params
                .iter()
                .zip(&graph.params)
                .map(|(param, &value)| (param.key.to_string(), value))
                .collect(),
        });
        let voice = format::Voice {
            role: spec.role.into(),
            template: template.into(),
            bank: Some(spec.bank as u32),
            offset: spec.span.offset,
            speed: spec.span.speed,
            end_frame: playhead.end() as u32,
            loop_frames: playhead.repeat().map_or(0, |repeat| repeat.len() as u32),
            feed: feed.map(|feed| self.tap(feed)),
            params: params.iter().zip(&spec.params).map(|(param, &value)| (param.name().into(), value)).collect(),
            ambisonic: spec.ambisonic.map(Into::into),
            graph,
            input: None,
            sends: spec.sends.iter().flatten().map(|send| (send.feed, send.gain)).collect(),
        };
        if let Some(Note::Play(play)) = self.notes.back_mut() {
            play.voices.push((voice, spec.input));
            play.clips.push(spec.clip.clone());
            play.names.push(names);
        }
    }

    pub fn note_seek(&mut self, feeds: &mut [Option<Feed>]) {
        let feeds = feeds.iter_mut().map(|feed| Some(self.tap(feed.as_mut()?))).collect();
        self.notes.push_back(Note::Seek(feeds));
    }

    /// Notes the command that leads to the next `banks` banks of lanes.
    pub fn note_banks(&mut self, command: format::Command, banks: usize) {
        self.bank_notes.push_back(Some(command));
        self.bank_notes.extend((1..banks).map(|_| None));
    }

    /// Has a feed's samples recorded as its voice sees them.
    fn tap(&mut self, feed: &mut Feed) -> format::Feed {
        self.feeds += 1;
        let (tap, reader) = FeedTap::new(feed, self.clock.clone());
        self.taps.push((self.feeds, reader));
        feed.set_tap(tap);
        let buffer = |jitter: &Jitter| format::JitterBuffer { target_frames: jitter.target, most_frames: jitter.most };
        format::Feed {
            number: self.feeds,
            channels: feed.channels(),
            capacity_frames: feed.capacity_frames(),
            first_frame: feed.first_frame,
            jitter_buffer: feed.jitter().map(buffer),
        }
    }

    /// Stores a batch that is being sent.
    pub fn note_batch(&mut self, batch: &Batch) {
        let mut stored = Stored::default();
        for command in &batch.commands {
            let command = self.command(command, &mut stored.clips);
            stored.commands.extend(command);
        }
        self.in_flight.insert(batch.number, stored);
    }

    /// Records a batch that has come back.
    pub fn note_landing(&mut self, batch: &Batch) {
        let Stored { commands, clips } = self.in_flight.remove(&batch.number).unwrap_or_default();
        (self.sink)(Recorded { record: Record::Batch { block: batch.landed_block, commands }, clips });
    }

    /// `block` is where the clock stood before the returned batches were taken.
    pub fn complete_until(&mut self, block: u64) {
        let mut record = |record| (self.sink)(Recorded { record, clips: Vec::new() });
        self.taps.retain_mut(|(feed, reader)| {
            reader.take(|block, samples, are_last| record(Record::Samples { block, feed: *feed, samples, are_last }))
        });
        while let Some((block, layout, samples)) = self.input.take() {
            record(Record::Input { block, layout: layout.into(), samples });
        }
        if self.until != block {
            self.until = block;
            record(Record::Until(block));
        }
    }

    /// Gives `None` for one that has no effect on the sound.
    fn command(&mut self, command: &Command, clips: &mut Vec<Clip>) -> Option<format::Command> {
        match command {
            Command::Do { action, frame } => {
                return Some(format::Command::Do { action: self.action(action)?, frame: *frame });
            }
            Command::Place(placings) => {
                return Some(format::Command::Place(
                    placings.iter().filter_map(|placing| self.placing(placing)).collect(),
                ));
            }
            Command::PlaceNode(placing) => {
                let NodePlacing { node, part, placement, blocks } = **placing;
                return Some(format::Command::PlaceNode {
                    node: self.name(node.slot)?,
                    part,
                    placement: placement.into(),
                    blocks,
                });
            }
            Command::Spares(SpareCommand::Open(slot, Some(pool))) => {
                return Some(format::Command::DefineGraph(Box::new(define_graph(*slot, pool.plan(), clips))));
            }
            Command::Spares(_) | Command::GrowPlays(_) | Command::GrowAgenda(_) => return None,
            Command::AddBank(_) => return self.bank_notes.pop_front()?,
            Command::Swap(_) | Command::Play(..) | Command::Seek { .. } => {}
        }
        match (self.notes.pop_front()?, command) {
            (Note::Commit(record, graph), _) => {
                clips.extend(record.clips);
                self.graph = graph;
                Some(format::Command::Commit(Box::new(record.commit)))
            }
            (Note::Play(note), _) => {
                let play = self.play(&note.spec, note.voices)?;
                self.plays.insert(note.id.slot(), KnownPlay { id: note.id, number: play.number, names: note.names });
                self.plays_recorded += 1;
                clips.extend(note.clips);
                Some(format::Command::Play(Box::new(play)))
            }
            (Note::Seek(feeds), &Command::Seek { play, position, .. }) => {
                Some(format::Command::Seek { play: self.known(play)?.number, position, feeds })
            }
            (Note::Seek(_), _) => None,
        }
    }

    /// Gives `None` for a play that has ended and lost its slot, on which a command does nothing.
    fn known(&self, play: PlayId) -> Option<&KnownPlay> {
        self.plays.get(&play.slot()).filter(|known| known.id == play)
    }

    fn name(&self, slot: u32) -> Option<String> {
        Some(self.graph.in_slot(slot)?.path.to_string())
    }

    fn play(&self, spec: &PlaySpec, voices: Vec<(format::Voice, Option<u32>)>) -> Option<format::Play> {
        let with_input = |(voice, slot): (format::Voice, Option<u32>)| format::Voice {
            input: slot.and_then(|slot| self.name(slot)),
            ..voice
        };
        let voices = voices.into_iter().map(with_input).collect();
        let [gain, pitch, pan, sound_pitch, tempo] = spec.levels;
        let groups = spec.groups.iter().flatten();
        Some(format::Play {
            number: self.plays_recorded,
            input: self.name(spec.destination)?,
            start: self.start(spec.start)?,
            position: spec.position,
            voices,
            gain,
            pitch,
            pan,
            sound_pitch,
            tempo,
            fade_in: spec.fade_in.map(Into::into),
            priority: spec.priority,
            keeps_time: spec.keeps_time,
            groups: groups.map(|group| format::Group { id: group.group, limit: group.limit.into() }).collect(),
            placement: spec.placement.map(Into::into),
            is_culled: spec.is_culled,
            is_return: spec.is_return,
            score: spec.score.as_deref().map(Into::into),
        })
    }

    fn start(&self, start: Start) -> Option<format::Start> {
        Some(match start {
            Start::AtFrame(frame) => format::Start::AtFrame(frame),
            Start::After(anchor) => match (self.known(anchor.leader), anchor.point) {
                (None, _) => format::Start::AtFrame(anchor.frame),
                (Some(leader), Point::Position(position)) => {
                    format::Start::AtPosition { leader: leader.number, position, frame: anchor.frame }
                }
                (Some(leader), Point::End(delay)) => {
                    format::Start::AfterEnd { leader: leader.number, delay, frame: anchor.frame }
                }
            },
            Start::OnBoundary { boundary, frame, is_stinger } => {
                format::Start::OnBoundary { boundary: boundary.into(), frame, is_stinger }
            }
            Start::Via(track, from_playlist) => format::Start::Via { track: track.into(), from_playlist },
            Start::Line(rules) => format::Start::Line(rules.into()),
            Start::Switch(track, rules) => format::Start::Switch(track.into(), rules.into()),
            Start::NextTrack(track, leader_track) => format::Start::NextTrack { track: track.into(), leader_track },
            Start::Replacing(old) => format::Start::Replacing(self.known(old)?.number),
        })
    }

    fn placing(&self, placing: &Placing) -> Option<format::Placing> {
        Some(format::Placing {
            play: self.known(placing.play)?.number,
            placement: placing.placement.into(),
            blocks: placing.blocks,
            is_culled: placing.is_culled,
        })
    }

    fn action(&self, action: &Action) -> Option<format::Action> {
        Some(match *action {
            Action::SetParam { node, index, goal, glide } => {
                let node = self.name(node.slot)?;
                let param = self.graph.find(&node).ok()?.1.params().get(index)?.name().into();
                format::Action::SetNode { node, param, value: goal, fade: glide.into() }
            }
            Action::Trigger { node, port, value } => {
                let node = self.name(node.slot)?;
                let input = self.graph.find(&node).ok()?.1.input(port)?.0.into();
                format::Action::Trigger { node, input, value }
            }
            Action::Play { play, change } => self.change(self.known(play)?, change)?,
            Action::Music(change) => format::Action::Music(change.into()),
            Action::StopInput { slot, reason, glide } => {
                format::Action::StopInput { input: self.name(slot)?, reason: reason.into(), fade: glide.into() }
            }
            Action::FlushInput(slot) => format::Action::FlushInput { input: self.name(slot)? },
            Action::MoveVoices { from, to } => format::Action::HandOver { from: self.name(from)?, to: self.name(to)? },
            Action::SetInputRules { slot, rules } => {
                let named = rules.renamed(|&slot| self.name(slot).ok_or(())).ok()?;
                let rules = format::Rules {
                    is_paused: named.is_paused,
                    limit: named.limit.map(Into::into),
                    parent: named.parent,
                    reverb: named.reverb,
                    bed: named.bed,
                    feed: named.feed,
                    speed: Some(named.speed.into()),
                };
                format::Action::SetRules { input: self.name(slot)?, rules }
            }
            Action::Mark(_) => return None,
            Action::LimitVoices(limit) => format::Action::LimitVoices(limit.into()),
            Action::SetOcclusion(full) => {
                format::Action::SetOcclusion { gain_db: full.gain_db, cutoff_hz: full.cutoff_hz }
            }
        })
    }

    fn change(&self, known: &KnownPlay, change: PlayChange) -> Option<format::Action> {
        let play = known.number;
        Some(match change {
            PlayChange::SetLevel { level, goal, glide } => {
                format::Action::SetLevel { play, level: level.into(), value: goal, fade: glide.into() }
            }
            PlayChange::SetVoice { voice, index, goal, glide } => {
                let param = known.names.get(voice)?.template.get(index)?.name().into();
                format::Action::SetVoice { play, voice, param, value: goal, fade: glide.into() }
            }
            PlayChange::SetLength { voice, frames, repeats } => {
                format::Action::SetLength { play, voice, frames, repeats }
            }
            PlayChange::SetGraph { voice, index, goal, glide } => {
                let key = known.names.get(voice)?.graph.as_ref()?.params.get(index)?.key.to_string();
                format::Action::SetGraph { play, voice, key, value: goal, fade: glide.into() }
            }
            PlayChange::Stop { reason, glide } => {
                format::Action::Stop { play, reason: reason.into(), fade: glide.into() }
            }
            PlayChange::Cancel => format::Action::Cancel { play },
            PlayChange::Pause(glide) => format::Action::Pause { play, fade: glide.into() },
            PlayChange::Resume(glide) => format::Action::Resume { play, fade: glide.into() },
            PlayChange::Route(slot) => format::Action::Route { play, input: self.name(slot)? },
        })
    }
}
