//! The designer's values as the page has changed them, until they are saved.

mod editing;
mod knobs;
mod offers;
mod project;
mod tables;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::knobs::{Knob, is_same, plain};
use self::offers::{Offer, offers};
use self::project::Project;
use self::tables::Table;
use crate::Error;
use crate::engine::Locked;

/// Changes of one knob that come this close together are undone as one.
const MOVE_GAP: Duration = Duration::from_secs(1);
const MOST_UNDOS: usize = 1000;

#[derive(Deserialize)]
pub(super) struct Setting {
    #[serde(flatten)]
    knob: Knob,
    value: Value,
}

#[derive(Clone, Serialize)]
pub(super) struct KnobView {
    #[serde(flatten)]
    knob: Knob,
    title: String,
    value: Value,
    /// What the files have, or the default.
    file_value: Value,
}

/// A value that the files don't have.
#[derive(Clone, Serialize)]
struct Change {
    #[serde(flatten)]
    tuned: KnobView,
    /// It is `None` for a table that is in no file that can be written.
    file: Option<PathBuf>,
    /// What a game, a script or the console has set since. Only a view has it.
    overridden_by: Option<Value>,
}

impl Change {
    fn describe(&self) -> String {
        let KnobView { knob: Knob { table, .. }, title, value, .. } = &self.tuned;
        format!("{} `{}`, {title} = {value}", table.kind.name(), table.name)
    }
}

/// A knob's value in the engine, and the designer's own. They differ where a game has set it.
#[derive(Clone)]
struct Position {
    heard: Value,
    tuned: Value,
}

struct Undo {
    knob: Knob,
    position: Position,
    time: Instant,
}

/// Only what has been tuned here is saved, and never what a game or a script has set.
#[derive(Default)]
pub(super) struct Tuning {
    pub allows_saving: bool,
    project: Project,
    changes: BTreeMap<Knob, Change>,
    undos: Vec<Undo>,
    /// The changes that the last reload has done away with.
    dropped: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct TuningView {
    allows_saving: bool,
    can_undo: bool,
    changes: Vec<Change>,
    dropped: Vec<String>,
}

impl Tuning {
    /// A reload sets the engine to the files. What has been tuned is put back, unless that very value has been edited there.
    pub fn follow_scenes(&mut self, core: &mut Locked<'_>) {
        let scenes = core.scenes.clone();
        if self.project.is_of(&scenes) {
            return;
        }
        // A load that is under way could still overwrite it.
        let Some(_turn) = core.try_scene_turn() else { return };
        let earlier = std::mem::replace(&mut self.project, core.unlocked(move || Project::new(&scenes)));
        self.undos.retain(|undo| self.project.agrees_with(&earlier, &undo.knob));
        let changes = std::mem::take(&mut self.changes).into_values();
        let (mut waiting, edited): (Vec<_>, Vec<_>) =
            changes.partition(|change| self.project.agrees_with(&earlier, &change.tuned.knob));
        // Twice, since one end of a range may fit only once the other has moved.
        for _ in 0..2 {
            waiting.retain(|change| self.put_back(change, core).is_err());
        }
        let is_written = |KnobView { knob, value, .. }: &KnobView| {
            self.project.value_of(knob).is_some_and(|written| is_same(&written, value))
        };
        self.dropped =
            edited.iter().chain(&waiting).filter(|change| !is_written(&change.tuned)).map(Change::describe).collect();
    }

    fn put_back(&mut self, change: &Change, core: &mut Locked<'_>) -> Result<(), Error> {
        let KnobView { knob, value, .. } = &change.tuned;
        // The load of another scene leaves it in the engine, where it must not be taken for the files' value.
        if knob.heard(core).is_some_and(|heard| is_same(&heard, value)) {
            self.changes.insert(knob.clone(), change.clone());
        }
        self.set_to(knob, value, core).map(drop)
    }

    pub fn view(&self, core: &Locked<'_>) -> TuningView {
        let with_override = |change: &Change| {
            let KnobView { knob, value, .. } = &change.tuned;
            Change { overridden_by: knob.heard(core).filter(|heard| !is_same(heard, value)), ..change.clone() }
        };
        TuningView {
            allows_saving: self.allows_saving,
            can_undo: !self.undos.is_empty(),
            changes: self.changes.values().map(with_override).collect(),
            dropped: self.dropped.clone(),
        }
    }

    /// What would be lost if the program ended now.
    pub fn unsaved(&self) -> Vec<String> {
        self.changes.values().map(Change::describe).collect()
    }

    /// Those of the table that is in force under a name.
    pub fn knobs(&self, table: &Table, core: &mut Locked<'_>) -> Result<Vec<KnobView>, Error> {
        Ok(offers(&table.in_force(core), core)?.into_iter().map(|offer| self.view_of(offer)).collect())
    }

    /// Where neither the files nor the key's default say, the value that it had before it was first tuned stands in.
    fn view_of(&self, Offer { knob, value, default, .. }: Offer) -> KnobView {
        let before = || self.changes.get(&knob).map_or(&value, |change| &change.tuned.file_value).clone();
        let file_value = self.project.value_of(&knob).or(default).unwrap_or_else(before);
        KnobView { title: knob.title(), knob, value, file_value }
    }

    pub fn tune(&mut self, Setting { knob, value }: Setting, core: &mut Locked<'_>) -> Result<(), Error> {
        if plain(&value).as_ref() != Some(&value) {
            return Err(Error::Invalid(format!("`{}` takes a number, a pair or a switch, not {value}", knob.key)));
        }
        let position = self.set_to(&knob, &value, core)?;
        let is_a_move = !value.is_boolean();
        match self.undos.last_mut().filter(|undo| is_a_move && undo.knob == knob && undo.time.elapsed() < MOVE_GAP) {
            Some(undo) => undo.time = Instant::now(),
            None => self.undos.push(Undo { knob, position, time: Instant::now() }),
        }
        self.undos.drain(..self.undos.len().saturating_sub(MOST_UNDOS));
        self.dropped.clear();
        Ok(())
    }

    pub fn undo(&mut self, core: &mut Locked<'_>) -> Result<(), Error> {
        match self.undos.pop() {
            Some(Undo { knob, position, .. }) => self.set(&knob, position, core).map(drop),
            None => Ok(()),
        }
    }

    fn set_to(&mut self, knob: &Knob, value: &Value, core: &mut Locked<'_>) -> Result<Position, Error> {
        self.set(knob, Position { heard: value.clone(), tuned: value.clone() }, core)
    }

    /// Gives the position that it had. The page can name only what it has been offered.
    fn set(&mut self, knob: &Knob, position: Position, core: &mut Locked<'_>) -> Result<Position, Error> {
        let unknown = || Error::Invalid(format!("`{}` of `{}` can't be tuned", knob.title(), knob.table.name));
        let offer = offers(&knob.table, core)?.into_iter().find(|offer| offer.knob == *knob).ok_or_else(unknown)?;
        let is_usual = offer.usual.as_ref().is_some_and(|usual| is_same(usual, &position.heard));
        let earlier = self.view_of(offer);
        let is_as_in_files = is_same(&position.tuned, &earlier.file_value);
        // A key that the files leave out is left out again, since its default may follow another key.
        let is_left_out = is_usual && is_as_in_files && self.project.value_of(knob).is_none();
        knob.table.set(knob, if is_left_out { &Value::Null } else { &position.heard }, core)?;

        let earlier_change = if is_as_in_files {
            self.changes.remove(knob)
        } else {
            let tuned = KnobView { value: position.tuned, ..earlier.clone() };
            self.changes.insert(knob.clone(), Change { tuned, file: self.project.file_for(knob), overridden_by: None })
        };
        let tuned = earlier_change.map_or(earlier.file_value, |change| change.tuned.value);
        Ok(Position { heard: earlier.value, tuned })
    }

    /// Writes each change that has a file into that, and gives the files.
    pub fn save(&mut self) -> Result<Vec<PathBuf>, Error> {
        if !self.allows_saving {
            return Err(Error::Invalid("this program has not called `Inspector::allow_saving`".into()));
        }
        let mut by_file: BTreeMap<PathBuf, Vec<(&Knob, &Value)>> = BTreeMap::new();
        for (knob, change) in &self.changes {
            if let Some(file) = &change.file {
                by_file.entry(file.clone()).or_default().push((knob, &change.tuned.value));
            }
        }
        self.project.save(&by_file)?;
        let files = by_file.into_keys().collect();
        self.changes.retain(|_, change| change.file.is_none());
        Ok(files)
    }
}
