//! The events that a change to the mixer or the preferences gives.

use std::collections::BTreeSet;

use tonegraph_graph::Decibels;
use tonegraph_mixer_model::{Layer, Name};

use super::MixerState;
use crate::events::EventKind;

/// `layers` are those whose entries have changed.
pub(super) fn between(old: &MixerState, new: &MixerState, layers: BTreeSet<(Name, Layer)>) -> Vec<EventKind> {
    let mut events = Vec::new();
    if old.preferences.mute != new.preferences.mute {
        events.push(EventKind::MuteChanged { bus: None, muted: new.preferences.mute });
    }
    for bus in new.mixer.buses().map(|bus| bus.name()) {
        let old_db = Decibels(old.preferences.volume_db(bus));
        let new_db = Decibels(new.preferences.volume_db(bus));
        if old_db != new_db {
            events.push(EventKind::VolumeChanged { bus: bus.clone(), old_db, new_db });
        }
        if is_muted(old, bus) != is_muted(new, bus) {
            events.push(EventKind::MuteChanged { bus: Some(bus.clone()), muted: is_muted(new, bus) });
        }
    }
    for (bus, layer) in layers {
        let gain =
            |state: &MixerState| Some(state.mixer.layers(&bus, &state.preferences, 0.0).ok()?[layer as usize].gain_db);
        if let Some((old_db, new_db)) = gain(old).zip(gain(new)) {
            events.push(EventKind::LayerChanged { bus, layer, old_db, new_db });
        }
    }
    // A rule that has gone can't report the end of its own release.
    let rules: BTreeSet<&Name> = new.mixer.ducks().into_iter().map(|duck| duck.name()).collect();
    for duck in old.mixer.ducks().into_iter().filter(|duck| !rules.contains(duck.name())) {
        events.push(EventKind::Ducking { rule: duck.name().clone(), active: false });
    }
    events
}

fn is_muted(state: &MixerState, bus: &Name) -> bool {
    state.preferences.is_muted(bus)
        || (state.mixer.has_bus(bus) && state.mixer.bus(bus).is_ok_and(|bus| bus.is_muted()))
}
