//! Has what is playing follow edited definitions and clips.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{Start, StopReason, Tween};

use super::recipe::{self, Launch, Values};
use super::scattering::commands as scattering;
use super::{Context, Draw, Place, PlayRecord, Purpose, control, distance, graph_values, sleep, start};
use crate::error::SoundError;
use crate::ids::{PlayKey, VoiceId};
use crate::library::{CompiledSound, CurveTarget, Pick, Picks};

/// The plays that a reload may concern, oldest first.
pub(crate) fn candidates(context: &Context<'_>) -> Vec<VoiceId> {
    let sounds = &context.library.sounds;
    context.plays.in_order(|key, record| {
        // The renderer knows a transition's piece only by the play that was first sent.
        let is_left_alone = record.is_stopping || record.orders().fixed_count.is_some();
        let Some(sound) = record.sound.as_ref().filter(|sound| !is_left_alone && sounds.latest(sound).is_some()) else {
            return false;
        };
        let is_renewed = |pick: &Pick| {
            !context.library.has_same_media(sound, pick)
                || pick.steps().iter().any(|step| sounds.is_outdated(&step.sound))
        };
        sounds.is_outdated(sound) || record.picks.iter().any(is_renewed) || scattering::is_outdated(key, context)
    })
}

/// Gives a play its sound's present values and bus. A loop whose clips, layers or limits have changed is crossfaded to a new
/// one at the same position. A one-shot plays out as it is.
pub(crate) fn reload(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    let Some(record) = context.plays.get(key) else { return Ok(()) };
    let Some(old) = record.sound.clone() else { return Ok(()) };
    let Some(new) = context.library.sounds.latest(&old).cloned() else { return Ok(()) };
    // What it has is better than nothing, if the new clips can't be played.
    let Ok(picked) = start::pick_clips(key, &new, &Draw::of(key, context).kept, context) else { return Ok(()) };
    let record = &context.plays[key];
    if record.is_scattering {
        return scattering::reload(key, &new, picked, context);
    }
    let may_scatter = matches!(record.purpose, Purpose::Plain | Purpose::Ambience) && record.orders().owner.is_none();
    if !picked.scattered.is_empty() && may_scatter && record.loops() {
        let position = Place::of(key, context).seconds * f64::from(context.sample_rate());
        context.plays[key].sound = Some(new);
        context.plays[key].picks = picked.voices;
        return scattering::take_over(key, position, picked.scattered, context);
    }
    let picks = picked.voices;
    if picks.is_empty() {
        // A body whose layers have all gone must not loop on.
        let is_body = record.orders().owner.is_some() && record.loops();
        return if is_body { control::stop(key, Tween::default(), StopReason::Faded, context) } else { Ok(()) };
    }
    let has_same_voices = has_same_voices(record, &old, &new, &picks);
    if !has_same_voices && !record.loops() && record.has_started {
        return Ok(());
    }
    let has_new_rate = old.definition.pitch != new.definition.pitch || !new.pitch_curves.is_empty();
    if has_new_rate {
        // Its position so far went by the old pitch.
        sleep::keep_awake(key, context)?;
    }

    adopt(key, &old, &new, picks, context)?;
    if !start::is_plain_loop(Values::of(key, context)) {
        sleep::keep_awake(key, context)?;
    }
    if has_same_voices { control::send_all_values(key, context) } else { replace(key, context) }
}

/// Fades out the plays that would not end soon, and whose sounds have been taken out or whose files are withdrawn.
///
/// Any play of such a sound is cut short on one of `buses`, or below one, since it would jump in level as that goes.
pub(crate) fn stop_orphans(
    is_withdrawn: impl Fn(&Path) -> bool,
    buses: &BTreeSet<Name>,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    for play in context.plays.in_order(|_, record| record.sound.is_some()) {
        let Some(record) = context.plays.get(play.key) else { continue };
        let Some(sound) = &record.sound else { continue };
        let has_lost_sound = context.library.sounds.latest(sound).is_none();
        let has_lost_clip = |pick: &Pick| {
            let has_lost_inner_sound =
                pick.steps().iter().any(|step| context.library.sounds.latest(&step.sound).is_none());
            let path = || pick.own_sound(sound).definition.job(pick.name(Some(sound))).path;
            has_lost_inner_sound || (!pick.is_source() && is_withdrawn(&path()))
        };
        let is_lasting =
            record.is_lasting() || record.purpose == Purpose::Track || record.picks.iter().any(Pick::is_endless);
        let bus = record.input.as_ref().and_then(|input| context.mixing.bus_of_input(input));
        let parent = |bus: &Name| Some(context.mixing.mixer().bus(bus).ok()?.parent_name()?.into());
        if has_lost_sound && std::iter::successors(bus, parent).any(|bus| buses.contains(&bus)) {
            control::stop(play.key, Tween::default(), StopReason::InputRemoved, context)?;
        } else if is_lasting && !record.is_stopping && (has_lost_sound || record.picks.iter().any(has_lost_clip)) {
            control::stop(play.key, Tween::default(), StopReason::Explicit, context)?;
        }
    }
    Ok(())
}

/// Picks the clips of a line that is waiting again, after a change of locale.
pub(crate) fn pick_again(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    let waiting = context.plays.get(key).filter(|record| !record.has_started && !record.is_stopping);
    let is_localised =
        |sound: &Arc<CompiledSound>| context.family(sound).iter().any(|sound| !sound.definition.locales.is_empty());
    let Some(sound) = waiting.and_then(|record| record.sound.clone()).filter(is_localised) else {
        return Ok(());
    };
    context.plays[key].picks = start::pick_clips(key, &sound, &[], context)?.voices;
    graph_values::measure_sources(key, context)?;
    replace(key, context)
}

/// Whether the renderer's play would differ in nothing but values that can be sent to it.
fn has_same_voices(record: &PlayRecord, old: &CompiledSound, new: &CompiledSound, picks: &Picks) -> bool {
    let limits = |sound: &CompiledSound| {
        let sound = &sound.definition;
        (sound.max_instances, sound.max_per_emitter, sound.stealing, sound.priority, sound.ambisonic)
    };
    let layout = |sound: &CompiledSound, pick: &Pick| {
        let voicing = pick.voicing(sound);
        let is_filtered = voicing.curves.iter().any(|curve| curve.target == CurveTarget::CutoffHz);
        let markers: Vec<_> = pick.choices(sound).map(|(sound, _)| sound.definition.markers.clone()).collect();
        let timing = (voicing.role, voicing.delay_ms, voicing.follows, voicing.is_looping);
        (timing, is_filtered, voicing.bus.clone(), voicing.sends.clone(), markers)
    };
    let is_alike = |(was, is): (&Pick, &Pick)| {
        let has_same_sound = (was.is_source() && is.is_source()) || was.media.is_same_as(&is.media);
        // A curve that has gone would leave its last value behind.
        let targets = |sound: &CompiledSound, pick: &Pick| -> Vec<_> {
            pick.voicing(sound).curves.iter().map(|curve| curve.target.clone()).collect()
        };
        let graph = &is.choice_in(new).graph;
        has_same_sound
            && was.choice_in(old).graph == *graph
            && (graph.is_none() || targets(old, was) == targets(new, is))
            && layout(old, was) == layout(new, is)
    };
    limits(old) == limits(new) && record.picks.len() == picks.len() && record.picks.iter().zip(picks).all(is_alike)
}

fn adopt(
    key: PlayKey,
    old: &CompiledSound,
    new: &Arc<CompiledSound>,
    picks: Picks,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let bus_of =
        |context: &Context<'_>| start::usual_bus(&context.plays[key], context.mixing.mixer()).map(String::from);
    let old_bus = bus_of(context);
    let old_keys = Values::of(key, context).spatial_keys()?.clone();
    context.plays[key].sound = Some(new.clone());
    context.plays[key].picks = picks;

    let bus = bus_of(context);
    let usual_priority = context.mixing.input(bus.as_deref(), context.controller.graph())?.priority;
    let keys = Values::of(key, context).spatial_keys()?.clone();
    context.world.replace_keys(key, &old_keys, &keys);
    distance::measure(key, context);
    graph_values::measure_sources(key, context)?;
    if !context.plays[key].is_routed && bus != old_bus {
        control::route(key, bus.as_deref(), context)?;
    }
    let record = &mut context.plays[key];
    if old.definition.priority != new.definition.priority {
        let own = record.options.as_ref().and_then(|options| options.priority);
        record.priority = own.or(new.definition.priority).unwrap_or(usual_priority);
    }
    let number = record.number;
    if record.curves().next().is_some() {
        context.plays.curved.insert(number, key);
    }
    control::update_loudness(key, context);
    Ok(())
}

/// Sends a play anew, to take over the timeline of what the renderer has. A sleeper will get its new voices when it wakes.
fn replace(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let Some(old) = record.sent else { return Ok(()) };
    // Only a stream goes by this, to know where to open its file.
    let position = context.controller.position(old).unwrap_or(record.first_position());
    recipe::send(key, Launch::returning(Start::Replacing(old), position), context)
}
