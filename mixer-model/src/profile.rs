//! What a platform can afford.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tonegraph_graph::voice::Stealing;

use crate::Name;

/// A `[[profile]]`: budgets, features and policies. The smaller of a configured value and its budget holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// Its name.
    pub name: Name,
    /// The most voices rendered at once.
    pub max_voices: Option<usize>,
    /// The same for single buses, with their children.
    pub bus_voices: BTreeMap<Name, usize>,
    /// The most memory for decoded clips, in mebibytes.
    pub clip_memory_mb: Option<f64>,
    /// Whether walls muffle sound.
    pub occlusion: bool,
    /// Whether zones have their reverb.
    pub reverb: bool,
    /// Whether motion changes the pitch.
    pub doppler: bool,
    /// Whether distance dulls sound.
    pub air_absorption: bool,
    /// Whether the wide-range output chain can be chosen.
    pub hdr: bool,
    /// Whether headphones get binaural sound.
    pub hrtf: bool,
    /// Who gives way when voices run out.
    pub stealing: Stealing,
    /// The audio host to prefer, unless the player has chosen one.
    pub host: Option<String>,
}

impl Default for Profile {
    fn default() -> Self {
        Self::new("")
    }
}

impl Profile {
    /// A profile with no budgets and every feature.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            max_voices: None,
            bus_voices: BTreeMap::new(),
            clip_memory_mb: None,
            occlusion: true,
            reverb: true,
            doppler: true,
            air_absorption: true,
            hdr: true,
            hrtf: true,
            stealing: Stealing::default(),
            host: None,
        }
    }
}
