//! What a game has done to its mixer, apart from the definitions. A saved game so takes on a later mix by the designer.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::mixer::Strip;
use crate::{Entry, Layer, Mixer, Name};

/// The mixer's part of a saved game.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedMix {
    level: Option<Name>,
    snapshots: Vec<Name>,
    tags: BTreeSet<Name>,
    buses: BTreeMap<Name, SavedBus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SavedBus {
    entries: BTreeMap<Layer, Entry>,
    mute: Option<bool>,
    speed: Option<f32>,
    is_paused: bool,
}

impl SavedBus {
    fn of(strip: &Strip) -> Self {
        let mut entries = strip.entries.clone();
        entries.extend(strip.defined_db.map(|_| (Layer::Base, strip.bus.gain_db)));
        let mute = strip.defined_mute.map(|_| strip.bus.mute);
        Self { entries, mute, speed: strip.speed, is_paused: strip.is_paused }
    }

    fn restore(&self, strip: &mut Strip) {
        strip.bus.gain_db = strip.defined_db.take().unwrap_or(strip.bus.gain_db);
        strip.bus.mute = strip.defined_mute.take().unwrap_or(strip.bus.mute);
        strip.entries.clear();
        for (&layer, &entry) in &self.entries {
            strip.set_entry(layer, entry);
        }
        if let Some(mute) = self.mute {
            strip.set_mute(mute);
        }
        strip.speed = self.speed;
        strip.is_paused = self.is_paused;
    }
}

impl SavedMix {
    /// Notes what has been done to a mixer.
    pub fn of(mixer: &Mixer) -> Self {
        let buses = mixer.buses.iter().map(|(name, strip)| (name.clone(), SavedBus::of(strip)));
        Self {
            level: mixer.level.clone(),
            snapshots: mixer.active_snapshots.clone(),
            tags: mixer.tags.clone(),
            buses: buses.filter(|(_, saved)| *saved != SavedBus::default()).collect(),
        }
    }

    /// Does that to a mixer, in place of what has been done to it. The result has yet to be checked.
    pub fn restore(&self, mixer: &mut Mixer) {
        let level = self.level.clone().filter(|level| mixer.levels.contains_key(level));
        if level != mixer.level {
            mixer.level = level;
            mixer.leave_level();
        }
        let snapshots = self.snapshots.iter().filter(|name| mixer.snapshots.contains_key(*name));
        mixer.active_snapshots = snapshots.cloned().collect();
        mixer.tags = self.tags.clone();
        let untouched = SavedBus::default();
        for (name, strip) in &mut mixer.buses {
            self.buses.get(name).unwrap_or(&untouched).restore(strip);
        }
    }

    /// Says what it names that a mixer lacks.
    pub fn missing_from(&self, mixer: &Mixer) -> Vec<String> {
        let levels = self.level.iter().filter(|name| !mixer.levels.contains_key(*name)).map(|name| ("level", name));
        let snapshots = self.snapshots.iter().filter(|name| !mixer.snapshots.contains_key(*name));
        let buses = self.buses.keys().filter(|name| !mixer.has_bus(name)).map(|name| ("bus", name));
        let all = levels.chain(snapshots.map(|name| ("snapshot", name))).chain(buses);
        all.map(|(table, name)| format!("there is no {table} named `{name}`")).collect()
    }
}
