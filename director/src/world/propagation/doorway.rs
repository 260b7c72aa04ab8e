//! How a room's reverb is heard from outside it.

use glam::{DVec3, Vec3};
use tonegraph_acoustics::{Bands, Paths};
use tonegraph_graph::voice::{Placement, Propagation};
use tonegraph_nodes::Opening;

use super::carry::share_along;
use super::eased::Blend;
use crate::world::WorldConfig;
use crate::world::hearing::Conditions;
use crate::world::listeners::ListenerState;

/// This far from an opening of ordinary size, a room's reverb has half of its power.
const HALF_POWER_M: f32 = 0.8;
/// This far from it, the reverb is half as narrow as it gets.
const HALF_FOCUS_M: f32 = 1.0;
const MOST_FOCUS: f32 = 0.8;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Doorway {
    /// Of the amplitude, against that in the room.
    pub gains: Bands,
    /// In the world's frame. The shorter it is, the more the reverb is all round.
    pub direction: Vec3,
}

impl Doorway {
    pub const INSIDE: Self = Self { gains: Bands::ALL, direction: Vec3::ZERO };
    pub const SHUT: Self = Self { gains: Bands::NONE, direction: Vec3::ZERO };

    /// One that lies this far off, and lets a share of the power through.
    pub fn at(direction: Vec3, distance_m: f32, share: Bands) -> Self {
        let nearness = HALF_POWER_M * HALF_POWER_M / (HALF_POWER_M * HALF_POWER_M + distance_m * distance_m);
        Self {
            gains: (share * nearness).map(f32::sqrt),
            direction: direction.normalize_or_zero() * (MOST_FOCUS * distance_m / (HALF_FOCUS_M + distance_m)),
        }
    }

    /// By the loudest of the ways from a point in the room. `reach_m` gives how far its wall is in a direction.
    pub fn along(paths: &Paths, reach_m: impl Fn(DVec3) -> f64, head_m: DVec3, config: &WorldConfig) -> Self {
        let doorways = [paths.straight()].into_iter().chain(paths.routes()).map(|whole| {
            let rest = whole.beyond(reach_m(whole.departure()));
            Self::at((whole.heard_from() - head_m).as_vec3(), rest.length_m() as f32, share_along(&rest, config))
        });
        doorways.fold(Self::SHUT, Self::or_louder)
    }

    pub fn or_louder(self, other: Self) -> Self {
        if other.gains.middle() > self.gains.middle() { other } else { self }
    }

    pub fn placement(self, listener: &ListenerState, now: &Conditions<'_>) -> Placement {
        let (gain, shelves) = now.shelves.fit(self.gains.0);
        let placement = Opening::placement(listener.in_own_frame(self.direction).into(), gain, now.is_binaural);
        Placement { propagation: Propagation { shelves, ..Propagation::NONE }, ..placement }
    }
}

impl Blend for Doorway {
    fn blend(self, goal: Self, share: f32) -> Self {
        Self { gains: self.gains.blend(goal.gains, share), direction: self.direction.blend(goal.direction, share) }
    }
}
