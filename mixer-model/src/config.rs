//! What holds for the mixer as a whole.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tonegraph_nodes::Compressor;

use crate::{Effect, Name};

/// The effects between `out` and the limiter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Chain {
    /// The full dynamic range.
    #[default]
    Hdr,
    /// Compressed, for the night or for small speakers.
    Ldr,
}

tonegraph_graph::deserialize_in_any_case!(Chain: Hdr, Ldr);

/// The `[mixer]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MixerConfig {
    pub(crate) default_bus: Name,
    pub(crate) default_buses: bool,
    pub(crate) loading_attack_ms: f32,
    pub(crate) loading_release_ms: f32,
    pub(crate) chain: Chain,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hdr: Option<Vec<Effect>>,
    pub(crate) ldr: Vec<Effect>,
    pub(crate) profile: Option<Name>,
}

impl Default for MixerConfig {
    fn default() -> Self {
        let night = Compressor::new(-30.0, 3.0).knee_db(12.0).attack_ms(5.0).release_ms(250.0).makeup_db(9.0);
        Self {
            default_bus: "sfx".into(),
            default_buses: true,
            loading_attack_ms: 100.0,
            loading_release_ms: 500.0,
            chain: Chain::Hdr,
            hdr: None,
            ldr: Effect::new(night).into_iter().collect(),
            profile: None,
        }
    }
}

impl MixerConfig {
    /// Every default.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The bus of a sound that names none.
        default_bus: &str,
        /// Whether the six usual buses exist below `master` without being defined.
        default_buses: bool,
        /// The time in which the loading layer takes hold.
        loading_attack_ms: f32,
        /// The time in which it lets go.
        loading_release_ms: f32,
        /// The output chain, until the player chooses one.
        chain: Chain,
        /// The wide-range chain's effects. By default it has one [`HdrWindow`](tonegraph_nodes::HdrWindow).
        hdr: Vec<Effect>,
        /// The compressed chain's effects. By default it has one compressor.
        ldr: Vec<Effect>,
    }

    #[doc(hidden)]
    pub fn defined_in(mut self, folder: &Path) -> Self {
        for effect in self.hdr.iter_mut().flatten().chain(&mut self.ldr) {
            effect.define_in(folder);
        }
        self
    }
}
