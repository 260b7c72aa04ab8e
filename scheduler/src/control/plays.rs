//! Turns recipes into plays for the renderer, and remembers each until its slot is released.

use std::sync::Arc;

use basedrop::{Handle, Owned};
use rtrb::Consumer;
use slotmap::SlotMap;
use smallvec::SmallVec;
use tonegraph_graph::units::{db_to_amplitude, seconds_to_frames};

use tonegraph_graph::{Param, Playhead};

use super::outbox::Outbox;
use super::recipe::{PlayRecipe, VoiceRecipe, VoiceSource};
use crate::action::{Action, PlayChange};
use crate::error::ControlError;
use crate::feed::{Feed, Stream};
use crate::ids::PlayId;
use crate::message::Command;
use crate::rules::VoiceRole;
use crate::settings::Settings;
use crate::templates::Templates;
use crate::tween::Glide;
use crate::voices::{ClockGauge, LivePlay, PlaySpec, Span, Voice, VoiceSpec};

/// A push source has no length, so it plays as a loop of this one.
const ENDLESS_FRAMES: usize = 1 << 30;

pub(super) const MOST_SPARE_PLAYS: usize = 256;

struct SentPlay {
    voices: SmallVec<[SentVoice; 1]>,
    clock: Arc<ClockGauge>,
}

struct SentVoice {
    template: usize,
    /// What a seek must open again.
    stream: Option<Box<(Arc<dyn Stream>, Span)>>,
}

pub(super) struct SentPlays {
    plays: SlotMap<PlayId, SentPlay>,
    /// How many the renderer has room for.
    capacity: usize,
    ended: Consumer<Owned<LivePlay>>,
    /// The memory of plays that have ended, for later ones.
    spare: Vec<Owned<LivePlay>>,
    collector: Handle,
}

impl SentPlays {
    pub fn new(ended: Consumer<Owned<LivePlay>>, collector: Handle) -> Self {
        Self { plays: SlotMap::with_key(), capacity: 0, ended, spare: Vec::new(), collector }
    }

    pub fn contains(&self, play: PlayId) -> bool {
        self.plays.contains_key(play)
    }

    pub fn release(&mut self, play: PlayId) {
        self.plays.remove(play);
    }

    /// Takes back the memory of the plays that have been released. What would take time to free goes to the collector.
    pub fn take_spares(&mut self) {
        while self.ended.peek().is_ok_and(|play| !self.plays.contains_key(play.id()))
            && let Ok(mut play) = self.ended.pop()
        {
            if self.spare.len() < MOST_SPARE_PLAYS && play.clear_if_quick() {
                play.gauge().reset();
                self.spare.push(play);
            }
        }
    }

    pub fn position(&self, play: PlayId, frame: u64) -> Option<f64> {
        self.plays.get(play)?.clock.position_at(frame)
    }

    /// Checks a recipe, and sends its play into the voice input with the slot `destination`.
    pub fn send(
        &mut self,
        recipe: &mut PlayRecipe<'_>,
        destination: u32,
        settings: &Settings,
        templates: &Templates,
        outbox: &mut Outbox,
    ) -> Result<PlayId, ControlError> {
        let spec = PlaySpec {
            start: recipe.start,
            position: recipe.position,
            destination,
            levels: [db_to_amplitude(recipe.gain_db), recipe.pitch, recipe.pan, recipe.sound_pitch],
            fade_in: recipe.fade_in.map(|tween| tween.glide(settings)).transpose()?,
            priority: recipe.priority,
            keeps_time: recipe.keeps_time,
            groups: recipe.groups,
            placement: recipe.placement,
            is_culled: recipe.is_culled,
            is_return: recipe.is_return,
        };
        // Nothing may fail once the play has its slot.
        for voice in &recipe.voices {
            check_voice(voice, recipe, templates)?;
        }

        let spare = self.spare.pop();
        let clock = spare.as_ref().map_or_else(Arc::default, |spare| spare.gauge().clone());
        let id = self.plays.insert(SentPlay { voices: SmallVec::new(), clock: clock.clone() });
        if id.slot() >= self.capacity {
            self.capacity = (2 * self.capacity).max(2 * settings.max_voices).max(64);
            outbox.push_growth(Command::grow_plays(self.capacity));
        }
        if let Some(recorder) = &mut outbox.recorder {
            recorder.note_play(id, &spec);
        }
        let mut play = match spare {
            Some(mut spare) => {
                *spare = LivePlay::new(id, &spec, clock);
                spare
            }
            None => Owned::new(&self.collector, LivePlay::new(id, &spec, clock)),
        };
        let mut lead_in_end = 0.0;
        for index in 0..recipe.voices.len() {
            let template = template_of(&recipe.voices[index], templates)?;
            let voice_spec = voice_spec(&recipe.voices[index], template, recipe, lead_in_end, settings, templates)?;
            if voice_spec.role == VoiceRole::LeadIn {
                lead_in_end = voice_spec.span.end();
            }
            let is_ending = voice_spec.role == VoiceRole::Ending;
            let mut sent = SentVoice { template, stream: None };
            let mut feed = match std::mem::replace(&mut recipe.voices[index].source, VoiceSource::Clip) {
                VoiceSource::Clip => None,
                VoiceSource::Live(feed) => Some(*feed),
                VoiceSource::Stream(stream) if is_ending => Some(open(&stream, &voice_spec.span, 0.0)),
                VoiceSource::Stream(stream) => {
                    let feed = open(&stream, &voice_spec.span, spec.position);
                    sent.stream = Some(Box::new((stream, voice_spec.span)));
                    Some(feed)
                }
            };
            if let Some(recorder) = &mut outbox.recorder {
                recorder.note_voice(&voice_spec, feed.as_mut(), templates.name(template), templates.params(template));
            }
            self.plays[id].voices.push(sent);
            play.add_voice(Voice::new(voice_spec, feed.map(|feed| Owned::new(&self.collector, feed))));
        }
        outbox.push(Command::Play(id, Some(play)));
        Ok(id)
    }

    pub fn seek(&self, play: PlayId, position: f64, outbox: &mut Outbox) {
        let Some(sent) = self.plays.get(play) else { return };
        let reopen = |voice: &SentVoice| voice.stream.as_deref().map(|(stream, span)| open(stream, span, position));
        let mut feeds: Vec<Option<Feed>> = Vec::new();
        if sent.voices.iter().any(|voice| voice.stream.is_some()) {
            feeds.extend(sent.voices.iter().map(reopen));
        }
        if let Some(recorder) = &mut outbox.recorder {
            recorder.note_seek(&mut feeds);
        }
        let feeds = feeds.into_iter().map(|feed| Some(Owned::new(&self.collector, feed?))).collect();
        outbox.push(Command::Seek { play, position, feeds });
    }

    /// The action that sets a parameter of one voice, unless its play has ended. Errors call the play `label`.
    pub fn setting(
        &self,
        play: PlayId,
        voice: usize,
        setting: VoiceSetting<'_>,
        templates: &Templates,
    ) -> Result<Option<Action>, ControlError> {
        let Some(sent) = self.plays.get(play).and_then(|play| play.voices.get(voice)) else { return Ok(None) };
        let (index, goal) = templates.resolve(sent.template, setting.label, setting.param, setting.value)?;
        Ok(Some(Action::Play { play, change: PlayChange::SetVoice { voice, index, goal, glide: setting.glide } }))
    }
}

pub(super) struct VoiceSetting<'a> {
    pub label: &'a str,
    pub param: &'a str,
    pub value: f32,
    pub glide: Glide,
}

fn template_of(voice: &VoiceRecipe<'_>, templates: &Templates) -> Result<usize, ControlError> {
    voice.template.map_or(Ok(0), |name| templates.find(name))
}

fn check_voice(voice: &VoiceRecipe<'_>, play: &PlayRecipe<'_>, templates: &Templates) -> Result<(), ControlError> {
    let template = template_of(voice, templates)?;
    for (name, value) in play.effect_params {
        templates.resolve(template, play.label, name, *value)?;
    }
    Ok(())
}

/// `lead_in_end` is the position from which its delay counts.
fn voice_spec(
    voice: &VoiceRecipe<'_>,
    template: usize,
    play: &PlayRecipe<'_>,
    lead_in_end: f64,
    settings: &Settings,
    templates: &Templates,
) -> Result<VoiceSpec, ControlError> {
    let mut params = SmallVec::new();
    let built_in = [voice.gain_db, voice.pitch, voice.pan];
    for (index, param) in templates.params(template).iter().enumerate() {
        params.push(Param::to_rendered(param, built_in.get(index).copied().unwrap_or(param.value())));
    }
    // A template of the program's own may have no filter.
    if let Some(Ok((index, value))) = voice.cutoff_hz.map(|hz| templates.resolve(template, "", "cutoff_hz", hz)) {
        params[index] = value;
    }
    for (name, value) in play.effect_params {
        let (index, value) = templates.resolve(template, play.label, name, *value)?;
        params[index] = value;
    }

    let mut playhead = match &voice.source {
        VoiceSource::Clip => Playhead::new(voice.clip.frames(), voice.repeat.clone()),
        VoiceSource::Stream(stream) => Playhead::new(stream.frames(), voice.repeat.clone()),
        VoiceSource::Live(_) => Playhead::new(ENDLESS_FRAMES, Some(0..ENDLESS_FRAMES)),
    };
    // The speed follows from the playhead's rounded step, so that the timeline and the playhead never drift apart.
    let pitch = play.pitch * play.sound_pitch;
    playhead.set_pitch(voice.pitch * pitch, voice.clip.sample_rate(), settings.sample_rate);
    let speed = playhead.step() as f64 / Playhead::ONE as f64 / f64::from(pitch);
    let offset = match voice.role {
        VoiceRole::Body => lead_in_end + seconds_to_frames(voice.delay_s, settings.sample_rate) as f64,
        VoiceRole::LeadIn | VoiceRole::Ending => 0.0,
    };
    Ok(VoiceSpec {
        role: voice.role,
        span: Span { offset, speed, playhead },
        clip: voice.clip.clone(),
        bank: templates.bank(template),
        params,
        ambisonic: voice.ambisonic,
    })
}

/// A feed from where a position lies in a stream, or from its start if the timeline has yet to reach that.
fn open(stream: &Arc<dyn Stream>, span: &Span, position: f64) -> Feed {
    let place = span.locate(position).max(0);
    let mut playhead = span.playhead;
    playhead.move_to(place);
    let mut feed = stream.clone().open(playhead.frame() as usize, playhead.repeat());
    feed.first_frame = (place >> 32) as i64;
    feed
}
