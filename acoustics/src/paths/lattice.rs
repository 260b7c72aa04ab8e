//! A map of free space, which is made where searches go and kept for later ones.
//!
//! Its nodes are *pockets*: the parts of a [`Brick`] that hang together.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::brick::{Brick, Points, SIDE, Side};
use crate::geometry::{Barriers, Triangle};
use crate::{Bounds, Space, Work};

/// Where the lattice's origin is, in its own steps. Levels are built on round numbers, so it keeps off those.
const ORIGIN: DVec3 = DVec3::new(0.4692, 0.5164, 0.4348);
/// With more pockets than this it starts again, which keeps it to about 20 MB.
const MOST_POCKETS: usize = 40_000;
/// A search would rather go this much further than through a door that takes 1 dB.
const TOLL_M_PER_DB: f64 = 0.3;

pub(super) type PocketId = u32;

/// The way from one pocket into another.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub to: PocketId,
    pub side: Side,
    /// The corners of the box round the points at which it arrives, within their brick.
    pub corners: [[u8; 3]; 2],
}

pub(super) struct Pocket {
    /// Its brick, counted in bricks.
    pub place: IVec3,
    points: Points,
    /// What it costs to enter, in steps of the lattice.
    pub toll: f64,
    links: Option<SmallVec<[Link; 6]>>,
}

struct Cell {
    brick: Brick,
    toll: f64,
    /// Those that have been asked for.
    pockets: SmallVec<[PocketId; 4]>,
}

pub(super) struct Lattice {
    pub step_m: f64,
    pub barriers: Barriers,
    cells: FxHashMap<IVec3, Cell>,
    pockets: Vec<Pocket>,
}

impl Lattice {
    pub fn new(step_m: f64, barriers: Barriers) -> Self {
        Self { step_m, barriers, cells: FxHashMap::default(), pockets: Vec::new() }
    }

    pub fn to_steps(&self, point: DVec3) -> DVec3 {
        // Far enough from the type's ends to add a search's range.
        (point / self.step_m - ORIGIN).clamp(DVec3::splat(-1e9), DVec3::splat(1e9))
    }

    pub fn to_metres(&self, point: IVec3) -> DVec3 {
        (point.as_dvec3() + ORIGIN) * self.step_m
    }

    pub fn pocket(&self, id: PocketId) -> &Pocket {
        &self.pockets[id as usize]
    }

    /// It must be called between searches, since it can change every pocket's id.
    pub fn make_room(&mut self) {
        if self.pockets.len() > MOST_POCKETS {
            self.clear();
        }
    }

    fn clear(&mut self) {
        self.cells.clear();
        self.pockets.clear();
    }

    /// Forgets what it knew of a part of the level.
    pub fn forget(&mut self, bounds: Bounds) {
        let bounds = bounds.grown(self.step_m);
        let [first, last] = [bounds.min, bounds.max].map(|corner| (self.to_steps(corner) / f64::from(SIDE)).floor());
        if (last - first + 3.0).element_product() > self.cells.len() as f64 {
            return self.clear();
        }
        let [first, last] = [first, last].map(|corner| corner.as_ivec3());
        for x in first.x - 1..=last.x + 1 {
            for y in first.y - 1..=last.y + 1 {
                for place in (first.z - 1..=last.z + 1).map(|z| IVec3::new(x, y, z)) {
                    if place.clamp(first, last) == place {
                        self.cells.remove(&place);
                    }
                    // The neighbours' links lead to pockets that have gone.
                    for &pocket in self.cells.get(&place).into_iter().flat_map(|cell| &cell.pockets) {
                        self.pockets[pocket as usize].links = None;
                    }
                }
            }
        }
    }

    /// The nearest point of the lattice that can be seen from a place.
    pub fn point_near(&self, place: DVec3, space: &Space) -> Option<IVec3> {
        let first = self.to_steps(place).floor().as_ivec3();
        let mut points: [IVec3; 8] =
            std::array::from_fn(|corner| first + IVec3::from([0, 1, 2].map(|axis| (corner >> axis & 1) as i32)));
        let distance = |point: &IVec3| self.to_metres(*point).distance_squared(place);
        points.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        points.into_iter().find(|&point| space.is_clear(place, self.to_metres(point), self.barriers))
    }

    pub fn pocket_at(&mut self, point: IVec3, space: &Space) -> PocketId {
        let place = point.div_euclid(IVec3::splat(SIDE));
        let within = point - place * SIDE;
        self.survey(place, space);
        let cell = self.cells.get_mut(&place).expect("it has just been surveyed");
        if let Some(&known) = cell.pockets.iter().find(|&&id| self.pockets[id as usize].points.contains(within)) {
            return known;
        }
        space.count(Work::POCKET);
        let id = self.pockets.len() as PocketId;
        self.pockets.push(Pocket { place, points: cell.brick.pocket_of(within), toll: cell.toll, links: None });
        cell.pockets.push(id);
        id
    }

    fn survey(&mut self, place: IVec3, space: &Space) {
        if self.cells.contains_key(&place) {
            return;
        }
        let min = self.to_metres(place * SIDE);
        let bounds = Bounds { min, max: self.to_metres((place + 1) * SIDE) }.grown(2.0 * space.seam());
        let mut brick = Brick::default();
        space.triangles_within(bounds, &[], self.barriers, |triangle| {
            brick.cut(&Triangle(triangle.0.map(|corner| (corner - min) / self.step_m)), space.seam() / self.step_m);
        });

        let mut loss_db: f32 = 0.0;
        if self.barriers == Barriers::ButDoors {
            space.solids_within(bounds, Barriers::All, |solid| {
                if solid.is_passable() {
                    loss_db = loss_db.max(-solid.absorber(0).transmission.to_db()[1]);
                }
            });
        }
        let toll = f64::from(loss_db.min(60.0)) * TOLL_M_PER_DB / self.step_m;
        self.cells.insert(place, Cell { brick, toll, pockets: SmallVec::new() });
    }

    /// The points in the next brick that a pocket's links lead to.
    fn arrivals(&mut self, id: PocketId, side: Side, space: &Space) -> Points {
        let &Pocket { place, points, .. } = self.pocket(id);
        if side.is_positive {
            return (points & self.cells[&place].brick.open(side.axis)).across(side);
        }
        let beside = points.across(side);
        if beside == Points::default() {
            return beside;
        }
        self.survey(place + side.step(), space);
        beside & self.cells[&(place + side.step())].brick.open(side.axis)
    }

    pub fn links(&mut self, id: PocketId, space: &Space) -> SmallVec<[Link; 6]> {
        if let Some(links) = &self.pocket(id).links {
            return SmallVec::from_slice(links);
        }
        let mut links = SmallVec::new();
        for side in Side::all() {
            let first_point = (self.pocket(id).place + side.step()) * SIDE;
            let mut arrivals = self.arrivals(id, side, space);
            while let Some(point) = arrivals.iter().next() {
                let to = self.pocket_at(first_point + point, space);
                let points = self.pocket(to).points;
                let corners = (arrivals & points).corners().map(|corner| corner.to_array().map(|value| value as u8));
                links.push(Link { to, side, corners });
                arrivals = arrivals & !points;
            }
        }
        self.pockets[id as usize].links = Some(links.clone());
        links
    }

    /// Of the points at which a link arrives, the one that is nearest to `wanted`.
    pub fn arrival_near(&mut self, from: PocketId, link: Link, wanted: DVec3, space: &Space) -> IVec3 {
        let arrivals = self.arrivals(from, link.side, space) & self.pocket(link.to).points;
        let first_point = self.pocket(link.to).place * SIDE;
        let wanted = wanted.round().as_ivec3() - first_point;
        if arrivals.contains(wanted) {
            return first_point + wanted;
        }
        first_point + arrivals.iter().min_by_key(|point| point.distance_squared(wanted)).unwrap_or(wanted)
    }

    /// The points that lead from one to another of the same pocket, without the first.
    pub fn walk(&self, from: IVec3, to: IVec3) -> impl Iterator<Item = IVec3> + use<> {
        let place = from.div_euclid(IVec3::splat(SIDE));
        let first_point = place * SIDE;
        let steps = self.cells[&place].brick.walk(from - first_point, to - first_point);
        steps.into_iter().map(move |step| first_point + step)
    }
}
