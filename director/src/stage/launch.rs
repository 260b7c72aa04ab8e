//! Decides what a play comes to: its sound, its bus and its clips.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::{NodeId, Param};
use tonegraph_scheduler::{self as scheduler, Anchor, ControlError, RefuseReason};

use super::Stage;
use super::instance::{Instance, Levels, Subtitle};
use super::placing::Entrance;
use crate::SourceClass;
use crate::clips::State;
use crate::error::PITCHES;
use crate::play::Source;
use crate::sound::{Compiled, Role};
use crate::{EventKind, Media, Play, SoundError, SoundId, VoiceId};

/// What the music or the dialogue adds to a play.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cue {
    pub anchor: Option<Anchor>,
    /// The bus of a sound that names none.
    pub bus: Option<&'static str>,
}

/// What can be foreseen of a play.
#[derive(Clone, Copy)]
pub(crate) struct Launched {
    /// Until its last part ends, or for a loop until the end of its first pass.
    pub frames: u64,
    /// The length of each later pass.
    pub loop_frames: Option<u64>,
    pub pitch: f32,
    /// The voice that lasts longest, and how long after the play's start it starts.
    pub lead: (scheduler::VoiceId, u64),
}

impl Launched {
    /// An anchor this many frames after the play's start.
    pub fn anchor(&self, frames: u64) -> Option<Anchor> {
        frames.checked_sub(self.lead.1).map(|frames| Anchor::Elapsed(self.lead.0, frames))
    }
}

/// A part whose clip has been picked.
pub(super) struct Casting {
    pub part: usize,
    pub media: Media,
    pub name: Arc<str>,
    pub own: Levels,
}

/// What all the voices of a play share.
pub(super) struct Setting<'a> {
    pub id: VoiceId,
    pub play: &'a Play,
    pub sound: Option<(SoundId, &'a Compiled)>,
    pub input: NodeId,
    pub priority: i32,
    /// Neither the music nor the dialogue is waiting for it.
    pub is_on_its_own: bool,
}

impl Stage {
    /// A handle for a play that is yet to be launched.
    pub(crate) fn reserve(&mut self, play: &Play) -> VoiceId {
        let label = play.label.clone().unwrap_or_else(|| match &play.source {
            Source::Clip(clip) => clip.shared_name().clone(),
            Source::Push(source) => source.format.shared_name().clone(),
            Source::Named(name) => name.clone().into(),
            Source::Sound(id) => self.sounds.name(*id).into(),
        });
        self.plays += 1;
        let asked = Levels { gain_db: play.gain_db, pitch: play.pitch, pan: play.pan };
        let instance = Instance { number: self.plays - 1, clip: label.clone(), label, asked, ..Instance::default() };
        VoiceId { number: self.plays - 1, key: self.instances.insert(instance) }
    }

    /// Ends a play that has no voices.
    pub(crate) fn refuse(&mut self, voice: VoiceId, reason: RefuseReason, frame: u64) {
        if let Some(instance) = self.retire(voice.key) {
            self.journal.foretell(frame, EventKind::Refused { voice, sound: instance.label, reason });
        }
    }

    pub(crate) fn refuse_for(&mut self, voice: VoiceId, error: &SoundError) {
        let reason = match error {
            SoundError::Unknown { table: "sound", .. } => RefuseReason::UnknownSound,
            SoundError::MissingClip { .. } => RefuseReason::MissingClip,
            SoundError::NotLoaded { .. } => RefuseReason::NotLoaded,
            SoundError::Control(ControlError::Backlog) => RefuseReason::Backlog,
            _ => RefuseReason::Invalid,
        };
        self.refuse(voice, reason, self.time());
    }

    pub(crate) fn sound_of(&self, play: &Play) -> Result<Option<(SoundId, Arc<Compiled>)>, SoundError> {
        let (id, sound) = match &play.source {
            Source::Sound(id) => self.sounds.get(*id, self.level())?,
            Source::Named(name) => self.sounds.find(name, self.level())?,
            Source::Clip(_) | Source::Push(_) => return Ok(None),
        };
        Ok(Some((id, sound.clone())))
    }

    /// Starts a reserved play. Gives `None` if it has no voices, such as when its cooldown refuses it.
    pub(crate) fn launch(&mut self, id: VoiceId, play: &Play, cue: Cue) -> Result<Option<Launched>, SoundError> {
        self.controller.begin_group();
        let outcome = self.try_launch(id, play, cue);
        self.controller.end_group();
        outcome.inspect_err(|error| self.refuse_for(id, error))
    }

    fn try_launch(&mut self, id: VoiceId, play: &Play, cue: Cue) -> Result<Option<Launched>, SoundError> {
        self.controller.check_backlog()?;
        let (sound, frame) = (self.sound_of(play)?, play.frame.max(self.time()));
        let (sound_id, definition) =
            (sound.as_ref().map(|(id, _)| *id), sound.as_ref().map(|(_, sound)| &sound.definition));
        check_levels(&self.instances[id.key].label, self.instances[id.key].asked)?;
        self.attach(id, play)?;
        // A sound outlives a bus that is removed at run time.
        let usual =
            definition.and_then(|sound| sound.bus.as_deref()).or(cue.bus).filter(|bus| self.desk.mixer.has_bus(bus));
        let mut input = self.desk.input(play.bus.as_deref().or(usual), self.controller.graph())?;
        if matches!(cue.bus, Some("music" | "dialogue")) && input.class == SourceClass::World {
            input.class = SourceClass::Soundtrack;
        }
        let priority = play.priority.or(definition.and_then(|sound| sound.priority)).unwrap_or(input.priority);
        if let Some((sound_id, sound)) = sound_id.zip(definition).filter(|(_, sound)| sound.cooldown_ms > 0.0)
            && self.sounds.is_cooling(sound_id, frame, self.frames_ms(sound.cooldown_ms))
        {
            self.refuse(id, RefuseReason::Cooldown, frame);
            return Ok(None);
        }
        let setting = Setting {
            id,
            play,
            sound: sound.as_ref().map(|(id, sound)| (*id, &**sound)),
            input: play.input.unwrap_or(input.node),
            priority,
            is_on_its_own: cue.bus.is_none(),
        };
        // Starting partway means partway through the body.
        let cast = self.cast(&setting, |role| role == Role::Body || (role == Role::Start && play.start_s == 0.0))?;
        let instance = &mut self.instances[id.key];
        instance.input = match play.input {
            Some(own) => self.controller.graph().get(own).map(|(name, _)| Arc::new(name.to_string())),
            None => Some(input.node_name.clone()),
        };
        instance.clip = cast.first().map_or(instance.clip.clone(), |casting| casting.name.clone());
        let entrance = match cast.is_empty() {
            true => Entrance::Refused(RefuseReason::MissingClip),
            false => self.enter(&setting, &input, &cast, frame)?,
        };
        let launched = match entrance {
            Entrance::Now => self.start_voices(&setting, cast, frame, cue.anchor)?,
            Entrance::Asleep => {
                ControlError::check_seconds("start_s", play.start_s)?;
                self.instances[id.key].voices.extend(cast.iter().map(|casting| setting.part_voice(casting)));
                self.announce_sleep(id.key);
                None
            }
            Entrance::Refused(reason) => {
                self.refuse(id, reason, frame);
                return Ok(None);
            }
        };

        let fades_in = play.fade_in.is_some() || definition.is_some_and(|sound| sound.fade_in_ms.unwrap_or(0.0) > 0.0);
        let has_attack = play.start_s == 0.0 && !fades_in && launched.is_some_and(|one| one.loop_frames.is_none());
        if has_attack && setting.is_on_its_own && play.frame == 0 && self.cue_frame.is_none() {
            self.hold_for_ray(id.key);
        }
        let seconds = launched.map_or(0, |launched| launched.frames) as f64 / f64::from(self.sample_rate());
        let instance = &mut self.instances[id.key];
        instance.subtitle.iter_mut().for_each(|subtitle| subtitle.duration_s = seconds);
        let parts = sound.iter().flat_map(|(_, sound)| &sound.parts);
        if parts.clone().any(|part| !part.curves.is_empty()) {
            self.curved.insert(id.number, id.key);
        }
        if let Some((heard, launched)) =
            instance.heard().zip(launched).filter(|(_, launched)| launched.loop_frames.is_none())
        {
            heard.ends_at = frame + launched.frames;
            self.world.pace.stay_until(heard.ends_at);
        }
        instance.ending =
            parts.clone().any(|part| part.role == Role::End).then(|| Box::new(play.clone().priority(priority)));
        sound_id.into_iter().for_each(|sound_id| self.sounds.note_play(sound_id, frame));
        instance.sound = sound.map(|(_, sound)| sound);
        Ok(launched)
    }

    /// Plays a sound's `end` clip, as part of the play that is being stopped.
    pub(super) fn launch_ending(&mut self, id: VoiceId, frame: u64) -> Option<()> {
        let input = self.input_of(self.instances.get(id.key)?)?;
        let instance = &mut self.instances[id.key];
        let play = instance.ending.take()?;
        let sound = instance.sound.clone()?;
        instance.has_ending_begun = true;
        let play = Play { start_s: 0.0, fade_in: None, is_looping: false, loop_frames: None, ..*play };
        let sound = Some((self.sounds.id(&sound.definition.name).ok()?, &*sound));
        let setting =
            Setting { id, play: &play, sound, input, priority: play.priority.unwrap_or(0), is_on_its_own: true };
        let cast = self.cast(&setting, |role| role == Role::End).ok()?;
        self.start_voices(&setting, cast, frame, None).ok().map(drop)
    }

    fn cast(
        &mut self,
        setting: &Setting<'_>,
        is_wanted: impl Fn(Role) -> bool,
    ) -> Result<SmallVec<[Casting; 2]>, SoundError> {
        let mut cast = SmallVec::new();
        let Some((sound_id, sound)) = setting.sound else {
            if let Source::Clip(clip) | Source::Push(crate::PushSource { format: clip, .. }) = &setting.play.source {
                let (media, own) = (Media { clip: clip.clone(), stream: None }, Levels::default());
                cast.push(Casting { part: 0, media, name: clip.shared_name().clone(), own });
            }
            return Ok(cast);
        };
        self.index_world();
        let body = self.instances[setting.id.key].emitter.map(|emitter| &self.emitters[emitter]);
        let of_emitter = body.and_then(|body| body.extras.as_ref()).map_or(&[][..], |extras| &extras.tags);
        let position = body
            .filter(|body| body.is_placed)
            .map_or(self.world.listeners.heads[0].vantage(), |body| body.motion.position);
        let of_zone = if self.world.zones.is_empty() { &[][..] } else { &self.world.zones.at(position).tags };
        let tags = setting.play.context.iter().chain(of_emitter).chain(of_zone).chain(self.desk.mixer.tags());
        let (chance, definition) =
            (sound.jitter.pick(sound.seed, self.sounds.take_count(sound_id, 0)), &sound.definition);
        for (index, part) in sound.parts.iter().enumerate().filter(|(_, part)| is_wanted(part.role)) {
            let Some(choice) = part.choices.iter().find(|choice| choice.fits(&self.locale, tags.clone())) else {
                continue;
            };
            let (clip, name) = &choice.clips
                [choice.selector.pick(choice.seed, self.sounds.take_count(sound_id, choice.counter)).choice];
            let media = match self.clips.state(*clip) {
                State::Ready(media) => media.clone(),
                State::Failed(cause) => {
                    return Err(SoundError::MissingClip { sound: definition.name.clone(), cause: cause.clone() });
                }
                _ => return Err(SoundError::NotLoaded { sound: definition.name.clone(), clip: name.to_string() }),
            };
            let gain_db = definition.gain_db.unwrap_or_default().0 + part.gain_db + choice.gain_db + chance.gain_db;
            let own = Levels {
                gain_db,
                pitch: definition.pitch.unwrap_or(1.0) * part.pitch * chance.pitch,
                ..Levels::default()
            };
            cast.push(Casting { part: index, media, name: name.clone(), own });
            let subtitle = &mut self.instances[setting.id.key].subtitle;
            if part.role == Role::Body && subtitle.is_none() {
                *subtitle = sound
                    .subtitle(choice, &self.locale)
                    .map(|(text, speaker)| Box::new(Subtitle { text, speaker, duration_s: 0.0 }));
            }
        }
        Ok(cast)
    }
}

pub(super) fn check_levels(label: &str, Levels { gain_db, pitch, pan }: Levels) -> Result<(), SoundError> {
    let params =
        [Param::gain("gain_db", gain_db), Param::new("pitch", pitch, PITCHES), Param::new("pan", pan, -1.0..=1.0)];
    Ok(params
        .iter()
        .try_for_each(|param| param.check(if label.is_empty() { "voice" } else { label }, param.value()))?)
}
