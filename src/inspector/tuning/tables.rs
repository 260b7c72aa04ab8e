//! The tables that can be tuned, and how each is read from the engine and given back to it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::knobs::Knob;
use crate::engine::Locked;
use crate::mixer::{Bus, Change, Duck, Level};
use crate::scene::to_json;
use crate::sounds::{Definition, Sound};
use crate::{Decibels, Error, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TableKind {
    Bus,
    Duck,
    Sound,
}

impl TableKind {
    pub fn name(self) -> &'static str {
        ["bus", "duck", "sound"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::inspector) struct Table {
    pub(super) kind: TableKind,
    pub(super) name: Name,
    /// That of a sound or a rule that belongs to one. It is another table than the global one of its name.
    #[serde(default)]
    pub(super) level: Option<Name>,
}

impl Table {
    /// The loaded level's table of this name if it has one, and otherwise the global one.
    pub(super) fn in_force(&self, core: &Locked<'_>) -> Self {
        let of_the_level = Self { level: core.mixer().mixer.level().map(|level| level.name().clone()), ..self.clone() };
        if of_the_level.keys(core).is_ok() { of_the_level } else { Self { level: None, ..self.clone() } }
    }

    /// Its keys as the engine has them.
    pub(super) fn keys(&self, core: &Locked<'_>) -> Result<Value, Error> {
        let mixer = &core.mixer().mixer;
        let level = self.level.as_ref();
        let keys = match self.kind {
            TableKind::Bus => mixer.bus(&self.name).ok().filter(|_| level.is_none()).map(to_json),
            TableKind::Duck => mixer.duck_of(level, &self.name).map(to_json),
            TableKind::Sound => core.director.sound_of(level, &self.name).map(to_json),
        };
        keys.ok_or_else(|| self.missing())
    }

    fn missing(&self) -> Error {
        Error::Invalid(format!("there is no {} `{}` here", self.kind.name(), self.name))
    }

    /// Sets one of its values in the engine. For a sound, null leaves the key out.
    pub(super) fn set(&self, knob: &Knob, value: &Value, core: &mut Locked<'_>) -> Result<(), Error> {
        let mut keys = self.keys(core)?;
        knob.put(value, &mut keys);
        let change = match (self.kind, &knob.parts[..], &*knob.key) {
            // These two leave alone any effect that a game has built in Rust.
            (TableKind::Bus, [], "mute") => Change::mute(&self.name, read(value)?),
            (TableKind::Bus, [], _) => Change::gain_db(&self.name, read::<Decibels>(value)?.0),
            (TableKind::Bus, ..) => {
                keys["solo"] = core.mixer().mixer.is_defined_as_solo(&self.name).into();
                read::<Bus>(&keys)?.into()
            }
            (TableKind::Duck, ..) => self.rule_change(read(&keys)?, core),
            (TableKind::Sound, ..) => return self.redefine_sound(read(&keys)?, core),
        };
        core.mix(&[change], None)
    }

    fn rule_change(&self, rule: Duck, core: &Locked<'_>) -> Change {
        let is_its_own = |level: &&Level| Some(level.name()) == self.level.as_ref();
        match core.mixer().mixer.levels().find(is_its_own) {
            Some(level) => level.clone().replacing_duck(rule).into(),
            None => rule.into(),
        }
    }

    fn redefine_sound(&self, sound: Sound, core: &mut Locked<'_>) -> Result<(), Error> {
        let earlier = core.director.sound_of(self.level.as_ref(), &self.name).ok_or_else(|| self.missing())?;
        let sound = Definition::from(sound.defined_in(earlier.folder()));
        let graphs = core.compile_graphs(&sound)?;
        core.director.define(sound, graphs)?;
        core.fetch_clips(false);
        core.reload_plays()
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    T::deserialize(value).map_err(|error| Error::Invalid(error.to_string()))
}
