//! The `[world]` table.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Decibels, FullOcclusion};

use crate::error::{Fault, MILLISECONDS, in_range};

/// The world's global controls. All of them can change while it plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WorldConfig {
    /// How many units of a position make a metre.
    pub units_per_metre: f32,
    /// In metres a second.
    pub speed_of_sound: f32,
    /// A factor on every velocity, for Doppler.
    pub doppler: f32,
    /// A gain on every zone's reverb.
    pub reverb_db: Decibels,
    /// A factor on all occlusion.
    pub occlusion: f32,
    /// The gain of full occlusion.
    pub occlusion_db: f32,
    /// The cutoff of full occlusion.
    pub occlusion_hz: f32,
    /// How long occlusion takes from none to full.
    pub occlusion_ms: f32,
    /// The least occlusion across the surface of a liquid, from 0 to 1.
    pub liquid_occlusion: f32,
    /// The most rays that one update casts.
    pub rays_per_update: usize,
    /// The most sounds that one tick updates. It looks at four times as many sleeping ones.
    pub updates_per_tick: usize,
    /// Whether ray casts estimate the reverb outside all zones.
    pub estimate_room: bool,
    /// A factor on the loss round corners, in decibels.
    #[serde(skip_serializing_if = "is_one")]
    pub diffraction: f32,
}

fn is_one(factor: &f32) -> bool {
    *factor == 1.0
}

impl Default for WorldConfig {
    fn default() -> Self {
        Self {
            units_per_metre: 1.0,
            speed_of_sound: 343.0,
            doppler: 1.0,
            reverb_db: Decibels(0.0),
            occlusion: 1.0,
            occlusion_db: FullOcclusion::DEFAULT.gain_db,
            occlusion_hz: FullOcclusion::DEFAULT.cutoff_hz,
            occlusion_ms: 100.0,
            liquid_occlusion: 0.7,
            rays_per_update: 80,
            updates_per_tick: 512,
            estimate_room: false,
            diffraction: 1.0,
        }
    }
}

impl WorldConfig {
    pub(crate) fn full_occlusion(&self) -> FullOcclusion {
        FullOcclusion { gain_db: self.occlusion_db, cutoff_hz: self.occlusion_hz }
    }
    pub(crate) fn check(&self) -> Result<(), Fault> {
        in_range("units_per_metre", self.units_per_metre, 0.001..=1e6)?;
        in_range("speed_of_sound", self.speed_of_sound, 1.0..=1e6)?;
        in_range("doppler", self.doppler, 0.0..=100.0)?;
        in_range("reverb_db", self.reverb_db.0, f32::NEG_INFINITY..=40.0)?;
        in_range("occlusion", self.occlusion, 0.0..=10.0)?;
        in_range("occlusion_db", self.occlusion_db, -120.0..=0.0)?;
        in_range("occlusion_hz", self.occlusion_hz, 20.0..=1e6)?;
        in_range("occlusion_ms", self.occlusion_ms, MILLISECONDS)?;
        in_range("diffraction", self.diffraction, 0.0..=10.0)?;
        in_range("liquid_occlusion", self.liquid_occlusion, 0.0..=1.0)?;
        in_range("rays_per_update", self.rays_per_update as f32, 16.0..=1e6)?;
        in_range("updates_per_tick", self.updates_per_tick as f32, 16.0..=1e6)
    }
}
