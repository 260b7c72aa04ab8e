//! Starts a voice for each part of a play, and works out when each will end.

use smallvec::SmallVec;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_graph::voice::VoiceLimit;
use tonegraph_graph::{Playhead, random};
use tonegraph_scheduler::{self as scheduler, Anchor, GroupLimit};

use super::instance::{PartVoice, Streaming};
use super::launch::{Casting, Setting};
use super::{FILTERED, Launched, Stage, fade};
use crate::SoundError;
use crate::play::{InstanceKey, Source};
use crate::sound::{Compiled, Part, Role};

/// A push source has no length, so it plays as a loop of this one.
const ENDLESS_FRAMES: usize = 1 << 30;

impl Stage {
    pub(super) fn start_voices(
        &mut self,
        setting: &Setting<'_>,
        cast: SmallVec<[Casting; 2]>,
        frame: u64,
        anchor: Option<Anchor>,
    ) -> Result<Option<Launched>, SoundError> {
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
    ) -> Result<Launched, SoundError> {
        let (Setting { id, play, sound, .. }, Casting { media, own, .. }) = (setting, &casting);
        let part: Option<&Part> = sound.map(|(_, sound)| &sound.parts[casting.part]);
        let curves = part.map_or(&[][..], |part| &part.curves);
        let levels = own.total(self.instances[id.key].asked, curves, |name| self.value_of(name, play.emitter));
        let (mut playhead, clip_rate) = (setting.playhead(&casting), media.clip.sample_rate());
        playhead.set_pitch(levels.pitch, clip_rate, self.sample_rate());
        let mut part_voice = setting.part_voice(&casting);
        let feed = match &play.source {
            Source::Push(source) => Some((source.take_feed()?, ENDLESS_FRAMES)),
            _ => part_voice.stream.as_ref().map(|streaming| (streaming.open_at(&playhead), media.frames())),
        };

        let cutoff = levels.cutoff_hz.filter(|_| play.template.is_none()).map(|hz| ("cutoff_hz", hz));
        let params: SmallVec<[_; 4]> =
            play.params.iter().map(|(name, value)| (&**name, *value)).chain(cutoff).collect();
        let fade_in_ms = sound
            .and_then(|(_, sound)| sound.definition.fade_in_ms)
            .filter(|&ms| ms > 0.0 && part.is_some_and(|part| part.role != Role::End));
        let groups = self.groups_of(setting, casting.part);
        let voice = self.controller.play(scheduler::Play {
            clip: media.clip.clone(),
            feed,
            label: &self.instances[id.key].label,
            input: setting.input,
            template: play.template.as_deref().or(cutoff.map(|_| FILTERED)),
            built_in: [levels.gain_db, levels.pitch, levels.pan],
            params: &params,
            start_s: play.start_s,
            repeat: playhead.repeat(),
            priority: setting.priority,
            keeps_time: play.keeps_time,
            frame,
            anchor,
            fade_in: play.fade_in.or(fade_in_ms.map(|ms| fade(Some(ms)))).filter(|_| may_fade_in),
            groups,
            placement: self.placement_of(id.key),
            ambisonic: casting.ambisonic(self.shape_of(setting)?),
            elapsed: None,
            is_culled: self.is_culled(id.key),
        })?;
        self.own(voice, id.key);
        part_voice.voice = Some(voice);
        self.instances[id.key].voices.push(part_voice);
        Ok(Launched {
            frames: playhead.frames_left(),
            loop_frames: playhead.pass_frames(),
            pitch: levels.pitch,
            lead: (voice, 0),
        })
    }

    /// Notes whose voice this is.
    pub(super) fn own(&mut self, voice: scheduler::VoiceId, key: InstanceKey) {
        self.owners.resize(self.owners.len().max(voice.slot() + 1), key);
        self.owners[voice.slot()] = key;
    }

    /// Each part of a sound is limited apart from the others, which comes to a limit on whole plays.
    pub(super) fn groups_of(&self, Setting { play, sound, .. }: &Setting<'_>, part: usize) -> [Option<GroupLimit>; 3] {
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
            emitter.and_then(|body| {
                body.extras.as_ref().and_then(|own| limit(own.max_voices, own.stealing, [0, body.number]))
            }),
        ]
    }
}

impl Setting<'_> {
    /// Where a part starts, and what of it repeats.
    pub(super) fn playhead(&self, Casting { part, media, .. }: &Casting) -> Playhead {
        let (play, part) = (self.play, self.sound.map(|(_, sound)| &sound.parts[*part]));
        let is_body = part.is_none_or(|part| part.role == Role::Body);
        let is_looping = (play.is_looping && is_body) || part.is_some_and(|part| part.is_looping);
        let repeat = play.loop_frames.clone().filter(|_| is_body).or_else(|| is_looping.then(|| media.loop_frames()));
        let mut playhead = match play.source {
            Source::Push(_) => Playhead::new(ENDLESS_FRAMES, Some(0..ENDLESS_FRAMES)),
            _ => Playhead::new(media.frames(), repeat),
        };
        playhead.seek(seconds_to_frames(play.start_s, media.clip.sample_rate()));
        playhead
    }

    /// What is kept of a part, before it has a voice.
    pub(super) fn part_voice(&self, casting @ Casting { media, own, .. }: &Casting) -> PartVoice {
        let (playhead, sample_rate) = (self.playhead(casting), media.clip.sample_rate());
        PartVoice {
            voice: None,
            part: casting.part as u32,
            own: *own,
            clip: media.clip.clone(),
            start: (playhead.position() >> 32) as u32,
            repeat: playhead.repeat().map_or(0..0, |repeat| repeat.start as u32..repeat.end as u32),
            stream: media
                .stream
                .clone()
                .map(|stream| Box::new(Streaming { stream, sample_rate, repeat: playhead.repeat() })),
        }
    }
}

impl Streaming {
    pub(super) fn open(&self, position_s: f64) -> scheduler::Feed {
        let mut playhead = Playhead::new(self.stream.frames(), self.repeat.clone());
        playhead.seek(seconds_to_frames(position_s, self.sample_rate));
        self.open_at(&playhead)
    }

    pub(super) fn open_at(&self, playhead: &Playhead) -> scheduler::Feed {
        self.stream.clone().open((playhead.position() >> 32) as usize, playhead.repeat())
    }
}
