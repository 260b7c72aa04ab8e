//! Where each definition of a project is, for errors that are found later.

use std::collections::BTreeMap;

use super::source::TomlValue;
use crate::error::{GraphError, Location, MixerError, SoundError};

use crate::{Error, Name};

/// Where a table and its keys are.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Place {
    location: Location,
    keys: Vec<(String, Location)>,
}

impl Place {
    pub fn of(table: TomlValue<'_>) -> Self {
        Self {
            location: table.location_of("name"),
            keys: table.keys().map(|(key, location)| (key.into(), location)).collect(),
        }
    }

    pub fn at(location: Location) -> Self {
        Self { location, keys: Vec::new() }
    }

    /// Places the refusal of its definition.
    pub fn blame(&self, outcome: Result<(), SoundError>) -> Result<(), Error> {
        outcome.map_err(|error| {
            let key = if let SoundError::Definition { key, .. } = error { key } else { "" };
            Error::from(error).at(self.key(|known| known == key))
        })
    }

    /// Places a fault in a sound's source or effects.
    pub fn locate_graph_fault(&self, error: Error) -> Error {
        let has_source = self.keys.iter().any(|(key, _)| key == "source");
        let is_in_source = has_source && ["`source", "/source"].iter().any(|name| error.to_string().contains(name));
        error.at(self.key(|key| key == if is_in_source { "source" } else { "effects" }))
    }

    pub fn of_clips(&self) -> &Location {
        self.key(|key| key == "clips")
    }

    /// The first key that fits, or else the table.
    pub fn key(&self, fits: impl Fn(&str) -> bool) -> &Location {
        self.keys.iter().find(|(key, _)| fits(key)).map_or(&self.location, |(_, location)| location)
    }
}

/// By kind of table, and name.
#[derive(Clone, Debug, Default)]
pub(super) struct Places(BTreeMap<(&'static str, Name), Place>);

impl Places {
    /// Records a definition, unless there is one of that name already.
    pub fn define(&mut self, kind: &'static str, name: &str, table: TomlValue<'_>) -> Result<(), Error> {
        let place = Place::of(table);
        match self.0.get(&(kind, name.into())) {
            Some(first) => {
                Err(Error::Invalid(format!("{kind} `{name}` is already defined at {}", first.location))
                    .at(&place.location))
            }
            None => {
                self.0.insert((kind, name.into()), place);
                Ok(())
            }
        }
    }

    /// The same for a table that may belong to a level: by its `level` key, or by lying inside the level's table.
    pub fn define_in_level(
        &mut self,
        kind: &'static str,
        name: &str,
        level: Option<&str>,
        table: TomlValue<'_>,
    ) -> Result<(), Error> {
        let level = level.map(String::from).or(table.read_key("level")?);
        self.define(kind, &level.map_or(name.into(), |level| format!("{level}/{name}")), table)
    }

    #[cfg(feature = "inspector")]
    pub fn get(&self, kind: &'static str, name: &Name) -> Option<&Place> {
        self.0.get(&(kind, name.clone()))
    }

    /// Places an error about the mixer, or about one of its nodes.
    pub fn locate(&self, error: Error) -> Error {
        let find = |kind: &'static str, name: &str, key: &str| {
            Some(self.0.get(&(kind, name.into()))?.key(|known| known == key))
        };
        let location = match &error {
            Error::Mixer(MixerError::Invalid { table, name, key, .. }) => find(table, name, key).or_else(|| {
                let of_a_level =
                    self.0.iter().find(|((kind, scoped), _)| kind == table && scoped.ends_with(&format!("/{name}")));
                of_a_level.map(|(_, place)| place.key(|known| known == *key))
            }),
            Error::Mixer(MixerError::Cycle { buses, .. }) => buses.iter().find_map(|bus| find("bus", bus, "parent")),
            Error::Mixer(MixerError::Master) => find("bus", "master", "parent"),
            Error::Graph(
                GraphError::InvalidKey { node, .. }
                | GraphError::InvalidNode { node, .. }
                | GraphError::OutOfRange { node, .. }
                | GraphError::UnknownKind { node, .. },
            ) => match node.split('/').collect::<Vec<_>>()[..] {
                ["bus", bus, ..] => find("bus", bus, "effects"),
                ["out", chain, ..] => find("table", "mixer", chain),
                _ => None,
            },
            _ => None,
        };
        location.map_or(error.clone(), |location| error.at(location))
    }
}
