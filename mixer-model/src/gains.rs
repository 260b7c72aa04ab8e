//! The arithmetic of a bus's gain.

use serde::Serialize;
use tonegraph_graph::Decibels;

use crate::bus::MASTER;
use crate::layer::Transfer;
use crate::solo::Solo;
use crate::{Bus, Entry, Layer, Mixer, MixerError, Preferences};

const SLIDER: &str = "slider";

/// One layer's say in a bus's gain, and who is behind it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LayerGain {
    /// The layer.
    pub layer: Layer,
    /// The bus's gain after it.
    pub gain_db: Decibels,
    /// What it adds to the gain before it or, if it `overrides`, what it puts in that one's place.
    pub own_db: Decibels,
    /// Whether the layers before it have no say.
    pub overrides: bool,
    /// Its entries, in order.
    pub entries: Vec<LayerEntry>,
}

/// One say in a layer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LayerEntry {
    /// Whose it is, such as `snapshot pause`.
    pub source: String,
    /// What it does to the gain.
    pub entry: Entry,
}

/// Works out the layers of any bus.
pub(crate) struct Gains<'a> {
    pub mixer: &'a Mixer,
    pub preferences: &'a Preferences,
    pub solo: Solo<'a>,
}

impl<'a> Gains<'a> {
    pub fn new(mixer: &'a Mixer, preferences: &'a Preferences) -> Self {
        Self { mixer, preferences, solo: Solo::of(mixer) }
    }

    /// One that can't work out the user layer, and in return takes no time that grows with the mixer.
    pub fn without_solo(mixer: &'a Mixer, preferences: &'a Preferences) -> Self {
        Self { mixer, preferences, solo: Solo::none(mixer) }
    }

    pub fn is_muted(&self, bus: &Bus) -> bool {
        bus.mute || self.preferences.is_muted(&bus.name)
    }

    /// A layer's entries in order, each with the kind and the name of its source.
    fn entries(&self, bus: &Bus, layer: Layer) -> Vec<(&'static str, &'a str, Entry)> {
        let mixer = self.mixer;
        let silence = Entry::Scale(f32::NEG_INFINITY);
        let mut entries =
            Vec::from_iter(mixer.buses[&bus.name].entries.get(&layer).map(|&entry| ("program", "", entry)));
        match layer {
            Layer::Base => entries.push(("bus", "", bus.gain_db)),
            Layer::Level => {
                entries.extend(
                    mixer.level().and_then(|level| Some(("level", &*level.name, *level.gain_db.get(&bus.name)?))),
                );
                for snapshot in mixer.snapshots_in_force() {
                    entries.extend(snapshot.gain_db.get(&bus.name).map(|&entry| ("snapshot", &*snapshot.name, entry)));
                }
                entries.push(("parameters", "", Entry::Scale(mixer.buses[&bus.name].driven_db.0)));
            }
            Layer::Duck => {}
            Layer::Loading => entries.extend(mixer.is_loading.then(|| ("loading", "", bus.loading_entry()))),
            Layer::User => {
                entries.push((SLIDER, "", Entry::Scale(self.preferences.volume_db(&bus.name))));
                entries.extend(bus.mute.then_some(("the bus's own mute", "", silence)));
                entries.extend(self.preferences.is_muted(&bus.name).then_some(("mute", "", silence)));
                entries.extend(self.solo.silences(bus).then_some(("solo", "", silence)));
                entries.extend((self.preferences.mute && *bus.name == *MASTER).then_some(("global mute", "", silence)));
            }
        }
        entries.retain(|(.., entry)| ![Entry::Inherit, Entry::Scale(0.0)].contains(entry));
        entries
    }

    pub fn transfer(&self, bus: &Bus, layer: Layer) -> Transfer {
        combined(self.entries(bus, layer).into_iter().map(|(.., entry)| entry), layer)
    }

    /// That of the user layer, if the player had left the slider alone.
    pub fn transfer_without_slider(&self, bus: &Bus) -> Transfer {
        let entries = self.entries(bus, Layer::User).into_iter().filter(|(source, ..)| *source != SLIDER);
        combined(entries.map(|(.., entry)| entry), Layer::User)
    }
}

fn combined(entries: impl Iterator<Item = Entry>, layer: Layer) -> Transfer {
    entries.map(|entry| entry.in_layer(layer)).fold(Entry::Inherit.in_layer(layer), Transfer::then)
}

impl Mixer {
    /// Sets what game parameters add to a bus, and returns its gain after the level layer, before and now.
    ///
    /// Unlike a [`Change`](crate::Change), this takes no time that grows with the mixer.
    #[doc(hidden)]
    pub fn drive(&mut self, bus: &str, gain_db: f32, preferences: &Preferences) -> Option<[Decibels; 2]> {
        let gain_after_level = |mixer: &Self| {
            let gains = Gains::without_solo(mixer, preferences);
            let bus = &mixer.buses.get(bus)?.bus;
            let base_db = gains.transfer(bus, Layer::Base).applied_to(0.0);
            Some(Decibels(gains.transfer(bus, Layer::Level).applied_to(base_db)))
        };
        let before = gain_after_level(self)?;
        self.buses.get_mut(bus)?.driven_db = gain_db.min(120.0).into();
        Some([before, gain_after_level(self)?])
    }
    /// A bus's own gain, layer by layer, once every fade has ended. `ducking_db` is what its rules do just now.
    #[doc(hidden)]
    pub fn layers(&self, bus: &str, preferences: &Preferences, ducking_db: f32) -> Result<Vec<LayerGain>, MixerError> {
        let bus = self.bus(bus)?;
        let gains = Gains::new(self, preferences);
        let mut gain_db = 0.0;
        let explain = |layer: Layer| {
            let named =
                |(source, name, entry)| LayerEntry { source: format!("{source} {name}").trim_end().into(), entry };
            let mut entries: Vec<_> = gains.entries(bus, layer).into_iter().map(named).collect();
            let ducking_db = if layer == Layer::Duck { ducking_db } else { 0.0 };
            if ducking_db != 0.0 {
                entries.insert(0, LayerEntry { source: "ducking".into(), entry: Entry::Scale(ducking_db) });
            }
            let transfer = gains.transfer(bus, layer);
            gain_db = transfer.applied_to(gain_db + ducking_db);
            let overrides = transfer.override_db > f32::NEG_INFINITY;
            let own_db = if overrides { transfer.override_db } else { transfer.scale_db + ducking_db };
            LayerGain { layer, gain_db: gain_db.into(), own_db: own_db.into(), overrides, entries }
        };
        Ok(Layer::ALL.map(explain).into())
    }
}
