//! The one recipe from which a play is started, woken and reloaded.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::units::{db_to_amplitude, seconds_to_frames};
use tonegraph_graph::voice::{Ambisonic, Stealing, VoiceLimit};
use tonegraph_graph::{NodeId, random};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{
    Feed, GROUPS_PER_PLAY, GroupLimit, PlayRecipe, Start, Tween, VoiceRecipe, VoiceRole, VoiceSource,
};

use super::graph_values::CUTOFF;
use super::{Context, PlayRecord, Purpose};
use crate::error::{PITCHES, SoundError};
use crate::ids::PlayKey;
use crate::library::{CurveValues, Library, Pick, SpatialKeys, ambisonic_of};
use crate::world::World;

/// The voice template of sounds that have a curve for `cutoff_hz`.
pub const FILTERED: &str = "filtered";

/// How a play comes to be sent.
pub(super) struct Launch {
    pub start: Start,
    pub position: f64,
    pub fade_in: Option<Tween>,
    /// It has begun already.
    pub is_return: bool,
    /// A push source's samples.
    pub feed: Option<Box<Feed>>,
    /// Its voice input, if that has just been looked up.
    pub input: Option<NodeId>,
}

impl Launch {
    /// That of a play that carries on from a position.
    pub fn returning(start: Start, position: f64) -> Self {
        Self { start, position, fade_in: None, is_return: true, feed: None, input: None }
    }
}

/// Sends a play to the renderer, as its record, its sound and its parameters now have it.
pub(super) fn send(key: PlayKey, mut launch: Launch, context: &mut Context<'_>) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let values = Values { record, library: context.library, world: context.world };
    let options = record.options.as_deref();
    let spatial_keys = values.spatial_keys()?;
    let mut voice = |pick| {
        let levels = values.of_voice(pick);
        let graph = record.graph(pick);
        let cutoff_hz = levels.cutoff_hz.filter(|_| !graph.is_some_and(|graph| graph.has_key(CUTOFF)));
        VoiceRecipe {
            role: record.role(pick),
            delay_s: record.part(pick).map_or(0.0, |part| f64::from(part.delay_ms) / 1000.0),
            clip: pick.media.clip.clone(),
            source: match (launch.feed.take(), &pick.media.stream) {
                (Some(feed), _) => VoiceSource::Live(feed),
                (None, Some(stream)) => VoiceSource::Stream(stream.clone()),
                (None, None) if pick.is_source() => VoiceSource::Generated { frames: pick.frames() },
                (None, None) => VoiceSource::Clip,
            },
            repeat: record.repeat(pick),
            template: options.and_then(|options| options.template.as_deref()).or(cutoff_hz.map(|_| FILTERED)),
            gain_db: levels.gain_db,
            pitch: levels.pitch,
            pan: levels.pan,
            cutoff_hz,
            graph: graph.map(|graph| Box::new(values.graph_recipe(pick, graph))),
            ambisonic: values.ambisonic(pick, spatial_keys),
        }
    };

    let (placement, is_culled) = context.world.placement(key, record.class);
    let input = match launch.input {
        Some(input) => input,
        None => context.controller.graph().id(record.input.as_deref().map_or("", String::as_str))?,
    };
    let mut recipe = PlayRecipe {
        label: &record.label,
        voices: SmallVec::new(),
        input,
        start: launch.start,
        position: launch.position,
        is_return: launch.is_return,
        gain_db: record.asked.gain_db,
        pitch: record.asked.pitch,
        pan: record.asked.pan,
        sound_pitch: values.sound_pitch(),
        tempo: record.tempo(),
        effect_params: options.map_or(&[], |options| &options.effect_params),
        fade_in: launch.fade_in,
        priority: record.priority,
        keeps_time: record.purpose == Purpose::Track,
        groups: values.groups(),
        placement,
        is_culled,
    };
    for pick in &record.picks {
        recipe.voices.push(voice(pick));
    }
    let sent = context.controller.plays().play(&mut recipe)?;
    drop(recipe);
    context.plays.set_sent(key, sent);
    Ok(())
}

/// Works out what a play's sound and its game parameters come to.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub record: &'a PlayRecord,
    pub library: &'a Library,
    pub world: &'a World,
}

/// How long a play's timeline is, as positions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Length {
    /// To the end of its last voice, or of the first pass of its longest loop.
    pub end: f64,
    /// That of each later pass.
    pub pass: Option<f64>,
}

impl<'a> Values<'a> {
    pub fn of(key: PlayKey, context: &'a Context<'_>) -> Self {
        Self { record: &context.plays[key], library: context.library, world: context.world }
    }

    /// The emitter's own value, or else the global one.
    pub(super) fn parameter(self, name: &Name) -> f32 {
        let extras = self.world.emitters.get(self.record.emitter).and_then(|emitter| emitter.extras.as_ref());
        extras
            .and_then(|extras| extras.parameters.get(name).copied())
            .unwrap_or_else(|| self.library.parameters.value_of(name))
    }

    /// The pitch of the whole timeline, apart from what the program asks for.
    pub fn sound_pitch(self) -> f32 {
        let Some(sound) = &self.record.sound else { return 1.0 };
        let curves = CurveValues::of(&sound.pitch_curves, |name| self.parameter(name));
        in_pitch_range(sound.definition.pitch.unwrap_or(1.0) * self.record.chance_pitch * curves.pitch)
    }

    /// Positions for each frame.
    pub fn rate(self) -> f64 {
        f64::from(self.record.asked.pitch * self.sound_pitch() * self.record.tempo())
    }

    /// A voice's gain from its sound, its layer, its variant and chance.
    pub fn own_db(self, pick: &Pick) -> f32 {
        let Some((sound, part)) = self.record.sound.as_ref().zip(self.record.part(pick)) else { return 0.0 };
        sound.definition.gain_db.unwrap_or_default().0
            + part.gain_db
            + pick.choice_in(sound).gain_db
            + self.record.chance_db
    }

    /// A voice's own levels, on top of its play's.
    pub fn of_voice(self, pick: &Pick) -> CurveValues {
        let part = self.record.part(pick);
        let curves = CurveValues::of(part.map_or(&[], |part| &part.curves), |name| self.parameter(name));
        CurveValues {
            gain_db: (self.own_db(pick) + curves.gain_db).min(120.0),
            pitch: in_pitch_range(part.map_or(1.0, |part| part.pitch) * curves.pitch),
            ..curves
        }
    }

    /// The amplitude of its loudest voice.
    pub fn loudness(self) -> f32 {
        let loudest_db =
            self.record.picks.iter().map(|pick| self.of_voice(pick).gain_db).fold(f32::NEG_INFINITY, f32::max);
        db_to_amplitude((loudest_db + self.record.asked.gain_db).min(120.0))
    }

    pub fn length(self, sample_rate: u32) -> Length {
        let mut length = Length::default();
        let mut lead_in_end = 0.0;
        for pick in self.record.picks.iter().filter(|pick| self.record.role(pick) != VoiceRole::Ending) {
            let clip_rate = f64::from(pick.media.clip.sample_rate());
            let positions = |frames: usize| match pick.is_source() {
                // A source's envelopes take their time whatever the pitch.
                true => frames as f64 * f64::from(self.record.asked.pitch * self.sound_pitch()),
                false => frames as f64 * f64::from(sample_rate) / clip_rate / f64::from(self.of_voice(pick).pitch),
            };
            let delay_ms = self.record.part(pick).map_or(0.0, |part| part.delay_ms);
            let offset = lead_in_end + seconds_to_frames(f64::from(delay_ms) / 1000.0, sample_rate) as f64;
            let repeat = self.record.repeat(pick);
            let end = offset + positions(repeat.as_ref().map_or(pick.frames(), |repeat| repeat.end));
            if pick.is_endless() {
                continue;
            } else if (repeat.is_some(), end) >= (length.pass.is_some(), length.end) {
                length = Length { end, pass: repeat.map(|repeat| positions(repeat.len())) };
            }
            if self.record.role(pick) == VoiceRole::LeadIn {
                lead_in_end = end;
            }
        }
        length
    }

    /// How many frames it lasts from its start if nothing changes, or for a loop until the end of its first pass.
    pub fn duration_frames(self, sample_rate: u32) -> u64 {
        let frames = (self.length(sample_rate).end - self.record.first_position()) / self.rate();
        // Rounding must not add a frame to a length that is whole.
        (frames - 1e-6).ceil() as u64
    }

    pub fn spatial_keys(self) -> Result<&'a Arc<SpatialKeys>, SoundError> {
        match (self.record.options.as_ref().and_then(|options| options.playback_3d.as_ref()), &self.record.sound) {
            (Some(playback), _) => self.library.spatial_keys(playback),
            (None, Some(sound)) => Ok(&sound.spatial_keys),
            (None, None) => Ok(&self.library.default_spatial_keys),
        }
    }

    /// How a voice's clip holds a sound field, if it does.
    pub fn ambisonic(self, pick: &Pick, keys: &SpatialKeys) -> Option<Ambisonic> {
        let by_name = || ambisonic_of(pick.name(self.record.sound.as_deref()));
        keys.ambisonic
            .or_else(|| if pick.media.clip.layout().channels() > 1 && !pick.is_source() { by_name() } else { None })
    }

    /// The limits that it counts towards: its sound's, its sound's on its emitter, and its emitter's.
    pub fn groups(self) -> [Option<GroupLimit>; GROUPS_PER_PLAY] {
        let group = |sound: u64, emitter: u64, voices: Option<usize>, stealing: Stealing| {
            Some(GroupLimit {
                group: random::nth(random::nth(0, sound), emitter),
                limit: VoiceLimit { voices: voices?, stealing },
            })
        };
        let mut groups = [None; GROUPS_PER_PLAY];
        let emitter = self.world.emitters.get(self.record.emitter).filter(|emitter| !emitter.is_anonymous);
        if let Some(sound) = &self.record.sound {
            let number = sound.index as u64 + 1;
            let sound = &sound.definition;
            groups[0] = group(number, 0, sound.max_instances, sound.stealing);
            groups[1] =
                emitter.and_then(|emitter| group(number, emitter.number, sound.max_per_emitter, sound.stealing));
        }
        if let Some((emitter, extras)) = emitter.and_then(|emitter| Some((emitter, emitter.extras.as_ref()?))) {
            groups[2] = group(0, emitter.number, extras.max_voices, extras.stealing);
        }
        groups
    }
}

fn in_pitch_range(pitch: f32) -> f32 {
    pitch.clamp(*PITCHES.start(), *PITCHES.end())
}
