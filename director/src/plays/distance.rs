//! The parameter `distance`, which every placed sound has.

use tonegraph_scheduler::Tween;

use super::{Context, control};
use crate::ids::PlayKey;
use crate::library::DISTANCE;

/// Notes how far away a play is, if it has a curve for that. Returns whether that has changed.
pub(super) fn measure(key: PlayKey, context: &mut Context<'_>) -> bool {
    let record = &mut context.plays[key];
    if record.curves().all(|curve| &*curve.parameter != DISTANCE) {
        return false;
    }
    let distance_m = context.world.distance_m(record.emitter);
    let earlier = record.options.get_or_insert_default().distance_m.replace(distance_m);
    context.plays.has_distance_curves = true;
    earlier != Some(distance_m)
}

/// Has the curves of the plays that are awake follow their distances.
pub(crate) fn follow(tween: Tween, context: &mut Context<'_>) {
    if !context.plays.has_distance_curves {
        return;
    }
    let follows = |key: &PlayKey| context.plays.get(*key).is_some_and(|record| record.distance_m().is_some());
    for key in context.world.placed.in_order().filter(follows).collect::<Vec<_>>() {
        if measure(key, context) {
            // A curve's values were checked with its sound.
            let _ = control::send_values(key, |curve| &*curve.parameter == DISTANCE, tween, context);
        }
    }
}
