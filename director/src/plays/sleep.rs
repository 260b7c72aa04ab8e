//! Carries out what the world decides: wakes loops, puts them to sleep, and moves plays.
//!
//! A sleeping loop costs the renderer nothing, since its position follows from the clock. Once that no longer holds, as
//! after a seek, it stays awake, and the renderer keeps its time.

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_scheduler::{Placing, Start, StopReason, Tween};

use super::recipe::{self, Launch, Values};
use super::{Context, distance, nodes, reports, scattering};
use crate::error::SoundError;
use crate::events::EventKind;
use crate::ids::PlayKey;
use crate::world::{Move, Tick};

pub(crate) fn carry_out(tick: Tick, context: &mut Context<'_>) {
    send_orders(context);
    for key in tick.to_remove {
        reports::remove(key, context);
    }
    for key in tick.to_sleep {
        put_to_sleep(key, context);
    }
    if !context.plays.nodes.is_empty() {
        for &Move { key, placement, blocks, .. } in &tick.moves {
            nodes::place(key, placement, blocks, context);
        }
    }
    let placing = |Move { key, placement, blocks, is_culled }| {
        Some(Placing { play: context.plays.get(key)?.sent?, placement, blocks, is_culled })
    };
    let placings = tick.moves.into_iter().filter_map(placing).collect();
    context.controller.plays().place(placings);
    for key in tick.revealed {
        let Some(record) = context.plays.get(key).filter(|record| record.is_held_for_ray) else { continue };
        if let Some(sent) = record.sent.filter(|_| !record.is_paused) {
            // A pause is refused only for its tween.
            let _ = context.controller.plays().set_paused(sent, false, Tween::default());
        }
        context.plays[key].is_held_for_ray = false;
    }
    for key in tick.to_wake {
        // Its values were checked when it was played, and it always has a bus.
        let _ = wake(key, context);
    }
}

/// Sends what the world asks of its own nodes. It must be called ahead of a play that is to ring in them.
pub(super) fn send_orders(context: &mut Context<'_>) {
    context.mixing.rooms.carry_out(context.world.take_orders(), context.controller);
}

/// Sends the plays that have no place a new tone, which takes `frames`. They get no ticks, so each gets the whole change at once.
pub(crate) fn follow_tone(frames: u64, context: &mut Context<'_>) {
    let blocks = (frames / BLOCK_FRAMES as u64) as u32;
    let mut placings = Vec::new();
    for (key, record) in context.plays.iter().filter(|(key, _)| !context.world.placed.all.contains_key(*key)) {
        let Ok(keys) = Values::of(key, context).spatial_keys() else { continue };
        let placement = context.world.direct_placement(record.class, keys);
        placings.extend(record.sent.map(|play| Placing { play, placement, blocks, is_culled: false }));
    }
    context.controller.plays().place(placings);
}

/// Keeps a loop from ever sleeping again.
pub(super) fn keep_awake(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    // A scattering keeps its own time, whatever is done to it.
    if !context.plays[key].is_scattering && context.world.keep_awake(key) { wake(key, context) } else { Ok(()) }
}

/// Gives a loop its voices back, where it would have been.
fn wake(key: PlayKey, context: &mut Context<'_>) -> Result<(), SoundError> {
    context.world.take_first_look(key);
    if context.plays[key].is_scattering {
        scattering::set_asleep(key, false, context);
        return Ok(());
    }
    distance::measure(key, context);
    let frame = context.controller.landing_frame();
    let wait = (-context.world.placed.frames_since_start(key, frame)).max(0) as u64;
    let launch = Launch::returning(Start::AtFrame(frame + wait), position(key, frame, Values::of(key, context)));
    recipe::send(key, launch, context)
}

/// Where a loop that may sleep is on its timeline, on a frame.
pub(super) fn position(key: PlayKey, frame: u64, values: Values<'_>) -> f64 {
    values.record.first_position() + values.world.placed.elapsed(key, frame).max(0.0) * values.rate()
}

pub(super) fn put_to_sleep(key: PlayKey, context: &mut Context<'_>) {
    if context.plays.get(key).is_none() {
        return reports::remove(key, context);
    }
    drop_voices(key, context);
    scattering::set_asleep(key, true, context);
    announce(key, context);
}

/// Fades out a loop's voices, and stops listening to them.
pub(super) fn drop_voices(key: PlayKey, context: &mut Context<'_>) {
    if let Some(sent) = context.plays[key].sent.take() {
        context.plays.disown(sent);
        // A stop is refused only for its tween.
        let _ = context.controller.plays().stop(sent, StopReason::Faded, Tween::default());
    }
}

/// The frame on which a sleeper starts, or started if it has never been paused.
fn start_frame(key: PlayKey, context: &Context<'_>) -> u64 {
    let now = context.controller.time();
    now.saturating_add_signed(-context.world.placed.frames_since_start(key, now))
}

/// Gives the events of a sleeper, which the renderer won't speak for.
pub(super) fn announce(key: PlayKey, context: &mut Context<'_>) {
    let start = start_frame(key, context);
    reports::announce_start(key, start, context);
    let record = &mut context.plays[key];
    if !record.is_virtual {
        record.is_virtual = true;
        let sound = record.label.clone();
        let event = EventKind::Virtualised { voice: context.plays.id(key), sound };
        reports::tell(key, start.max(context.controller.time()), event, context);
    }
}

/// Ends a sleeper.
pub(super) fn end(key: PlayKey, reason: StopReason, context: &mut Context<'_>) {
    let record = &context.plays[key];
    let event = EventKind::Stopped { voice: context.plays.id(key), sound: record.label.clone(), reason };
    reports::tell(key, context.controller.time().max(record.started_at), event, context);
    context.world.mark_changed();
    reports::remove(key, context);
}

/// Ends the sleepers of a level that has been left. The renderer ends the rest.
pub(crate) fn leave_level(context: &mut Context<'_>) {
    context.plays.first_of_level = context.plays.next_number();
    let placed = &context.world.placed;
    let is_kept: slotmap::SecondaryMap<_, bool> = (placed.budgets.all.iter())
        .map(|(key, budget)| (key, budget.bus().is_some_and(|bus| context.mixing.mixer().is_persistent(bus))))
        .collect();
    let is_lost = |key: PlayKey, context: &Context<'_>| {
        context.world.placed.all.get(key).is_some_and(|play| !is_kept[play.budget])
    };
    super::control::stop_lingering(Tween::default(), context, is_lost);
    for id in context.plays.in_order(|key, _| is_lost(key, context)) {
        if context.plays.get(id.key).is_some_and(|record| record.is_asleep()) {
            end(id.key, StopReason::LevelChange, context);
        } else {
            context.world.expect_end(id.key, context.controller.time());
        }
    }
    scattering::commands::leave_level(context);
}
