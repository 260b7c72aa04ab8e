//! Names one value of a table, in a way that outlasts an edit of what lies round it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tables::Table;
use crate::Name;
use crate::engine::Locked;

/// The keys of a table, or of a part of one, that hold parts.
const PART_KEYS: [&str; 6] = ["source", "scatter", "sends", "effects", "layer", "variant"];

/// A table within a table, such as a send or an effect.
///
/// It goes by what it is and not by its place, so that a value doesn't pass to a part that has been put ahead of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Part {
    pub key: String,
    /// What it is, such as `reverb` or `send to hall`.
    label: String,
    /// Which it is of those with that label, and how many those are.
    rank: [usize; 2],
}

impl Part {
    /// Each part of a table, with its keys.
    pub fn all_of(keys: &Value) -> Vec<(Self, &Value)> {
        let mut parts = Vec::new();
        for key in PART_KEYS {
            let items = items_at(keys, key);
            let labels: Vec<_> = items.iter().map(|item| label_of(key, item)).collect();
            for (index, (label, item)) in labels.iter().zip(items).enumerate() {
                let count = |labels: &[String]| labels.iter().filter(|other| *other == label).count();
                let rank = [count(&labels[..=index]), count(&labels)];
                parts.push((Self { key: key.into(), label: label.clone(), rank }, item));
            }
        }
        parts
    }

    /// Its place among those under its key, and its own keys.
    fn find_in<'a>(&self, keys: &'a Value) -> Option<(usize, &'a Value)> {
        let siblings = Self::all_of(keys).into_iter().filter(|(part, _)| part.key == self.key);
        siblings.enumerate().find(|(_, (part, _))| part == self).map(|(index, (_, item))| (index, item))
    }

    fn title(&self) -> String {
        match self.rank {
            [_, 1] => self.label.clone(),
            [number, _] => format!("{} {number}", self.label),
        }
    }
}

fn items_at<'a>(keys: &'a Value, key: &str) -> &'a [Value] {
    match &keys[key] {
        Value::Array(items) => items,
        item @ Value::Object(_) => std::slice::from_ref(item),
        _ => &[],
    }
}

fn label_of(key: &str, item: &Value) -> String {
    let texts = |list: &str| item[list].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
    let what = match key {
        "effects" => return item["name"].as_str().or(item["kind"].as_str()).unwrap_or_default().into(),
        "sends" => return format!("send to {}", Name::from(item["to"].as_str().unwrap_or_default())),
        "source" => item["kind"].as_str().unwrap_or_default().into(),
        "variant" => texts("when").join("+"),
        _ => shared_start(&[texts("clips"), texts("sounds")].concat()),
    };
    format!("{key} {what}").trim_end().into()
}

/// It stays the same when a pattern comes to match one more file of a numbered set.
fn shared_start(names: &[&str]) -> String {
    let [first, others @ ..] = names else { return String::new() };
    let mut shared = String::from(*first);
    while !others.iter().all(|other| other.starts_with(&shared)) {
        shared.pop();
    }
    if others.is_empty() { shared } else { format!("{}*", shared.trim_end_matches(|last: char| last.is_ascii_digit())) }
}

/// One value of a table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Knob {
    pub table: Table,
    /// The way from the table to the part that has the key.
    #[serde(default)]
    pub parts: Vec<Part>,
    pub key: String,
}

impl Knob {
    /// What the page calls it within its table.
    pub fn title(&self) -> String {
        self.parts.iter().map(Part::title).chain([self.key.clone()]).collect::<Vec<_>>().join(" ")
    }

    /// The place of each of its parts in a table with these keys, if that has them all.
    pub fn places_in(&self, mut keys: &Value) -> Option<Vec<usize>> {
        let mut places = Vec::new();
        for part in &self.parts {
            let (index, item) = part.find_in(keys)?;
            places.push(index);
            keys = item;
        }
        Some(places)
    }

    /// Its value in a table with these keys, unless that leaves it out.
    pub fn value_in(&self, keys: &Value) -> Option<Value> {
        let holder = self.parts.iter().try_fold(keys, |keys, part| Some(part.find_in(keys)?.1))?;
        plain(&holder[&self.key])
    }

    /// Its value in the engine.
    pub fn heard(&self, core: &Locked<'_>) -> Option<Value> {
        self.value_in(&self.table.keys(core).ok()?)
    }

    /// The keys of its outermost part that has a namesake, since only those tell the two apart.
    pub fn telling_keys_in<'a>(&self, mut keys: &'a Value) -> Option<&'a Value> {
        for part in &self.parts {
            keys = part.find_in(keys)?.1;
            if part.rank[1] > 1 {
                return Some(keys);
            }
        }
        None
    }

    /// Writes it into a table's keys, if that has its parts.
    pub fn put(&self, value: &Value, mut keys: &mut Value) {
        let Some(places) = self.places_in(keys) else { return };
        for (part, index) in self.parts.iter().zip(places) {
            keys = match &mut keys[&part.key] {
                Value::Array(items) => &mut items[index],
                only_one => only_one,
            };
        }
        match (value, keys) {
            (Value::Null, Value::Object(keys)) => _ = keys.remove(&self.key),
            (_, keys) => keys[&self.key] = value.clone(),
        }
    }
}

/// A key's value as the page has it: a number, `"-inf"`, a pair of numbers or a switch.
pub(super) fn plain(value: &Value) -> Option<Value> {
    match value {
        Value::Number(_) | Value::Bool(_) => Some(value.clone()),
        Value::String(text) if text == "-inf" => Some(value.clone()),
        Value::Array(pair) if pair.len() == 2 && pair.iter().all(Value::is_number) => Some(value.clone()),
        Value::Object(entry) => plain(entry.get("override_db").or(entry.get("scale_db"))?),
        _ => None,
    }
}

/// The engine keeps numbers in single precision.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(own), Value::Object(other)) => {
            own.keys().chain(other.keys()).all(|key| is_same(&a[key], &b[key]))
        }
        _ => a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| a as f32 == b as f32),
    }
}
