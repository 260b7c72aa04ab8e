//! A node's configuration as plain data.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::{Table, Value};

use crate::suggest::reword_serde;

/// A node's keys and values, as in a `[[node]]` table.
///
/// JSON has no infinity, so a key ending in `_db` serialises `-inf` as a string, and reads it either way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config(Table);

impl Config {
    /// No keys: every default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key from text: a TOML value if it reads as one, else a string.
    pub fn set_text(&mut self, key: &str, text: &str) {
        self.0.insert(key.into(), text.parse().unwrap_or_else(|_| Value::String(text.into())));
    }

    /// Sets a key to a number.
    pub fn set_number(&mut self, key: &str, value: f32) {
        self.0.insert(key.into(), Value::Float(shortest(value)));
    }

    /// The keys, in alphabetical order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.sorted().map(|(key, _)| key.as_str())
    }

    /// A key's value, if it is a number.
    pub fn number(&self, key: &str) -> Option<f32> {
        let value = self.0.get(key)?;
        value.as_float().map(|number| number as f32).or(value.as_integer().map(|number| number as f32))
    }

    /// The value of a key that must be a number. Errors call the node `name`.
    #[doc(hidden)]
    pub fn parameter(&self, name: &str, key: &str) -> Result<f32, crate::GraphError> {
        let cause = || "it must be a number".into();
        self.number(key).ok_or_else(|| crate::GraphError::InvalidKey {
            node: name.into(),
            key: key.into(),
            cause: cause(),
        })
    }

    /// A copy of `settings` with these keys changed.
    #[doc(hidden)]
    pub fn applied_to<T: Serialize + DeserializeOwned>(&self, settings: &T) -> Result<T, String> {
        let mut merged = Self::of(settings)?;
        merged.0.extend(self.0.clone());
        merged
            .read()
            .map_err(|(key, cause)| if cause.starts_with("unknown key") { cause } else { format!("`{key}`: {cause}") })
    }

    /// Whether both have this key, with one value.
    pub(crate) fn agrees_on(&self, key: &str, other: &Self) -> bool {
        self.0.get(key).is_some_and(|value| other.0.get(key) == Some(value))
    }

    /// Takes out a key.
    #[doc(hidden)]
    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub(crate) fn of(node: &impl Serialize) -> Result<Self, String> {
        let mut value = match Value::try_from(node) {
            Ok(value) => value,
            // A unit struct has no TOML form, and no keys.
            Err(_) if size_of_val(node) == 0 => return Ok(Self::new()),
            Err(error) => return Err(error.to_string()),
        };
        visit("", &mut value, &|_, value| {
            if let Value::Float(number) = value
                && f64::from(*number as f32) == *number
            {
                *number = shortest(*number as f32);
            }
        });
        match value {
            Value::Table(table) => Ok(Self(table)),
            _ => Err("a node must serialise as a struct with named fields".into()),
        }
    }

    /// Fails with the key at fault and the cause.
    #[doc(hidden)]
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, (String, String)> {
        serde_path_to_error::deserialize(self.0.clone()).or_else(|error| {
            let unit = serde::de::value::UnitDeserializer::<serde::de::value::Error>::new();
            T::deserialize(unit).map_err(|_| (error.path().to_string(), reword_serde(error.inner().message())))
        })
    }

    /// Another crate can turn on `toml`'s `preserve_order`, which must not change a dump.
    fn sorted(&self) -> impl Iterator<Item = (&String, &Value)> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_key(|(key, _)| *key);
        entries.into_iter()
    }
}

/// The `f64` that prints as `value` does: 0.7071, not 0.707099974155426.
fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

fn visit(key: &str, value: &mut Value, change: &impl Fn(&str, &mut Value)) {
    match value {
        Value::Table(table) => {
            for (key, value) in table.iter_mut() {
                visit(key, value, change);
            }
        }
        Value::Array(items) => {
            for value in items.iter_mut() {
                visit(key, value, change);
            }
        }
        _ => change(key, value),
    }
}

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut value = Value::Table(self.0.clone());
        visit("", &mut value, &|key, value| {
            if key.ends_with("_db") && value.as_float() == Some(f64::NEG_INFINITY) {
                *value = "-inf".into();
            }
        });
        value.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = Table::deserialize(deserializer)?;
        for (key, value) in table.iter_mut() {
            visit(key, value, &|key, value| {
                if key.ends_with("_db") && value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("-inf")) {
                    *value = f64::NEG_INFINITY.into();
                }
            });
        }
        Ok(Self(table))
    }
}

/// `key=value` pairs on one line.
impl fmt::Display for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (key, value)) in self.sorted().enumerate() {
            write!(formatter, "{}{key}=", if index == 0 { "" } else { " " })?;
            write_value(value, formatter)?;
        }
        Ok(())
    }
}

fn write_value(value: &Value, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    match value {
        Value::Float(number) => write!(formatter, "{number}"),
        Value::String(text) => write!(formatter, "{text:?}"),
        Value::Table(table) => write!(formatter, "{{{}}}", Config(table.clone())),
        Value::Array(items) => {
            formatter.write_str("[")?;
            for (index, item) in items.iter().enumerate() {
                formatter.write_str(if index == 0 { "" } else { ", " })?;
                write_value(item, formatter)?;
            }
            formatter.write_str("]")
        }
        other => write!(formatter, "{other}"),
    }
}
