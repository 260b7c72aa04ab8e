//! What a sound's ways through and round the walls come to.
//!
//! They are rendered as one arrival, with the sum of their powers and the mean of their directions. So they can't comb.

use glam::{DVec3, Vec3};
use tonegraph_acoustics::{Bands, Paths, Way};

use super::eased::Blend;
use crate::library::SpatialKeys;
use crate::world::WorldConfig;

/// How a sound arrives, against how it would in the open.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Carry {
    /// Of the amplitude.
    pub gains: Bands,
    /// The share of the power that has come round the walls.
    pub round_share: f32,
    /// The mean direction of that, times its share.
    pub round_direction: Vec3,
    /// How much further it has come, times its share.
    pub extra_m: f32,
    /// How much the boxes that have no material occlude it, times its share.
    pub round_occlusion: f32,
}

/// The share of the power that a way's walls and corners leave.
pub(super) fn share_along(way: &Way, config: &WorldConfig) -> Bands {
    let bending = way.diffraction(config.speed_of_sound);
    let bending =
        if config.diffraction == 1.0 { bending } else { bending.map(|share| libm::powf(share, config.diffraction)) };
    way.transmission() * bending
}

/// What a way's length leaves of the amplitude, against the straight line's.
pub(super) fn gain_of_detour(way: &Way, paths: &Paths, keys: &SpatialKeys) -> f32 {
    let gain_at = |metres: f64| keys.rolloff(metres as f32) * keys.horizon(metres as f32);
    (gain_at(way.length_m()) / gain_at(paths.ends().distance_m()).max(1e-9)).min(1.0)
}

impl Carry {
    pub const OPEN: Self =
        Self { gains: Bands::ALL, round_share: 0.0, round_direction: Vec3::ZERO, extra_m: 0.0, round_occlusion: 0.0 };
    pub const SILENT: Self = Self { gains: Bands::NONE, ..Self::OPEN };

    /// `head_m` is where directions are judged from. `occlusion_of` is asked for the boxes on the loudest route.
    ///
    /// Of the routes that are clear only the loudest counts for the level, so that it doesn't depend on finding the others.
    pub fn of(
        paths: &Paths,
        keys: &SpatialKeys,
        config: &WorldConfig,
        head_m: DVec3,
        occlusion_of: impl FnOnce(&Way) -> f32,
    ) -> Self {
        let through = paths.straight().transmission();
        let mut in_the_clear = Bands::NONE;
        let mut through_doors = Bands::NONE;
        let mut direction = DVec3::ZERO;
        let mut weights = 0.0;
        for way in paths.routes() {
            let gain = gain_of_detour(way, paths, keys);
            let power = share_along(way, config) * (gain * gain);
            let kind = if way.crossings.is_empty() { &mut in_the_clear } else { &mut through_doors };
            *kind = kind.zip(power, f32::max);
            // The louder counts for more than its share, as it does to the ear.
            let weight = f64::from(power.mean()) * f64::from(power.mean());
            direction += (way.heard_from() - head_m).normalize_or_zero() * weight;
            weights += weight;
        }

        let round = in_the_clear + through_doors;
        let gains = (through + round).map(|power| power.min(1.0).sqrt());
        let Some(loudest) = paths.routes().next().filter(|_| weights > 0.0) else {
            return Self { gains, ..Self::OPEN };
        };
        let round_share = round.mean() / (through + round).mean();
        Self {
            gains,
            round_share,
            round_direction: (direction / weights).as_vec3() * round_share,
            extra_m: (loudest.length_m() - paths.ends().distance_m()) as f32 * round_share,
            round_occlusion: occlusion_of(loudest) * round_share,
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.gains != Bands::ALL
    }

    /// With its losses in decibels multiplied by a factor on occlusion, for a sound that is `blend` of the way to 3D.
    pub fn scaled(self, factor: f32, blend: f32) -> Self {
        if factor == 1.0 && blend == 1.0 {
            return self;
        }
        let gains = Bands::ALL.blend(self.gains.map(|gain| libm::powf(gain, factor)), blend);
        Self { gains, ..Self::OPEN.blend(self, factor.min(1.0)) }
    }
}

impl Blend for Carry {
    fn blend(self, goal: Self, share: f32) -> Self {
        Self {
            gains: self.gains.blend(goal.gains, share),
            round_share: self.round_share.blend(goal.round_share, share),
            round_direction: self.round_direction.blend(goal.round_direction, share),
            extra_m: self.extra_m.blend(goal.extra_m, share),
            round_occlusion: self.round_occlusion.blend(goal.round_occlusion, share),
        }
    }
}
