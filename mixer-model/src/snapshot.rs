//! A named mix that fades in and out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_graph::Config;

use crate::{Entry, Name};

/// A `[[snapshot]]`, such as for a pause menu: gains, and parameters of any node, that hold while it is on.
///
/// Its gains work on the level's, in the level layer. Where two snapshots disagree, the higher priority wins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    pub(crate) name: Name,
    #[serde(default)]
    pub(crate) priority: i32,
    #[serde(default = "usual_fade_ms")]
    pub(crate) fade_in_ms: f32,
    #[serde(default = "usual_fade_ms")]
    pub(crate) fade_out_ms: f32,
    #[serde(default)]
    pub(crate) gain_db: BTreeMap<Name, Entry>,
    #[serde(default)]
    pub(crate) set: BTreeMap<Name, Config>,
}

fn usual_fade_ms() -> f32 {
    300.0
}

impl Snapshot {
    /// A snapshot that changes nothing, and fades in 300 ms.
    pub fn new(name: &str) -> Self {
        let fade_in_ms = usual_fade_ms();
        let fade_out_ms = usual_fade_ms();
        Self { name: name.into(), priority: 0, fade_in_ms, fade_out_ms, gain_db: BTreeMap::new(), set: BTreeMap::new() }
    }

    /// Sets a bus's gain. A plain number overrides.
    pub fn gain_db(mut self, bus: &str, entry: impl Into<Entry>) -> Self {
        self.gain_db.insert(bus.into(), entry.into());
        self
    }

    /// Sets a parameter of a node, such as `bus/sfx/effect/lowpass`.
    pub fn set(mut self, node: &str, key: &str, value: f32) -> Self {
        self.set.entry(node.into()).or_default().set_number(key, value);
        self
    }

    tonegraph_graph::setters! {
        /// Higher wins.
        priority: i32,
        /// The time to take over.
        fade_in_ms: f32,
        /// The time to let go.
        fade_out_ms: f32,
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    #[doc(hidden)]
    pub fn refuse(&self, cause: String) -> crate::MixerError {
        crate::checks::blame("snapshot", &self.name)(("set", cause))
    }

    /// Each node, key and value that it sets.
    #[doc(hidden)]
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &str, f32)> {
        let nodes = self.set.iter();
        nodes.flat_map(|(node, keys)| keys.keys().map(move |key| (&**node, key, keys.number(key).unwrap_or(f32::NAN))))
    }
}
