//! The mixer's whole state.

use std::collections::{BTreeMap, BTreeSet};
use tonegraph_graph::voice::SpeedRamp;

use serde::{Deserialize, Serialize};
use tonegraph_graph::fold_name;
use tonegraph_graph::suggest::hint;

use crate::bus::{DEFAULT_BUSES, MASTER};
use crate::change::Kind;
use crate::{Bus, Change, Duck, Entry, Layer, Level, MixerConfig, MixerError, Name, Profile, Snapshot};

pub(crate) const VERSION: u32 = 1;

/// Buses, rules, levels, snapshots and profiles, and which of them are in force. It serialises whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mixer {
    pub(crate) version: u32,
    pub(crate) config: MixerConfig,
    pub(crate) buses: BTreeMap<Name, Strip>,
    pub(crate) ducks: BTreeMap<Name, Duck>,
    pub(crate) levels: BTreeMap<Name, Level>,
    pub(crate) snapshots: BTreeMap<Name, Snapshot>,
    pub(crate) profiles: BTreeMap<Name, Profile>,
    pub(crate) level: Option<Name>,
    /// Counts loads and unloads, so that reloading a level is a change too.
    pub(crate) level_changes: u64,
    /// In the order in which they were turned on.
    pub(crate) active_snapshots: Vec<Name>,
    pub(crate) tags: BTreeSet<Name>,
    pub(crate) is_loading: bool,
}

/// A bus's definition, and what has happened to it since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Strip {
    pub bus: Bus,
    pub entries: BTreeMap<Layer, Entry>,
    pub driven_db: tonegraph_graph::Decibels,
    pub is_paused: bool,
    pub flushes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<f32>,
    /// What the definition said, where a change has since taken its place in `bus`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defined_db: Option<Entry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defined_mute: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defined_solo: Option<bool>,
}

impl Strip {
    fn new(bus: Bus) -> Self {
        Self {
            bus,
            entries: BTreeMap::new(),
            driven_db: Default::default(),
            is_paused: false,
            flushes: 0,
            speed: None,
            defined_db: None,
            defined_mute: None,
            defined_solo: None,
        }
    }

    fn redefine(&mut self, bus: Bus) {
        let solo = self.defined_solo.take().map(|_| self.bus.solo);
        self.bus = bus;
        self.defined_db = None;
        self.defined_mute = None;
        // A solo is a way of listening, so it lasts through the edits that are being listened to.
        if let Some(solo) = solo {
            self.set_solo(solo);
        }
    }

    pub fn set_entry(&mut self, layer: Layer, entry: Entry) {
        if layer == Layer::Base {
            self.defined_db = Some(self.defined_db.unwrap_or(self.bus.gain_db)).filter(|&defined| defined != entry);
            self.bus.gain_db = entry;
        } else {
            self.entries.insert(layer, entry);
        }
    }

    pub fn set_mute(&mut self, mute: bool) {
        self.defined_mute = Some(self.defined_mute.unwrap_or(self.bus.mute)).filter(|&defined| defined != mute);
        self.bus.mute = mute;
    }

    fn set_solo(&mut self, solo: bool) {
        self.defined_solo = Some(self.defined_solo.unwrap_or(self.bus.solo)).filter(|&defined| defined != solo);
        self.bus.solo = solo;
    }
}

impl Default for Mixer {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) fn find<'a, T>(table: &'static str, items: &'a BTreeMap<Name, T>, name: &str) -> Result<&'a T, MixerError> {
    let unknown =
        || MixerError::Unknown { table, name: name.into(), hint: hint(name, items.keys().map(|name| &**name)) };
    items.get(&*fold_name(name)).ok_or_else(unknown)
}

impl Mixer {
    /// `master`, with `music`, `sfx`, `voice`, `ambient`, `ui` and `dialogue` below it.
    pub fn new() -> Self {
        let mut mixer = Self {
            version: VERSION,
            config: MixerConfig::default(),
            buses: BTreeMap::new(),
            ducks: BTreeMap::new(),
            levels: BTreeMap::new(),
            snapshots: BTreeMap::new(),
            profiles: BTreeMap::new(),
            level: None,
            level_changes: 0,
            active_snapshots: Vec::new(),
            tags: BTreeSet::new(),
            is_loading: false,
        };
        for name in DEFAULT_BUSES {
            mixer.put_bus(Bus::new(name));
        }
        mixer
    }

    /// Makes a change. If it is refused, the mixer stays as it was.
    pub fn apply(&mut self, change: impl Into<Change>) -> Result<(), MixerError> {
        self.apply_all(&[change.into()])
    }

    /// Makes several changes as one, so that a definition can name a later one.
    pub fn apply_all(&mut self, changes: &[Change]) -> Result<(), MixerError> {
        let mut draft = self.clone();
        for change in changes.iter() {
            draft.take(change.kind.clone())?;
        }
        for change in changes.iter() {
            draft.check_names(&change.kind)?;
        }
        draft.check()?;
        *self = draft;
        Ok(())
    }

    fn take(&mut self, change: Kind) -> Result<(), MixerError> {
        match change {
            Kind::Bus(bus) => self.put_bus(bus),
            Kind::Duck(duck) => _ = self.ducks.insert(duck.name.clone(), duck),
            Kind::Level(level) => _ = self.levels.insert(level.name.clone(), level),
            Kind::Snapshot(snapshot) => _ = self.snapshots.insert(snapshot.name.clone(), snapshot),
            Kind::Profile(profile) => _ = self.profiles.insert(profile.name.clone(), profile),
            Kind::MixerConfig(config) => self.configure(config),
            Kind::RemoveBus(name) => self.remove_bus(&name)?,
            Kind::RemoveDuck(name) => _ = self.ducks.remove(&find("duck", &self.ducks, &name)?.name.clone()),
            Kind::RemoveLevel(name) => {
                self.levels.remove(&name);
                if self.level.take_if(|level| *level == name).is_some() {
                    self.leave_level();
                }
            }
            Kind::RemoveSnapshot(name) => {
                self.snapshots.remove(&name);
                self.active_snapshots.retain(|active| *active != name);
            }
            Kind::RemoveProfile(name) => {
                self.profiles.remove(&name);
                self.config.profile.take_if(|profile| *profile == name);
            }
            Kind::Parent { bus, parent } => self.strip(&bus)?.bus.parent = Some(parent),
            Kind::Layer { bus, layer, entry } => self.strip(&bus)?.set_entry(layer, entry),
            Kind::Speed { bus, factor } => self.strip(&bus)?.speed = (factor != 1.0).then_some(factor),
            Kind::Drive { bus, gain_db } => self.strip(&bus)?.driven_db = gain_db,
            Kind::Mute { bus, on } => self.strip(&bus)?.set_mute(on),
            Kind::Solo { bus, on } => self.strip(&bus)?.set_solo(on),
            Kind::Pause { bus, on } => self.strip(&bus)?.is_paused = on,
            Kind::AddEffect { bus, effect, before } => self.strip(&bus)?.bus.insert_effect(effect, before.as_ref())?,
            Kind::RemoveEffect { bus, effect } => self.strip(&bus)?.bus.remove_effect(&effect)?,
            Kind::Flush(bus) => {
                self.strip(&bus)?;
                let below: Vec<Name> = self.children().subtree(&bus).into_iter().cloned().collect();
                for name in below.iter() {
                    self.strip(name).map(|strip| strip.flushes += 1)?;
                }
            }
            Kind::LoadLevel(name) => {
                self.level = Some(find("level", &self.levels, &name)?.name.clone());
                self.leave_level();
            }
            Kind::UnloadLevel => {
                self.level = None;
                self.leave_level();
            }
            Kind::UseSnapshot { name, on } => {
                find("snapshot", &self.snapshots, &name)?;
                self.active_snapshots.retain(|active| *active != name);
                self.active_snapshots.extend(on.then_some(name));
            }
            Kind::Tag { tag, on: true } => _ = self.tags.insert(tag),
            Kind::Tag { tag, on: false } => _ = self.tags.remove(&tag),
            Kind::Loading(true) => self.is_loading = true,
            Kind::Loading(false) => self.end_loading(),
            Kind::UseProfile(name) => self.config.profile = Some(find("profile", &self.profiles, &name)?.name.clone()),
        }
        Ok(())
    }

    fn strip(&mut self, name: &str) -> Result<&mut Strip, MixerError> {
        let unknown = self.bus(name).err();
        self.buses.get_mut(name).ok_or_else(|| unknown.unwrap_or(MixerError::Master))
    }

    fn put_bus(&mut self, bus: Bus) {
        match self.buses.get_mut(&bus.name) {
            Some(strip) => strip.redefine(bus),
            None => _ = self.buses.insert(bus.name.clone(), Strip::new(bus)),
        }
    }

    fn configure(&mut self, mut config: MixerConfig) {
        if !config.default_buses && self.config.default_buses {
            let is_untouched_default = |bus: &Bus| DEFAULT_BUSES[1..].iter().any(|name| *bus == Bus::new(name));
            self.buses.retain(|_, strip| !is_untouched_default(&strip.bus));
        }
        config.profile = config.profile.or(self.config.profile.take());
        self.config = config;
    }

    /// Rules and levels that name it are left, and come back to life if it does.
    fn remove_bus(&mut self, name: &Name) -> Result<(), MixerError> {
        let parent = Name::from(self.bus(name)?.parent_name().ok_or(MixerError::Master)?);
        self.buses.remove(name);
        for Strip { bus, .. } in self.buses.values_mut() {
            for old in bus.parent.iter_mut().filter(|old| *old == name) {
                *old = parent.clone();
            }
            bus.sends.retain(|send| send.to != *name);
        }
        if self.config.default_bus == *name {
            self.config.default_bus = parent;
        }
        Ok(())
    }

    /// Every bus, in order of name.
    pub fn buses(&self) -> impl Iterator<Item = &Bus> {
        self.buses.values().map(|strip| &strip.bus)
    }

    /// Looks up a bus.
    pub fn bus(&self, name: &str) -> Result<&Bus, MixerError> {
        find("bus", &self.buses, name).map(|strip| &strip.bus)
    }

    /// Whether there is a bus of this name.
    pub fn has_bus(&self, name: &str) -> bool {
        self.buses.contains_key(&*fold_name(name))
    }

    /// The bus of a sound that names none.
    pub fn default_bus(&self) -> &str {
        if self.buses.contains_key(&self.config.default_bus) { &self.config.default_bus } else { MASTER }
    }

    /// A bus, then its parent, and so on up to `master`.
    #[doc(hidden)]
    pub fn lineage(&self, bus: &str) -> impl Iterator<Item = &Bus> {
        let get = |name: &str| self.buses.get(name).map(|strip| &strip.bus);
        std::iter::successors(get(&fold_name(bus)), move |bus| get(bus.parent_name()?)).take(self.buses.len())
    }

    /// Whether a bus, or one above it, is paused.
    pub fn is_paused(&self, bus: &str) -> bool {
        self.lineage(bus).any(|bus| self.buses[&bus.name].is_paused)
    }

    /// How fast a bus's sounds play, by its own speed and those of the buses above it.
    pub fn speed(&self, bus: &str) -> f32 {
        let speeds = self.lineage(bus).filter_map(|bus| self.buses[&bus.name].speed);
        let product = speeds.map(f64::from).product::<f64>() as f32;
        product.clamp(*SpeedRamp::SPEEDS.start(), *SpeedRamp::SPEEDS.end())
    }

    /// Whether a bus's sounds outlast a level.
    #[doc(hidden)]
    pub fn is_persistent(&self, bus: &str) -> bool {
        self.lineage(bus).find_map(Bus::outlasts_levels).unwrap_or(false)
    }

    /// The level that is loaded.
    pub fn level(&self) -> Option<&Level> {
        self.levels.get(self.level.as_ref()?)
    }

    /// The levels that are defined, in order of name.
    pub fn levels(&self) -> impl Iterator<Item = &Level> {
        self.levels.values()
    }

    #[doc(hidden)]
    pub fn profile_names(&self) -> impl Iterator<Item = &Name> {
        self.profiles.keys()
    }

    /// Refuses a name that is no level's.
    #[doc(hidden)]
    pub fn check_level(&self, name: &str) -> Result<(), MixerError> {
        find("level", &self.levels, name).map(drop)
    }

    /// Whether a level has been loaded or unloaded since `earlier`.
    #[doc(hidden)]
    pub fn has_changed_level(&self, earlier: &Self) -> bool {
        (self.level_changes, &self.level) != (earlier.level_changes, &earlier.level)
    }

    /// The output chain of a player who has chosen none.
    #[doc(hidden)]
    pub fn usual_chain(&self) -> crate::Chain {
        self.config.chain
    }

    /// The platform profile in force.
    pub fn profile(&self) -> Option<&Profile> {
        self.profiles.get(self.config.profile.as_ref()?)
    }

    /// Every snapshot, whether on or off.
    pub fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.snapshots.values()
    }

    #[doc(hidden)]
    pub fn has_snapshot(&self, snapshot: &Snapshot) -> bool {
        self.snapshots.get(&snapshot.name) == Some(snapshot)
    }

    /// Whether a snapshot is on.
    pub fn is_snapshot_on(&self, name: &str) -> bool {
        self.active_snapshots.contains(&name.into())
    }

    /// Whether a bus has been paused itself, and not only with one above it.
    pub fn is_paused_itself(&self, bus: &str) -> bool {
        self.buses.get(&*fold_name(bus)).is_some_and(|strip| strip.is_paused)
    }

    /// The global context tags.
    pub fn tags(&self) -> impl Iterator<Item = &Name> + Clone {
        self.tags.iter()
    }

    /// The rules in force, from the lowest priority up: the level's, and the global ones that those don't replace.
    pub fn ducks(&self) -> Vec<&Duck> {
        let all = self.ducks.values().chain(self.level().into_iter().flat_map(|level| &level.ducks));
        let mut ducks: Vec<_> = all.map(|duck| (&duck.name, duck)).collect::<BTreeMap<_, _>>().into_values().collect();
        ducks.retain(|duck| self.buses.contains_key(&duck.trigger) && self.buses.contains_key(&duck.target));
        ducks.sort_by_key(|duck| duck.priority);
        ducks
    }

    /// Whether a bus's definition solos it, whatever has been done since.
    #[doc(hidden)]
    pub fn is_defined_as_solo(&self, bus: &str) -> bool {
        self.buses.get(bus).is_some_and(|strip| strip.defined_solo.unwrap_or(strip.bus.solo))
    }

    /// A level's own rule, or with `None` a global one.
    #[doc(hidden)]
    pub fn duck_of(&self, level: Option<&Name>, name: &Name) -> Option<&Duck> {
        match level {
            Some(level) => self.levels.get(level)?.ducks.iter().rfind(|duck| duck.name == *name),
            None => self.ducks.get(name),
        }
    }

    /// The snapshots that are on, with the one that wins last.
    pub(crate) fn snapshots_in_force(&self) -> Vec<&Snapshot> {
        let mut snapshots: Vec<_> = self.active_snapshots.iter().filter_map(|name| self.snapshots.get(name)).collect();
        snapshots.sort_by_key(|snapshot| snapshot.priority);
        snapshots
    }

    /// How long a layer takes to get here from `earlier`, where a level, a snapshot or loading says so.
    #[doc(hidden)]
    pub fn fade_ms(&self, earlier: &Self, layer: Layer) -> Option<f32> {
        let fade_of =
            |snapshot: &Snapshot| match [earlier, self].map(|mixer| mixer.active_snapshots.contains(&snapshot.name)) {
                [false, true] => Some(snapshot.fade_in_ms),
                [true, false] => Some(snapshot.fade_out_ms),
                _ => None,
            };
        match layer {
            Layer::Level if self.has_changed_level(earlier) => self.level()?.fade_ms,
            Layer::Level => self.snapshots().filter_map(fade_of).reduce(f32::max),
            Layer::Loading if self.is_loading && !earlier.is_loading => Some(self.config.loading_attack_ms),
            Layer::Loading if earlier.is_loading && !self.is_loading => Some(self.config.loading_release_ms),
            _ => None,
        }
    }
}
