//! Makes a renderer's commands from stored ones.
//!
//! The renderer trusts its commands, and a file that passes its checksums can still hold nonsense, so each is checked here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use basedrop::{Handle, Owned};
use slotmap::SlotMap;
use smallvec::SmallVec;
use tonegraph_graph::voice::{InputRules, Sends, VoiceSend, VoiceTemplate};
use tonegraph_graph::{BLOCK_FRAMES, Clip, FullOcclusion, MAX_CHANNELS, NodeError, Playhead, Role};

use super::conversions::{MAX_FRAME, checked_position};
use super::{DAMAGED, Recompiler, Supplies, format};
use crate::action::NodePlacing;
use crate::action::{Action, Placing, PlayChange};
use crate::compile::Instance;
use crate::control::ENDLESS_FRAMES;
use crate::feed::{Feed, FeedWriter};
use crate::ids::PlayId;
use crate::message::Command;
use crate::rules::{Anchor, GROUPS_PER_PLAY, GroupLimit, Level, Point, Start, TEMPOS};
use crate::settings::Settings;
use crate::templates::Templates;
use crate::voice_graph::{GraphPools, VoiceGraph, VoicePlan};
use crate::voices::{GraphSpec, LivePlay, PlaySpec, Span, Voice, VoiceSpec};

/// A push source with every channel, at the highest rate and latency, has just under this.
const MAX_FEED_SAMPLES: usize = 1 << 30;

/// A play whose end has yet to be rendered.
struct Playing {
    number: u64,
    /// One for each voice.
    templates: Vec<usize>,
    /// For each voice, the slot of its graph's pool.
    pools: Vec<Option<u32>>,
}

pub(super) struct Restorer {
    settings: Settings,
    recompiler: Recompiler,
    /// The slots of the voice inputs that the last commit removed.
    removed_inputs: HashMap<String, u32>,
    supplied_templates: BTreeMap<String, VoiceTemplate>,
    templates: Templates,
    /// By their numbers.
    graphs: HashMap<u32, VoiceGraph>,
    pools: GraphPools,
    plays: SlotMap<PlayId, Playing>,
    plays_by_number: HashMap<u64, PlayId>,
    capacity: usize,
    /// The writing end of each feed, by its number.
    pub writers: HashMap<u64, FeedWriter>,
    collector: Handle,
}

impl Restorer {
    pub fn new(settings: Settings, supplies: Supplies, collector: Handle) -> Self {
        Self {
            settings,
            recompiler: Recompiler::new(settings, supplies.registry),
            removed_inputs: HashMap::new(),
            supplied_templates: supplies.templates,
            templates: Templates::default(),
            graphs: HashMap::new(),
            pools: GraphPools::new(collector.clone()),
            plays: SlotMap::with_key(),
            plays_by_number: HashMap::new(),
            capacity: 0,
            writers: HashMap::new(),
            collector,
        }
    }

    /// Frees the slot of a play that has ended. Later commands for it are left out.
    pub fn forget(&mut self, play: PlayId) {
        if let Some(playing) = self.plays.remove(play) {
            self.plays_by_number.remove(&playing.number);
            for slot in playing.pools.into_iter().flatten() {
                self.pools.release(slot);
            }
        }
    }

    /// Appends what frees the pools that the plays up to a block have not needed of late.
    pub fn tidy(&mut self, block: u64, commands: &mut Vec<Command>) {
        let time_s = block * BLOCK_FRAMES as u64 / u64::from(self.settings.sample_rate);
        self.pools.tidy(time_s, |command| commands.push(Command::Spares(command)));
    }

    /// Appends what a stored command comes to.
    pub fn restore(
        &mut self,
        stored: format::Command,
        clips: &mut impl Iterator<Item = Clip>,
        commands: &mut Vec<Command>,
    ) -> Result<(), NodeError> {
        match stored {
            format::Command::Commit(commit) => {
                // What the commit sets and stops was recorded as commands of its own.
                let compiled = self.recompiler.compile(&commit, clips)?;
                let removed = compiled.closed_inputs.into_iter();
                self.removed_inputs = removed.map(|(name, slot)| (name.to_string(), slot)).collect();
                commands.push(Command::Swap(Box::new(compiled.swap)));
            }
            format::Command::Play(play) => self.play(*play, clips, commands)?,
            format::Command::Do { action, frame } => {
                commands.extend(self.action(action)?.map(|action| Command::Do { action, frame }));
            }
            format::Command::Seek { play, position, feeds } => {
                if let Some(play) = self.find(play) {
                    let feeds = feeds.into_iter().map(|feed| self.feed(feed)).collect::<Result<_, _>>()?;
                    commands.push(Command::Seek { play, position: checked_position(position)?, feeds });
                }
            }
            format::Command::Place(stored) => commands.push(Command::Place(self.placings(stored)?)),
            format::Command::PlaceNode { node, part, placement, blocks } => {
                let placing =
                    NodePlacing { node: self.node(&node)?.key, part, placement: placement.try_into()?, blocks };
                commands.push(Command::PlaceNode(Box::new(placing)));
            }
            format::Command::DefineGraph(stored) => {
                let compiler = self.templates.graph_compiler(&self.settings).ok_or(DAMAGED)?;
                self.graphs.insert(stored.number, self.recompiler.voice_graph(&stored, &compiler, clips)?);
            }
            format::Command::AddTemplate { name } => {
                let unknown = || format!("it uses the voice template `{name}`, which this replay has not been given");
                let template = self.supplied_templates.get(&name).ok_or_else(unknown)?;
                let bank = self.templates.add(&name, template.clone(), &self.settings)?;
                commands.push(Command::AddBank(Some(Box::new(bank))));
            }
            format::Command::GrowPool { max_voices } => {
                // A pool at least doubles, which bounds the number of banks.
                if max_voices < self.settings.grown_for(0).max_voices || max_voices == self.settings.max_voices {
                    return Err(DAMAGED.into());
                }
                self.settings.max_voices = max_voices;
                self.settings.check()?;
                let banks = self.templates.rebuild(&self.settings)?.into_iter();
                commands.extend(banks.map(|bank| Command::AddBank(Some(Box::new(bank)))));
            }
        }
        Ok(())
    }

    fn find(&self, play: u64) -> Option<PlayId> {
        self.plays_by_number.get(&play).copied()
    }

    fn node(&self, name: &str) -> Result<&Instance, &'static str> {
        self.recompiler.topology().current(name).ok_or(DAMAGED)
    }

    fn input(&self, name: &str) -> Result<u32, &'static str> {
        let instance = self.node(name)?;
        if instance.placed.description.role() == Role::VoiceInput { Ok(instance.key.slot) } else { Err(DAMAGED) }
    }

    fn removed_input(&self, name: &str) -> Result<u32, &'static str> {
        self.removed_inputs.get(name).map_or_else(|| self.input(name), |&slot| Ok(slot))
    }

    fn voice_param(&self, template: usize, name: &str) -> Result<usize, String> {
        let index = self.templates.params(template).iter().position(|param| param.name() == name);
        index.ok_or_else(|| {
            format!("it sets `{name}`, which the voice template `{}` lacks", self.templates.name(template))
        })
    }

    fn play(
        &mut self,
        play: format::Play,
        clips: &mut impl Iterator<Item = Clip>,
        commands: &mut Vec<Command>,
    ) -> Result<(), NodeError> {
        let mut voices = Vec::new();
        let mut templates = Vec::new();
        let mut plans = Vec::new();
        for mut stored in play.voices {
            let template = self.templates.find(&stored.template)?;
            let clip = clips.next().ok_or(DAMAGED)?;
            let feed = self.feed(stored.feed)?;
            let (plan, graph) = stored.graph.take().map(|graph| self.graph(graph, &clip)).transpose()?.unzip();
            voices.push((self.voice(stored, template, clip, graph)?, feed));
            plans.push(plan);
            templates.push(template);
        }
        let mut groups = [None; GROUPS_PER_PLAY];
        if play.groups.len() > groups.len() {
            return Err(DAMAGED.into());
        }
        for (group, stored) in groups.iter_mut().zip(play.groups) {
            *group = Some(GroupLimit { group: stored.id, limit: stored.limit.into() });
        }
        let Some(start) = self.start(play.start)? else { return Ok(()) };
        let spec = PlaySpec {
            start,
            position: checked_position(play.position)?,
            destination: self.input(&play.input)?,
            levels: [
                finite(play.gain)?,
                pitch(play.pitch)?,
                finite(play.pan)?,
                pitch(play.sound_pitch)?,
                tempo(play.tempo)?,
            ],
            fade_in: play.fade_in.map(Into::into),
            priority: play.priority,
            keeps_time: play.keeps_time,
            groups,
            placement: play.placement.map(TryInto::try_into).transpose()?,
            is_culled: play.is_culled,
            is_return: play.is_return,
            score: play.score.map(|score| score.try_into().map(Arc::new)).transpose()?,
        };

        let graphs = plans
            .iter()
            .zip(&mut voices)
            .filter_map(|(plan, (voice, _))| Some((plan.as_ref()?, &mut voice.graph.as_mut()?.slot)));
        self.pools.reserve_all(graphs, &self.settings, |command| commands.push(Command::Spares(command)))?;
        let pools = voices.iter().map(|(voice, _)| Some(voice.graph.as_ref()?.slot)).collect();
        let id = self.plays.insert(Playing { number: play.number, templates, pools });
        self.plays_by_number.insert(play.number, id);
        if id.slot() >= self.capacity {
            self.capacity = (2 * self.capacity).max(2 * self.settings.max_voices).max(64);
            commands.push(Command::grow_plays(self.capacity));
        }
        let mut live = LivePlay::new(id, &spec, Default::default());
        for (voice, feed) in voices {
            live.add_voice(Voice::new(voice, feed));
        }
        commands.push(Command::Play(id, Some(Owned::new(&self.collector, live))));
        Ok(())
    }

    /// Gives `None` for a play that replaces one that has ended, and so does nothing.
    fn start(&self, stored: format::Start) -> Result<Option<Start>, &'static str> {
        let after = |leader: u64, point: Point, frame: u64| {
            let frame = frame.min(MAX_FRAME);
            let anchored = |leader| Start::After(Anchor { leader, point, frame, is_stinger: false });
            self.find(leader).map_or(Start::AtFrame(frame), anchored)
        };
        Ok(Some(match stored {
            format::Start::AtFrame(frame) => Start::AtFrame(frame),
            format::Start::AtPosition { leader, position, frame } => {
                after(leader, Point::Position(checked_position(position)?), frame)
            }
            format::Start::AfterEnd { leader, delay, frame } => after(leader, Point::End(delay), frame),
            format::Start::OnBoundary { boundary, frame, is_stinger } => {
                Start::OnBoundary { boundary: boundary.into(), frame, is_stinger }
            }
            format::Start::Via { track, from_playlist } => Start::Via(track.try_into()?, from_playlist),
            format::Start::Line(line) => Start::Line(line.into()),
            format::Start::Switch(track, rules) => Start::Switch(track.try_into()?, rules.into()),
            format::Start::NextTrack { track, leader_track } => Start::NextTrack(track.try_into()?, leader_track),
            format::Start::Replacing(old) => return Ok(self.find(old).map(Start::Replacing)),
        }))
    }

    fn graph(&self, stored: format::VoiceGraph, clip: &Clip) -> Result<(Arc<VoicePlan>, Box<GraphSpec>), NodeError> {
        let plan = self.graphs.get(&stored.number).ok_or(DAMAGED)?.plan_for(clip.layout())?;
        let mut params = plan.values("", std::iter::empty())?;
        for (key, value) in &stored.values {
            params[plan.find(key).ok_or(DAMAGED)?] = finite(*value)?;
        }
        let spec = GraphSpec::new(&plan, stored.seed, stored.repeats, params);
        Ok((plan, Box::new(spec)))
    }

    fn voice(
        &self,
        stored: format::Voice,
        template: usize,
        clip: Clip,
        graph: Option<Box<GraphSpec>>,
    ) -> Result<VoiceSpec, NodeError> {
        let mut params: SmallVec<_> =
            self.templates.params(template).iter().map(|param| param.to_rendered(param.value())).collect();
        for (name, value) in &stored.params {
            params[self.voice_param(template, name)?] = finite(*value)?;
        }

        let end = stored.end_frame as usize;
        let loop_start = end.checked_sub(stored.loop_frames as usize).ok_or(DAMAGED)?;
        let reads_clip = stored.feed.is_none() && graph.as_ref().is_none_or(|graph| !graph.is_source);
        if (reads_clip && end > clip.frames()) || !(1e-20..1e20).contains(&stored.speed) {
            return Err(DAMAGED.into());
        }
        let bank = stored.bank.map_or(self.templates.bank(template), |bank| bank as usize);
        if self.templates.owner(bank) != Some(template) {
            return Err(DAMAGED.into());
        }
        let mut sends = Sends::default();
        for (send, &(feed, gain)) in sends.iter_mut().zip(&stored.sends) {
            *send = VoiceSend { feed, gain: finite(gain)? };
        }
        let playhead = Playhead::new(end, Some(loop_start..end));
        Ok(VoiceSpec {
            role: stored.role.into(),
            span: Span { offset: checked_position(stored.offset)?, speed: stored.speed, playhead },
            clip,
            bank,
            params,
            ambisonic: stored.ambisonic.map(Into::into),
            input: stored.input.map(|name| self.input(&name)).transpose()?,
            sends: (!stored.sends.is_empty()).then_some(sends),
            graph,
        })
    }

    fn feed(&mut self, stored: Option<format::Feed>) -> Result<Option<Owned<Feed>>, &'static str> {
        let Some(stored) = stored else { return Ok(None) };
        if !(1..=MAX_CHANNELS).contains(&stored.channels)
            || !(1..=MAX_FEED_SAMPLES / stored.channels).contains(&stored.capacity_frames)
        {
            return Err(DAMAGED);
        }
        let (writer, mut feed) = Feed::of_file(stored.channels, stored.capacity_frames);
        feed.first_frame = stored.first_frame;
        if let Some(buffer) = stored.jitter_buffer {
            feed.set_jitter(buffer.target_frames, buffer.most_frames);
        }
        self.writers.insert(stored.number, writer);
        Ok(Some(Owned::new(&self.collector, feed)))
    }

    fn placings(&self, stored: Vec<format::Placing>) -> Result<Vec<Placing>, &'static str> {
        let mut placings = Vec::with_capacity(stored.len());
        for format::Placing { play, placement, blocks, is_culled } in stored {
            let placement = placement.try_into()?;
            placings.extend(self.find(play).map(|play| Placing { play, placement, blocks, is_culled }));
        }
        Ok(placings)
    }

    /// Gives `None` for one on a play that has ended.
    fn action(&self, stored: format::Action) -> Result<Option<Action>, NodeError> {
        let on_play = |play: u64, change: PlayChange| self.find(play).map(|play| Action::Play { play, change });
        Ok(match stored {
            format::Action::SetNode { node, param, value, fade } => {
                let instance = self.node(&node)?;
                let index = instance.placed.description.params().iter().position(|known| known.name() == param);
                let index = index.ok_or_else(|| format!("it sets `{param}`, which node `{node}` lacks"))?;
                Some(Action::SetParam { node: instance.key, index, goal: finite(value)?, glide: fade.into() })
            }
            format::Action::Trigger { node, input, value } => {
                let instance = self.node(&node)?;
                let port = instance.placed.description.inputs().iter().position(|known| known.name() == input);
                let port = port.ok_or_else(|| format!("it triggers `{input}`, which node `{node}` lacks"))?;
                Some(Action::Trigger { node: instance.key, port, value: finite(value)? })
            }
            format::Action::SetLevel { play, level, value, fade } => {
                let level = Level::from(level);
                let goal = match level {
                    Level::Pitch | Level::SoundPitch => pitch(value)?,
                    Level::Tempo => tempo(value)?,
                    Level::Gain | Level::Pan => finite(value)?,
                };
                on_play(play, PlayChange::SetLevel { level, goal, glide: fade.into() })
            }
            format::Action::SetVoice { play, voice, param, value, fade } => {
                let Some(id) = self.find(play) else { return Ok(None) };
                let index = self.voice_param(*self.plays[id].templates.get(voice).ok_or(DAMAGED)?, &param)?;
                on_play(play, PlayChange::SetVoice { voice, index, goal: finite(value)?, glide: fade.into() })
            }
            format::Action::SetLength { play, voice, frames, repeats } => {
                let Some(id) = self.find(play) else { return Ok(None) };
                if voice >= self.plays[id].templates.len() || !(1..=ENDLESS_FRAMES).contains(&frames) {
                    return Err(DAMAGED.into());
                }
                on_play(play, PlayChange::SetLength { voice, frames, repeats })
            }
            format::Action::SetGraph { play, voice, key, value, fade } => {
                let Some(id) = self.find(play) else { return Ok(None) };
                let plan = self.plays[id].pools.get(voice).and_then(|&slot| self.pools.plan(slot?));
                let index = plan.and_then(|plan| plan.find(&key)).ok_or(DAMAGED)?;
                on_play(play, PlayChange::SetGraph { voice, index, goal: finite(value)?, glide: fade.into() })
            }
            format::Action::SetOcclusion { gain_db, cutoff_hz } => {
                if !(f32::NEG_INFINITY..=0.0).contains(&gain_db) || !(0.0..=f32::MAX).contains(&cutoff_hz) {
                    return Err(DAMAGED.into());
                }
                Some(Action::SetOcclusion(FullOcclusion { gain_db, cutoff_hz }))
            }
            format::Action::Stop { play, reason, fade } => {
                on_play(play, PlayChange::Stop { reason: reason.into(), glide: fade.into() })
            }
            format::Action::Cancel { play } => on_play(play, PlayChange::Cancel),
            format::Action::Music(change) => Some(Action::Music(change.into())),
            format::Action::Pause { play, fade } => on_play(play, PlayChange::Pause(fade.into())),
            format::Action::Resume { play, fade } => on_play(play, PlayChange::Resume(fade.into())),
            format::Action::Route { play, input } => on_play(play, PlayChange::Route(self.input(&input)?)),
            format::Action::StopInput { input, reason, fade } => {
                let slot = match reason {
                    format::StopReason::InputRemoved => self.removed_input(&input)?,
                    _ => self.input(&input)?,
                };
                Some(Action::StopInput { slot, reason: reason.into(), glide: fade.into() })
            }
            format::Action::FlushInput { input } => Some(Action::FlushInput(self.input(&input)?)),
            format::Action::HandOver { from, to } => {
                Some(Action::MoveVoices { from: self.removed_input(&from)?, to: self.input(&to)? })
            }
            format::Action::SetRules { input, rules } => {
                let format::Rules { is_paused, limit, parent, reverb, bed, feed, speed } = rules;
                let speed = speed.map(TryInto::try_into).transpose()?.unwrap_or_default();
                let named = InputRules { is_paused, limit: limit.map(Into::into), parent, reverb, bed, feed, speed };
                Some(Action::SetInputRules {
                    slot: self.input(&input)?,
                    rules: named.renamed(|name| self.input(name))?,
                })
            }
            format::Action::LimitVoices(limit) => Some(Action::LimitVoices(limit.for_engine()?)),
        })
    }
}

fn pitch(ratio: f32) -> Result<f32, &'static str> {
    if (1e-6..=1e6).contains(&ratio) { Ok(ratio) } else { Err(DAMAGED) }
}

fn tempo(ratio: f32) -> Result<f32, &'static str> {
    if TEMPOS.contains(&ratio) { Ok(ratio) } else { Err(DAMAGED) }
}

fn finite(value: f32) -> Result<f32, &'static str> {
    if value.is_finite() { Ok(value) } else { Err(DAMAGED) }
}
