//! Finds some way from a source to a listener that crosses nothing.

use glam::{DVec3, IVec3};

use super::Ends;
use super::lattice::Lattice;
use super::search::{Progress, Quest, Search};
use crate::geometry::Barriers;
use crate::{Bounds, Space};

/// The fine lattice finds any opening that is 0.5 m wide. The coarse one leads round what is too large for the fine one.
const STEPS_M: [f64; 2] = [0.25, 1.0];
/// The two ends take turns, so that one that is shut in ends the search soon.
const POCKETS_PER_TURN: usize = 24;
const TURNS: usize = 64;
/// A route that is longer than the straight line by more than this would lose over 35 dB.
const LONGEST_DETOUR_M: f64 = 60.0;
/// A way on the lattice is up to this much longer than when it has been pulled tight.
const SLACK: f64 = 1.25;

/// What searches have learnt of a level's free space. One serves every source and every listener.
pub struct Pathfinder {
    lattices: [Lattice; 4],
    /// From the source, and from the listener.
    searches: [Search; 2],
}

impl Default for Pathfinder {
    fn default() -> Self {
        let lattice = |index: usize| Lattice::new(STEPS_M[index % 2], [Barriers::All, Barriers::ButDoors][index / 2]);
        Self { lattices: std::array::from_fn(lattice), searches: Default::default() }
    }
}

/// What a search may do.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub barriers: Barriers,
    pub range_m: f64,
    /// A place that another route passes.
    pub avoid: Option<DVec3>,
}

impl Pathfinder {
    /// Must be called for each part of the level that has changed.
    pub fn forget(&mut self, bounds: Bounds) {
        for lattice in &mut self.lattices {
            lattice.forget(bounds);
        }
    }

    /// Returns the points at which the way bends, from the source's end.
    pub(super) fn find(&mut self, ends: Ends, terms: Terms, space: &Space) -> Option<Vec<DVec3>> {
        let longest_m = SLACK * terms.range_m.min(ends.distance_m() + LONGEST_DETOUR_M);
        'lattices: for lattice in self.lattices.iter_mut().filter(|lattice| lattice.barriers == terms.barriers) {
            lattice.make_room();
            let start = lattice.point_near(ends.source, space)?;
            let goal = lattice.point_near(ends.listener, space)?;
            let outward = Quest { start, goal, longest_m, avoid: terms.avoid };
            let quests = [outward, Quest { start: goal, goal: start, ..outward }];
            for (search, quest) in self.searches.iter_mut().zip(&quests) {
                search.begin(quest, lattice, space);
            }
            for end in (0..2 * TURNS).map(|turn| turn % 2) {
                let search = &mut self.searches[end];
                match search.advance(POCKETS_PER_TURN, &quests[end], lattice, space) {
                    Progress::Searching => continue,
                    Progress::Exhausted => return None,
                    Progress::Found => {}
                }
                let links = search.links_taken(lattice, space);
                let places = if end == 0 { [ends.source, ends.listener] } else { [ends.listener, ends.source] };
                let Some(mut bends) = straighten(places, &quests[end], &links, lattice, space) else {
                    continue 'lattices;
                };
                if end == 1 {
                    bends.reverse();
                }
                return Some(bends);
            }
        }
        None
    }
}

/// Follows a way through the lattice, and keeps only the points at which it has to bend.
fn straighten(
    [from, to]: [DVec3; 2],
    quest: &Quest,
    links: &[[IVec3; 2]],
    lattice: &Lattice,
    space: &Space,
) -> Option<Vec<DVec3>> {
    let mut line = Polyline {
        bends: Vec::new(),
        anchor: from,
        end: lattice.to_metres(quest.start),
        barriers: lattice.barriers,
        space,
    };
    let mut point = quest.start;
    for &[departure, arrival] in links.iter().chain(&[[quest.goal; 2]]) {
        if !line.extend(lattice.to_metres(arrival)) {
            for step in lattice.walk(point, departure).chain([arrival]) {
                line.extend(lattice.to_metres(step)).then_some(())?;
            }
        }
        point = arrival;
    }
    line.extend(to).then_some(line.bends)
}

/// A line whose every leg is clear.
struct Polyline<'a> {
    bends: Vec<DVec3>,
    /// Where its last leg starts.
    anchor: DVec3,
    end: DVec3,
    barriers: Barriers,
    space: &'a Space,
}

impl Polyline<'_> {
    /// Returns whether it could get there.
    fn extend(&mut self, to: DVec3) -> bool {
        if !self.space.is_clear(self.anchor, to, self.barriers) {
            if !self.space.is_clear(self.end, to, self.barriers) {
                return false;
            }
            self.bends.push(self.end);
            self.anchor = self.end;
        }
        self.end = to;
        true
    }
}
