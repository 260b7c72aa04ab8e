//! The rooms that have been measured lately. Sounds that are close together share a measurement.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec3;
use smallvec::SmallVec;
use tonegraph_acoustics::{Bounds, RoomProbe, Space};

const MOST: usize = 128;
/// Each candidate takes a ray, so only the nearest few are tried.
const TRIES: usize = 3;

pub(crate) struct KnownRoom {
    pub probe: RoomProbe,
    /// The measurements of one room have the same.
    pub number: u64,
}

#[derive(Default)]
pub(super) struct KnownRooms {
    /// The one that was last used comes first.
    all: VecDeque<Arc<KnownRoom>>,
    count: u64,
}

impl KnownRooms {
    pub fn forget(&mut self, bounds: Bounds) {
        self.all.retain(|room| !room.probe.is_near(bounds));
    }

    /// A measurement that holds at a point. `radius_m` says how far from its centre one does.
    pub fn find(
        &mut self,
        point: DVec3,
        radius_m: impl Fn(&RoomProbe) -> f32,
        space: &Space,
    ) -> Option<Arc<KnownRoom>> {
        let distance = |index: &usize| self.all[*index].probe.centre.distance(point);
        let is_near = |index: &usize| distance(index) < radius_m(&self.all[*index].probe).into();
        let mut near: SmallVec<[usize; 8]> = (0..self.all.len()).filter(is_near).collect();
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let found =
            near.into_iter().take(TRIES).find(|&index| space.is_in_sight(point, self.all[index].probe.centre))?;
        let room = self.all.remove(found)?;
        self.all.push_front(room.clone());
        Some(room)
    }

    /// `earlier` is the room that was found there before the geometry changed or the point moved.
    pub fn measure(&mut self, point: DVec3, earlier: Option<&KnownRoom>, space: &Space) -> Arc<KnownRoom> {
        let probe = RoomProbe::measure(point, space);
        let is_alike = |other: &RoomProbe| {
            let is_close = |a: f32, b: f32| a.max(b) < 1.3 * a.min(b);
            is_close(other.mean_free_path_m, probe.mean_free_path_m)
                && is_close(other.absorption.middle() + 0.02, probe.absorption.middle() + 0.02)
        };
        let is_beside = |other: &RoomProbe| other.centre.distance(point) < 4.0 * f64::from(probe.mean_free_path_m);
        let candidates = earlier.into_iter().chain(self.all.iter().map(|room| &**room));
        let mut alike = candidates.filter(|room| is_alike(&room.probe) && is_beside(&room.probe)).take(TRIES);
        let same_room = alike
            .find(|room| space.is_in_sight(point, room.probe.centre) && probe.holds(room.probe.centre, space) > 0.9);

        self.count += 1;
        let room = Arc::new(KnownRoom { number: same_room.map_or(self.count, |room| room.number), probe });
        self.all.truncate(MOST - 1);
        self.all.push_front(room.clone());
        room
    }
}
