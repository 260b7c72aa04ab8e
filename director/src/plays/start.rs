//! From a request to a play: its sound, its bus, its clips and its place in the world.

use std::sync::Arc;

use tonegraph_graph::random;
use tonegraph_graph::voice::Ambisonic;
use tonegraph_scheduler::{ControlError, RefuseReason, Start, Tween, VoiceRole};

use super::recipe::{self, Launch, Values};
use super::record::{Levels, Options, check_tempo};
use super::request::Playable;
use super::table::{Deferred, PlayOrigin};
use super::{Context, Play, PlayRecord, Purpose, control, distance, graph_values, reports, scattering, sleep};
use crate::error::SoundError;
use crate::ids::{EmitterKey, PlayKey, VoiceId};
use crate::library::{CHANCE_COUNTER, CompiledSound, CurveTarget, Kept, Pick, PickTerms, Picked, SourceClass};
use crate::mixing::{BusInput, fade};
use crate::music::Switch;
use crate::world::{Admission, Arrival, Emitter};

/// A play that starts within this time is judged by where the listener is now.
const IMMINENT_S: f64 = 0.1;

/// Makes the handle of a play that is yet to be started.
pub(crate) fn reserve(request: &Play, context: &mut Context<'_>) -> VoiceId {
    let label = request.label.clone().unwrap_or_else(|| match &request.source {
        Playable::Clip(clip) => clip.shared_name().clone(),
        Playable::Push(source) => source.format.shared_name().clone(),
        Playable::Named(name) => name.clone().into(),
        Playable::Sound(id) => context.library.sounds.name(*id).into(),
    });
    let asked = Levels { gain_db: request.gain_db, pitch: request.pitch, pan: request.pan };
    context.plays.insert(PlayRecord { label, asked, ..PlayRecord::default() })
}

/// The sound that a request names, in the present level.
pub(crate) fn sound_of(request: &Play, context: &Context<'_>) -> Result<Option<Arc<CompiledSound>>, SoundError> {
    let sounds = &context.library.sounds;
    Ok(match &request.source {
        Playable::Sound(id) => Some(sounds.get(*id, context.mixing.level())?.clone()),
        Playable::Named(name) => Some(sounds.find(name, context.mixing.level())?.clone()),
        Playable::Clip(_) | Playable::Push(_) => None,
    })
}

/// Whether a request's clip will be loaded as soon as a fade has made room for it.
pub(crate) fn waits_for_room(request: &Play, context: &Context<'_>) -> bool {
    context.library.clips.is_waiting_for_room()
        && sound_of(request, context)
            .unwrap_or_default()
            .is_some_and(|sound| context.family(&sound).iter().any(|sound| context.library.waits_for_room(sound)))
}

/// Whether a request's clip is on its way after a change of locale.
fn waits_for_locale(request: &Play, context: &mut Context<'_>) -> bool {
    let Some(Ok(Some(sound))) = context.plays.first_in_locale.map(|_| sound_of(request, context)) else { return false };
    let family = context.family(&sound);
    family.iter().flat_map(|sound| sound.clip_numbers()).filter(|&number| context.library.clips.hurry(number)).count()
        > 0
}

/// Starts a reserved play, and returns whether it lives. A refusal is an event, and an error too if the request is at fault.
pub(crate) fn start(
    id: VoiceId,
    request: &Play,
    origin: PlayOrigin,
    context: &mut Context<'_>,
) -> Result<bool, SoundError> {
    let frame = request.frame.max(context.controller.time());
    context.plays[id.key].purpose = origin.purpose;
    context.plays[id.key].orders = origin.orders.clone();
    let lacks_room = waits_for_room(request, context);
    // Lines are said in order, so one that waits holds up the rest.
    let is_line = |origin: &PlayOrigin| origin.purpose == Purpose::Line;
    let is_behind_a_line = is_line(&origin) && context.plays.deferred.iter().any(|earlier| is_line(&earlier.origin));
    if waits_for_locale(request, context) || lacks_room || is_behind_a_line {
        context.plays.deferred.push(Deferred { id, request: request.clone(), origin, lacks_room });
        return Ok(true);
    }
    match try_start(id.key, request, origin, frame, context) {
        Ok(None) => Ok(true),
        Ok(Some(reason)) => {
            reports::refuse(id.key, reason, frame, context);
            Ok(false)
        }
        Err(error) => {
            reports::refuse(id.key, refusal_for(&error), context.controller.time(), context);
            Err(error)
        }
    }
}

/// Starts the plays whose clips have arrived.
pub(crate) fn start_deferred(context: &mut Context<'_>) {
    for deferred in std::mem::take(&mut context.plays.deferred) {
        if context.plays.get(deferred.id.key).is_none() {
            continue;
        }
        if deferred.lacks_room && context.library.clips.is_loading() {
            context.plays.deferred.push(deferred);
        } else {
            // A refusal is an event.
            let _ = start(deferred.id, &deferred.request, deferred.origin, context);
        }
    }
}

fn refusal_for(error: &SoundError) -> RefuseReason {
    match error {
        SoundError::Unknown { table: "sound", .. } => RefuseReason::UnknownSound,
        SoundError::MissingClip { .. } => RefuseReason::MissingClip,
        SoundError::NotLoaded { .. } => RefuseReason::NotLoaded,
        SoundError::Control(ControlError::Backlog) => RefuseReason::Backlog,
        _ => RefuseReason::Invalid,
    }
}

/// Gives the reason if a rule refuses the play.
fn try_start(
    key: PlayKey,
    request: &Play,
    origin: PlayOrigin,
    frame: u64,
    context: &mut Context<'_>,
) -> Result<Option<RefuseReason>, SoundError> {
    context.controller.check_backlog()?;
    let sound = sound_of(request, context)?;
    context.plays[key].asked.check(&context.plays[key].label)?;
    if let Some(tempo) = request.tempo {
        check_tempo(tempo, &context.plays[key].label, matches!(request.source, Playable::Push(_)))?;
    }
    ControlError::check_seconds("start_s", request.start_s)?;
    attach(key, request, origin.emitter, context)?;
    context.plays[key].sound = sound;
    let mut input = choose_input(key, request, context)?;
    let is_cooling = |sound: &Arc<CompiledSound>| {
        let cooldown_ms = sound.definition.cooldown_ms;
        cooldown_ms > 0.0 && context.library.sounds.is_cooling(sound, frame, context.frames_ms(cooldown_ms))
    };
    if origin.has_cooldown() && context.plays[key].sound.as_ref().is_some_and(is_cooling) {
        return Ok(Some(RefuseReason::Cooldown));
    }

    let picked = fill_record(key, request, context)?;
    if context.plays[key].shared_bus().is_some() {
        input = choose_input(key, request, context)?;
    }
    let record = &mut context.plays[key];
    record.priority = request
        .priority
        .or(record.sound.as_ref().and_then(|sound| sound.definition.priority))
        .unwrap_or(input.priority);

    if !picked.scattered.is_empty() && record.orders().owner.is_none() {
        scattering::begin(key, picked.scattered, request, frame, context)?;
    } else if record.picks.iter().all(|pick| record.role(pick) == VoiceRole::Ending) {
        return Ok(Some(if picked.is_thinned { RefuseReason::Chance } else { RefuseReason::MissingClip }));
    } else if let Some(reason) = start_voices(key, request, &input, origin.start, frame, context)? {
        return Ok(Some(reason));
    }

    let record = &context.plays[key];
    if let Some(sound) = &record.sound {
        if origin.has_cooldown() {
            context.library.sounds.note_play(sound, frame);
        }
        if record.curves().next().is_some() {
            context.plays.curved.insert(record.number, key);
        }
    }
    Ok(None)
}

/// Gives the reason if the world refuses the play. `rule` is in place of the request's time.
fn start_voices(
    key: PlayKey,
    request: &Play,
    input: &BusInput,
    rule: Option<Start>,
    frame: u64,
    context: &mut Context<'_>,
) -> Result<Option<RefuseReason>, SoundError> {
    let own_rule = match request.on {
        Switch::Now => Start::AtFrame(frame),
        on => Start::OnBoundary { boundary: on.into(), frame, is_stinger: false },
    };
    let record = &context.plays[key];
    let fade_in_ms = record.sound.as_ref().and_then(|sound| sound.definition.fade_in_ms).filter(|&ms| ms > 0.0);
    let fade_in = request.fade_in.or(fade_in_ms.map(|ms| fade(Some(ms))));
    match enter_world(key, input, fade_in, frame, request.on != Switch::Now, context)? {
        Admission::Inaudible => return Ok(Some(RefuseReason::Inaudible)),
        Admission::Private => return Ok(Some(RefuseReason::Private)),
        Admission::Asleep { .. } => sleep::announce(key, context),
        Admission::Awake => send(key, request, input, rule.unwrap_or(own_rule), fade_in, context)?,
    }
    Ok(None)
}

/// Attaches a play to its emitter, which is a new one if it has only a pose.
fn attach(key: PlayKey, request: &Play, own: Option<EmitterKey>, context: &mut Context<'_>) -> Result<(), SoundError> {
    let world = &mut *context.world;
    let emitter = match (own.filter(|&own| world.emitters.all.contains_key(own)), request.emitter) {
        (Some(own), _) => own,
        (None, Some(emitter)) => {
            request.pose.as_ref().map(|pose| pose.check()).transpose()?;
            let emitter_key = world.emitters.key(emitter)?;
            if let Some(pose) = &request.pose {
                world.shift(emitter_key, pose);
            }
            if let Some(channel) = request.privacy {
                world.set_privacy(emitter, channel)?;
            }
            emitter_key
        }
        (None, None) if request.pose.is_none() && request.privacy.is_none() => return Ok(()),
        (None, None) => {
            let emitter = Emitter::new().pose(request.pose.unwrap_or_default());
            world.add_anonymous_emitter(emitter.privacy(request.privacy.unwrap_or(0)))?
        }
    };
    if request.occlusion.is_some() {
        world.occlude(emitter, request.occlusion).inspect_err(|_| world.emitters.detach(emitter, key))?;
    }
    world.emitters.all[emitter].plays.push(key);
    context.plays[key].emitter = Some(emitter);
    Ok(())
}

/// Notes the node that a play goes into, and returns the bus whose defaults it takes.
fn choose_input(key: PlayKey, request: &Play, context: &mut Context<'_>) -> Result<BusInput, SoundError> {
    let record = &mut context.plays[key];
    let graph = context.controller.graph();
    let bus = request.bus.as_deref().or(usual_bus(record, context.mixing.mixer()));
    let mut input = context.mixing.input(bus, graph)?;
    if !matches!(record.purpose, Purpose::Plain | Purpose::Ambience) && input.class == SourceClass::World {
        input.class = SourceClass::Soundtrack;
    }
    record.is_routed = request.bus.is_some() || request.input.is_some();
    let of_sound =
        record.sound.as_ref().and_then(|sound| sound.definition.input.as_deref()).filter(|_| !record.is_routed);
    if let Some(own) = request.input.map(Ok).or(of_sound.map(|name| graph.id(name))).transpose()? {
        input.node = own;
        input.node_name = Arc::new(graph.get(own).ok_or(tonegraph_graph::GraphError::StaleHandle)?.0.to_string());
        record.is_routed = true;
        record.has_own_input = true;
    }
    record.input = Some(input.node_name.clone());
    Ok(input)
}

/// The bus of a play that names none. A sound outlives a bus that is removed at run time.
pub(super) fn usual_bus<'a>(record: &'a PlayRecord, mixer: &tonegraph_mixer_model::Mixer) -> Option<&'a str> {
    let named = record.shared_bus().or_else(|| record.sound.as_ref()?.definition.bus.as_ref());
    named.map(|bus| &**bus).or(record.purpose.bus()).filter(|bus| mixer.has_bus(bus))
}

/// Gives a record all that its recipe is made from, and returns what else has been picked.
fn fill_record(key: PlayKey, request: &Play, context: &mut Context<'_>) -> Result<Picked, SoundError> {
    let options = Options {
        template: request.template.clone(),
        effect_params: request.effect_params.clone(),
        tempo: request.tempo,
        loop_frames: request.loop_frames.clone(),
        context: request.context.clone(),
        playback_3d: request.playback_3d.clone(),
        priority: request.priority,
        position: context.frames(request.start_s) as f64,
        ..Options::default()
    };
    let record = &mut context.plays[key];
    record.options = (options != Options::default()).then(|| Box::new(options));
    record.is_looping = request.is_looping;
    record.is_live = matches!(request.source, Playable::Push(_));
    if let Playable::Clip(clip) | Playable::Push(super::PushSource { format: clip, .. }) = &request.source {
        record.picks.push(Pick::of_media(context.library.loose_clips.media_of(clip)));
    }
    graph_values::sort_values(key, request, context)?;
    let Some(sound) = context.plays[key].sound.clone() else { return Ok(Picked::default()) };

    let orders = context.plays[key].orders.clone();
    let draw = orders.as_ref().and_then(|orders| orders.draw.as_ref());
    let record = &mut context.plays[key];
    let (seed, chance_db, chance_pitch) = match draw {
        Some(draw) => (draw.seed as u64, draw.gain_db, draw.pitch),
        None => {
            let fixed_count = record.orders().fixed_count;
            let count = fixed_count.unwrap_or_else(|| context.library.sounds.take_count(&sound, CHANCE_COUNTER));
            let chance = sound.jitter.pick(sound.seed, count);
            (random::nth(sound.seed, count), chance.gain_db, chance.pitch)
        }
    };
    record.chance_db = chance_db;
    record.chance_pitch = chance_pitch;
    if sound.needs_seed {
        record.options.get_or_insert_default().seed = seed;
    }

    let mut picked = pick_clips(key, &sound, draw.map_or(&[], |draw| &draw.kept), context)?;
    context.plays[key].picks = std::mem::take(&mut picked.voices);
    distance::measure(key, context);
    graph_values::measure_sources(key, context)?;
    if sound.needs_seed
        && request.start_s == 0.0
        && let Some(position) = Values::of(key, context).random_start(context.sample_rate())
    {
        context.plays[key].options.get_or_insert_default().position = position;
    }
    Ok(picked)
}

/// Picks a sound's clips for a play's context: its own tags, its emitter's, its zone's and the global ones.
pub(super) fn pick_clips(
    key: PlayKey,
    sound: &Arc<CompiledSound>,
    kept: &[Kept],
    context: &mut Context<'_>,
) -> Result<Picked, SoundError> {
    context.world.surroundings.index();
    let record = &context.plays[key];
    let world = &*context.world;
    let emitter = world.emitters.get(record.emitter);
    let position = emitter.filter(|emitter| emitter.is_placed).map(|emitter| emitter.motion.position);
    let own = record.options.iter().flat_map(|options| &options.context);
    let of_emitter = emitter.and_then(|emitter| emitter.extras.as_ref()).into_iter().flat_map(|extras| &extras.tags);
    let of_zone = world.surroundings.tags_at(position.unwrap_or(world.view.listeners.all[0].vantage()));
    let tags = own.chain(of_emitter).chain(of_zone).chain(context.mixing.mixer().tags());
    let call_of = record.orders().call_of.as_ref();
    let fixed_count = record.orders().fixed_count;
    let terms = PickTerms { seed: record.seed(), kept, fixed_count, level: context.mixing.level(), call_of };
    context.library.pick(sound, tags, terms)
}

/// Gives a play its place, if it has one.
fn enter_world(
    key: PlayKey,
    input: &BusInput,
    fade_in: Option<Tween>,
    frame: u64,
    waits_for_music: bool,
    context: &mut Context<'_>,
) -> Result<Admission, SoundError> {
    let values = Values::of(key, context);
    let record = values.record;
    let keys = values.spatial_keys()?;
    let mut is_field = false;
    for pick in &record.picks {
        if let Some(format) = values.ambisonic(pick, keys) {
            check_channels(pick.name(record.sound.as_deref()), pick.media.clip.file_channels(), format)?;
            is_field = true;
        }
    }
    let class = keys.class.unwrap_or(input.class);
    let emitter = context.world.emitters.get(record.emitter);
    if !is_field && emitter.is_none_or(|emitter| !emitter.is_placed && emitter.privacy == 0) {
        if keys.direct_reverb > 0.0 {
            context.world.note_feeding_bus(&input.bus, context.mixing.bus_info());
        }
        context.plays[key].class = class;
        return Ok(Admission::Awake);
    }

    let has_mono = record.picks.iter().any(|pick| pick.media.clip.layout().channels() == 1);
    let is_spatial =
        emitter.is_some_and(|emitter| emitter.is_placed) && keys.spatial.unwrap_or(has_mono && !input.is_direct);
    // A line that is said somewhere is in the world.
    let is_said_nearby = is_spatial && keys.class.is_none() && class == SourceClass::Soundtrack;
    let is_live = record.is_live;
    let now = context.controller.time();
    let is_incidental = record.purpose == Purpose::Plain || record.orders().call_of.is_some();
    let is_imminent = is_incidental && !waits_for_music && frame <= now + context.frames(IMMINENT_S);
    let keys = keys.clone();
    let arrival = Arrival {
        key,
        number: record.number,
        emitter: record.emitter,
        keys: &keys,
        class: if is_said_nearby { SourceClass::World } else { class },
        bus: &input.bus,
        buses: context.mixing.bus_info(),
        now,
        frame,
        priority: record.priority,
        loudness: values.loudness(),
        is_spatial,
        is_field,
        is_live,
        is_silent: false,
        is_fleeting: is_imminent && !is_live && !record.loops(),
        is_plain_loop: !is_live
            && !waits_for_music
            && !record.has_own_input
            && fade_in.is_none_or(control::is_brief)
            && is_plain_loop(values),
    };
    context.plays[key].class = arrival.class;
    Ok(context.world.admit(&arrival))
}

fn check_channels(name: &str, channels: usize, format: Ambisonic) -> Result<(), SoundError> {
    let (format, least) = match format {
        Ambisonic::Uhj => ("UHJ", 2),
        Ambisonic::Fuma => ("FuMa", 3),
        _ => ("AmbiX", 4),
    };
    if channels < least {
        let cause = format!("`{name}` is marked as {format}, which needs {least} channels or more, not {channels}");
        return Err(SoundError::Invalid(cause));
    }
    Ok(())
}

/// Whether a play's position follows from the clock alone, and nothing else needs its voices to exist.
pub(super) fn is_plain_loop(values: Values<'_>) -> bool {
    let record = values.record;
    let has_steady_pitch = record.curves().all(|curve| curve.target != CurveTarget::Pitch);
    let has_no_effects =
        record.options.as_ref().is_none_or(|options| options.template.is_none() && options.effect_params.is_empty());
    // A voice that doesn't loop would come back partway, and an ending would not be heard.
    let only_loops = record.only_loops();
    record.purpose == Purpose::Plain
        && has_steady_pitch
        && has_no_effects
        && only_loops
        && !record.has_own_markers()
        && values.groups().iter().all(Option::is_none)
}

fn send(
    key: PlayKey,
    request: &Play,
    input: &BusInput,
    start: Start,
    fade_in: Option<Tween>,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let feed = if let Playable::Push(source) = &request.source { Some(Box::new(source.take_feed()?)) } else { None };
    let is_finite = feed.is_none() && !context.plays[key].loops();
    let position = context.plays[key].first_position();
    let input = Some(input.node);
    recipe::send(key, Launch { start, position, fade_in, is_return: false, feed, input }, context)?;

    let awaits_ray = context.world.placed.awake(key).map(|awake| awake.is_unseen());
    if let (Start::AtFrame(frame), Some(awaits_ray), true) = (start, awaits_ray, is_finite) {
        let bus_speed = context.mixing.speed_of_input(context.plays[key].input_name());
        let frames = Values::of(key, context).duration_frames(context.sample_rate(), bus_speed);
        context.world.expect_end(key, frame.saturating_add(frames));
        // Until its rays it counts as hidden, and a one-shot would lose its attack that way.
        let has_attack = position == 0.0 && fade_in.is_none();
        let is_the_programs = request.frame == 0 && context.controller.held_frame().is_none();
        context.plays[key].is_held_for_ray = awaits_ray && has_attack && is_the_programs;
    }
    let record = &context.plays[key];
    if let Some(sent) = record.sent.filter(|_| record.is_paused || record.is_held_for_ray) {
        context.controller.plays().set_paused(sent, true, Tween::default())?;
    }
    Ok(())
}
