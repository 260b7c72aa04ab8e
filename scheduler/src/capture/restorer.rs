//! Makes a renderer's commands from stored ones.
//!
//! The renderer trusts its commands, and a file that passes its checksums can still hold nonsense, so each is checked here.

use std::collections::{BTreeMap, HashMap};

use basedrop::{Handle, Owned};
use slotmap::SlotMap;
use tonegraph_graph::voice::{InputRules, MAX_VOICE_PARAMS, VoiceTemplate};
use tonegraph_graph::{Clip, MAX_CHANNELS, NodeError, Role};

use super::{DAMAGED, Recompiler, Supplies, format};
use crate::compile::Instance;
use crate::control::{Templates, VoiceKey};
use crate::message::{Action, Command, VoiceChange};
use crate::voices::{BUILT_IN_PARAMS, PITCH, Voice, VoiceStart};
use crate::{Anchor, Feed, FeedWriter, GroupLimit, Placing, Settings, VoiceId};

/// A push source with every channel, at the highest rate and latency, has just under this.
const MAX_FEED_SAMPLES: usize = 1 << 30;

/// A play whose end has yet to be rendered.
struct Playing {
    number: u64,
    template: usize,
}

pub(super) struct Restorer {
    settings: Settings,
    recompiler: Recompiler,
    /// The slots of the voice inputs that the last commit removed.
    removed_inputs: HashMap<String, u32>,
    supplied_templates: BTreeMap<String, VoiceTemplate>,
    templates: Templates,
    voices: SlotMap<VoiceKey, Playing>,
    voices_by_number: HashMap<u64, VoiceId>,
    voice_capacity: usize,
    plays: u64,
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
            voices: SlotMap::with_key(),
            voices_by_number: HashMap::new(),
            voice_capacity: 0,
            plays: 0,
            writers: HashMap::new(),
            collector,
        }
    }

    /// Frees the slot of a voice that has ended. Later commands for its play are left out.
    pub fn forget(&mut self, voice: VoiceId) {
        if let Some(playing) = self.voices.remove(voice.key) {
            self.voices_by_number.remove(&playing.number);
        }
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
            format::Command::Play(play) => self.play(*play, clips.next().ok_or(DAMAGED)?, commands)?,
            format::Command::Do { action, frame } => {
                commands.extend(self.action(action)?.map(|action| Command::Do { action, frame }));
            }
            format::Command::Seek { play, clip_frame, feed } => {
                if let Some(voice) = self.voice(play) {
                    commands.push(Command::Seek { voice, clip_frame, feed: self.feed(feed)? });
                }
            }
            format::Command::Place(stored) => commands.push(Command::Place(self.placings(stored)?)),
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

    fn voice(&self, play: u64) -> Option<VoiceId> {
        self.voices_by_number.get(&play).copied()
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

    fn play(&mut self, play: format::Play, clip: Clip, commands: &mut Vec<Command>) -> Result<(), NodeError> {
        let template = self.templates.find(&play.template)?;
        let feed = self.feed(play.feed)?;
        let start = self.start(play, template, &clip)?;

        let id = VoiceId { key: self.voices.insert(Playing { number: self.plays, template }) };
        self.voices_by_number.insert(self.plays, id);
        self.plays += 1;
        if id.slot() >= self.voice_capacity {
            self.voice_capacity = 2 * id.slot();
            commands.push(Command::grow_voices(self.voice_capacity));
        }
        commands.push(Command::Play(Some(Owned::new(&self.collector, Voice::new(id, start, clip, feed)))));
        Ok(())
    }

    fn start(&self, play: format::Play, template: usize, clip: &Clip) -> Result<VoiceStart, NodeError> {
        let mut params = [0.0; BUILT_IN_PARAMS + MAX_VOICE_PARAMS];
        for (value, param) in params.iter_mut().zip(self.templates.params(template).iter()) {
            *value = param.to_rendered(param.value());
        }
        for (name, value) in &play.params {
            params[self.voice_param(template, name)?] = finite(*value)?;
        }

        let mut playhead = play.playhead.within(if play.feed.is_some() { usize::MAX } else { clip.frames() })?;
        playhead.set_pitch(params[PITCH], clip.sample_rate(), self.settings.sample_rate);

        let mut groups = [None; 3];
        if play.groups.len() > groups.len() || play.elapsed.is_some_and(|frames| frames > u64::MAX / 2) {
            return Err(DAMAGED.into());
        }
        for (group, stored) in groups.iter_mut().zip(play.groups) {
            *group = Some(GroupLimit { group: stored.id, limit: stored.limit.into() });
        }

        let anchor = |anchor| match anchor {
            format::Anchor::Elapsed { play, frames } => Some(Anchor::Elapsed(self.voice(play)?, frames)),
            format::Anchor::AfterEnd { play, frames } => Some(Anchor::End(self.voice(play)?, frames)),
        };
        Ok(VoiceStart {
            playhead,
            frame: play.frame,
            anchor: play.anchor.and_then(anchor),
            groups,
            bank: self.templates.bank(template),
            destination: self.input(&play.input)?,
            priority: play.priority,
            keeps_time: play.keeps_time,
            params,
            fade_in: play.fade_in.map(Into::into),
            placement: play.placement.map(TryInto::try_into).transpose()?,
            ambisonic: play.ambisonic.map(Into::into),
            elapsed: play.elapsed,
            is_culled: play.is_culled,
        })
    }

    fn feed(&mut self, stored: Option<format::Feed>) -> Result<Option<Owned<Feed>>, &'static str> {
        let Some(stored) = stored else { return Ok(None) };
        if !(1..=MAX_CHANNELS).contains(&stored.channels)
            || !(1..=MAX_FEED_SAMPLES / stored.channels).contains(&stored.capacity_frames)
        {
            return Err(DAMAGED);
        }
        let (writer, feed) = Feed::restored(stored);
        self.writers.insert(stored.number, writer);
        Ok(Some(Owned::new(&self.collector, feed)))
    }

    fn placings(&self, stored: Vec<format::Placing>) -> Result<Vec<Placing>, &'static str> {
        let mut placings = Vec::with_capacity(stored.len());
        for format::Placing { play, placement, blocks, is_culled } in stored {
            let placement = placement.try_into()?;
            placings.extend(self.voice(play).map(|voice| Placing { voice, placement, blocks, is_culled }));
        }
        Ok(placings)
    }

    /// Gives `None` for one on a play that has ended.
    fn action(&self, stored: format::Action) -> Result<Option<Action>, NodeError> {
        let on_play = |play: u64, change: VoiceChange| self.voice(play).map(|voice| Action::Voice { voice, change });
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
            format::Action::SetPlay { play, param, value, fade } => {
                let Some(voice) = self.voice(play) else { return Ok(None) };
                let index = self.voice_param(self.voices[voice.key].template, &param)?;
                on_play(play, VoiceChange::Set { index, goal: finite(value)?, glide: fade.into() })
            }
            format::Action::Stop { play, fade } => on_play(play, VoiceChange::Stop(fade.into())),
            format::Action::Pause { play, fade } => on_play(play, VoiceChange::Pause(fade.into())),
            format::Action::Resume { play, fade } => on_play(play, VoiceChange::Resume(fade.into())),
            format::Action::Route { play, input } => on_play(play, VoiceChange::Route(self.input(&input)?)),
            format::Action::StopInput { input, reason, fade } => {
                let slot = match reason {
                    format::StopReason::InputRemoved => self.removed_input(&input)?,
                    _ => self.input(&input)?,
                };
                Some(Action::StopInput { slot, reason: reason.into(), glide: fade.into() })
            }
            format::Action::HandOver { from, to } => {
                Some(Action::MoveVoices { from: self.removed_input(&from)?, to: self.input(&to)? })
            }
            format::Action::SetRules { input, rules } => {
                let format::Rules { is_paused, limit, parent, reverb, bed } = rules;
                let named = InputRules { is_paused, limit: limit.map(Into::into), parent, reverb, bed };
                Some(Action::SetInputRules {
                    slot: self.input(&input)?,
                    rules: named.renamed(|name| self.input(name))?,
                })
            }
            format::Action::LimitVoices(limit) => Some(Action::LimitVoices(limit.for_engine()?)),
        })
    }
}

fn finite(value: f32) -> Result<f32, &'static str> {
    if value.is_finite() { Ok(value) } else { Err(DAMAGED) }
}
