//! A level's own mix.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Duck, Entry, Name};

/// A `[[level]]`: gains and ducking rules that hold only while it is loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub(crate) name: Name,
    #[serde(default)]
    pub(crate) gain_db: BTreeMap<Name, Entry>,
    pub(crate) fade_ms: Option<f32>,
    #[serde(default, rename = "duck")]
    pub(crate) ducks: Vec<Duck>,
}

impl Level {
    /// A level that changes nothing.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), gain_db: BTreeMap::new(), fade_ms: None, ducks: Vec::new() }
    }

    /// Sets a bus's level layer. A plain number overrides its base.
    pub fn gain_db(mut self, bus: &str, entry: impl Into<Entry>) -> Self {
        self.gain_db.insert(bus.into(), entry.into());
        self
    }

    /// Adds a rule, which replaces a global one of the same name.
    pub fn duck(mut self, duck: Duck) -> Self {
        self.ducks.push(duck);
        self
    }

    #[doc(hidden)]
    pub fn replacing_duck(mut self, duck: Duck) -> Self {
        if let Some(own) = self.ducks.iter_mut().rfind(|own| own.name == duck.name) {
            *own = duck;
        }
        self
    }

    tonegraph_graph::setters! {
        /// The time in which its gains take over, and the last level's sounds fade out.
        fade_ms: f32,
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }
}
