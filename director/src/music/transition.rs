//! The `[[transition]]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_mixer_model::Name;

use super::Switch;
use crate::error::{Fault, MILLISECONDS, in_range};

const ANY: &str = "*";

/// A `[[transition]]`: how the music goes from one playlist to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transition {
    pub(crate) from: Name,
    pub(crate) to: Name,
    pub(super) switch: Option<Switch>,
    pub(crate) via: Option<Name>,
    pub(super) fade_out_ms: Option<f32>,
    pub(super) fade_in_ms: Option<f32>,
    pub(super) same_position: bool,
}

impl Default for Transition {
    fn default() -> Self {
        Self::new(ANY, ANY)
    }
}

impl Transition {
    /// One between two playlists, either of which may be `"*"` for any.
    pub fn new(from: &str, to: &str) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            switch: None,
            via: None,
            fade_out_ms: None,
            fade_in_ms: None,
            same_position: false,
        }
    }

    tonegraph_graph::setters! {
        /// Where the old playlist gives way, if not as it says itself.
        switch: Switch,
        /// A sound that plays between the two. The new playlist is joined to its end.
        via: &str => Name::from,
        /// The old playlist's fade, from where it gives way.
        fade_out_ms: f32,
        /// The new playlist's fade, from its start.
        fade_in_ms: f32,
        /// Whether the new track starts where the old one has got to.
        same_position: bool,
    }

    /// What errors call it.
    #[doc(hidden)]
    pub fn name(&self) -> Name {
        format!("{} -> {}", self.from, self.to).into()
    }

    /// The playlists that it names, each with its key.
    pub(super) fn playlists(&self) -> impl Iterator<Item = (&'static str, &Name)> {
        [("from", &self.from), ("to", &self.to)].into_iter().filter(|(_, name)| **name != ANY)
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        if self.from == self.to && self.from != ANY {
            return Err(("to", "it is the same as `from`; a playlist's own `crossfade_ms` joins its tracks".into()));
        }
        in_range("fade_out_ms", self.fade_out_ms, MILLISECONDS)?;
        in_range("fade_in_ms", self.fade_in_ms, MILLISECONDS)
    }
}

/// By `from` and `to`.
#[derive(Default)]
pub(super) struct Transitions(BTreeMap<(Name, Name), Transition>);

impl Transitions {
    pub fn insert(&mut self, transition: Transition) {
        self.0.insert((transition.from.clone(), transition.to.clone()), transition);
    }

    pub fn remove(&mut self, from: &Name, to: &Name) {
        self.0.remove(&(from.clone(), to.clone()));
    }

    /// The most exact one. Of two that each name one playlist, that which names `to` wins.
    pub fn between(&self, from: &Name, to: &Name) -> Option<&Transition> {
        let any = &Name::from(ANY);
        let keys = [(from, to), (any, to), (from, any), (any, any)];
        keys.into_iter().find_map(|(from, to)| self.0.get(&(from.clone(), to.clone())))
    }
}
