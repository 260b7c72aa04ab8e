//! An A* search among a lattice's pockets, from one end towards the other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec3, IVec3};

use super::brick::SIDE;
use super::lattice::{Lattice, Link, PocketId};
use crate::{Space, Work};

/// The weight on the distance that is left. Above 1 it spares the search most of the open air, and the route is pulled
/// tight afterwards anyway.
const HASTE: f64 = 1.2;
/// A search would rather go this much further than within [`SHUNNED_M`] of the place that it is to avoid.
const SHUNNING_TOLL_M: f64 = 8.0;
const SHUNNED_M: f64 = 1.0;

/// What a search is for. Its points are those of the lattice.
#[derive(Clone, Copy)]
pub(super) struct Quest {
    pub start: IVec3,
    pub goal: IVec3,
    pub longest_m: f64,
    /// A place in metres that another route passes.
    pub avoid: Option<DVec3>,
}

#[derive(PartialEq)]
pub(super) enum Progress {
    Searching,
    Found,
    /// There is no way that is short enough.
    Exhausted,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    /// The search that it is from.
    number: u64,
    is_closed: bool,
    /// Where the pocket is entered.
    entry: DVec3,
    length: f64,
    tolls: f64,
    estimate: f64,
    came_by: Option<(PocketId, Link)>,
}

/// Its memory serves one search after another.
#[derive(Default)]
pub(super) struct Search {
    number: u64,
    visits: Vec<Visit>,
    open: BinaryHeap<Reverse<(u64, PocketId)>>,
    goal_pocket: PocketId,
}

impl Search {
    pub fn begin(&mut self, quest: &Quest, lattice: &mut Lattice, space: &Space) {
        self.number += 1;
        self.open.clear();
        self.goal_pocket = lattice.pocket_at(quest.goal, space);
        let visit = Visit { number: self.number, entry: quest.start.as_dvec3(), ..Visit::default() };
        self.offer(lattice.pocket_at(quest.start, space), visit);
    }

    fn offer(&mut self, pocket: PocketId, visit: Visit) {
        let index = pocket as usize;
        if index >= self.visits.len() {
            self.visits.resize(index + 1, Visit::default());
        }
        let known = &mut self.visits[index];
        if known.number != self.number || (!known.is_closed && visit.estimate < known.estimate) {
            *known = visit;
            // The bits of positive numbers are in the numbers' own order.
            self.open.push(Reverse((visit.estimate.to_bits(), pocket)));
        }
    }

    /// Looks at some more pockets.
    pub fn advance(&mut self, pockets: usize, quest: &Quest, lattice: &mut Lattice, space: &Space) -> Progress {
        for _ in 0..pockets {
            let Some(Reverse((_, pocket))) = self.open.pop() else { return Progress::Exhausted };
            if pocket == self.goal_pocket {
                return Progress::Found;
            }
            if !self.visits[pocket as usize].is_closed {
                self.visits[pocket as usize].is_closed = true;
                self.expand(pocket, quest, lattice, space);
            }
        }
        Progress::Searching
    }

    fn expand(&mut self, pocket: PocketId, quest: &Quest, lattice: &mut Lattice, space: &Space) {
        space.count(Work::STEP);
        let here = self.visits[pocket as usize];
        let goal = quest.goal.as_dvec3();
        let longest = quest.longest_m / lattice.step_m;
        let avoid = quest.avoid.map(|place| lattice.to_steps(place));
        for link in lattice.links(pocket, space) {
            if self.visits.get(link.to as usize).is_some_and(|known| known.number == self.number && known.is_closed) {
                continue;
            }
            let next = lattice.pocket(link.to);
            let first_point = (next.place * SIDE).as_dvec3();
            let entry = best_entry(link, first_point, here.entry, goal);
            let length = here.length + here.entry.distance(entry);
            let left = entry.distance(goal);
            if length + left > longest {
                continue;
            }
            let is_shunned = avoid.is_some_and(|place| {
                place.clamp(first_point, first_point + f64::from(SIDE)).distance(place) * lattice.step_m < SHUNNED_M
            });
            let tolls = here.tolls + next.toll + if is_shunned { SHUNNING_TOLL_M / lattice.step_m } else { 0.0 };
            let estimate = length + tolls + HASTE * left;
            let came_by = Some((pocket, link));
            self.offer(
                link.to,
                Visit { number: self.number, is_closed: false, entry, length, tolls, estimate, came_by },
            );
        }
    }

    /// Once the goal has been found: for each link on the way, the points of the lattice at its two ends.
    pub fn links_taken(&self, lattice: &mut Lattice, space: &Space) -> Vec<[IVec3; 2]> {
        let mut taken = Vec::new();
        let mut visit = &self.visits[self.goal_pocket as usize];
        while let Some((from, link)) = visit.came_by {
            let arrival = lattice.arrival_near(from, link, visit.entry, space);
            taken.push([arrival - link.side.step(), arrival]);
            visit = &self.visits[from as usize];
        }
        taken.reverse();
        taken
    }
}

/// Where the shortest way from a point to the goal touches a link's face, kept within the link.
fn best_entry(link: Link, first_point: DVec3, from: DVec3, goal: DVec3) -> DVec3 {
    let [low, high] = link.corners.map(|corner| first_point + DVec3::from(corner.map(f64::from)));
    let axis = usize::from(link.side.axis);
    let before = (from[axis] - low[axis]).abs();
    let after = (goal[axis] - low[axis]).abs();
    from.lerp(goal, before / (before + after).max(1e-9)).clamp(low, high)
}
