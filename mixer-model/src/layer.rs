//! The five layers of a bus's gain, and what each can say.

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tonegraph_graph::Decibels;

/// Who has a say in a bus's gain. Each layer works on the result of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// The designer's mix.
    Base,
    /// The level's mix, and then the snapshots.
    Level,
    /// Ducking rules.
    Duck,
    /// The loading screen.
    Loading,
    /// The player's sliders, and mute and solo.
    User,
}

tonegraph_graph::deserialize_in_any_case!(Layer: Base, Level, Duck, Loading, User);

impl Layer {
    pub(crate) const ALL: [Self; 5] = [Self::Base, Self::Level, Self::Duck, Self::Loading, Self::User];

    /// Its name in node paths.
    pub fn name(self) -> &'static str {
        ["base", "level", "duck", "loading", "user"][self as usize]
    }
}

/// What a layer does to the gain that reaches it.
///
/// In a file it is `"inherit"`, `{ override_db = … }`, `{ scale_db = … }` or a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Entry {
    /// Passes it on.
    #[default]
    Inherit,
    /// Replaces it with this many decibels.
    Override(f32),
    /// Adds this many decibels to it.
    Scale(f32),
    /// Overrides in the base and level layers. In the others it scales, so that a slider can't cancel a duck.
    Plain(f32),
}

impl From<f32> for Entry {
    fn from(db: f32) -> Self {
        Self::Plain(db)
    }
}

impl Entry {
    pub(crate) fn db(self) -> f32 {
        match self {
            Self::Inherit => 0.0,
            Self::Override(db) | Self::Scale(db) | Self::Plain(db) => db,
        }
    }

    pub(crate) fn in_layer(self, layer: Layer) -> Transfer {
        match self {
            Self::Override(db) => Transfer { scale_db: f32::NEG_INFINITY, override_db: db },
            Self::Plain(db) if layer <= Layer::Level => Self::Override(db).in_layer(layer),
            _ => Transfer { scale_db: self.db(), override_db: f32::NEG_INFINITY },
        }
    }
}

/// What some entries do together. At least one of the two is `-inf`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transfer {
    pub scale_db: f32,
    pub override_db: f32,
}

impl Transfer {
    pub fn then(self, next: Self) -> Self {
        Self { scale_db: next.scaled(self.scale_db), override_db: next.applied_to(self.override_db) }
    }

    pub fn applied_to(self, db: f32) -> f32 {
        self.scaled(db).max(self.override_db)
    }

    fn scaled(self, db: f32) -> f32 {
        (db + self.scale_db).min(tonegraph_graph::Param::MAX_GAIN_DB)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Spelt {
    OverrideDb(Decibels),
    ScaleDb(Decibels),
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Inherit => serializer.serialize_str("inherit"),
            Self::Override(db) => Spelt::OverrideDb(db.into()).serialize(serializer),
            Self::Scale(db) => Spelt::ScaleDb(db.into()).serialize(serializer),
            Self::Plain(db) => Decibels(db).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("decibels, \"inherit\", { override_db = ... } or { scale_db = ... }")
    }

    fn visit_f64<E: Error>(self, db: f64) -> Result<Entry, E> {
        Decibels::deserialize(db.into_deserializer()).map(|db| Entry::Plain(db.0))
    }

    fn visit_i64<E: Error>(self, db: i64) -> Result<Entry, E> {
        self.visit_f64(db as f64)
    }

    fn visit_u64<E: Error>(self, db: u64) -> Result<Entry, E> {
        self.visit_f64(db as f64)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Entry, E> {
        match text.to_ascii_lowercase().as_str() {
            "inherit" => Ok(Entry::Inherit),
            "-inf" => Ok(Entry::Plain(f32::NEG_INFINITY)),
            _ => Err(E::invalid_value(serde::de::Unexpected::Str(text), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        Ok(match Spelt::deserialize(MapAccessDeserializer::new(map))? {
            Spelt::OverrideDb(db) => Entry::Override(db.0),
            Spelt::ScaleDb(db) => Entry::Scale(db.0),
        })
    }
}
