//! The events that a change to the mixer or the preferences gives.

use std::collections::BTreeSet;

use tonegraph_graph::Decibels;
use tonegraph_mixer_model::{Layer, Mixer, Name, Preferences};

use crate::EventKind;

type State<'a> = (&'a Mixer, &'a Preferences);

/// `layers` are those whose entries have changed.
pub(crate) fn between(old: State<'_>, new: State<'_>, layers: BTreeSet<(Name, Layer)>) -> Vec<EventKind> {
    let mut events =
        Vec::from_iter((old.1.mute != new.1.mute).then_some(EventKind::MuteChanged { bus: None, muted: new.1.mute }));
    for bus in new.0.buses().map(|bus| bus.name()) {
        let [old_db, new_db] = [old, new].map(|(_, preferences)| Decibels(preferences.volume_db(bus)));
        events.extend((old_db != new_db).then(|| EventKind::VolumeChanged { bus: bus.clone(), old_db, new_db }));
        let is_muted = |(mixer, preferences): State<'_>| {
            preferences.is_muted(bus) || (mixer.has_bus(bus) && mixer.bus(bus).is_ok_and(|bus| bus.is_muted()))
        };
        events.extend(
            (is_muted(old) != is_muted(new))
                .then(|| EventKind::MuteChanged { bus: Some(bus.clone()), muted: is_muted(new) }),
        );
    }
    for (bus, layer) in layers {
        let gain =
            |(mixer, preferences): State<'_>| Some(mixer.layers(&bus, preferences, 0.0).ok()?[layer as usize].gain_db);
        events.extend(gain(old).zip(gain(new)).map(|(old_db, new_db)| EventKind::LayerChanged {
            bus: bus.clone(),
            layer,
            old_db,
            new_db,
        }));
    }
    events
}
