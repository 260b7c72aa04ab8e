//! Translates version 1's commands. It had no timelines, so each of its voices becomes a play with one voice.

use std::collections::{BTreeMap, HashMap};

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_scheduler::Settings;
use tonegraph_scheduler::capture::{DAMAGED, Supplies, format};

use super::numbering::Numbering;
use super::types::{self, Action, Anchor, Note, VoiceChange, VoiceId, VoiceStart};
use crate::Clip;
use crate::custom::NodeError;

/// Every voice had these, ahead of its template's.
const VOICE_PARAMS: [&str; 3] = ["gain_db", "pitch", "pan"];

/// A set of lanes, which a play named by its number.
struct Bank {
    template: String,
    params: Vec<&'static str>,
}

/// The latest play in a slot.
struct KnownPlay {
    version: u32,
    number: u64,
    bank: usize,
    /// Its clip's frames for each of its timeline's.
    speed: f64,
    /// Its position when it had played no frames, and the pitch at which it went on from there.
    first_position: f64,
    first_pitch: f64,
}

pub(super) struct Translator {
    nodes: Numbering,
    templates: BTreeMap<String, VoiceTemplate>,
    banks: Vec<Bank>,
    max_voices: usize,
    sample_rate: u32,
    plays: HashMap<u32, KnownPlay>,
    plays_translated: u64,
}

impl Translator {
    pub fn new(settings: Settings, supplies: &Supplies) -> Self {
        Self {
            nodes: Numbering::new(settings, supplies.registry.clone()),
            templates: supplies.templates.clone(),
            banks: Vec::new(),
            max_voices: settings.max_voices,
            sample_rate: settings.sample_rate,
            plays: HashMap::new(),
            plays_translated: 0,
        }
    }

    pub fn batch(&mut self, notes: Vec<Note>, old_clips: Vec<Clip>) -> Result<Vec<format::Command>, NodeError> {
        let mut clips = old_clips.into_iter();
        notes.into_iter().filter_map(|note| self.command(note, &mut clips).transpose()).collect()
    }

    /// Gives `None` for one that has no effect on the sound.
    fn command(
        &mut self,
        note: Note,
        clips: &mut impl Iterator<Item = Clip>,
    ) -> Result<Option<format::Command>, NodeError> {
        Ok(match note {
            Note::Commit(commit) => Some(format::Command::Commit(Box::new(self.nodes.commit(*commit, clips)?))),
            Note::Play { id, start, feed } => {
                let speed = f64::from(clips.next().ok_or(DAMAGED)?.sample_rate()) / f64::from(self.sample_rate);
                let bank = start.bank;
                let elapsed = start.elapsed.unwrap_or(0) as f64;
                let play = self.play(*start, feed, speed)?;
                let first_pitch = f64::from(play.pitch);
                let first_position = play.position - elapsed * first_pitch;
                let known =
                    KnownPlay { version: id.version, number: play.number, bank, speed, first_position, first_pitch };
                self.plays.insert(id.slot, known);
                self.plays_translated += 1;
                Some(format::Command::Play(Box::new(play)))
            }
            Note::Do { action, frame } => {
                // Only a trigger kept to its frame. All else began with that frame's block.
                let block_start = |frame: u64| frame - frame % BLOCK_FRAMES as u64;
                let frame = if matches!(action, Action::Trigger { .. }) { frame } else { frame.map(block_start) };
                self.action(action)?.map(|action| format::Command::Do { action, frame })
            }
            Note::Seek { voice, clip_frame, feed } => self.known(voice).map(|known| format::Command::Seek {
                play: known.number,
                position: clip_frame as f64 / known.speed,
                feeds: vec![feed.map(|feed| feed.starting_from(clip_frame))],
            }),
            Note::Place(placings) => {
                Some(format::Command::Place(placings.into_iter().filter_map(|placing| self.placing(placing)).collect()))
            }
            Note::AddBank { template, max_voices } => self.bank(template, max_voices),
            Note::GrowVoices(_) | Note::GrowAgenda(_) => None,
        })
    }

    /// A template got one bank when it was added, and another each time that the pool grew.
    fn bank(&mut self, template: String, max_voices: usize) -> Option<format::Command> {
        let is_new = self.banks.iter().all(|bank| bank.template != template);
        let stages = self.templates.get(&template).into_iter().flat_map(VoiceTemplate::stages);
        let own_params = stages.flat_map(|stage| stage.params()).map(|param| param.name());
        self.banks
            .push(Bank { template: template.clone(), params: VOICE_PARAMS.into_iter().chain(own_params).collect() });
        if is_new {
            return Some(format::Command::AddTemplate { name: template });
        }
        let has_grown = max_voices != self.max_voices;
        self.max_voices = max_voices;
        has_grown.then_some(format::Command::GrowPool { max_voices })
    }

    fn known(&self, voice: VoiceId) -> Option<&KnownPlay> {
        self.plays.get(&voice.slot).filter(|known| known.version == voice.version)
    }

    fn play(&self, start: VoiceStart, feed: Option<types::Feed>, speed: f64) -> Result<format::Play, NodeError> {
        let bank = self.banks.get(start.bank).ok_or(DAMAGED)?;
        let playhead = &start.playhead;
        let passes = if playhead.has_wrapped { u64::from(playhead.loop_frames) << 32 } else { 0 };
        let unrolled = playhead.position.saturating_add(passes);
        let params = bank.params.iter().map(|name| name.to_string()).zip(start.params);
        let voice = format::Voice {
            bank: None,
            graph: None,
            input: None,
            sends: Vec::new(),
            role: format::Role::Body,
            template: bank.template.clone(),
            offset: 0.0,
            speed,
            end_frame: playhead.end,
            loop_frames: playhead.loop_frames,
            feed: feed.map(|feed| feed.starting_from(unrolled >> 32)),
            params: params.skip(VOICE_PARAMS.len()).collect(),
            ambisonic: start.ambisonic.map(Into::into),
        };
        let groups = start.groups.into_iter().flatten();
        Ok(format::Play {
            number: self.plays_translated,
            tempo: 1.0,
            input: self.nodes.name(start.destination)?,
            start: start
                .anchor
                .and_then(|anchor| self.anchor(anchor, start.frame))
                .unwrap_or(format::Start::AtFrame(start.frame)),
            position: unrolled as f64 / (1u64 << 32) as f64 / speed,
            voices: vec![voice],
            gain: start.params[0],
            pitch: start.params[1],
            pan: start.params[2],
            sound_pitch: 1.0,
            fade_in: start.fade_in.map(Into::into),
            priority: start.priority,
            keeps_time: start.keeps_time,
            groups: groups.map(|(id, limit)| format::Group { id, limit: limit.into() }).collect(),
            placement: start.placement.map(Into::into),
            is_culled: start.is_culled,
            is_return: start.elapsed.is_some(),
            score: None,
        })
    }

    fn anchor(&self, anchor: Anchor, frame: u64) -> Option<format::Start> {
        let (Anchor::Elapsed(voice, frames) | Anchor::End(voice, frames)) = anchor;
        let leader = self.known(voice)?;
        Some(match anchor {
            Anchor::Elapsed(..) => {
                let position = (leader.first_position + frames as f64 * leader.first_pitch).max(0.0);
                format::Start::AtPosition { leader: leader.number, position, frame }
            }
            Anchor::End(..) => format::Start::AfterEnd { leader: leader.number, delay: frames as i64, frame },
        })
    }

    fn placing(
        &self,
        types::Placing { voice, placement, blocks, is_culled }: types::Placing,
    ) -> Option<format::Placing> {
        Some(format::Placing { play: self.known(voice)?.number, placement: placement.into(), blocks, is_culled })
    }

    fn action(&self, action: Action) -> Result<Option<format::Action>, NodeError> {
        let name = |slot: u32| self.nodes.name(slot);
        Ok(Some(match action {
            Action::SetParam { node, index, goal, glide } => {
                let (node, param) = self.nodes.param(node, index)?;
                format::Action::SetNode { node, param, value: goal, fade: glide.into() }
            }
            Action::Trigger { node, port, value } => {
                let (node, input) = self.nodes.event_input(node, port)?;
                format::Action::Trigger { node, input, value }
            }
            Action::Voice { voice, change } => {
                return self.known(voice).map(|known| self.change(known, change)).transpose();
            }
            Action::StopInput { slot, reason, glide } => {
                format::Action::StopInput { input: name(slot)?, reason: reason.into(), fade: glide.into() }
            }
            Action::MoveVoices { from, to } => format::Action::HandOver { from: name(from)?, to: name(to)? },
            Action::SetInputRules { slot, rules } => {
                let rules = format::Rules {
                    is_paused: rules.is_paused,
                    limit: rules.limit.map(Into::into),
                    parent: rules.parent.map(name).transpose()?,
                    reverb: rules.reverb.map(name).transpose()?,
                    bed: rules.bed.map(name).transpose()?,
                    feed: None,
                    speed: None,
                };
                format::Action::SetRules { input: name(slot)?, rules }
            }
            Action::LimitVoices(limit) => format::Action::LimitVoices(limit.into()),
        }))
    }

    fn change(&self, known: &KnownPlay, change: VoiceChange) -> Result<format::Action, NodeError> {
        let play = known.number;
        Ok(match change {
            VoiceChange::Set { index, goal, glide } => {
                let param = *self.banks[known.bank].params.get(index).ok_or(DAMAGED)?;
                let fade = glide.into();
                match [format::Level::Gain, format::Level::Pitch, format::Level::Pan].into_iter().nth(index) {
                    Some(level) => format::Action::SetLevel { play, level, value: goal, fade },
                    None => format::Action::SetVoice { play, voice: 0, param: param.into(), value: goal, fade },
                }
            }
            VoiceChange::Stop(glide) => {
                format::Action::Stop { play, reason: format::StopReason::Explicit, fade: glide.into() }
            }
            VoiceChange::Pause(glide) => format::Action::Pause { play, fade: glide.into() },
            VoiceChange::Resume(glide) => format::Action::Resume { play, fade: glide.into() },
            VoiceChange::Route(slot) => format::Action::Route { play, input: self.nodes.name(slot)? },
        })
    }
}
