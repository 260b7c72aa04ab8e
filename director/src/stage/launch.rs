//! Turns a play into voices.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::VoiceLimit;
use tonegraph_graph::{NodeId, Param, Playhead, random};
use tonegraph_scheduler::{self as scheduler, Anchor, GroupLimit, RefuseReason};

use super::instance::{Instance, Levels, PartVoice, Streaming, Subtitle};
use super::{FILTERED, Stage, fade};
use crate::clips::State;
use crate::error::PITCHES;
use crate::play::Source;
use crate::sound::{Compiled, Part, Role};
use crate::{DirectorError, EventKind, Media, Play, SoundId, VoiceId};

/// A push source has no length, so it plays as a loop of this one.
const ENDLESS_FRAMES: usize = 1 << 30;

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
struct Casting {
    part: usize,
    media: Media,
    name: Arc<str>,
    own: Levels,
}

/// What all the voices of a play share.
struct Setting<'a> {
    id: VoiceId,
    play: &'a Play,
    sound: Option<(SoundId, &'a Compiled)>,
    input: NodeId,
    priority: i32,
}

impl Stage {
    /// A handle for a play that is yet to be launched.
    pub(crate) fn reserve(&mut self, play: &Play) -> VoiceId {
        let label = play.label.clone().unwrap_or_else(|| match &play.source {
            Source::Clip(clip) => clip.name().clone(),
            Source::Push(source) => source.format.name().clone(),
            Source::Named(name) => name.clone().into(),
            Source::Sound(id) => self.sounds.name(*id).into(),
        });
        self.plays += 1;
        let asked = Levels { gain_db: play.gain_db, pitch: play.pitch, pan: play.pan, cutoff_hz: None };
        let instance = Instance { number: self.plays - 1, clip: label.clone(), label, asked, ..Instance::default() };
        VoiceId { number: self.plays - 1, key: self.instances.insert(instance) }
    }

    /// Ends a play that has no voices.
    pub(crate) fn refuse(&mut self, voice: VoiceId, reason: RefuseReason, frame: u64) {
        if let Some(instance) = self.retire(voice.key) {
            self.journal.foretell(frame, EventKind::Refused { voice, sound: instance.label, reason });
        }
    }

    pub(crate) fn refuse_for(&mut self, voice: VoiceId, error: &DirectorError) {
        let reason = match error {
            DirectorError::Unknown { table: "sound", .. } => RefuseReason::UnknownSound,
            DirectorError::MissingClip { .. } => RefuseReason::MissingClip,
            DirectorError::NotLoaded { .. } => RefuseReason::NotLoaded,
            _ => RefuseReason::Invalid,
        };
        self.refuse(voice, reason, self.time());
    }

    pub(crate) fn sound_of(&self, play: &Play) -> Result<Option<(SoundId, Arc<Compiled>)>, DirectorError> {
        let (id, sound) = match &play.source {
            Source::Sound(id) => self.sounds.get(*id, self.level())?,
            Source::Named(name) => self.sounds.find(name, self.level())?,
            Source::Clip(_) | Source::Push(_) => return Ok(None),
        };
        Ok(Some((id, sound.clone())))
    }

    /// Starts a reserved play. Gives `None` if it was refused for its cooldown, or has nothing for this context.
    pub(crate) fn launch(&mut self, id: VoiceId, play: &Play, cue: Cue) -> Result<Option<Launched>, DirectorError> {
        self.controller.begin_group();
        let outcome = self.try_launch(id, play, cue);
        self.controller.end_group();
        outcome.inspect_err(|error| self.refuse_for(id, error))
    }

    fn try_launch(&mut self, id: VoiceId, play: &Play, cue: Cue) -> Result<Option<Launched>, DirectorError> {
        let (sound, frame) = (self.sound_of(play)?, play.frame.max(self.time()));
        let (sound_id, definition) =
            (sound.as_ref().map(|(id, _)| *id), sound.as_ref().map(|(_, sound)| &sound.definition));
        check_levels(&self.instances[id.key].label, self.instances[id.key].asked)?;
        let emitter =
            play.emitter.map(|emitter| self.emitters.get(emitter).ok_or(DirectorError::StaleEmitter)).transpose()?;
        let emitter_number = emitter.map_or(0, |emitter| emitter.number);
        // A sound outlives a bus that is removed at run time.
        let usual =
            definition.and_then(|sound| sound.bus.as_deref()).or(cue.bus).filter(|bus| self.desk.mixer.has_bus(bus));
        let (input, usual_priority) = self.desk.input(play.bus.as_deref().or(usual), self.controller.graph())?;
        let priority = play.priority.or(definition.and_then(|sound| sound.priority)).unwrap_or(usual_priority);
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
            input: play.input.unwrap_or(input),
            priority,
        };
        // Starting partway means partway through the body.
        let cast = self.cast(&setting, |role| role == Role::Body || (role == Role::Start && play.start_s == 0.0))?;
        let instance = &mut self.instances[id.key];
        (instance.emitter, instance.input) = (play.emitter, Some(setting.input));
        instance.clip = cast.first().map_or(instance.clip.clone(), |casting| casting.name.clone());
        let Some(launched) = self.start_voices(&setting, cast, frame, cue.anchor)? else {
            self.refuse(id, RefuseReason::MissingClip, frame);
            return Ok(None);
        };

        let seconds = launched.frames as f64 / f64::from(self.sample_rate());
        let instance = &mut self.instances[id.key];
        instance.subtitle.iter_mut().for_each(|subtitle| subtitle.duration_s = seconds);
        let parts = sound.iter().flat_map(|(_, sound)| &sound.parts);
        if emitter_number > 0 || parts.clone().any(|part| !part.curves.is_empty()) {
            self.attached.insert(*instance.attachment.insert((emitter_number, id.number)), id.key);
        }
        instance.ending =
            parts.clone().any(|part| part.role == Role::End).then(|| Box::new(play.clone().priority(priority)));
        sound_id.into_iter().for_each(|sound_id| self.sounds.note_play(sound_id, frame));
        instance.sound = sound.map(|(_, sound)| sound);
        Ok(Some(launched))
    }

    /// Plays a sound's `end` clip, as part of the play that is being stopped.
    pub(super) fn launch_ending(&mut self, id: VoiceId, frame: u64) -> Option<()> {
        let instance = self.instances.get_mut(id.key)?;
        let (play, sound, input) = (instance.ending.take()?, instance.sound.clone()?, instance.input?);
        instance.has_ending_begun = true;
        let play = Play { start_s: 0.0, fade_in: None, is_looping: false, loop_frames: None, ..*play };
        let sound = Some((self.sounds.id(&sound.definition.name).ok()?, &*sound));
        let setting = Setting { id, play: &play, sound, input, priority: play.priority.unwrap_or(0) };
        let cast = self.cast(&setting, |role| role == Role::End).ok()?;
        self.start_voices(&setting, cast, frame, None).ok().map(drop)
    }

    fn cast(
        &mut self,
        setting: &Setting<'_>,
        is_wanted: impl Fn(Role) -> bool,
    ) -> Result<SmallVec<[Casting; 2]>, DirectorError> {
        let mut cast = SmallVec::new();
        let Some((sound_id, sound)) = setting.sound else {
            if let Source::Clip(clip) | Source::Push(crate::PushSource { format: clip, .. }) = &setting.play.source {
                let (media, own) = (Media { clip: clip.clone(), stream: None }, Levels::default());
                cast.push(Casting { part: 0, media, name: clip.name().clone(), own });
            }
            return Ok(cast);
        };
        let of_emitter = setting
            .play
            .emitter
            .and_then(|emitter| self.emitters.get(emitter))
            .map_or(&[][..], |emitter| &emitter.tags);
        let tags = setting.play.context.iter().chain(of_emitter).chain(self.desk.mixer.tags());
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
                    return Err(DirectorError::MissingClip { sound: definition.name.clone(), cause: cause.clone() });
                }
                _ => return Err(DirectorError::NotLoaded { sound: definition.name.clone(), clip: name.to_string() }),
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

    fn start_voices(
        &mut self,
        setting: &Setting<'_>,
        cast: SmallVec<[Casting; 2]>,
        frame: u64,
        anchor: Option<Anchor>,
    ) -> Result<Option<Launched>, DirectorError> {
        let (mut longest, mut opening, mut first) = (None::<Launched>, None::<Launched>, None::<Launched>);
        for casting in cast {
            let part = setting.sound.map(|(_, sound)| &sound.parts[casting.part]);
            let delay = part.map_or(0, |part| if part.delay_ms > 0.0 { self.frames_ms(part.delay_ms) } else { 0 });
            let (offset, anchor) = match (opening, first) {
                (Some(opening), _) => (opening.frames + delay, Some(Anchor::End(opening.lead.0, delay))),
                (None, Some(first)) if delay > 0 => (delay, first.anchor(delay)),
                _ => (delay, anchor.filter(|_| delay == 0)),
            };
            let mut launched = self.start_voice(setting, casting, (frame + offset, anchor), opening.is_none())?;
            (launched.frames, launched.lead.1) = (launched.frames + offset, offset);
            opening = opening.or(part.filter(|part| part.role == Role::Start).map(|_| launched));
            first.get_or_insert(launched);
            longest = longest
                .into_iter()
                .chain([launched])
                .max_by_key(|launched| (launched.loop_frames.is_some(), launched.frames));
        }
        Ok(longest)
    }

    fn start_voice(
        &mut self,
        setting: &Setting<'_>,
        casting: Casting,
        (frame, anchor): (u64, Option<Anchor>),
        may_fade_in: bool,
    ) -> Result<Launched, DirectorError> {
        let (Setting { id, play, sound, .. }, Casting { media, own, .. }) = (setting, &casting);
        let part: Option<&Part> = sound.map(|(_, sound)| &sound.parts[casting.part]);
        let curves = part.map_or(&[][..], |part| &part.curves);
        let levels = own.total(self.instances[id.key].asked, curves, |name| self.value_of(name, play.emitter));
        let is_body = part.is_none_or(|part| part.role == Role::Body);
        let is_looping = (play.is_looping && is_body) || part.is_some_and(|part| part.is_looping);
        let (mut frames, mut repeat) = (
            media.frames(),
            play.loop_frames.clone().filter(|_| is_body).or_else(|| is_looping.then(|| media.loop_frames())),
        );
        let (clip_rate, mut feed) = (media.clip.sample_rate(), None);
        if let Source::Push(source) = &play.source {
            (frames, repeat, feed) = (ENDLESS_FRAMES, Some(0..ENDLESS_FRAMES), Some(source.take_feed()?));
        }
        let mut playhead = Playhead::new(frames, repeat.clone());
        playhead.seek(seconds_to_frames(play.start_s, clip_rate));
        playhead.set_pitch(levels.pitch, clip_rate, self.sample_rate());
        let streaming = media
            .stream
            .clone()
            .map(|stream| Box::new(Streaming { stream, sample_rate: clip_rate, repeat: repeat.clone() }));
        feed = feed.or_else(|| streaming.as_ref().map(|streaming| streaming.open(play.start_s)));

        let cutoff = levels.cutoff_hz.filter(|_| play.template.is_none()).map(|hz| ("cutoff_hz", hz));
        let params: SmallVec<[_; 4]> =
            play.params.iter().map(|(name, value)| (&**name, *value)).chain(cutoff).collect();
        let fade_in_ms = sound
            .and_then(|(_, sound)| sound.definition.fade_in_ms)
            .filter(|&ms| ms > 0.0 && part.is_some_and(|part| part.role != Role::End));
        let groups = self.groups_of(setting, casting.part);
        let voice = self.controller.play(scheduler::Play {
            clip: media.clip.clone(),
            feed: feed.map(|feed| (feed, frames)),
            label: &self.instances[id.key].label,
            input: setting.input,
            template: play.template.as_deref().or(cutoff.map(|_| FILTERED)),
            built_in: [levels.gain_db, levels.pitch, levels.pan],
            params: &params,
            start_s: play.start_s,
            repeat,
            priority: setting.priority,
            frame,
            anchor,
            fade_in: play.fade_in.or(fade_in_ms.map(|ms| fade(Some(ms)))).filter(|_| may_fade_in),
            groups,
        })?;
        self.owners.resize(self.owners.len().max(voice.slot() + 1), id.key);
        self.owners[voice.slot()] = id.key;
        let is_looping = playhead.is_looping();
        self.instances[id.key].voices.push(PartVoice {
            voice,
            part: casting.part,
            own: *own,
            is_looping,
            stream: streaming,
        });
        Ok(Launched {
            frames: playhead.frames_left(),
            loop_frames: playhead.pass_frames(),
            pitch: levels.pitch,
            lead: (voice, 0),
        })
    }

    /// Each part of a sound is limited apart from the others, which comes to a limit on whole plays.
    fn groups_of(&self, Setting { play, sound, .. }: &Setting<'_>, part: usize) -> [Option<GroupLimit>; 3] {
        let emitter = play.emitter.and_then(|emitter| self.emitters.get(emitter));
        let limit = |voices: Option<usize>, stealing, scope: [u64; 2]| {
            voices.map(|voices| GroupLimit {
                group: random::nth(random::nth(0, scope[0]), scope[1]),
                limit: VoiceLimit { voices, stealing },
            })
        };
        let of_sound = |voices: fn(&crate::Sound) -> Option<usize>, emitter: u64| {
            let (id, Compiled { definition, .. }) = (*sound)?;
            limit(voices(definition), definition.stealing, [((id.0 as u64 + 1) << 16) + part as u64, emitter])
        };
        [
            of_sound(|sound| sound.max_instances, 0),
            emitter.and_then(|emitter| of_sound(|sound| sound.max_per_emitter, emitter.number)),
            emitter.and_then(|emitter| limit(emitter.max_voices, emitter.stealing, [0, emitter.number])),
        ]
    }
}

impl Streaming {
    pub(super) fn open(&self, position_s: f64) -> scheduler::Feed {
        let mut playhead = Playhead::new(self.stream.frames(), self.repeat.clone());
        playhead.seek(seconds_to_frames(position_s, self.sample_rate));
        self.stream.clone().open((playhead.position() >> 32) as usize, playhead.repeat())
    }
}

pub(super) fn check_levels(label: &str, Levels { gain_db, pitch, pan, .. }: Levels) -> Result<(), DirectorError> {
    let params =
        [Param::gain("gain_db", gain_db), Param::new("pitch", pitch, PITCHES), Param::new("pan", pan, -1.0..=1.0)];
    Ok(params
        .iter()
        .try_for_each(|param| param.check(if label.is_empty() { "a voice" } else { label }, param.value()))?)
}
