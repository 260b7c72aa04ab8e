//! Keeps the ways between one source and one listener up to date.

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use super::pathfinder::Terms;
use super::route::Route;
use super::{Pathfinder, Way};
use crate::geometry::Barriers;
use crate::{Change, Space};

/// Routes are ranked with this, whatever the game's speed of sound is.
const SPEED_OF_SOUND: f32 = 343.0;
/// A second route is kept while it has this share of the first one's power.
const WEAKEST_RIVAL: f32 = 0.03;
/// Two routes whose corners are all this close are one.
const SAME_ROUTE_M: f64 = 0.3;
/// A change of geometry can bring a route that is this much longer than the best, and yet louder.
const USEFUL_DETOUR_M: f64 = 15.0;
/// Until its ends have moved this far between them, a search would find nothing new.
const LEAST_MOVE_M: f64 = 0.5;

/// The two ends of a sound's way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ends {
    /// Where it is made.
    pub source: DVec3,
    /// Where it is heard.
    pub listener: DVec3,
}

impl Ends {
    /// The length of the straight line.
    pub fn distance_m(self) -> f64 {
        self.source.distance(self.listener)
    }

    /// How far both have moved between them.
    pub fn moved_m(self, earlier: Self) -> f64 {
        self.source.distance(earlier.source) + self.listener.distance(earlier.listener)
    }

    /// Each moved off any face that it lies on.
    pub fn lifted(self, space: &Space) -> Self {
        let listener = space.lift(self.listener, self.source);
        Self { source: space.lift(self.source, listener), listener }
    }
}

/// The kinds of search, in the order in which they take turns.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Round {
    Shortest,
    ThroughDoors,
    /// For another way than the best that is known.
    Rival,
}

#[derive(Clone, Debug)]
struct Tracked {
    route: Route,
    way: Way,
    power: f32,
}

impl Tracked {
    fn new(mut route: Route, space: &Space) -> Self {
        let mut way = Way { points: route.points().collect(), crossings: SmallVec::new() };
        if route.barriers == Barriers::ButDoors {
            for leg in route.clear_points(space).windows(2).rev() {
                way.crossings.extend(space.crossings(leg[1], leg[0]));
            }
            if way.crossings.is_empty() {
                route.barriers = Barriers::All;
            }
        }
        let share = (way.transmission() * way.diffraction(SPEED_OF_SOUND)).middle();
        let length_m = way.length_m() as f32;
        Self { route, way, power: share / (length_m * length_m) }
    }

    fn is_like(&self, other: &Self) -> bool {
        let is_near = |way: &Way, point: DVec3| {
            way.points.windows(2).any(|leg| {
                let step = leg[1] - leg[0];
                let share = (step.dot(point - leg[0]) / step.length_squared().max(1e-12)).clamp(0.0, 1.0);
                point.distance(leg[0] + step * share) < SAME_ROUTE_M
            })
        };
        self.way.corners().iter().all(|&corner| is_near(&other.way, corner))
            && other.way.corners().iter().all(|&corner| is_near(&self.way, corner))
    }

    /// The corner that is furthest from the straight line, as its offset from that and the point on that.
    fn bulge(&self) -> Option<(DVec3, DVec3)> {
        let Ends { source, listener } = self.route.ends;
        let line = (listener - source).try_normalize()?;
        let offset = |corner: &DVec3| (corner - source).reject_from_normalized(line);
        let corner = self.way.corners().iter().max_by(|a, b| offset(a).length().total_cmp(&offset(b).length()))?;
        Some((offset(corner), corner - offset(corner)))
    }
}

/// The ways between a source and a listener.
///
/// Following their moves is cheap, and finds what they walk behind. Only a search finds another way round.
#[derive(Clone, Debug)]
pub struct Paths {
    /// As they were given.
    asked: Ends,
    straight: Way,
    /// The loudest first: up to two that are clear, and one through doors.
    tracked: Vec<Tracked>,
    searched_at: Ends,
    next_round: Option<Round>,
    /// What it knows may be far from right, so its next search can't wait.
    is_urgent: bool,
    has_changed: bool,
}

impl Paths {
    /// Finds the straight way. Those round the walls need a [`search`](Self::search).
    pub fn new(asked: Ends, space: &Space) -> Self {
        Self {
            asked,
            straight: straight_way(asked, space),
            tracked: Vec::new(),
            searched_at: asked,
            next_round: Some(Round::Shortest),
            is_urgent: true,
            has_changed: false,
        }
    }

    /// The straight line, with the faces that it crosses.
    pub fn straight(&self) -> &Way {
        &self.straight
    }

    /// The ways round those faces, the loudest first.
    pub fn routes(&self) -> impl Iterator<Item = &Way> + Clone {
        self.tracked.iter().map(|tracked| &tracked.way)
    }

    /// Its ends as they were last given.
    pub fn asked(&self) -> Ends {
        self.asked
    }

    /// Its ends, off any faces that they lay on.
    pub fn ends(&self) -> Ends {
        Ends { source: self.straight.points[0], listener: self.straight.points[1] }
    }

    /// Whether anything lies on the straight line.
    pub fn is_hidden(&self) -> bool {
        !self.straight.crossings.is_empty()
    }

    /// Whether the geometry near it has changed since it was last followed.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Notes a change of the geometry, if that is near enough to matter to a sound that carries `range_m`.
    pub fn note(&mut self, change: Change, range_m: f64, space: &Space) {
        let by_way_of_it_m = change.bounds.distance(self.asked.source) + change.bounds.distance(self.asked.listener);
        let longest_m = self.routes().map(Way::length_m).reduce(f64::max);
        let useful_m = match longest_m {
            _ if !self.is_hidden() => self.asked.distance_m() + 1.0,
            Some(length_m) => length_m + USEFUL_DETOUR_M,
            None => range_m,
        };
        if by_way_of_it_m > useful_m {
            return;
        }
        self.has_changed = true;
        if change.alters_routes {
            for tracked in &mut self.tracked {
                tracked.route.loosen(space);
            }
            self.start_again();
        }
    }

    fn start_again(&mut self) {
        self.next_round = Some(Round::Shortest);
        self.is_urgent = true;
    }

    /// Follows the ends to where they are now, and any change of the geometry.
    pub fn follow(&mut self, asked: Ends, space: &Space) {
        let earlier = self.ends();
        let was_hidden = self.is_hidden();
        self.asked = asked;
        self.has_changed = false;
        self.straight = straight_way(asked, space);
        if !self.is_hidden() {
            return self.tracked.clear();
        }

        let had_way = !was_hidden || !self.tracked.is_empty();
        let mut routes: SmallVec<[Route; 3]> = self.tracked.drain(..).map(|tracked| tracked.route).collect();
        if !was_hidden {
            routes.push(Route { ends: earlier, corners: SmallVec::new(), barriers: Barriers::All });
            self.next_round = Some(Round::Shortest);
            self.is_urgent = false;
        }
        for mut route in routes {
            let mut has_followed = route.follow(self.ends(), space);
            if !has_followed && route.barriers == Barriers::All && space.has_passable_doors() {
                route.barriers = Barriers::ButDoors;
                has_followed = route.follow(self.ends(), space);
            }
            if has_followed {
                self.keep(route, space);
            }
        }

        let has_jumped = self.ends().moved_m(earlier) > 4.0 * LEAST_MOVE_M + 0.2 * asked.distance_m();
        if had_way && self.tracked.is_empty() || has_jumped {
            self.start_again();
        } else if self.next_round.is_none() && asked.moved_m(self.searched_at) > LEAST_MOVE_M {
            self.next_round = Some(Round::Shortest);
        }
    }

    /// Whether it may be missing its loudest way, so that it should be searched at once.
    pub fn is_urgent(&self) -> bool {
        self.is_hidden() && self.is_urgent
    }

    /// How much a search might bring, by how far the ends have moved against their distance. It is `None` if nothing.
    pub fn staleness(&self) -> Option<f64> {
        let moved_m = self.asked.moved_m(self.searched_at) + LEAST_MOVE_M;
        self.next_round.filter(|_| self.is_hidden()).map(|_| moved_m / (self.asked.distance_m() + 1.0))
    }

    /// Makes the next search of those that [`staleness`](Self::staleness) calls for. No route is longer than `range_m`.
    pub fn search(&mut self, space: &Space, pathfinder: &mut Pathfinder, range_m: f64) {
        let Some(round) = self.next_round.filter(|_| self.is_hidden()) else { return };
        let mut terms = Terms { barriers: Barriers::All, range_m, avoid: None };
        match round {
            Round::Shortest => self.searched_at = self.asked,
            Round::ThroughDoors => terms.barriers = Barriers::ButDoors,
            Round::Rival => {
                terms.avoid = self.best_clear().and_then(Tracked::bulge).map(|(offset, foot)| foot + offset)
            }
        }
        if let Some(bends) = pathfinder.find(self.ends(), terms, space) {
            self.try_line(bends, terms.barriers, space);
        }
        if round == Round::Shortest {
            self.try_other_sides(space);
        }

        self.next_round = match round {
            Round::Shortest if space.has_passable_doors() => Some(Round::ThroughDoors),
            Round::Shortest | Round::ThroughDoors => self.best_clear().map(|_| Round::Rival),
            Round::Rival => None,
        };
        self.is_urgent &= self.next_round == Some(Round::ThroughDoors) && self.tracked.is_empty();
    }

    fn best_clear(&self) -> Option<&Tracked> {
        self.tracked.iter().find(|tracked| tracked.way.crossings.is_empty())
    }

    /// The lattice is too coarse to tell which side of one obstacle is shortest. So the best route is swung round the
    /// straight line, by quarter turns.
    fn try_other_sides(&mut self, space: &Space) {
        let Some((offset, foot)) = self.best_clear().and_then(Tracked::bulge) else { return };
        let Ends { source, listener } = self.ends();
        let offset = offset * 1.3 + offset.normalize_or_zero() * 0.2;
        let across = (listener - source).normalize().cross(offset);
        for bend in [foot + across, foot - offset, foot - across] {
            if space.is_in_sight(source, bend) && space.is_in_sight(bend, listener) {
                self.try_line([bend], Barriers::All, space);
            }
        }
    }

    fn try_line(&mut self, bends: impl IntoIterator<Item = DVec3>, barriers: Barriers, space: &Space) {
        if let Some(route) = Route::new(self.ends(), bends, barriers, space) {
            self.keep(route, space);
        }
    }

    /// Keeps a route if it is among the best. One with no corners is the straight way.
    fn keep(&mut self, route: Route, space: &Space) {
        if route.corners.is_empty() {
            return;
        }
        self.tracked.push(Tracked::new(route, space));
        self.tracked.sort_by(|a, b| b.power.total_cmp(&a.power));
        let mut index = 1;
        while index < self.tracked.len() {
            let candidate = &self.tracked[index];
            let is_clear = candidate.way.crossings.is_empty();
            let mut better = self.tracked[..index].iter().filter(|other| other.way.crossings.is_empty() == is_clear);
            let has_place = match (better.next(), better.next()) {
                (None, _) => true,
                (Some(best), None) => {
                    is_clear && candidate.power > WEAKEST_RIVAL * best.power && !candidate.is_like(best)
                }
                (Some(_), Some(_)) => false,
            };
            if has_place {
                index += 1;
            } else {
                self.tracked.remove(index);
            }
        }
    }
}

fn straight_way(asked: Ends, space: &Space) -> Way {
    let Ends { source, listener } = asked.lifted(space);
    Way { points: smallvec![source, listener], crossings: space.crossings(listener, source) }
}
