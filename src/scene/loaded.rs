//! The scenes that an engine has loaded, and what it takes to have one leave.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tonegraph_director::DefinitionKey;

use super::Scene;
use super::place::Place;
use crate::Name;
use crate::mixer::{Bus, Change, Mixer, MixerConfig};
use crate::sounds::Definition;
use crate::world::WorldConfig;

/// The kind and the name of one of the mixer's tables.
pub(super) type TableKey = (&'static str, Name);

pub(super) const TABLE_KINDS: [&str; 6] = ["mixer", "bus", "duck", "snapshot", "profile", "level"];

pub(super) struct Loaded {
    pub scene: Scene,
    /// Where each of its definitions is among them.
    keys: BTreeMap<DefinitionKey, usize>,
}

impl Loaded {
    pub fn new(scene: &Scene) -> Arc<Self> {
        let keys = scene.definitions.iter().enumerate().map(|(index, (definition, _))| (definition.key(), index));
        Arc::new(Self { scene: scene.clone(), keys: keys.collect() })
    }

    fn definition(&self, key: &DefinitionKey) -> Option<&(Definition, Place)> {
        Some(&self.scene.definitions[*self.keys.get(key)?])
    }

    fn table(&self, key: &TableKey) -> Option<&Change> {
        self.scene.changes.iter().find(|(own, _)| own == key).map(|(_, change)| change)
    }

    /// Whether it is another reading of the same file, which leaves nothing of that one in force.
    fn covers(&self, earlier: &Self) -> bool {
        self.scene.path == earlier.scene.path
            && self.scene.clip_files.is_superset(&earlier.scene.clip_files)
            && earlier.keys.keys().all(|key| self.keys.contains_key(key))
            && earlier.scene.changes.iter().all(|(key, _)| self.table(key).is_some())
            && earlier.scene.graph.is_empty()
    }
}

/// In the order of their loading. Where two define the same thing, the later one's is in force.
#[derive(Clone, Default)]
pub(crate) struct LoadedScenes {
    pub(super) all: Vec<Arc<Loaded>>,
    /// What the program has defined in their place. That stays when they go.
    redefined: Arc<BTreeSet<DefinitionKey>>,
}

/// What must be undone for a scene that leaves.
#[derive(Default)]
pub(super) struct Withdrawal {
    /// Those that name others come first.
    pub removed: Vec<DefinitionKey>,
    /// Other scenes' definitions that it had taken the place of.
    pub restored: Vec<(Definition, Place)>,
    pub changes: Vec<Change>,
    /// The buses that go, or go back to what they were.
    pub buses: BTreeSet<Name>,
    pub world: Option<WorldConfig>,
}

impl LoadedScenes {
    pub fn note_redefined(&mut self, key: DefinitionKey) {
        if self.all.iter().any(|loaded| loaded.keys.contains_key(&key)) {
            Arc::make_mut(&mut self.redefined).insert(key);
        }
    }

    pub fn scenes(&self) -> impl Iterator<Item = &Scene> {
        self.all.iter().map(|loaded| &loaded.scene)
    }

    /// The folders that they were read from.
    pub fn folders(&self) -> BTreeSet<std::path::PathBuf> {
        self.scenes().map(|scene| scene.resources.folder.clone()).collect()
    }

    /// The record of a scene, or else of the last one that was read from the same path.
    pub(super) fn find(&self, scene: &Scene) -> Option<&Arc<Loaded>> {
        let latest_first = || self.all.iter().rev();
        let same = latest_first().find(|loaded| loaded.scene.number == scene.number);
        same.or_else(|| latest_first().find(|loaded| loaded.scene.path == scene.path))
    }

    /// The records that a new one makes needless.
    pub(super) fn covered_by(&self, new: &Loaded) -> Vec<Arc<Loaded>> {
        self.all.iter().filter(|old| old.scene.number == new.scene.number || new.covers(old)).cloned().collect()
    }

    pub(super) fn add(&mut self, new: Arc<Loaded>) {
        if !self.redefined.is_empty() {
            Arc::make_mut(&mut self.redefined).retain(|key| !new.keys.contains_key(key));
        }
        self.all.push(new);
    }

    pub(super) fn remove(&mut self, old: &Arc<Loaded>) {
        self.all.retain(|loaded| !Arc::ptr_eq(loaded, old));
    }

    /// The loaded banks of the same project as a bank that is one of several.
    pub(super) fn siblings_of<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = &'a Scene> {
        let root = |scene: &'a Scene| scene.bank.as_ref().filter(|bank| bank.is_part()).map(|bank| &bank.root);
        let scenes = self.all.iter().map(|loaded| &loaded.scene);
        scenes.filter(move |other| other.number != scene.number && root(scene).is_some() && root(other) == root(scene))
    }

    /// What it takes for one of them to go, or to give way to a `successor`.
    pub(super) fn withdrawal(&self, gone: &Arc<Loaded>, successor: Option<&Loaded>, mixer: &Mixer) -> Withdrawal {
        let place = self.all.iter().position(|loaded| Arc::ptr_eq(loaded, gone));
        let (earlier, later) =
            place.map_or((&self.all[..], &[][..]), |place| (&self.all[..place], &self.all[place + 1..]));
        let later = || later.iter().map(|loaded| &**loaded).chain(successor);
        let mut withdrawal = Withdrawal::default();

        for (key, &index) in gone.keys.iter().rev() {
            if self.redefined.contains(key) || later().any(|loaded| loaded.keys.contains_key(key)) {
                continue;
            }
            match earlier.iter().rev().find_map(|loaded| loaded.definition(key)) {
                Some(restored) if restored.0 == gone.scene.definitions[index].0 => {}
                Some(restored) => withdrawal.restored.push(restored.clone()),
                None => withdrawal.removed.push(key.clone()),
            }
        }

        let kept: BTreeSet<_> = later().flat_map(|loaded| &loaded.scene.changes).map(|(key, _)| key).collect();
        let restorable: BTreeMap<_, _> =
            earlier.iter().flat_map(|loaded| &loaded.scene.changes).map(|(key, change)| (key, change)).collect();
        for (key, change) in gone.scene.changes.iter().filter(|(key, _)| !kept.contains(key)) {
            match restorable.get(key) {
                Some(&restored) if restored == change => continue,
                Some(&restored) => withdrawal.changes.push(restored.clone()),
                None => withdrawal.changes.extend(removal(key, mixer)),
            }
            withdrawal.buses.extend((key.0 == "bus").then(|| key.1.clone()));
        }

        if gone.scene.world.is_some() && later().all(|loaded| loaded.scene.world.is_none()) {
            let restored = earlier.iter().rev().find_map(|loaded| loaded.scene.world.as_ref());
            withdrawal.world = Some(restored.map(|(config, _)| config.clone()).unwrap_or_default());
        }
        withdrawal
    }
}

/// The changes that take a table out of a mixer.
fn removal((kind, name): &TableKey, mixer: &Mixer) -> Vec<Change> {
    match *kind {
        "bus" if Mixer::new().has_bus(name) => vec![Bus::new(name).into()],
        "bus" if mixer.has_bus(name) => vec![Change::remove_bus(name)],
        "duck" if mixer.ducks().iter().any(|duck| duck.name() == name) => vec![Change::remove_duck(name)],
        "level" => vec![Change::remove_level(name)],
        "snapshot" => vec![Change::remove_snapshot(name)],
        "profile" => vec![Change::remove_profile(name)],
        "mixer" => {
            let usual = Mixer::new();
            let lacking = usual.buses().filter(|bus| !mixer.has_bus(bus.name())).map(|bus| bus.clone().into());
            [MixerConfig::default().into()].into_iter().chain(lacking).collect()
        }
        _ => Vec::new(),
    }
}
