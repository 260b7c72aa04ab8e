//! What the player has chosen.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use tonegraph_graph::{Decibels, fold_name};

use crate::{Chain, Name};

const VERSION: u32 = 1;

/// The gain for a slider's position, from 0 to 1. Each halving sounds half as loud, which is 10 dB.
pub fn slider_to_db(position: f32) -> f32 {
    10.0 * libm::log2f(position.clamp(0.0, 1.0))
}

/// The position of the slider for a gain.
pub fn db_to_slider(db: f32) -> f32 {
    libm::exp2f(db / 10.0).min(1.0)
}

/// The player's choices, as a serde value. They are kept apart from the [`Mixer`](crate::Mixer), which a server may own.
///
/// It keeps the entries of buses that don't exist, since those may come with another level or release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Preferences {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    /// Silences everything.
    pub mute: bool,
    /// Plays the same in both ears.
    pub mono: bool,
    /// Whether headphones get binaural sound.
    pub hrtf: bool,
    /// The output chain, if not the game's default.
    pub chain: Option<Chain>,
    /// The audio host, if not the default.
    pub host: Option<String>,
    /// The device's id, if not the default.
    pub device: Option<String>,
    #[serde(rename = "bus")]
    buses: BTreeMap<Name, BusPreference>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct BusPreference {
    gain_db: Decibels,
    mute: bool,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!(
            "preferences version {other} is not supported; this release reads version {VERSION}"
        ))),
    }
}

impl Default for Preferences {
    fn default() -> Self {
        let buses = BTreeMap::new();
        Self { version: VERSION, mute: false, mono: false, hrtf: true, chain: None, host: None, device: None, buses }
    }
}

impl Preferences {
    /// A bus's volume.
    pub fn volume_db(&self, bus: &str) -> f32 {
        self.buses.get(&*fold_name(bus)).map_or(0.0, |bus| bus.gain_db.0)
    }

    /// Sets a bus's volume. For a slider, see [`slider_to_db`].
    pub fn set_volume_db(&mut self, bus: &str, gain_db: f32) {
        self.buses.entry(bus.into()).or_default().gain_db = gain_db.into();
    }

    /// Whether a bus is muted.
    pub fn is_muted(&self, bus: &str) -> bool {
        self.buses.get(&*fold_name(bus)).is_some_and(|bus| bus.mute)
    }

    /// Mutes or unmutes a bus, which keeps its volume.
    pub fn set_muted(&mut self, bus: &str, mute: bool) {
        self.buses.entry(bus.into()).or_default().mute = mute;
    }

    /// Refuses a volume that is NaN or too high.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), crate::MixerError> {
        self.buses.iter().try_for_each(|(name, bus)| {
            crate::checks::is_gain("gain_db", bus.gain_db.0).map_err(crate::checks::blame("bus", name))
        })
    }
}
