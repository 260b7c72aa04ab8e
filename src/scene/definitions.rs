//! Makes a scene's definitions in an engine, one at a time, so that a game's calls come between.

use std::sync::Arc;

use tonegraph_director::Geometry;

use super::Place;
use super::loaded::Withdrawal;
use crate::Error;
use crate::engine::Locked;
use crate::sounds::Definition;

/// Geometry that a game's own walls overtake this often is made under the lock, so that they can't hold it up for ever.
const UNLOCKED_ATTEMPTS: usize = 3;

/// Each number counts the definitions that come back, and then the added ones.
enum Task {
    Define(usize),
    CheckNesting(usize),
    /// Zones, walls and meshes go in together, since they are indexed together.
    DefineGeometry(Vec<usize>),
}

/// The definitions that a scene adds, and those that come back as another leaves.
pub(super) struct Definitions {
    withdrawal: Withdrawal,
    added: Arc<Vec<(Definition, Place)>>,
    tasks: std::vec::IntoIter<Task>,
    has_refusals: bool,
    pub faults: Vec<Error>,
}

impl Definitions {
    pub fn new(withdrawal: Withdrawal, added: Arc<Vec<(Definition, Place)>>, has_same_geometry: bool) -> Self {
        let all: Vec<_> = withdrawal.restored.iter().chain(&*added).map(|(definition, _)| definition).collect();
        let mut numbers: Vec<_> = (0..all.len()).collect();
        // Each can name those before it.
        numbers.sort_by_key(|&number| all[number].rank());
        let (geometry, others): (Vec<_>, Vec<_>) = numbers.into_iter().partition(|&number| all[number].is_geometry());

        let mut tasks: Vec<_> = others.into_iter().map(Task::Define).collect();
        let has_geometry = !geometry.is_empty() || withdrawal.removed.iter().any(|key| key.is_geometry());
        if has_geometry && !has_same_geometry {
            tasks.push(Task::DefineGeometry(geometry));
        }
        // Sounds may name each other in any order, so that can be checked only at the end.
        let nests = |&number: &usize| matches!(all[number], Definition::Sound(_)) && !all[number].sounds().is_empty();
        tasks.extend((withdrawal.restored.len()..all.len()).filter(nests).map(Task::CheckNesting));
        Self { withdrawal, added, tasks: tasks.into_iter(), has_refusals: false, faults: Vec::new() }
    }

    fn get(&self, number: usize) -> &(Definition, Place) {
        let restored = &self.withdrawal.restored;
        restored.get(number).unwrap_or_else(|| &self.added[number - restored.len()])
    }

    /// Does the next task, and returns whether there was any.
    pub fn step(&mut self, core: &mut Locked<'_>) -> bool {
        match self.tasks.next() {
            Some(Task::Define(number)) => {
                let outcome = self.define(number, core);
                self.has_refusals |= outcome.is_err();
                self.faults.extend(outcome.err());
            }
            // A sound that has been refused would be missed by every sound that names it.
            Some(Task::CheckNesting(_)) if self.has_refusals => {}
            Some(Task::CheckNesting(number)) => self.faults.extend(self.check_nesting(number, core).err()),
            Some(Task::DefineGeometry(numbers)) => self.faults.extend(self.define_geometry(&numbers, core)),
            None => return false,
        }
        true
    }

    /// Does the tasks that are left, and returns the faults.
    pub fn finish(mut self, core: &mut Locked<'_>) -> Vec<Error> {
        while self.step(core) {
            core.give_way();
        }
        let faults = std::mem::take(&mut self.faults);
        core.discard(self);
        faults
    }

    fn define(&self, number: usize, core: &mut Locked<'_>) -> Result<(), Error> {
        let (definition, place) = self.get(number);
        let graphs = core.compile_graphs(definition).map_err(|error| place.locate_graph_fault(error))?;
        place.blame(core.director.define(definition.clone(), graphs))
    }

    fn check_nesting(&self, number: usize, core: &Locked<'_>) -> Result<(), Error> {
        match self.get(number) {
            (Definition::Sound(sound), place) => place.blame(core.director.library.check_nesting(sound)),
            _ => Ok(()),
        }
    }

    /// It works on a copy, and starts again if the game has defined a wall meanwhile, so that neither is lost.
    fn define_geometry(&self, numbers: &[usize], core: &mut Locked<'_>) -> Vec<Error> {
        let mut attempts = 0;
        loop {
            let base = core.director.world().geometry().draft();
            let mut geometry = base.draft();
            let faults = self.draft_geometry(&mut geometry, numbers, attempts < UNLOCKED_ATTEMPTS, core);
            if base.has_definitions_of(core.director.world().geometry()) {
                let old = core.director.world().replace_geometry(geometry);
                core.discard((old, base));
                return faults;
            }
            attempts += 1;
        }
    }

    fn draft_geometry(
        &self,
        geometry: &mut Geometry,
        numbers: &[usize],
        gives_way: bool,
        core: &mut Locked<'_>,
    ) -> Vec<Error> {
        let remove = |geometry: &mut Geometry| {
            for key in &self.withdrawal.removed {
                geometry.remove(key);
            }
        };
        if gives_way {
            core.unlocked(|| remove(geometry))
        } else {
            remove(geometry)
        }

        let mut faults = Vec::new();
        for (definition, place) in numbers.iter().map(|&number| self.get(number)) {
            faults.extend(place.blame(core.director.define_in(geometry, definition.clone())).err());
            if gives_way {
                core.give_way();
            }
        }

        let level = core.mixer().mixer.level().map(|level| level.name().clone());
        let mut index = || geometry.index(level.as_ref());
        if gives_way {
            core.unlocked(index)
        } else {
            index()
        };
        faults
    }
}
