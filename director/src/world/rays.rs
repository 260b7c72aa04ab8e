//! Ray casts, and the occlusion that they show.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::RayCaster;
use super::estimate::{RoomEstimate, estimate_room};

/// One ray goes to the source, and four to a ring round it.
pub(crate) const FAN_RAYS: usize = 5;
const FAN_RADIUS_M: f32 = 0.4;
/// A source this little below a surface is on it, as an impact is.
const SKIN_M: f32 = 0.1;

/// From 0 to 1. A surface counts only if the source is behind it, so the floor under a footstep hides nothing.
pub(crate) fn occlusion_between(
    caster: &mut dyn RayCaster,
    [ear, source]: [Vec3; 2],
    metre: f32,
    liquid_floor: f32,
) -> f32 {
    let Some(line) = (source - ear).try_normalize() else { return 0.0 };
    let across = line.cross(Vec3::Y).normalize_or(Vec3::X);
    let radius = (FAN_RADIUS_M * metre).min(ear.distance(source) / 2.0);
    let above = across.cross(line) * radius;
    let across = across * radius;
    let blocked = |offset: Vec3| {
        let hit = caster.cast(ear.into(), (source + offset).into())?;
        let point = Vec3::from(hit.point);
        let normal = Vec3::from(hit.normal).normalize_or(-line);
        let depth = (point - source).dot(normal) * (ear - point).dot(normal).signum();
        (depth > SKIN_M * metre && hit.strength > 0.0).then_some(hit.strength.min(1.0))
    };
    let fan: [_; FAN_RAYS] =
        [Vec3::ZERO, across + above * 0.5, above * 0.5 - across, across * 0.5 - above, -across * 0.5 - above];
    let occlusion = fan.into_iter().filter_map(blocked).sum::<f32>() / FAN_RAYS as f32;
    let crosses = caster.is_in_liquid(ear.into()) != caster.is_in_liquid(source.into());
    occlusion.max(if crosses { liquid_floor } else { 0.0 })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    /// The number of the play.
    pub play: u64,
    #[serde(skip)]
    pub ends: [[f32; 3]; 2],
    pub occlusion: f32,
}

/// One update's ray casts. It is carried out apart from the engine, so that a slow cast holds nothing up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RayBatch {
    pub(crate) probes: Vec<Probe>,
    pub(crate) room: Option<RoomEstimate>,
    #[serde(skip)]
    pub(crate) room_from: Option<[f32; 3]>,
    #[serde(skip)]
    pub(crate) metre: f32,
    #[serde(skip)]
    pub(crate) liquid_floor: f32,
}

impl RayBatch {
    /// Casts its rays.
    pub fn carry_out(&mut self, caster: &mut dyn RayCaster) {
        for probe in &mut self.probes {
            probe.occlusion = occlusion_between(caster, probe.ends.map(Vec3::from), self.metre, self.liquid_floor);
        }
        self.room = self.room_from.map(|from| estimate_room(caster, from.into(), self.metre));
    }
}
