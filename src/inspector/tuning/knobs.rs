//! The values that can be tuned, and how each reaches the engine.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Locked;
use crate::mixer::{Bus, Change, Duck};
use crate::scene::to_json;
use crate::sounds::{Definition, Sound};
use crate::{Decibels, Error, Name};

/// Each rule's keys with their defaults, and then those of a rule that goes by level.
const DUCK_KEYS: [(&str, f64); 4] = [("gain_db", -6.0), ("attack_ms", 200.0), ("hold_ms", 0.0), ("release_ms", 500.0)];
const LEVEL_DUCK_KEYS: [(&str, f64); 1] = [("threshold_db", -40.0)];
/// A sound's keys that can always be tuned. Its other numbers can be where it has them.
const SOUND_KEYS: [(&str, f64); 2] = [("gain_db", 0.0), ("pitch", 1.0)];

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
    /// That of a sound that belongs to one.
    #[serde(default)]
    pub(super) level: Option<Name>,
}

/// One of a table's `sends` or `effects`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Item {
    pub list: String,
    pub index: usize,
}

/// One value of a table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Knob {
    pub table: Table,
    #[serde(default)]
    pub item: Option<Item>,
    pub key: String,
}

#[derive(Serialize)]
pub(in crate::inspector) struct KnobView {
    #[serde(flatten)]
    pub(super) knob: Knob,
    /// What its item is called.
    label: String,
    pub(super) value: Value,
    pub(super) file_value: Value,
}

/// A key's value as the page has it: a number, `"-inf"` or a switch.
pub(super) fn plain(value: &Value) -> Option<Value> {
    match value {
        Value::Number(_) | Value::Bool(_) => Some(value.clone()),
        Value::String(text) if text == "-inf" => Some(value.clone()),
        Value::Object(entry) => plain(entry.get("override_db").or(entry.get("scale_db"))?),
        _ => None,
    }
}

/// The engine keeps numbers in single precision.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| a as f32 == b as f32)
}

impl Table {
    /// Its keys as the engine has them.
    fn keys(&self, core: &Locked<'_>) -> Result<Value, Error> {
        let mixer = &core.mixer().mixer;
        Ok(match self.kind {
            TableKind::Bus => to_json(mixer.bus(&self.name)?),
            TableKind::Sound => to_json(core.director.sound_definition(&self.name)?),
            TableKind::Duck => match mixer.global_duck(&self.name) {
                Some(duck) => to_json(duck),
                None => return Err(Error::Invalid(format!("`{}` is not a rule that every level has", self.name))),
            },
        })
    }

    pub(super) fn knobs(&self, core: &Locked<'_>) -> Result<Vec<KnobView>, Error> {
        let keys = self.keys(core)?;
        let table = Self { level: keys["level"].as_str().map(Name::from), ..self.clone() };
        let mut views = Vec::new();
        let mut add = |item: Option<Item>, label: String, key: &str, otherwise: Option<Value>| {
            let knob = Knob { table: table.clone(), item, key: key.into() };
            let is_new = !views.iter().any(|view: &KnobView| view.knob == knob);
            if let Some(value) = plain(&knob.holder(&keys)[key]).or(otherwise).filter(|_| is_new) {
                views.push(KnobView { knob, label, file_value: value.clone(), value });
            }
        };

        for (key, default) in self.usual_keys(&keys) {
            add(None, String::new(), key, Some(default));
        }
        for key in numbers_of(&keys).filter(|_| self.kind != TableKind::Bus) {
            add(None, String::new(), key, None);
        }
        for (index, send) in items_of(&keys, "sends") {
            let label = format!("send to {}", send["to"].as_str().unwrap_or_default());
            add(Some(Item { list: "sends".into(), index }), label, "gain_db", None);
        }
        for (index, effect) in items_of(&keys, "effects") {
            let label = effect["name"].as_str().or(effect["kind"].as_str()).unwrap_or_default();
            let written = numbers_of(effect).map(|key| (key, None));
            let parameters = self.parameters_of_effect(index, core).into_iter().map(|(key, value)| (key, Some(value)));
            for (key, otherwise) in parameters.chain(written) {
                add(Some(Item { list: "effects".into(), index }), label.into(), key, otherwise);
            }
        }
        Ok(views)
    }

    fn usual_keys(&self, keys: &Value) -> Vec<(&'static str, Value)> {
        let numbers = |keys: &[(&'static str, f64)]| keys.iter().map(|&(key, value)| (key, json!(value))).collect();
        match self.kind {
            TableKind::Bus => vec![("gain_db", json!(0.0)), ("mute", json!(false))],
            TableKind::Duck if keys["key"] == "level" => numbers(&[&DUCK_KEYS[..], &LEVEL_DUCK_KEYS].concat()),
            TableKind::Duck => numbers(&DUCK_KEYS),
            TableKind::Sound => numbers(&SOUND_KEYS),
        }
    }

    /// Those of a bus's effect, which its node knows.
    fn parameters_of_effect<'a>(&self, index: usize, core: &Locked<'_>) -> Vec<(&'a str, Value)> {
        let bus = core.mixer().mixer.bus(&self.name).ok().filter(|_| self.kind == TableKind::Bus);
        let name = bus.map(|bus| format!("bus/{}/effect/{}", self.name, bus.effect_names()[index]));
        let graph = core.director.controller.graph();
        let node = name.and_then(|name| graph.get(graph.id(&name).ok()?));
        let parameters = node.into_iter().flat_map(|(_, node)| node.params().iter().zip(node.values()));
        parameters.map(|(param, &value)| (param.name(), to_json(&Decibels(value)))).collect()
    }
}

fn numbers_of(keys: &Value) -> impl Iterator<Item = &str> {
    let is_number = |value: &Value| value.is_number() || value == "-inf";
    keys.as_object().into_iter().flatten().filter(move |(_, value)| is_number(value)).map(|(key, _)| &**key)
}

fn items_of<'a>(keys: &'a Value, list: &str) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
    keys[list].as_array().into_iter().flatten().enumerate()
}

impl Knob {
    /// The table or the item that has its key.
    pub fn holder<'a>(&self, keys: &'a Value) -> &'a Value {
        self.item.as_ref().map_or(keys, |item| &keys[&item.list][item.index])
    }

    /// Writes it into the keys of a table that has its item.
    pub fn put(&self, value: &Value, keys: &mut Value) {
        let holder = match &self.item {
            Some(item) => &mut keys[&item.list][item.index],
            None => keys,
        };
        holder[&self.key] = value.clone();
    }

    /// What it is where a file leaves it out, unless that depends on a profile or on a kind of node.
    pub fn default_value(&self) -> Option<Value> {
        let has_defaults = self.item.is_none() && self.table.kind != TableKind::Sound;
        let keys = self.table.usual_keys(&json!({ "key": "level" })).into_iter().filter(|_| has_defaults);
        keys.into_iter().find(|(key, _)| *key == self.key).map(|(_, value)| value)
    }

    /// The page can name only what it has been offered.
    pub fn find(&self, core: &Locked<'_>) -> Result<KnobView, Error> {
        let is_this = |view: &KnobView| view.knob.item == self.item && view.knob.key == self.key;
        let unknown = || Error::Invalid(format!("`{}` of `{}` can't be tuned", self.key, self.table.name));
        self.table.knobs(core)?.into_iter().find(is_this).ok_or_else(unknown)
    }

    /// Gives its table's keys as they then are.
    pub fn set(&self, value: &Value, core: &mut Locked<'_>) -> Result<Value, Error> {
        if plain(value).as_ref() != Some(value) {
            return Err(Error::Invalid(format!("`{}` takes a number or a switch, not {value}", self.key)));
        }
        let name = &self.table.name;
        let mut keys = self.table.keys(core)?;
        self.put(value, &mut keys);
        match (self.table.kind, &self.item, &*self.key) {
            // These two leave alone any effect that a game has built in Rust.
            (TableKind::Bus, None, "mute") => core.mix(&[Change::mute(name, read(value)?)], None)?,
            (TableKind::Bus, None, _) => core.mix(&[Change::gain_db(name, read::<Decibels>(value)?.0)], None)?,
            (TableKind::Bus, ..) => core.mix(&[read::<Bus>(&keys)?.into()], None)?,
            (TableKind::Duck, ..) => core.mix(&[read::<Duck>(&keys)?.into()], None)?,
            (TableKind::Sound, ..) => {
                let folder = core.director.sound_definition(name)?.folder().to_owned();
                let sound = Definition::from(read::<Sound>(&keys)?.defined_in(&folder));
                let graphs = core.compile_graphs(&sound)?;
                core.director.define(sound, graphs)?;
                core.fetch_clips(false);
                core.reload_plays()?;
            }
        }
        Ok(keys)
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    T::deserialize(value).map_err(|error| Error::Invalid(error.to_string()))
}
