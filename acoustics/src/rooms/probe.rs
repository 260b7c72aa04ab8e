//! Measures the room round a point, with rays that bounce about in it.

use std::sync::LazyLock;

use glam::DVec3;

use super::directions::{all_round, shuffled};
use crate::{Bands, Bounds, Space};

const RAYS: usize = 64;
const BOUNCES: usize = 6;
/// A ray that goes this far has escaped.
const RANGE_M: f64 = 200.0;
/// Every so many rays, one leaves a point that stands for a part of the room.
const RAYS_PER_SAMPLE: usize = 3;
/// What air takes of the power in a metre beyond what it takes at 1 kHz, by ISO 9613-1 at 20 °C and 50%.
const AIR_PER_M: Bands = Bands([0.0, 0.0, 0.0057]);
/// The surface of an ordinary room, against the square of its mean free path.
const SURFACE_RATIO: f32 = 16.0;

static FIRST_DIRECTIONS: LazyLock<Vec<DVec3>> = LazyLock::new(|| all_round(RAYS));
static BOUNCE_DIRECTIONS: LazyLock<Vec<DVec3>> = LazyLock::new(|| shuffled(RAYS * BOUNCES));

/// The room round a point.
#[derive(Clone, Debug)]
pub struct RoomProbe {
    /// The point.
    pub centre: DVec3,
    /// How far sound goes from one wall to the next, on average. It is 4 V / S.
    pub mean_free_path_m: f32,
    /// The mean share of the power that is lost at a wall, where the open sky takes all.
    pub absorption: Bands,
    /// How far each of the first rays went.
    reaches_m: Vec<f32>,
    /// Points all over the room.
    samples: Vec<DVec3>,
    bounds: Bounds,
}

impl RoomProbe {
    /// Casts its rays. The point must be off every face, as the [ends](crate::Paths::ends) of a path are.
    ///
    /// After the first wall the rays go on by Lambert's law, so they meet each surface in proportion to its area, wherever the
    /// point is.
    pub fn measure(centre: DVec3, space: &Space) -> Self {
        let mut reaches_m = Vec::with_capacity(RAYS);
        let mut samples = Vec::new();
        let mut bounds = Bounds::of([centre]);
        let mut tally = Tally::default();
        for (ray, &first_direction) in FIRST_DIRECTIONS.iter().enumerate() {
            let Some(mut impact) = space.first_impact(centre, first_direction, RANGE_M) else {
                reaches_m.push(RANGE_M as f32);
                continue;
            };
            reaches_m.push(impact.distance_m as f32);
            let mut point = centre + first_direction * (impact.distance_m - space.clearance()).max(0.0);
            for bounce in 0..BOUNCES {
                bounds = Bounds::of([bounds.min, bounds.max, point]);
                let any_way = BOUNCE_DIRECTIONS[ray * BOUNCES + bounce];
                let direction = (impact.normal + any_way).normalize_or(impact.normal);
                let Some(next) = space.first_impact(point, direction, RANGE_M) else {
                    tally.escapes += 1;
                    break;
                };
                if bounce == 0 && ray % RAYS_PER_SAMPLE == 0 {
                    samples.push(point + direction * (next.distance_m / 2.0));
                }
                // It stops short, so as to stay on this side of both faces where two meet.
                point += direction * (next.distance_m - space.clearance()).max(0.0);
                tally.impacts += 1;
                tally.length_m += next.distance_m;
                tally.absorbed = tally.absorbed + next.absorber.absorption;
                impact = next;
            }
        }
        Self {
            centre,
            mean_free_path_m: tally.mean_free_path_m(),
            absorption: tally.absorption(),
            reaches_m,
            samples,
            bounds,
        }
    }

    /// The time to fall by 60 dB, by Eyring's formula. Air shortens that of the treble.
    pub fn decay_s(&self, speed_of_sound: f32) -> Bands {
        let at_walls = self.absorption.map(|share| -libm::logf(1.0 - share) / self.mean_free_path_m);
        (at_walls + AIR_PER_M).map(|per_m| 6.0 * std::f32::consts::LN_10 / (speed_of_sound * per_m))
    }

    /// The power of the reverb at 1 kHz, against that of the direct sound at 1 m.
    pub fn reverb_power(&self) -> f32 {
        let absorption = self.absorption.middle().max(0.005);
        let surface_m2 = SURFACE_RATIO * self.mean_free_path_m * self.mean_free_path_m;
        // In the open few rays come back twice, and there is no diffuse field for the formula to hold in.
        let closure = (2.0 * (1.0 - absorption)).min(1.0);
        closure * closure * 16.0 * std::f32::consts::PI * (1.0 - absorption) / (surface_m2 * absorption)
    }

    /// How far the wall is in a direction. One ray that finds a doorway doesn't count.
    pub fn reach_m(&self, direction: DVec3) -> f64 {
        const NEAREST: usize = 5;
        // Each ray's agreement with the direction and its reach, the best first.
        let mut nearest = [(f64::MIN, 0.0); NEAREST];
        for (ray, &reach_m) in FIRST_DIRECTIONS.iter().zip(&self.reaches_m) {
            let agreement = ray.dot(direction);
            if agreement > nearest[NEAREST - 1].0 {
                nearest[NEAREST - 1] = (agreement, reach_m);
                nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
        let mut reaches_m = nearest.map(|(_, reach_m)| reach_m);
        reaches_m.sort_by(f32::total_cmp);
        reaches_m[NEAREST / 2].into()
    }

    /// How far a point is in this room, from 0 to 1. It goes by how much of the room can be seen from there, so a pillar
    /// hardly counts and a doorway does.
    pub fn holds(&self, point: DVec3, space: &Space) -> f32 {
        if self.samples.is_empty() {
            return space.is_in_sight(point, self.centre).into();
        } else if self.bounds.distance(point) > f64::from(self.mean_free_path_m) {
            return 0.0;
        }
        let seen = self.samples.iter().filter(|&&sample| space.is_in_sight(point, sample)).count();
        ((seen as f32 / self.samples.len() as f32 - 0.15) / 0.3).clamp(0.0, 1.0)
    }

    /// Whether a change of the geometry there could have changed it.
    pub fn is_near(&self, bounds: Bounds) -> bool {
        self.bounds.grown(1.0).overlaps(bounds)
    }
}

/// What the rays have met after their first wall.
#[derive(Default)]
struct Tally {
    impacts: u32,
    escapes: u32,
    length_m: f64,
    absorbed: Bands,
}

impl Tally {
    fn mean_free_path_m(&self) -> f32 {
        if self.impacts == 0 { RANGE_M as f32 } else { (self.length_m / f64::from(self.impacts)).max(0.1) as f32 }
    }

    fn absorption(&self) -> Bands {
        if self.impacts == 0 {
            return Bands::ALL;
        }
        self.absorbed.map(|absorbed| ((absorbed + self.escapes as f32) / (self.impacts + self.escapes) as f32).min(1.0))
    }
}
