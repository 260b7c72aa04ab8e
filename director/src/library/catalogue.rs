//! Every sound, by name and by id.

use std::collections::HashMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::CompiledSound;
use crate::error::SoundError;
use crate::ids::{EngineId, SoundId};

/// A sound's tracks are counted apart from its other plays. A track that is cued and not wanted gives its count back, and
/// how soon that is known must not change what another play picks.
#[derive(Clone, Copy)]
pub(crate) enum Deck {
    Plays,
    Tracks,
}

struct Record {
    name: Name,
    /// The global definition, and those of levels.
    definitions: Vec<Arc<CompiledSound>>,
    /// For each counter, that of each [`Deck`].
    counts: Vec<[u64; 2]>,
    last_played: Option<u64>,
}

pub(crate) struct Catalogue {
    records: Vec<Record>,
    indices: HashMap<Name, usize>,
    engine: EngineId,
}

impl Catalogue {
    pub fn new(engine: EngineId) -> Self {
        Self { records: Vec::new(), indices: HashMap::new(), engine }
    }

    pub fn insert(&mut self, mut sound: CompiledSound) {
        let name = sound.definition.name.clone();
        sound.index = *self.indices.entry(name.clone()).or_insert(self.records.len());
        if sound.index == self.records.len() {
            self.records.push(Record { name, definitions: Vec::new(), counts: Vec::new(), last_played: None });
        }
        let record = &mut self.records[sound.index];
        // The plays of a sound that has not changed need not be looked at.
        if record
            .definitions
            .iter()
            .any(|old| old.definition == sound.definition && old.graphs.iter().eq(sound.graphs.iter()))
        {
            return;
        }
        record.counts.resize(record.counts.len().max(sound.counters), [0; 2]);
        record.definitions.retain(|old| old.definition.level != sound.definition.level);
        record.definitions.push(Arc::new(sound));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<CompiledSound>> {
        self.records.iter().flat_map(|record| &record.definitions)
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

    pub fn get(&self, id: SoundId, level: Option<&Name>) -> Result<&Arc<CompiledSound>, SoundError> {
        self.engine.check(id.engine)?;
        self.in_level(id.index, level).map_or_else(|| self.find(&self.name(id), level), Ok)
    }

    pub fn name(&self, id: SoundId) -> Name {
        if id.engine == self.engine { self.records[id.index].name.clone() } else { "(of another engine)".into() }
    }

    /// The definition that has taken the place of one, or that one itself.
    pub fn latest<'a>(&'a self, sound: &'a Arc<CompiledSound>) -> &'a Arc<CompiledSound> {
        let mut definitions = self.records[sound.index].definitions.iter();
        definitions.find(|other| other.definition.level == sound.definition.level).unwrap_or(sound)
    }

    fn in_level(&self, index: usize, level: Option<&Name>) -> Option<&Arc<CompiledSound>> {
        let definitions = &self.records[index].definitions;
        let of = |level: Option<&Name>| definitions.iter().find(|sound| sound.definition.level.as_ref() == level);
        of(level).or_else(|| of(None))
    }

    /// How often one of a sound's counters has been taken before.
    pub fn take_count(&mut self, sound: &CompiledSound, counter: usize, deck: Deck) -> u64 {
        let count = &mut self.records[sound.index].counts[counter][deck as usize];
        *count += 1;
        *count - 1
    }

    /// Undoes a track's [`take_count`](Self::take_count). The sound may have been defined anew since.
    pub fn return_count(&mut self, sound: &CompiledSound, counter: usize) {
        if let Some(counts) = self.records[sound.index].counts.get_mut(counter) {
            counts[Deck::Tracks as usize] = counts[Deck::Tracks as usize].saturating_sub(1);
        }
    }

    pub fn is_cooling(&self, sound: &CompiledSound, frame: u64, cooldown_frames: u64) -> bool {
        self.records[sound.index].last_played.is_some_and(|last| frame.abs_diff(last) < cooldown_frames)
    }

    pub fn note_play(&mut self, sound: &CompiledSound, frame: u64) {
        self.records[sound.index].last_played = Some(frame);
    }
}
