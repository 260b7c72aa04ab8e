//! What the commands on a play do to a scattering, whose record they have already changed.

use std::sync::Arc;

use tonegraph_scheduler::{StopReason, Tween};

use super::pace::GainFade;
use super::{End, SPATIAL_PARAMS, begin, calls, end_if_over, plan, retime, start_body, state};
use crate::error::SoundError;
use crate::ids::PlayKey;
use crate::library::{CompiledSound, Picked, ScatterPick};
use crate::plays::{Context, Play, PlayRecord, VoiceParam, control, graph_values, sleep, start};

/// Runs a command on each part. One that a part has no use for is no fault of the program's.
fn pass_on(
    key: PlayKey,
    context: &mut Context<'_>,
    command: impl Fn(PlayKey, &mut Context<'_>) -> Result<(), SoundError>,
) {
    for part in state(key, context).map(|scattering| scattering.parts.clone()).unwrap_or_default() {
        if context.plays.get(part).is_some() {
            let _ = command(part, context);
        }
    }
}

pub(in crate::plays) fn stop(
    key: PlayKey,
    tween: Tween,
    reason: StopReason,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    tween.check()?;
    let now = context.controller.time();
    let Some(scattering) = state(key, context) else { return Ok(()) };
    if tween.frame() > Some(now) && !matches!(scattering.end, Some(End::Begun(..))) {
        scattering.end = Some(End::Planned(tween, reason));
        plan(key, context);
    } else {
        stop_now(key, tween, reason, context);
    }
    Ok(())
}

pub(super) fn stop_now(key: PlayKey, tween: Tween, reason: StopReason, context: &mut Context<'_>) {
    stop_calling(key, tween.frame().unwrap_or(0).max(context.controller.time()), reason, context);
    stop_lingering_calls(key, tween, context);
    pass_on(key, context, |part, context| control::stop(part, tween, reason, context));
    end_if_over(key, context);
}

fn stop_lingering_calls(key: PlayKey, tween: Tween, context: &mut Context<'_>) {
    control::stop_lingering(tween, context, |part, context| {
        context.plays[part].orders().owner.is_some_and(|owner| owner.key == key)
    });
}

fn stop_calling(key: PlayKey, frame: u64, reason: StopReason, context: &mut Context<'_>) {
    if let Some(scattering) = state(key, context).filter(|scattering| !matches!(scattering.end, Some(End::Begun(..)))) {
        scattering.end = Some(End::Begun(frame, reason));
        context.plays[key].is_stopping = true;
        context.world.expect_end(key, frame);
        plan(key, context);
    }
}

/// Ends those of a level that has been left. The renderer fades out their parts on that level's buses.
pub(crate) fn leave_level(context: &mut Context<'_>) {
    let frame = context.controller.time();
    let is_kept = |record: &PlayRecord, context: &Context<'_>| context.mixing.is_input_persistent(record.input_name());
    for play in context.plays.in_order(|_, record| record.is_scattering && !is_kept(record, context)) {
        stop_calling(play.key, frame, StopReason::LevelChange, context);
        pass_on(play.key, context, |part, context| {
            match is_kept(&context.plays[part], context) && context.plays[part].loops() {
                true => control::stop(part, Tween::default(), StopReason::LevelChange, context),
                false => Ok(()),
            }
        });
        end_if_over(play.key, context);
    }
}

pub(in crate::plays) fn set_paused(key: PlayKey, is_paused: bool, tween: Tween, context: &mut Context<'_>) {
    pass_on(key, context, |part, context| control::set_paused(part, is_paused, tween, context));
    retime(key, tween.frame().unwrap_or(0).max(context.controller.time()), context);
}

/// The calls that are sounding are cut short, and those that come later are the ones that would have.
pub(in crate::plays) fn seek(key: PlayKey, position_s: f64, context: &mut Context<'_>) {
    let frame = context.controller.time();
    let position = context.frames(position_s) as f64;
    let Some(scattering) = state(key, context) else { return };
    scattering.pace.jump(frame, position);
    scattering.skip_to(frame);
    stop_lingering_calls(key, Tween::default(), context);
    pass_on(key, context, |part, context| match context.plays[part].orders().call_of {
        Some(_) => control::stop(part, Tween::default(), StopReason::Faded, context),
        None => control::seek(part, position_s, context),
    });
    plan(key, context);
}

pub(in crate::plays) fn route(key: PlayKey, bus: Option<&str>, context: &mut Context<'_>) {
    if context.plays[key].is_routed {
        pass_on(key, context, |part, context| {
            context.plays[part].is_routed = true;
            control::route(part, bus, context)
        });
    }
    retime(key, context.controller.time(), context);
}

/// `earlier_db` is the gain that the program had asked for until now.
pub(in crate::plays) fn set(
    key: PlayKey,
    param: VoiceParam<'_>,
    value: f32,
    earlier_db: f32,
    tween: Tween,
    context: &mut Context<'_>,
) {
    let start = tween.frame().unwrap_or(0).max(context.controller.time());
    let frames = context.frames(tween.duration_s().unwrap_or(0.0));
    let Some(scattering) = state(key, context) else { return };
    if param == VoiceParam::GainDb {
        scattering.gain = GainFade { from: scattering.gain.amplitude_at(start, earlier_db), start, frames };
    } else if let Some(index) = SPATIAL_PARAMS.iter().position(|&spatial| spatial == param) {
        scattering.spatial[index] = Some(value);
    }
    pass_on(key, context, |part, context| control::set(part, param, value, tween, context));
    retime(key, start, context);
}

/// Whether any of the definitions that it was made from has been replaced.
pub(in crate::plays) fn is_outdated(key: PlayKey, context: &Context<'_>) -> bool {
    let family = context.plays.scatterings.all.get(&key).into_iter().flat_map(|scattering| &scattering.family);
    family.into_iter().any(|sound| context.library.sounds.is_outdated(sound))
}

/// Has its later calls go by a new definition. Its body is reloaded as any play is.
pub(in crate::plays) fn reload(
    key: PlayKey,
    sound: &Arc<CompiledSound>,
    picked: Picked,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let frame = context.controller.time();
    let Some(mut scattering) = context.plays.scatterings.all.remove(&key) else { return Ok(()) };
    context.plays[key].sound = Some(sound.clone());
    context.plays[key].picks = picked.voices;
    let wants_body = context.plays[key].loops();
    scattering.family = context.family(sound);
    scattering.take_picks(key, picked.scattered, frame, context);
    let has_body = scattering.body.is_some_and(|body| context.plays.get(body.key).is_some());
    let is_empty = scattering.scatterers.is_empty() && !wants_body;

    // Its reach may have changed.
    context.world.withdraw(key);
    let is_asleep = calls::enter_world(key, &scattering.scatterers, frame, context);
    context.plays.scatterings.all.insert(key, scattering);
    match is_asleep? {
        true => sleep::put_to_sleep(key, context),
        false => super::set_asleep(key, false, context),
    }
    if is_empty {
        return stop(key, Tween::default(), StopReason::Finished, context);
    } else if wants_body && !has_body {
        start_body(key, Some(Tween::default()), frame, context);
    }
    let bus = start::usual_bus(&context.plays[key], context.mixing.mixer()).map(String::from);
    if context.plays[key].is_routed { Ok(()) } else { control::route(key, bus.as_deref(), context) }
}

/// Makes a scattering of a loop that has gained a scattered sound. Its voices give way to a body's.
pub(in crate::plays) fn take_over(
    key: PlayKey,
    position: f64,
    scattered: Vec<ScatterPick>,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    graph_values::measure_sources(key, context)?;
    sleep::drop_voices(key, context);
    context.world.withdraw(key);
    context.plays[key].options.get_or_insert_default().position = position;
    let Some(request) = context.plays[key].sound.as_deref().map(Play::of_sound) else { return Ok(()) };
    begin(key, scattered, &request.fade_in(Tween::default()), context.controller.time(), context)
}
