//! Turns what the renderer says about plays into events, and ends their records.

use std::collections::BTreeSet;

use tonegraph_graph::Clip;
use tonegraph_scheduler::{PlayEvent, PlayId, RefuseReason, StopReason, Tween, VoiceRole};

use super::recipe::Values;
use super::{Context, PlayRecord, Purpose, scattering};
use crate::events::EventKind;
use crate::explain::note_event;
use crate::ids::{PlayKey, VoiceId};

/// Takes one report, and returns the play that it is about.
pub(crate) fn take(
    sent: PlayId,
    event: PlayEvent,
    frame: u64,
    context: &mut Context<'_>,
) -> Option<(VoiceId, Purpose)> {
    if let PlayEvent::Virtualised
    | PlayEvent::Stopped(StopReason::Reclaimed)
    | PlayEvent::Refused(RefuseReason::NoVoice) = event
    {
        report_exhaustion(frame, context);
    }
    let key = context.plays.owner(sent)?;
    // One that has been replaced may still bring the news of the start, but not that of the end.
    if context.plays[key].sent != Some(sent) && event != PlayEvent::Started {
        return None;
    }
    let voice = context.plays.id(key);
    let record = &mut context.plays[key];
    let sound = record.label.clone();
    let purpose = record.purpose;
    match event {
        PlayEvent::Started => announce_start(key, frame, context),
        PlayEvent::Virtualised if !record.is_virtual => {
            record.is_virtual = true;
            tell(key, frame.max(record.started_at), EventKind::Virtualised { voice, sound }, context);
        }
        PlayEvent::Resumed => resume(key, frame, context),
        PlayEvent::Starved => {
            let voice = record.orders().owner.unwrap_or(voice);
            context.events.schedule(frame, EventKind::Starved { voice, sound });
        }
        PlayEvent::Marker(number) => {
            let voice = record.orders().owner.unwrap_or(voice);
            let markers = Values::of(key, context).markers(context.sample_rate());
            if let Some((name, _)) = markers.into_iter().nth(number as usize) {
                context.events.schedule(frame, EventKind::Marker { voice, sound, name });
            }
        }
        PlayEvent::Refused(reason) if !record.has_started => refuse(key, reason, frame, context),
        PlayEvent::Refused(_) => stop(key, StopReason::Reclaimed, frame, context),
        PlayEvent::Stopped(reason) => stop(key, reason, frame, context),
        PlayEvent::Virtualised | PlayEvent::Interrupted => {}
    }
    Some((voice, purpose))
}

/// Gives out an event in a play's story. That of a scattering's part goes to the scattering instead.
pub(super) fn tell(key: PlayKey, frame: u64, event: EventKind, context: &mut Context<'_>) {
    match context.plays[key].orders().owner {
        Some(owner) => scattering::follow_part(owner, key, frame, &event, context),
        None => {
            if context.events.notes.want_more() {
                note_event(&event, frame, context);
            }
            context.events.schedule(frame, event);
        }
    }
}

/// Notes that a play is rendered again.
pub(super) fn resume(key: PlayKey, frame: u64, context: &mut Context<'_>) {
    let was_virtual = std::mem::take(&mut context.plays[key].is_virtual);
    announce_start(key, frame, context);
    if was_virtual {
        let event = EventKind::Resumed { voice: context.plays.id(key), sound: context.plays[key].label.clone() };
        tell(key, frame, event, context);
    }
}

/// Gives a play's `Started` event and its subtitle, unless it has had them.
pub(super) fn announce_start(key: PlayKey, frame: u64, context: &mut Context<'_>) {
    let voice = context.plays.id(key);
    let record = &mut context.plays[key];
    if record.has_started {
        return;
    }
    record.has_started = true;
    record.started_at = frame;
    let event = EventKind::Started { voice, sound: record.label.clone(), clip: record.clip_name() };
    tell(key, frame, event, context);

    let values = Values::of(key, context);
    let Some(sound) = &values.record.sound else { return };
    let mut bodies = values.record.picks.iter().filter(|pick| values.record.role(pick) == VoiceRole::Body);
    let locale = values.library.clips.locale();
    let subtitle =
        bodies.find_map(|pick| pick.choices(sound).find_map(|(sound, choice)| sound.subtitle(choice, locale)));
    if let Some((text, speaker)) = subtitle {
        let voice = values.record.orders().owner.unwrap_or(voice);
        let bus_speed = context.mixing.speed_of_input(values.record.input_name());
        let duration_s =
            values.duration_frames(context.sample_rate(), bus_speed) as f64 / f64::from(context.sample_rate());
        context.events.schedule(frame, EventKind::Subtitle { voice, text, speaker, duration_s });
    }
}

/// Ends a play that never began.
pub(super) fn refuse(key: PlayKey, mut reason: RefuseReason, frame: u64, context: &mut Context<'_>) {
    let record = &context.plays[key];
    if reason == RefuseReason::Inaudible
        && context.world.placed.awake(key).is_some_and(|awake| awake.attenuation.listener.is_none())
    {
        reason = RefuseReason::Private;
    }
    // The program never learns of a track that was cued and then not wanted.
    if record.purpose != Purpose::Track || reason != RefuseReason::Cancelled {
        tell(
            key,
            frame,
            EventKind::Refused { voice: context.plays.id(key), sound: record.label.clone(), reason },
            context,
        );
    }
    if context.plays[key].sent.is_some() { retire(key, frame, context) } else { remove(key, context) }
}

pub(super) fn stop(key: PlayKey, reason: StopReason, frame: u64, context: &mut Context<'_>) {
    announce_start(key, frame, context);
    let record = &context.plays[key];
    if let Some(cause) = context.mixing.silencer_of(record.input_name(), frame) {
        context.events.note_silenced(context.plays.id(key), cause);
    }
    let event = EventKind::Stopped { voice: context.plays.id(key), sound: record.label.clone(), reason };
    // A start has an exact frame, which can be later than the block in which the play was stopped.
    tell(key, frame.max(record.started_at), event, context);
    retire(key, frame, context);
}

/// Removes a play that has ended on `frame`, as soon as the world allows.
fn retire(key: PlayKey, frame: u64, context: &mut Context<'_>) {
    if context.world.note_end(key, frame) {
        return remove(key, context);
    }
    let record = &mut context.plays[key];
    record.is_over = true;
    record.picks.clear();
    context.plays.lingering.insert(key);
}

pub(super) fn remove(key: PlayKey, context: &mut Context<'_>) {
    if let Some(record) = context.plays.remove(key) {
        context.world.remove(key, record.emitter);
    }
}

fn report_exhaustion(frame: u64, context: &mut Context<'_>) {
    let stats = context.controller.pool_stats();
    // A voice may also go virtual for its bus's limit, in a pool that has never been full.
    if frame >= context.plays.next_exhaustion_report && stats.peak >= stats.capacity {
        context.plays.next_exhaustion_report = frame + u64::from(context.sample_rate());
        context.events.schedule(frame, EventKind::PoolExhausted { capacity: stats.capacity });
    }
}

/// Fades out every play, and reports each as ended now.
pub(crate) fn end_all(context: &mut Context<'_>) {
    let frame = context.controller.now();
    let mut never_started = BTreeSet::new();
    for voice in context.plays.in_order(|_, _| true) {
        let record = &mut context.plays[voice.key];
        if let Some(sent) = record.sent.take() {
            // A stop is refused only for its tween.
            let _ = context.controller.plays().stop(sent, StopReason::Shutdown, Tween::default());
        }
        if record.has_started && record.started_at <= frame {
            let event = EventKind::Stopped { voice, sound: record.label.clone(), reason: StopReason::Shutdown };
            tell(voice.key, frame, event, context);
            remove(voice.key, context);
        } else {
            never_started.insert(voice);
            refuse(voice.key, RefuseReason::Cancelled, frame, context);
        }
    }
    context.events.retract_starts(&never_started);
}

/// Whether a play has been stopped, by a command or with its level.
pub(crate) fn is_leaving(record: &PlayRecord, context: &Context<'_>) -> bool {
    let is_of_a_past_level =
        record.number < context.plays.first_of_level && !context.mixing.is_input_persistent(record.input_name());
    record.is_stopping || is_of_a_past_level
}

/// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
///
/// `leaving` is a play that is about to be faded out.
pub(crate) fn retry_crowded_clips(leaving: Option<VoiceId>, context: &mut Context<'_>) -> bool {
    if !context.library.clips.has_crowded_out() {
        return false;
    }
    let goes_on = |record: &&PlayRecord| {
        !is_leaving(record, context) && leaving.is_none_or(|leaving| leaving.number != record.number)
    };
    let lasting = context.plays.iter().map(|(_, record)| record).filter(goes_on);
    let lasting: Vec<&PlayRecord> = lasting.collect();
    let clips = lasting.into_iter().flat_map(|record| &record.picks).map(|pick| -> &Clip { &pick.media.clip });
    context.library.clips.retry_crowded_out(context.controller.node_clips(), clips)
}
