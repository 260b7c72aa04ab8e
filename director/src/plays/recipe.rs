//! The one recipe from which a play is started, woken and reloaded.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::{Ambisonic, Sends, Stealing, VoiceLimit, VoiceSend};
use tonegraph_graph::{NodeId, random};
use tonegraph_mixer_model::{BusSend, Lowered, Name};
use tonegraph_scheduler::{Feed, GROUPS_PER_PLAY, GroupLimit, PlayRecipe, Start, Tween, VoiceRecipe, VoiceSource};

use super::graph_values::CUTOFF;
use super::{Context, PlayRecord, Purpose};
use crate::error::SoundError;
use crate::ids::PlayKey;
use crate::library::{Curve, CurveValues, DISTANCE, Library, Pick, SpatialKeys, ambisonic_of, in_pitch_range};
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
    super::sleep::send_orders(context);
    let record = &context.plays[key];
    let values = Values { record, library: context.library, world: context.world };
    let options = record.options.as_deref();
    let spatial_keys = values.spatial_keys()?;
    let send_targets = &context.mixing.state().features.send_targets;
    // A layer outlives a bus that is removed at run time.
    let input_of = |bus: &Name| context.controller.graph().id(&Lowered::input_of(bus)).ok();
    let mut voice = |pick| {
        let voicing = record.voicing(pick);
        let levels = values.of_voice(pick);
        let graph = record.graph(pick);
        let cutoff_hz = levels.cutoff_hz.filter(|_| !graph.is_some_and(|graph| graph.has_key(CUTOFF)));
        VoiceRecipe {
            role: voicing.role,
            delay_s: f64::from(voicing.delay_ms) / 1000.0,
            follows: voicing.follows,
            input: record.own_bus(pick).filter(|bus| context.mixing.mixer().has_bus(bus)).and_then(input_of),
            sends: (!voicing.sends.is_empty()).then(|| sends_of(&voicing.sends, send_targets)),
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

    let (placement, is_culled) = context.world.placement(key, record.class, spatial_keys);
    let input = match launch.input {
        Some(input) => input,
        None => context.controller.graph().id(record.input_name())?,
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
        score: values.score(context.sample_rate()).map(Arc::new),
    };
    for pick in &record.picks {
        recipe.voices.push(voice(pick));
    }
    let sent = context.controller.plays().play(&mut recipe)?;
    drop(recipe);
    context.plays.set_sent(key, sent);
    Ok(())
}

/// `targets` are the buses that the mixer has feeds to.
fn sends_of(defined: &[BusSend], targets: &[Name]) -> Sends {
    let mut sends = Sends::default();
    for (send, defined) in sends.iter_mut().zip(defined) {
        if let Some(feed) = targets.iter().position(|target| target == defined.target()) {
            *send = VoiceSend { feed: feed as u8, gain: db_to_amplitude(defined.level().0) };
        }
    }
    sends
}

/// Works out what a play's sound and its game parameters come to.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub record: &'a PlayRecord,
    pub library: &'a Library,
    pub world: &'a World,
}

impl<'a> Values<'a> {
    pub fn of(key: PlayKey, context: &'a Context<'_>) -> Self {
        Self { record: &context.plays[key], library: context.library, world: context.world }
    }

    /// The emitter's own value, or else the global one. The only name that may have neither is that of the distance.
    pub(super) fn parameter(self, name: &Name) -> f32 {
        let extras = self.world.emitters.get(self.record.emitter).and_then(|emitter| emitter.extras.as_ref());
        extras
            .and_then(|extras| extras.parameters.get(name).copied())
            .or_else(|| self.library.parameters.value_of(name))
            .or_else(|| self.record.distance_m().filter(|_| &**name == DISTANCE))
            .unwrap_or(0.0)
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
        let Some(sound) = &self.record.sound else { return 0.0 };
        sound.definition.gain_db.unwrap_or_default().0
            + pick.voicing(sound).gain_db
            + pick.choice_in(sound).gain_db
            + self.record.chance_db
    }

    /// A voice's own levels, on top of its play's.
    pub fn of_voice(self, pick: &Pick) -> CurveValues {
        let voicing = self.record.voicing(pick);
        let curves = CurveValues::of(&voicing.curves, |name| self.parameter(name));
        CurveValues {
            gain_db: (self.own_db(pick) + curves.gain_db).min(120.0),
            pitch: in_pitch_range(voicing.pitch * curves.pitch),
            ..curves
        }
    }

    /// The amplitude of its loudest voice. A sleeper's curves don't follow its distance, so those are left out.
    pub fn loudness(self) -> f32 {
        let gain_db = |pick: &Pick| {
            let curves = self.record.voicing(pick).curves.iter().filter(|curve: &&Curve| &*curve.parameter != DISTANCE);
            (self.own_db(pick) + CurveValues::of(curves, |name| self.parameter(name)).gain_db).min(120.0)
        };
        let loudest_db = self.record.picks.iter().map(gain_db).reduce(f32::max).unwrap_or(0.0);
        db_to_amplitude((loudest_db + self.record.asked.gain_db).min(120.0))
    }

    /// Those that the program has asked for, in place of its sound's.
    pub fn own_spatial_keys(self) -> Result<Option<&'a Arc<SpatialKeys>>, SoundError> {
        let playback = self.record.options.as_ref().and_then(|options| options.playback_3d.as_ref());
        playback.map(|playback| self.library.spatial_keys(playback)).transpose()
    }

    pub fn spatial_keys(self) -> Result<&'a Arc<SpatialKeys>, SoundError> {
        let of_branches = || self.record.picks.iter().find_map(|pick| pick.branch.as_ref()?.keys.as_ref());
        let of_sound = self.record.sound.as_ref().map(|sound| &sound.spatial_keys);
        Ok(self.own_spatial_keys()?.or_else(of_branches).or(of_sound).unwrap_or(&self.library.default_spatial_keys))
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
