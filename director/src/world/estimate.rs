//! Guesses a room from rays cast all round the listener.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{RayCaster, Zone};

/// Along each axis, and to each corner.
pub(crate) const ROOM_RAYS: usize = 14;
const RANGE_M: f32 = 50.0;
/// What an ordinary wall takes from each reflection.
const ABSORPTION: f32 = 0.15;

/// In steps, so that walking about a room doesn't keep changing it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoomEstimate {
    hits: u8,
    /// The mean distance to a wall, in half octaves from a metre.
    half_octaves: i8,
}

pub(super) fn estimate_room(caster: &mut dyn RayCaster, from: Vec3, metre: f32) -> RoomEstimate {
    let corner = |bits: u8| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 })).normalize();
    let directions = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain((0..8).map(corner));
    let cast = |direction: Vec3| caster.cast(from.into(), (from + direction * RANGE_M * metre).into());
    let distances_m = directions.filter_map(cast).map(|hit| from.distance(hit.point.into()) / metre);
    let (hits, sum) = distances_m
        .filter(|distance| distance.is_finite())
        .fold((0, 0.0), |(hits, sum), distance| (hits + 1, sum + distance));
    let mean_m = (sum / f32::from(hits).max(1.0)).clamp(0.5, RANGE_M);
    RoomEstimate { hits, half_octaves: (2.0 * libm::log2f(mean_m)).round() as i8 }
}

impl RoomEstimate {
    /// By Sabine's formula for a cube, whose side is 1.4 times these rays' mean length. An opening absorbs everything.
    pub fn applied_to(self, outside: Zone) -> Zone {
        let enclosure = f32::from(self.hits) / ROOM_RAYS as f32;
        let side_m = 1.4 * libm::exp2f(f32::from(self.half_octaves) / 2.0);
        if enclosure < 0.5 {
            return outside;
        }
        let decay_s = 0.161 * side_m / 6.0 / (ABSORPTION * enclosure + 1.0 - enclosure);
        let room = Zone::outside().reverb(super::ReverbPreset::Room).decay_s(decay_s.clamp(0.15, 8.0));
        let room = room.size((side_m / 12.0).clamp(0.25, 2.0)).wet_db(40.0 * libm::log10f(enclosure.min(1.0)));
        Zone { ambient: outside.ambient, material: outside.material, transition_ms: outside.transition_ms, ..room }
    }
}
