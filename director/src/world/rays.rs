//! Ray casts, and the occlusion that they show.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::estimate::{RoomEstimate, estimate_room};
use super::{Hit, RayCaster};

/// One ray goes to the source, and four to a ring round it.
pub(crate) const FAN_RAYS: usize = 5;
const FAN_RADIUS_M: f32 = 0.4;
/// A source this little below a surface is on it, as an impact is.
const SKIN_M: f32 = 0.1;

/// Whether a source is well behind a surface, as that is seen from `ear`. So the floor under a footstep hides nothing.
pub(super) fn is_behind(source: Vec3, on_surface: Vec3, normal: Vec3, ear: Vec3, metre: f32) -> bool {
    (on_surface - source).dot(normal) * (ear - on_surface).dot(normal).signum() > SKIN_M * metre
}

/// What a fan of rays is cast among.
pub(super) trait Occluders: RayCaster {
    /// How much of one ray to `target` is blocked on its way to a source, from 0 to 1.
    fn blocked(&mut self, ear: Vec3, target: Vec3, source: Vec3, metre: f32) -> f32 {
        let Some(hit) = self.cast(ear.into(), target.into()) else { return 0.0 };
        let normal = Vec3::from(hit.normal).normalize_or((ear - source).normalize());
        let counts = is_behind(source, hit.point.into(), normal, ear, metre) && hit.strength > 0.0;
        if counts { hit.strength.min(1.0) } else { 0.0 }
    }
}

/// A game's own geometry, of which a ray finds only the first surface.
struct OfTheGame<'a>(&'a mut dyn RayCaster);

impl RayCaster for OfTheGame<'_> {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        self.0.cast(from, to)
    }

    fn is_in_liquid(&mut self, point: [f32; 3]) -> bool {
        self.0.is_in_liquid(point)
    }
}

impl Occluders for OfTheGame<'_> {}

/// From 0 to 1.
pub(super) fn occlusion_between(
    occluders: &mut dyn Occluders,
    [ear, source]: [Vec3; 2],
    metre: f32,
    liquid_floor: f32,
) -> f32 {
    let Some(line) = (source - ear).try_normalize() else { return 0.0 };
    let across = line.cross(Vec3::Y).normalize_or(Vec3::X);
    let radius = (FAN_RADIUS_M * metre).min(ear.distance(source) / 2.0);
    let above = across.cross(line) * radius;
    let across = across * radius;
    let fan: [_; FAN_RAYS] =
        [Vec3::ZERO, across + above * 0.5, above * 0.5 - across, across * 0.5 - above, -across * 0.5 - above];
    let blocked = fan.map(|offset| occluders.blocked(ear, source + offset, source, metre));
    let occlusion = blocked.into_iter().sum::<f32>() / FAN_RAYS as f32;
    let crosses = occluders.is_in_liquid(ear.into()) != occluders.is_in_liquid(source.into());
    occlusion.max(if crosses { liquid_floor } else { 0.0 })
}

/// A ray that a game is asked to cast, in its own units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// Where it starts.
    pub from: [f32; 3],
    /// Where it ends, if it meets nothing.
    pub to: [f32; 3],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    /// The number of the play.
    pub play: u64,
    #[serde(skip)]
    pub ends: [[f32; 3]; 2],
    pub occlusion: f32,
}

/// One update's ray casts. They are made apart from the engine, so that a slow cast holds nothing up.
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
    /// Its rays, in the order in which they are to be answered.
    pub fn rays(&self) -> Vec<Ray> {
        let mut rays = Vec::new();
        self.clone().carry_out(&mut |from, to| {
            rays.push(Ray { from, to });
            None
        });
        rays
    }

    /// Casts its rays.
    #[doc(hidden)]
    pub fn carry_out(&mut self, caster: &mut dyn RayCaster) {
        self.cast_among(&mut OfTheGame(caster));
    }

    pub(super) fn cast_among(&mut self, caster: &mut dyn Occluders) {
        for probe in &mut self.probes {
            probe.occlusion = occlusion_between(caster, probe.ends.map(Vec3::from), self.metre, self.liquid_floor);
        }
        self.room = self.room_from.map(|from| estimate_room(caster, from.into(), self.metre));
    }
}
