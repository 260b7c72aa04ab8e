//! Every sound, by name and by id.

use std::collections::HashMap;
use std::sync::Arc;

use tonegraph_mixer_model::Name;

use super::Compiled;
use crate::SoundError;

/// A sound's name, looked up once. It stays good for the engine's life, and follows redefinitions and levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SoundId(pub(crate) usize);

struct Record {
    name: Name,
    /// The global definition, and those of levels.
    definitions: Vec<Arc<Compiled>>,
    counts: Vec<u64>,
    last_played: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    records: Vec<Record>,
    ids: HashMap<Name, SoundId>,
}

impl Catalogue {
    pub fn insert(&mut self, sound: Compiled) {
        let name = &sound.definition.name;
        let id = *self.ids.entry(name.clone()).or_insert_with(|| {
            self.records.push(Record {
                name: name.clone(),
                definitions: Vec::new(),
                counts: Vec::new(),
                last_played: None,
            });
            SoundId(self.records.len() - 1)
        });
        let record = &mut self.records[id.0];
        record.counts.resize(record.counts.len().max(sound.counters), 0);
        record.definitions.retain(|old| old.definition.level != sound.definition.level);
        record.definitions.push(Arc::new(sound));
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// The name itself, then each of its parents.
    fn candidates(&self, name: &str) -> impl Iterator<Item = SoundId> {
        let names = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        names.filter_map(|name| self.ids.get(name).copied())
    }

    /// The sound of this name in any level, or else its nearest parent.
    pub fn id(&self, name: &Name) -> Result<SoundId, SoundError> {
        self.candidates(name).next().ok_or_else(|| SoundError::unknown("sound", name, self.ids.keys()))
    }

    /// What a name means in a level.
    pub fn find(&self, name: &Name, level: Option<&Name>) -> Result<(SoundId, &Arc<Compiled>), SoundError> {
        self.candidates(name).find_map(|id| Some((id, self.in_level(id, level)?))).ok_or_else(|| {
            let known = self.ids.iter().filter(|(_, id)| self.in_level(**id, level).is_some());
            SoundError::unknown("sound", name, known.map(|(name, _)| name))
        })
    }

    pub fn get(&self, id: SoundId, level: Option<&Name>) -> Result<(SoundId, &Arc<Compiled>), SoundError> {
        self.in_level(id, level).map_or_else(|| self.find(&self.name(id), level), |sound| Ok((id, sound)))
    }

    pub fn name(&self, id: SoundId) -> Name {
        self.records.get(id.0).map_or_else(|| "(of another engine)".into(), |record| record.name.clone())
    }

    fn in_level(&self, id: SoundId, level: Option<&Name>) -> Option<&Arc<Compiled>> {
        let definitions = &self.records.get(id.0)?.definitions;
        let of = |level: Option<&Name>| definitions.iter().find(|sound| sound.definition.level.as_ref() == level);
        of(level).or_else(|| of(None))
    }

    /// How often a counter has been taken before.
    pub fn take_count(&mut self, id: SoundId, counter: usize) -> u64 {
        let count = &mut self.records[id.0].counts[counter];
        std::mem::replace(count, *count + 1)
    }

    pub fn is_cooling(&self, id: SoundId, frame: u64, cooldown_frames: u64) -> bool {
        self.records[id.0].last_played.is_some_and(|last| frame.abs_diff(last) < cooldown_frames)
    }

    pub fn note_play(&mut self, id: SoundId, frame: u64) {
        self.records[id.0].last_played = Some(frame);
    }
}
