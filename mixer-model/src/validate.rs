//! What makes a mixer valid.

use std::collections::{BTreeMap, BTreeSet};
use tonegraph_graph::voice::SpeedRamp;

use tonegraph_graph::order::{Lists, depth_first};

use crate::bus::MASTER;
use crate::change::Kind;
use crate::checks::{Fault, MILLISECONDS, blame, in_range, is_gain};
use crate::mixer::{Strip, VERSION, find};
use crate::{Duck, Effect, Entry, Mixer, MixerError, Name};

/// Much work on a bus walks up to `master`.
const MAX_DEPTH: usize = 256;

/// It becomes part of a node's path.
fn is_name(name: &Name) -> Result<(), Fault> {
    let is_bad = name.trim().is_empty() || name.contains(|letter: char| "/:".contains(letter) || letter.is_control());
    if is_bad {
        Err(("name", "it can't be empty, or hold a slash, a colon or a control character".into()))
    } else {
        Ok(())
    }
}

fn are_gains(gains: &BTreeMap<Name, Entry>) -> Result<(), Fault> {
    gains.values().try_for_each(|entry| is_gain("gain_db", entry.db()))
}

fn are_distinct<'a>(key: &'static str, mut names: impl Iterator<Item = &'a Name>) -> Result<(), Fault> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name)).map_or(Ok(()), |name| Err((key, format!("`{name}` is there twice"))))
}

fn check_effects(key: &'static str, effects: &[Effect]) -> Result<(), Fault> {
    let names = || effects.iter().filter_map(|effect| effect.name.as_ref());
    names().try_for_each(is_name).map_err(|(_, cause)| (key, format!("an effect's name: {cause}")))?;
    are_distinct(key, names())
}

fn check_duck(duck: &Duck) -> Result<(), MixerError> {
    is_name(&duck.name).and_then(|()| duck.check()).map_err(blame("duck", &duck.name))
}

impl Mixer {
    /// Checks a mixer that was deserialised. One that was built by changes is always valid.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), MixerError> {
        if self.version != VERSION {
            return Err(MixerError::UnsupportedVersion { version: self.version });
        } else if self.bus(MASTER)?.parent.is_some() {
            return Err(MixerError::Master);
        }
        for (name, strip) in &self.buses {
            self.check_bus(name, strip).map_err(blame("bus", name))?;
        }
        self.ducks.values().chain(self.levels.values().flat_map(|level| &level.ducks)).try_for_each(check_duck)?;
        for (name, level) in &self.levels {
            let ducks = are_distinct("duck", level.ducks.iter().map(|duck| &duck.name));
            let fade = in_range("fade_ms", level.fade_ms, MILLISECONDS);
            is_name(name).and(are_gains(&level.gain_db)).and(ducks).and(fade).map_err(blame("level", name))?;
        }
        for (name, snapshot) in &self.snapshots {
            let fade_in = in_range("fade_in_ms", Some(snapshot.fade_in_ms), MILLISECONDS);
            let fade_out = in_range("fade_out_ms", Some(snapshot.fade_out_ms), MILLISECONDS);
            is_name(name)
                .and(are_gains(&snapshot.gain_db))
                .and(fade_in)
                .and(fade_out)
                .map_err(blame("snapshot", name))?;
        }
        for (name, profile) in &self.profiles {
            let voices = in_range("max_voices", profile.max_voices.map(|voices| voices as f32), 1.0..=f32::INFINITY);
            let memory = in_range("clip_memory_mb", profile.clip_memory_mb.map(|size| size as f32), 0.0..=1e9);
            is_name(name).and(voices).and(memory).map_err(blame("profile", name))?;
        }
        let config = &self.config;
        let attack = in_range("loading_attack_ms", Some(config.loading_attack_ms), MILLISECONDS);
        let release = in_range("loading_release_ms", Some(config.loading_release_ms), MILLISECONDS);
        let chains =
            check_effects("hdr", config.hdr.as_deref().unwrap_or_default()).and(check_effects("ldr", &config.ldr));
        attack.and(release).and(chains).map_err(blame("table", &"mixer".into()))?;
        self.check_cycles()?;
        let too_deep = self.buses.keys().find(|name| self.lineage(name).nth(MAX_DEPTH + 1).is_some());
        too_deep.map_or(Ok(()), |name| {
            Err(blame("bus", name)(("parent", format!("buses can be nested {MAX_DEPTH} deep at most"))))
        })
    }

    fn check_bus(&self, name: &Name, Strip { bus, entries, speed, defined_db, .. }: &Strip) -> Result<(), Fault> {
        in_range("speed", *speed, SpeedRamp::SPEEDS)?;
        is_name(name)?;
        if *name != bus.name {
            return Err(("name", format!("it is filed under `{name}`, and called `{}`", bus.name)));
        }
        for entry in entries.values().chain([&bus.gain_db]).chain(defined_db) {
            is_gain("gain_db", entry.db())?;
        }
        is_gain("loading_db", bus.loading_entry().db())?;
        if let Some(parent) = &bus.parent {
            self.is_bus("parent", parent)?;
        }
        for send in &bus.sends {
            self.is_bus("sends", &send.to).and(is_gain("sends", send.gain_db.0))?;
        }
        are_distinct("sends", bus.sends.iter().map(|send| &send.to))?;
        check_effects("effects", &bus.effects)
    }

    fn is_bus(&self, key: &'static str, name: &str) -> Result<(), Fault> {
        self.bus(name).map(drop).map_err(|error| (key, error.to_string()))
    }

    fn check_cycles(&self) -> Result<(), MixerError> {
        let names: Vec<&str> = self.buses.keys().map(|name| &**name).collect();
        let number = |name: &str| names.binary_search(&name).unwrap_or(0);
        let feeds: Vec<_> = (self.buses().enumerate())
            .flat_map(|(from, bus)| {
                let targets = bus.parent_name().into_iter().chain(bus.sends.iter().map(|send| &*send.to));
                targets.map(move |to| (number(to), from))
            })
            .collect();
        let order = depth_first(&Lists::new(names.len(), feeds.iter().copied()), number(MASTER));
        order
            .map(drop)
            .map_err(|cycle| MixerError::Cycle { buses: cycle.into_iter().map(|at| names[at].into()).collect() })
    }

    /// Checks the names in a new definition. Later they may go stale, when a bus is removed.
    pub(crate) fn check_names(&self, change: &Kind) -> Result<(), MixerError> {
        let check_duck = |duck: &Duck| {
            self.is_bus("trigger", &duck.trigger)
                .and(self.is_bus("target", &duck.target))
                .map_err(blame("duck", &duck.name))
        };
        let check_gains = |gains: &BTreeMap<Name, Entry>| gains.keys().try_for_each(|bus| self.is_bus("gain_db", bus));
        match change {
            Kind::Duck(duck) => check_duck(duck),
            Kind::Level(level) => {
                check_gains(&level.gain_db).map_err(blame("level", &level.name))?;
                level.ducks.iter().try_for_each(check_duck)
            }
            Kind::Snapshot(snapshot) => check_gains(&snapshot.gain_db).map_err(blame("snapshot", &snapshot.name)),
            Kind::Profile(profile) => {
                let mut buses = profile.bus_voices.keys();
                buses.try_for_each(|bus| self.is_bus("bus_voices", bus)).map_err(blame("profile", &profile.name))
            }
            Kind::MixerConfig(config) => {
                // Without the default buses, the usual default falls back to `master`.
                let bus = if *config.default_bus == *"sfx" {
                    Ok(())
                } else {
                    self.is_bus("default_bus", &config.default_bus)
                };
                let profile =
                    config.profile.iter().try_for_each(|name| find("profile", &self.profiles, name).map(drop));
                bus.and(profile.map_err(|error| ("profile", error.to_string())))
                    .map_err(blame("table", &"mixer".into()))
            }
            _ => Ok(()),
        }
    }
}
