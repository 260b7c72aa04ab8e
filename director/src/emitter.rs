//! Something in the game that makes sounds.

use std::collections::BTreeMap;

use tonegraph_graph::voice::Stealing;
use tonegraph_mixer_model::Name;

slotmap::new_key_type! {
    /// A handle to an [`Emitter`]. Once that is removed, using the handle is an error.
    pub struct EmitterId;
}

/// What sounds attach to. It carries context tags, its own values of game parameters, and a limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emitter {
    /// Counts emitters, from 1.
    pub(crate) number: u64,
    pub(crate) tags: Vec<Name>,
    pub(crate) parameters: BTreeMap<Name, f32>,
    pub(crate) max_voices: Option<usize>,
    pub(crate) stealing: Stealing,
}

impl Emitter {
    /// One with no tags and no limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a context tag, for the variants of its sounds.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(tag.into());
        self
    }

    tonegraph_graph::setters! {
        /// The most voices that it has at once.
        max_voices: usize,
        /// Who gives way at that limit.
        stealing: Stealing,
    }
}
