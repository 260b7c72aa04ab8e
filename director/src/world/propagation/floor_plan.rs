//! The level's meshes and walls, seen from above.

use glam::DVec3;
use tonegraph_acoustics::Bounds;

use super::solids::Solids;
use crate::world::World;
use crate::world::doors::DoorState;

const REACH_M: f64 = 100.0;
const MOST_LINES: usize = 20_000;

/// The solids as they stood at one moment, round the first listener.
pub struct FloorPlan {
    solids: Solids,
    listener_m: DVec3,
    units_per_metre: f64,
}

impl FloorPlan {
    pub(crate) fn new(world: &World) -> Self {
        let units_per_metre = f64::from(world.config().units_per_metre);
        let listener_m = world.view.listeners.all[0].vantage().as_dvec3() / units_per_metre;
        Self { solids: solids_of(world), listener_m, units_per_metre }
    }

    /// Where they cut the listener's height, as the X and Z of each line's two ends, in the world's units.
    pub fn lines(&self) -> Vec<[f32; 4]> {
        let bounds = Bounds { min: self.listener_m - REACH_M, max: self.listener_m + REACH_M };
        let mut lines = Vec::new();
        self.solids.space.section(bounds, self.listener_m.y, |[from, to]| {
            if lines.len() < MOST_LINES {
                lines.push([from.x, from.z, to.x, to.z].map(|metres| (metres * self.units_per_metre) as f32));
            }
        });
        lines
    }
}

/// A copy of the solids that are in force, with their doors as they stand.
pub(super) fn solids_of(world: &World) -> Solids {
    let doors = &world.surroundings.doors;
    let mut solids = Solids::default();
    for name in doors.openness().keys().chain(doors.stances().keys()) {
        solids.follow_door(name.clone(), DoorState::of(name, doors));
    }
    solids.follow_definitions(&world.surroundings.scenery(world.config()));
    solids.space.commit();
    solids
}
