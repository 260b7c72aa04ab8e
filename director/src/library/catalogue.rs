//! Every sound, by name and by id.

use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::CompiledSound;
use crate::error::SoundError;
use crate::ids::{EngineId, SoundId};

/// How often each counter has been taken, by sound. A sound that has never played is left out.
pub(crate) type Counts = BTreeMap<Name, Vec<u64>>;

/// No game gets this far, so a count that is restored can't overflow.
const MAX_COUNT: u64 = 1 << 48;

struct Record {
    name: Name,
    /// The global definition, and those of levels.
    definitions: Vec<Arc<CompiledSound>>,
    counts: Vec<u64>,
    last_played: Option<u64>,
}

impl Record {
    fn take(&mut self, level: Option<&Name>) -> Option<Arc<CompiledSound>> {
        let place = self.definitions.iter().position(|sound| sound.definition.level.as_ref() == level)?;
        Some(self.definitions.remove(place))
    }
}

pub(crate) struct Catalogue {
    /// No index is used twice, since an id or a play may outlive its sound.
    records: FxHashMap<usize, Record>,
    next_index: usize,
    indices: HashMap<Name, usize>,
    engine: EngineId,
}

impl Catalogue {
    pub fn new(engine: EngineId) -> Self {
        Self { records: FxHashMap::default(), next_index: 0, indices: HashMap::new(), engine }
    }

    /// Returns the definition that is no longer needed: an earlier one, or this one if it changes nothing.
    pub fn insert(&mut self, mut sound: CompiledSound) -> Option<Arc<CompiledSound>> {
        let name = sound.definition.name.clone();
        sound.index = *self.indices.entry(name.clone()).or_insert(self.next_index);
        self.next_index = self.next_index.max(sound.index + 1);
        let new = || Record { name, definitions: Vec::new(), counts: Vec::new(), last_played: None };
        let record = self.records.entry(sound.index).or_insert_with(new);
        let is_same =
            |old: &Arc<CompiledSound>| old.definition == sound.definition && old.graphs.iter().eq(sound.graphs.iter());
        // The plays of a sound that has not changed need not be looked at.
        if record.definitions.iter().any(is_same) {
            return Some(Arc::new(sound));
        }
        record.counts.resize(record.counts.len().max(sound.counters), 0);
        let old = record.take(sound.definition.level.as_ref());
        record.definitions.push(Arc::new(sound));
        old
    }

    pub fn remove(&mut self, name: &Name, level: Option<&Name>) -> Option<Arc<CompiledSound>> {
        let index = *self.indices.get(name)?;
        let record = self.records.get_mut(&index)?;
        let old = record.take(level);
        if record.definitions.is_empty() {
            self.records.remove(&index);
            self.indices.remove(name);
            self.records.shrink_to(2 * self.records.len());
            self.indices.shrink_to(2 * self.indices.len());
        }
        old
    }

    /// In the order in which they were first defined.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<CompiledSound>> {
        let mut sounds: Vec<_> = self.records.values().flat_map(|record| &record.definitions).collect();
        sounds.sort_by_key(|sound| sound.index);
        sounds.into_iter()
    }

    /// The index of the name itself, then of each of its parents.
    fn candidates(&self, name: &str) -> impl Iterator<Item = usize> {
        let names = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        names.filter_map(|name| self.indices.get(name).copied())
    }

    /// The sound of this name in any level, or else its nearest parent.
    pub fn id(&self, name: &Name) -> Result<SoundId, SoundError> {
        let index =
            self.candidates(name).next().ok_or_else(|| SoundError::unknown("sound", name, self.indices.keys()))?;
        Ok(SoundId { index, engine: self.engine })
    }

    /// What a name means in a level.
    pub fn find(&self, name: &Name, level: Option<&Name>) -> Result<&Arc<CompiledSound>, SoundError> {
        self.candidates(name).find_map(|index| self.in_level(index, level)).ok_or_else(|| {
            let known = self.indices.iter().filter(|(_, index)| self.in_level(**index, level).is_some());
            SoundError::unknown("sound", name, known.map(|(name, _)| name))
        })
    }

    /// The same without falling back to a parent, which might be the very sound that names it.
    pub fn exactly(&self, name: &Name, level: Option<&Name>) -> Result<&Arc<CompiledSound>, SoundError> {
        let found = self.indices.get(name).and_then(|&index| self.in_level(index, level));
        found.ok_or_else(|| SoundError::unknown("sound", name, self.indices.keys().filter(|known| *known != name)))
    }

    /// Whether any sound has this name, or one below it.
    pub fn has_any_below(&self, name: &Name) -> bool {
        self.indices.contains_key(name) || self.indices.keys().any(|known| known.satisfies(name))
    }

    pub fn in_any_level(&self, name: &Name) -> Option<&Arc<CompiledSound>> {
        self.records.get(self.indices.get(name)?)?.definitions.first()
    }

    pub fn get(&self, id: SoundId, level: Option<&Name>) -> Result<&Arc<CompiledSound>, SoundError> {
        self.engine.check(id.engine)?;
        self.in_level(id.index, level).map_or_else(|| self.find(&self.name(id), level), Ok)
    }

    pub fn name(&self, id: SoundId) -> Name {
        if id.engine != self.engine {
            return "(of another engine)".into();
        }
        self.records.get(&id.index).map_or_else(|| "(unloaded)".into(), |record| record.name.clone())
    }

    /// The definition that has taken the place of one, or that one itself, unless it has been unloaded.
    pub fn latest(&self, sound: &CompiledSound) -> Option<&Arc<CompiledSound>> {
        let mut definitions = self.records.get(&sound.index)?.definitions.iter();
        definitions.find(|other| other.definition.level == sound.definition.level)
    }

    /// Whether another definition has taken the place of one.
    pub fn is_outdated(&self, sound: &Arc<CompiledSound>) -> bool {
        self.latest(sound).is_some_and(|latest| !Arc::ptr_eq(sound, latest))
    }

    fn in_level(&self, index: usize, level: Option<&Name>) -> Option<&Arc<CompiledSound>> {
        let definitions = &self.records.get(&index)?.definitions;
        let of = |level: Option<&Name>| definitions.iter().find(|sound| sound.definition.level.as_ref() == level);
        of(level).or_else(|| of(None))
    }

    /// How often one of a sound's counters has been taken before.
    pub fn take_count(&mut self, sound: &CompiledSound, counter: usize) -> u64 {
        let Some(record) = self.records.get_mut(&sound.index) else { return 0 };
        let count = &mut record.counts[counter];
        *count += 1;
        *count - 1
    }

    pub fn counts(&self) -> Counts {
        let of = |record: &Record| (record.name.clone(), record.counts.clone());
        let has_played = |record: &&Record| record.counts.iter().any(|&count| count > 0);
        self.records.values().filter(has_played).map(of).collect()
    }

    pub fn set_counts(&mut self, all: &Counts) {
        for record in self.records.values_mut() {
            let saved = all.get(&record.name).map_or(&[][..], Vec::as_slice);
            for (counter, count) in record.counts.iter_mut().enumerate() {
                *count = saved.get(counter).map_or(0, |&count| count.min(MAX_COUNT));
            }
        }
    }

    pub fn is_cooling(&self, sound: &CompiledSound, frame: u64, cooldown_frames: u64) -> bool {
        self.records
            .get(&sound.index)
            .and_then(|record| record.last_played)
            .is_some_and(|last| frame.abs_diff(last) < cooldown_frames)
    }

    pub fn note_play(&mut self, sound: &CompiledSound, frame: u64) {
        self.records.entry(sound.index).and_modify(|record| record.last_played = Some(frame));
    }
}
