//! The commands on a play.

use std::collections::HashMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{ControlError, Level, PlayId, RefuseReason, StopReason, Tween};

use super::recipe::Values;
use super::record::{Levels, check_tempo};
use super::scattering::commands as scattering;
use super::{Context, graph_values, reports, sleep};
use crate::error::SoundError;
use crate::ids::{EmitterKey, PlayKey};
use crate::library::{Curve, CurveTarget, Target};
use crate::mixing::fade;
use crate::world::Pose;

/// What can be set on a play. A name converts to one, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VoiceParam<'a> {
    /// `gain_db`, on top of its sound's.
    GainDb,
    /// `pitch`, on top of its sound's.
    Pitch,
    /// `pan`, on top of its sound's.
    Pan,
    /// `tempo`, which changes its speed and keeps its pitch.
    Tempo,
    /// `spatial_blend`, for one that has a position.
    SpatialBlend,
    /// `spread`, for one that has a position.
    Spread,
    /// A key that its sound's source or effects expose, or a parameter of one of its template's effects.
    Effect(&'a str),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for VoiceParam<'a> {
    fn from(name: &'a T) -> Self {
        let name = name.as_ref();
        let built_in = [
            ("gain_db", Self::GainDb),
            ("pitch", Self::Pitch),
            ("pan", Self::Pan),
            ("tempo", Self::Tempo),
            ("spatial_blend", Self::SpatialBlend),
            ("spread", Self::Spread),
        ];
        built_in
            .into_iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map_or(Self::Effect(name), |(_, param)| param)
    }
}

/// Whether a tween is over too soon for anyone to come into earshot meanwhile.
pub(super) fn is_brief(tween: Tween) -> bool {
    tween.frame().is_none() && tween.duration_s().is_none_or(|seconds| seconds <= 0.25)
}

/// A play in the renderer. A sleeper is woken for good, since a command can make its position unknown.
fn sent(key: PlayKey, context: &mut Context<'_>) -> Result<Option<PlayId>, SoundError> {
    sleep::keep_awake(key, context)?;
    Ok(context.plays[key].sent)
}

/// Fades a play out. The program's own stop takes the sound's `fade_out_ms` if its tween names no time, and plays the `end`.
pub(crate) fn stop(
    key: PlayKey,
    mut tween: Tween,
    reason: StopReason,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let Some(record) = context.plays.get(key) else { return Ok(()) };
    if record.is_scattering {
        return scattering::stop(key, tween, reason, context);
    } else if !tween.has_duration() && reason == StopReason::Explicit {
        let own = fade(record.sound.as_ref().and_then(|sound| sound.definition.fade_out_ms));
        tween = tween.frame().map_or(own, |frame| own.at_frame(frame));
    }
    let now = context.controller.time();
    let frame = tween.frame().unwrap_or(0).max(now);
    // A sleeper that is to stop later, or slowly, may be heard until then.
    if record.is_asleep() && frame == now && is_brief(tween) {
        sleep::end(key, reason, context);
        return Ok(());
    }
    let Some(sent) = sent(key, context)? else {
        reports::refuse(key, RefuseReason::Cancelled, now, context);
        return Ok(());
    };
    context.controller.plays().stop(sent, reason, tween)?;
    context.plays[key].is_stopping = true;
    context.world.expect_end(key, frame);
    Ok(())
}

/// Has the world stop counting the plays that have ended early, if a stop would have reached them.
///
/// A script that is sent ahead has yet to hear of their ends, and does stop them. So both go on alike.
pub(crate) fn stop_lingering(
    tween: Tween,
    context: &mut Context<'_>,
    is_meant: impl Fn(PlayKey, &Context<'_>) -> bool,
) {
    let frame = tween.frame().unwrap_or(0).max(context.controller.time());
    let meant: Vec<PlayKey> = context.plays.lingering.iter().copied().filter(|&key| is_meant(key, context)).collect();
    for key in meant {
        context.world.expect_end(key, frame);
    }
}

pub(crate) fn set_paused(
    key: PlayKey,
    is_paused: bool,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    if let Some(sent) = sent(key, context)?.filter(|_| !context.plays[key].is_held_for_ray) {
        context.controller.plays().set_paused(sent, is_paused, tween)?;
    }
    tween.check()?;
    context.plays[key].is_paused = is_paused;
    if context.plays[key].is_scattering {
        scattering::set_paused(key, is_paused, tween, context);
    }
    Ok(())
}

pub(crate) fn seek(key: PlayKey, position_s: f64, context: &mut Context<'_>) -> Result<(), SoundError> {
    context.controller.check_backlog()?;
    ControlError::check_seconds("position_s", position_s)?;
    let position = context.frames(position_s) as f64;
    if context.plays[key].is_scattering {
        scattering::seek(key, position_s, context);
    } else if let Some(sent) = sent(key, context)? {
        context.controller.plays().seek(sent, position);
    } else if let Some(deferred) = context.plays.deferred.iter_mut().find(|deferred| deferred.id.key == key) {
        deferred.request.start_s = position_s;
    }
    Ok(())
}

/// The same for a play that has been sent, to the very position.
pub(crate) fn seek_to_position(key: PlayKey, position: f64, context: &mut Context<'_>) {
    if let Some(sent) = context.plays[key].sent {
        context.controller.plays().seek(sent, position);
    }
}

/// Crossfades a play to a bus, or with `None` to the default one.
pub(crate) fn route(key: PlayKey, bus: Option<&str>, context: &mut Context<'_>) -> Result<(), SoundError> {
    let input = context.mixing.input(bus, context.controller.graph())?;
    if let Some(sent) = sent(key, context)? {
        context.controller.plays().route(sent, input.node)?;
    } else if let Some(deferred) = context.plays.deferred.iter_mut().find(|deferred| deferred.id.key == key) {
        deferred.request.bus = Some(input.bus);
    }
    context.plays[key].input = Some(input.node_name);
    if context.plays[key].is_scattering {
        context.plays[key].has_own_input = false;
        scattering::route(key, bus, context);
    }
    Ok(())
}

/// Notes that the renderer has moved the plays of removed buses to the inputs that take over.
pub(crate) fn follow_heirs(heirs: Vec<(String, String)>, context: &mut Context<'_>) {
    if heirs.is_empty() {
        return;
    }
    let heirs: HashMap<String, Arc<String>> = heirs.into_iter().map(|(removed, heir)| (removed, heir.into())).collect();
    for input in context.plays.iter_mut().filter_map(|record| record.input.as_mut()) {
        if let Some(heir) = heirs.get(&**input) {
            *input = heir.clone();
        }
    }
}

pub(crate) fn set(
    key: PlayKey,
    param: VoiceParam<'_>,
    value: f32,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    if !context.plays[key].is_scattering {
        return set_own(key, param, value, tween, context);
    }
    tween.check()?;
    let earlier_db = context.plays[key].asked.gain_db;
    set_own(key, param, value, tween, context)?;
    scattering::set(key, param, value, earlier_db, tween, context);
    Ok(())
}

fn set_own(
    key: PlayKey,
    param: VoiceParam<'_>,
    value: f32,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let (level, asked) = match param {
        VoiceParam::GainDb => (Level::Gain, Levels { gain_db: value, ..record.asked }),
        VoiceParam::Pitch => (Level::Pitch, Levels { pitch: value, ..record.asked }),
        VoiceParam::Pan => (Level::Pan, Levels { pan: value, ..record.asked }),
        VoiceParam::Tempo => return set_tempo(key, value, tween, context),
        VoiceParam::SpatialBlend => return set_spatial(key, 0, "spatial_blend", value, tween, context),
        VoiceParam::Spread => return set_spatial(key, 1, "spread", value, tween, context),
        VoiceParam::Effect(name) => return set_effect(key, name, value, tween, context),
    };
    asked.check(&record.label)?;
    if level == Level::Pitch || !is_brief(tween) {
        sleep::keep_awake(key, context)?;
    }
    if let Some(sent) = context.plays[key].sent {
        context.controller.plays().set_level(sent, level, value, tween)?;
    }
    context.plays[key].asked = asked;
    if level == Level::Pitch {
        graph_values::measure_again(key, tween, context);
    }
    update_loudness(key, context);
    Ok(())
}

fn set_tempo(key: PlayKey, tempo: f32, tween: Tween, context: &mut Context<'_>) -> Result<(), SoundError> {
    check_tempo(tempo, &context.plays[key].label, context.plays[key].is_live)?;
    if let Some(sent) = sent(key, context)? {
        context.controller.plays().set_level(sent, Level::Tempo, tempo, tween)?;
    } else if let Some(deferred) = context.plays.deferred.iter_mut().find(|deferred| deferred.id.key == key) {
        deferred.request.tempo = Some(tempo);
    }
    context.plays[key].options.get_or_insert_default().tempo = Some(tempo);
    graph_values::measure_again(key, tween, context);
    Ok(())
}

fn set_effect(key: PlayKey, name: &str, value: f32, tween: Tween, context: &mut Context<'_>) -> Result<(), SoundError> {
    if let Some(deferred) = context.plays.deferred.iter_mut().find(|deferred| deferred.id.key == key) {
        deferred.request.params.push((name.to_owned().into(), value));
        return Ok(());
    }
    let sent = sent(key, context)?;
    if graph_values::is_for_graph(key, name, value, context)? {
        return graph_values::set(key, name, value, tween, context);
    }
    let Some(sent) = sent else { return Ok(()) };
    let record = &context.plays[key];
    for voice in 0..record.picks.len() {
        context.controller.plays().set_voice(sent, voice, &record.label, name, value, tween)?;
    }
    Ok(())
}

fn set_spatial(
    key: PlayKey,
    index: usize,
    name: &str,
    value: f32,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    if !(0.0..=1.0).contains(&value) {
        return Err(SoundError::Invalid(format!("`{name}` must be from 0 to 1, not {value}")));
    }
    let record = &context.plays[key];
    let is_placed = context.world.emitters.get(record.emitter).is_some_and(|emitter| emitter.is_placed);
    if record.is_scattering {
        // It is for its parts, which may have places where it has none.
        return Ok(());
    } else if !is_placed || !context.world.placed.all.contains_key(key) {
        return Err(SoundError::Invalid(format!(
            "`{}` was played without a position, so it has no `{name}`",
            record.label
        )));
    }
    sleep::keep_awake(key, context)?;
    let start = tween.frame().unwrap_or(0).max(context.world.frame());
    let end = start.saturating_add(context.frames(tween.duration_s().unwrap_or(0.0).min(1e6)));
    context.world.tween_spatial(key, index, value, end);
    Ok(())
}

/// Moves a play's emitter.
pub(crate) fn move_to(key: PlayKey, pose: &Pose, context: &mut Context<'_>) -> Result<(), SoundError> {
    if let Some(deferred) = context.plays.deferred.iter_mut().find(|deferred| deferred.id.key == key) {
        deferred.request.pose = Some(*pose);
        return Ok(());
    }
    let record = &context.plays[key];
    let Some(emitter) = record.emitter.filter(|_| context.world.placed.all.contains_key(key)) else {
        return Err(SoundError::Invalid(format!("`{}` was played without a position, so it can't move", record.label)));
    };
    context.world.steer();
    context.world.shift(emitter, pose);
    Ok(())
}

/// Has the curves of one parameter follow its new value, on one emitter's plays or on all.
pub(crate) fn follow_parameter(
    name: &Name,
    emitter: Option<EmitterKey>,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let keys: smallvec::SmallVec<[PlayKey; 8]> = match emitter {
        Some(emitter) => context.world.emitters.all[emitter].plays.iter().copied().collect(),
        None => context.plays.curved.values().copied().collect(),
    };
    for key in keys {
        if send_values(key, |curve| curve.parameter == *name, tween, context)? {
            update_loudness(key, context);
        }
    }
    Ok(())
}

/// Sends the present values of the targets of those curves that `is_stale`, and returns whether there are any.
pub(super) fn send_values(
    key: PlayKey,
    is_stale: impl Fn(&Curve) -> bool,
    tween: Tween,
    context: &mut Context<'_>,
) -> Result<bool, SoundError> {
    let Some(record) = context.plays.get(key).filter(|record| record.curves().any(&is_stale)) else { return Ok(false) };
    let Some(sound) = &record.sound else { return Ok(false) };
    let values = Values { record, library: context.library, world: context.world };
    if let Some(sent) = record.sent {
        if sound.pitch_curves.iter().any(&is_stale) {
            context.controller.plays().set_level(sent, Level::SoundPitch, values.sound_pitch(), tween)?;
        }
        for (voice, pick) in record.picks.iter().enumerate() {
            let levels = values.of_voice(pick);
            for curve in pick.voicing(sound).curves.iter().filter(|curve| is_stale(curve)) {
                let target = match &curve.target {
                    Target::Voice(target) if values.graph_key(pick, curve).is_none() => *target,
                    _ => continue,
                };
                let (param, value) = match target {
                    CurveTarget::GainDb | CurveTarget::Blend => ("gain_db", levels.gain_db),
                    CurveTarget::Pitch => ("pitch", levels.pitch),
                    CurveTarget::Pan => ("pan", levels.pan.clamp(-1.0, 1.0)),
                    CurveTarget::CutoffHz => ("cutoff_hz", levels.cutoff_hz.unwrap_or_default()),
                };
                match context.controller.plays().set_voice(sent, voice, &record.label, param, value, tween) {
                    // A template of the program's own may have no filter.
                    Err(ControlError::Graph(_)) if curve.target == CurveTarget::CutoffHz => {}
                    outcome => outcome?,
                }
            }
        }
    }
    graph_values::follow_curves(key, &is_stale, tween, context)?;
    Ok(true)
}

/// Sends every value that a play's sound decides.
pub(super) fn send_all_values(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let values = Values { record, library: context.library, world: context.world };
    if let Some(sent) = record.sent {
        context.controller.plays().set_level(sent, Level::SoundPitch, values.sound_pitch(), Tween::default())?;
        for (voice, pick) in record.picks.iter().enumerate() {
            let levels = values.of_voice(pick);
            for (param, value) in
                [("gain_db", levels.gain_db), ("pitch", levels.pitch), ("pan", levels.pan.clamp(-1.0, 1.0))]
            {
                context.controller.plays().set_voice(sent, voice, &record.label, param, value, Tween::default())?;
            }
        }
    }
    update_loudness(key, context);
    let is_unsent = |curve: &Curve| matches!(curve.target, Target::Voice(CurveTarget::CutoffHz) | Target::Key(_));
    send_values(key, is_unsent, Tween::default(), context).map(drop)
}

pub(super) fn update_loudness(key: PlayKey, context: &mut Context<'_>) {
    if context.world.placed.all.contains_key(key) {
        context.world.placed.all[key].loudness = Values::of(key, context).loudness();
        context.world.mark_changed();
    }
}
