//! The designer's values as the page has changed them, until they are saved.

mod editing;
mod knobs;
mod project;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::knobs::{Knob, KnobView, Table, is_same};
use self::project::Project;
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

/// A value that the files don't have.
#[derive(Clone, Serialize)]
struct Change {
    #[serde(flatten)]
    knob: Knob,
    value: Value,
    /// What the files have, or the default.
    file_value: Value,
    /// It is `None` for a table that is in no file that can be written.
    file: Option<PathBuf>,
}

struct Undo {
    knob: Knob,
    value: Value,
    time: Instant,
}

/// Only what has been tuned here is saved, and never what a game or a script has set.
#[derive(Default)]
pub(super) struct Tuning {
    pub allows_saving: bool,
    project: Project,
    changes: BTreeMap<Knob, Change>,
    undos: Vec<Undo>,
}

#[derive(Serialize)]
pub(super) struct TuningView {
    allows_saving: bool,
    can_undo: bool,
    changes: Vec<Change>,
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
        for (knob, change) in std::mem::take(&mut self.changes) {
            if earlier.value_of(&knob) == self.project.value_of(&knob) {
                // Its table may have gone.
                let _ = self.set(knob, change.value, core);
            }
        }
    }

    pub fn view(&self) -> TuningView {
        TuningView {
            allows_saving: self.allows_saving,
            can_undo: !self.undos.is_empty(),
            changes: self.changes.values().cloned().collect(),
        }
    }

    pub fn knobs(&self, table: &Table, core: &mut Locked<'_>) -> Result<Vec<KnobView>, Error> {
        let mut views = table.knobs(core)?;
        for view in &mut views {
            view.file_value = self.file_value(&view.knob, &view.value);
        }
        Ok(views)
    }

    /// Where neither the files nor the key's default say, the value that it had before it was first tuned stands in.
    fn file_value(&self, knob: &Knob, present: &Value) -> Value {
        let before = || self.changes.get(knob).map_or(present, |change| &change.file_value).clone();
        self.project.value_of(knob).or_else(|| knob.default_value()).unwrap_or_else(before)
    }

    pub fn tune(&mut self, Setting { knob, value }: Setting, core: &mut Locked<'_>) -> Result<(), Error> {
        let earlier = self.set(knob.clone(), value, core)?;
        let is_a_move = !earlier.is_boolean();
        match self.undos.last_mut().filter(|undo| is_a_move && undo.knob == knob && undo.time.elapsed() < MOVE_GAP) {
            Some(undo) => undo.time = Instant::now(),
            None => self.undos.push(Undo { knob, value: earlier, time: Instant::now() }),
        }
        self.undos.drain(..self.undos.len().saturating_sub(MOST_UNDOS));
        Ok(())
    }

    pub fn undo(&mut self, core: &mut Locked<'_>) -> Result<(), Error> {
        match self.undos.pop() {
            Some(Undo { knob, value, .. }) => self.set(knob, value, core).map(drop),
            None => Ok(()),
        }
    }

    /// Gives the value that it had.
    fn set(&mut self, knob: Knob, value: Value, core: &mut Locked<'_>) -> Result<Value, Error> {
        let KnobView { knob, value: earlier, .. } = knob.find(core)?;
        let file_value = self.file_value(&knob, &earlier);
        let keys = knob.set(&value, core)?;
        if is_same(&value, &file_value) {
            self.changes.remove(&knob);
        } else {
            let file = self.project.file_for(&knob, &keys);
            self.changes.insert(knob.clone(), Change { knob, value, file_value, file });
        }
        Ok(earlier)
    }

    /// Writes each change that has a file into that, and gives the files.
    pub fn save(&mut self) -> Result<Vec<PathBuf>, Error> {
        if !self.allows_saving {
            return Err(Error::Invalid("this program has not called `Inspector::allow_saving`".into()));
        }
        let mut by_file: BTreeMap<PathBuf, Vec<(&Knob, &Value)>> = BTreeMap::new();
        for Change { knob, value, file, .. } in self.changes.values() {
            if let Some(file) = file {
                by_file.entry(file.clone()).or_default().push((knob, value));
            }
        }
        self.project.save(&by_file)?;
        let files = by_file.into_keys().collect();
        self.changes.retain(|_, change| change.file.is_none());
        Ok(files)
    }
}
