//! Has what is playing follow edited definitions and clips.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{Start, StopReason, Tween};

use super::recipe::{self, Launch, Values};
use super::{Context, PlayRecord, Purpose, control, graph_values, sleep, start};
use crate::error::SoundError;
use crate::ids::{PlayKey, VoiceId};
use crate::library::{CompiledSound, CurveTarget, Pick, Picks};

/// The plays that a reload may concern, oldest first.
pub(crate) fn candidates(context: &Context<'_>) -> Vec<VoiceId> {
    context.plays.in_order(|_, record| {
        let Some(sound) = record.sound.as_ref().filter(|_| !record.is_stopping) else { return false };
        let is_renewed = |pick| !context.library.has_same_media(sound, pick);
        let latest = context.library.sounds.latest(sound);
        latest.is_some_and(|latest| !Arc::ptr_eq(sound, latest) || record.picks.iter().any(is_renewed))
    })
}

/// Gives a play its sound's present values and bus. A loop whose clips, layers or limits have changed is crossfaded to a new
/// one at the same position. A one-shot plays out as it is.
pub(crate) fn reload(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    let Some(record) = context.plays.get(key) else { return Ok(()) };
    let Some(old) = record.sound.clone() else { return Ok(()) };
    let Some(new) = context.library.sounds.latest(&old).cloned() else { return Ok(()) };
    let kept: Vec<_> = record.picks.iter().map(|pick| (pick.part, pick.name(Some(&old)).clone())).collect();
    // What it has is better than nothing, if the new clips can't be played.
    let Some(picks) = start::pick_clips(key, &new, &kept, context).ok().filter(|picks| !picks.is_empty()) else {
        return Ok(());
    };

    let record = &context.plays[key];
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
        let has_lost_clip =
            |pick: &Pick| !pick.is_source() && is_withdrawn(&sound.definition.job(pick.name(Some(sound))).path);
        let is_lasting =
            record.loops() || record.purpose == Purpose::Track || record.picks.iter().any(Pick::is_endless);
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
    let Some(sound) =
        waiting.and_then(|record| record.sound.clone()).filter(|sound| !sound.definition.locales.is_empty())
    else {
        return Ok(());
    };
    context.plays[key].picks = start::pick_clips(key, &sound, &[], context)?;
    graph_values::measure_sources(key, context)?;
    replace(key, context)
}

/// Whether the renderer's play would differ in nothing but values that can be sent to it.
fn has_same_voices(record: &PlayRecord, old: &CompiledSound, new: &CompiledSound, picks: &Picks) -> bool {
    let limits = |sound: &CompiledSound| {
        let sound = &sound.definition;
        (sound.max_instances, sound.max_per_emitter, sound.stealing, sound.priority, sound.ambisonic)
    };
    let layout = |sound: &CompiledSound, part: u32| {
        let part = &sound.parts[part as usize];
        let is_filtered = part.curves.iter().any(|curve| curve.target == CurveTarget::CutoffHz);
        (part.role, part.delay_ms, part.is_looping, is_filtered)
    };
    let is_alike = |(was, is): (&Pick, &Pick)| {
        let has_same_sound = (was.is_source() && is.is_source()) || was.media.is_same_as(&is.media);
        // A curve that has gone would leave its last value behind.
        let targets = |sound: &CompiledSound, pick: &Pick| -> Vec<_> {
            sound.parts[pick.part as usize].curves.iter().map(|curve| curve.target.clone()).collect()
        };
        let graph = &is.choice_in(new).graph;
        has_same_sound
            && was.choice_in(old).graph == *graph
            && (graph.is_none() || targets(old, was) == targets(new, is))
            && layout(old, was.part) == layout(new, is.part)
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
    let record = &context.plays[key];
    let bus = start::usual_bus(record.purpose, Some(new), context.mixing.mixer());
    let usual_priority = context.mixing.input(bus, context.controller.graph())?.priority;
    if !record.is_routed && old.definition.bus != new.definition.bus {
        control::route(key, bus, context)?;
    }
    context.world.replace_keys(key, &old.spatial_keys, &new.spatial_keys);

    let record = &mut context.plays[key];
    if old.definition.priority != new.definition.priority {
        let own = record.options.as_ref().and_then(|options| options.priority);
        record.priority = own.or(new.definition.priority).unwrap_or(usual_priority);
    }
    record.sound = Some(new.clone());
    record.picks = picks;
    let number = record.number;
    if new.curves().next().is_some() {
        context.plays.curved.insert(number, key);
    }
    graph_values::measure_sources(key, context)?;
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
