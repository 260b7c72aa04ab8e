//! Renders a recording.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use basedrop::Owned;
use rtrb::{Consumer, Producer, RingBuffer};
use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_graph::{BLOCK_FRAMES, Clip, Description, Graph, NodeError, Registry};

use super::vetting::{MAX_BLOCK, Vetting};
use super::{CommitNote, FeedShape, GraphNote, NodeNote, Note, Record, What};
use crate::compile::Compiler;
use crate::control::Garbage;
use crate::message::{Batch, Command, News, Report, Swap};
use crate::render::{Agenda, RenderEnds};
use crate::voices::{Bank, Voice, VoiceTable};
use crate::{Feed, FeedWriter, Renderer, Settings};

const NONSENSE: &str = "it is damaged";

/// The code that a recording names, and can't hold.
pub struct Supplies {
    /// The kinds of node.
    pub registry: Registry,
    /// The voice templates, by name.
    pub templates: BTreeMap<String, VoiceTemplate>,
}

struct Running {
    renderer: Renderer,
    queue: Producer<Batch>,
    returns: Consumer<Batch>,
    reports: Consumer<Report>,
}

/// Takes [`Record`]s in order, and gives the samples that they led to.
pub struct Replayer {
    settings: Settings,
    supplies: Supplies,
    compiler: Compiler,
    graph: Graph,
    generations: u64,
    running: Option<Running>,
    vetting: Vetting,
    /// The slots of the voices that have yet to end.
    voices: HashSet<usize>,
    /// What is due in each block that has yet to be rendered.
    commands: BTreeMap<u64, Vec<Command>>,
    fed: BTreeMap<u64, Vec<(u64, Vec<f32>, bool)>>,
    writers: HashMap<u64, (FeedWriter, usize)>,
    block: u64,
    until: u64,
    /// Last, so that it collects what the fields above let go of.
    garbage: Garbage,
}

impl Replayer {
    /// `settings` are those that the recorded controller was made with.
    pub fn new(settings: Settings, supplies: Supplies) -> Self {
        let (commands, fed, writers, vetting, voices) = Default::default();
        let (compiler, graph, garbage) = (Compiler::new(settings), Graph::new(), Garbage::new());
        Self {
            settings,
            supplies,
            compiler,
            graph,
            generations: 0,
            running: None,
            vetting,
            voices,
            commands,
            fed,
            writers,
            block: 0,
            until: 0,
            garbage,
        }
    }

    /// Takes the next record.
    pub fn take(&mut self, Record { what, clips }: Record) -> Result<(), NodeError> {
        match what {
            What::Until(block) | What::Batch { block, .. } if block > MAX_BLOCK => return Err(NONSENSE.into()),
            What::Until(block) => self.until = block,
            What::Fed { block, feed, samples, is_complete } => {
                self.fed.entry(block).or_default().push((feed, samples, is_complete))
            }
            What::Batch { block, notes } => {
                let (mut clips, earliest) = (clips.into_iter(), self.commands.keys().next_back().copied());
                for note in notes {
                    if block < earliest.unwrap_or(self.block) || !self.vetting.admits(&note, clips.as_slice().first()) {
                        return Err(NONSENSE.into());
                    }
                    match self.remake(note, &mut clips)? {
                        Command::Swap(first) if self.running.is_none() => self.start(*first),
                        command => self.commands.entry(block).or_default().push(command),
                    }
                }
            }
        }
        Ok(())
    }

    /// The next block, interleaved, if all that it needs has been taken.
    pub fn render(&mut self) -> Result<Option<Vec<f32>>, NodeError> {
        let Some(running) = self.running.as_mut().filter(|_| self.block < self.until) else { return Ok(None) };
        if let Some(commands) = self.commands.remove(&self.block) {
            let is_clash =
                |command: &Command| matches!(command, Command::Play(Some(voice)) if !self.voices.insert(voice.slot()));
            if commands.iter().any(is_clash) || running.queue.push(Batch { commands, ..Batch::default() }).is_err() {
                return Err(NONSENSE.into());
            }
        }
        for (feed, samples, is_complete) in self.fed.remove(&self.block).unwrap_or_default() {
            if let Some((writer, channels)) = self.writers.get_mut(&feed) {
                writer.write(samples.len() / *channels, |frame, channel| samples[frame * *channels + channel]);
            }
            self.writers.retain(|&other, (writer, _)| !(writer.is_abandoned() || (is_complete && other == feed)));
        }
        let mut output = vec![0.0; BLOCK_FRAMES * self.settings.layout.channels()];
        running.renderer.render(&mut output);
        drop(running.returns.pop());
        while let Ok(Report { news, .. }) = running.reports.pop() {
            if let News::Stopped(voice, _) | News::Refused(voice, _) = news {
                self.voices.remove(&voice.slot());
            }
        }
        self.garbage.collect();
        self.block += 1;
        Ok(Some(output))
    }

    fn start(&mut self, first: Swap) {
        let ((queue, batches), (returner, returns), (reporter, reports)) =
            (RingBuffer::new(1), RingBuffer::new(1), RingBuffer::new(1 << 17));
        let ends =
            RenderEnds { batches, returns: returner, reports: reporter, clock: Arc::default(), gauges: Arc::default() };
        self.running = Some(Running {
            renderer: Renderer::new(self.settings, first, ends, self.garbage.handle()),
            queue,
            returns,
            reports,
        });
    }

    fn remake(&mut self, note: Note, clips: &mut impl Iterator<Item = Clip>) -> Result<Command, NodeError> {
        Ok(match note {
            Note::Commit(commit) => Command::Swap(Box::new(self.compile(*commit, clips)?)),
            Note::Play { id, start, feed } => {
                let (clip, feed) = (clips.next().ok_or("a clip is missing")?, self.feed(feed));
                Command::Play(Some(Owned::new(self.garbage.handle(), Voice::new(id, *start, clip, feed))))
            }
            Note::Do { action, frame } => Command::Do { action, frame },
            Note::Seek { voice, clip_frame, feed } => Command::Seek { voice, clip_frame, feed: self.feed(feed) },
            Note::Place(placings) => Command::Place(placings),
            Note::AddBank { template: name, max_voices } => {
                let unknown = || format!("it uses the voice template `{name}`, which this replay has not been given");
                let (template, settings) =
                    (self.supplies.templates.get(&name).ok_or_else(unknown)?, Settings { max_voices, ..self.settings });
                Command::AddBank(Some(Box::new(Bank::new(&name, template, &settings)?)))
            }
            Note::GrowVoices(voices) => {
                Command::GrowVoices(Box::new((VoiceTable::with_capacity(voices), VecDeque::with_capacity(2 * voices))))
            }
            Note::GrowAgenda(actions) => Command::GrowAgenda(Agenda::with_capacity(actions)),
        })
    }

    fn feed(&mut self, noted: Option<(u64, FeedShape)>) -> Option<Owned<Feed>> {
        let ((number, shape), (writer, feed)) = (noted?, Feed::of_shape(noted?.1));
        self.writers.insert(number, (writer, shape.channels));
        Some(Owned::new(self.garbage.handle(), feed))
    }

    fn compile(&mut self, note: CommitNote, clips: &mut impl Iterator<Item = Clip>) -> Result<Swap, NodeError> {
        let (GraphNote { nodes, edges, output }, mut graph) = (note.graph, Graph::new());
        for node in nodes.into_iter().filter(|node| node.name != Graph::OUT) {
            graph.add_description(&node.name, self.describe(&node, clips)?)?;
        }
        edges.iter().try_for_each(|(from, to)| graph.connect(from, to))?;
        graph.set_output(&output)?;
        self.graph = graph;
        note.landings.into_iter().for_each(|[first, last, block]| self.compiler.topology.land(first..=last, block));
        let ring_outs = note.ring_outs.into_iter().map(|(name, blocks)| (name.into(), blocks)).collect();
        // Its actions were recorded as commands of their own.
        let swap = self.compiler.commit(&self.graph, &ring_outs, note.block)?.swap;
        self.vetting.see_swap(&swap);
        Ok(swap)
    }

    fn describe(
        &mut self,
        NodeNote { name, values, recipe }: &NodeNote,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Description, NodeError> {
        let mut description = match recipe {
            None => self.graph.get(self.graph.id(name)?).ok_or("a node is missing")?.1.clone(),
            Some((kind, config, names)) => {
                let own: Vec<_> = names.iter().zip(clips).collect();
                let load = |wanted: &str| -> Result<Clip, NodeError> {
                    Ok(own.iter().find(|(name, _)| *name == wanted).ok_or("a clip is missing")?.1.clone().named(wanted))
                };
                self.generations += 1;
                self.supplies
                    .registry
                    .build(name, kind, &serde_json::from_str(config)?, &load)?
                    .of_generation(self.generations)
            }
        };
        let changed =
            description.params().iter().zip(description.values()).zip(values).filter(|((_, old), new)| old != new);
        for (key, value) in changed.map(|((param, _), &value)| (param.name(), value)).collect::<Vec<_>>() {
            description.set(name, key, value)?;
        }
        Ok(description)
    }
}
