//! All the solids of a level, and the rays that are cast among them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use glam::DVec3;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::tree::Tree;
use super::{Barriers, Bounds, Plane, Solid, Triangle, Work};
use crate::{Absorber, Bands};

/// With more than this many solids added or moved, all are indexed anew.
const MOST_LOOSE: usize = 256;
/// A sound this little below the ground is on it, as a footstep is.
const SUNK_M: f64 = 0.1;

slotmap::new_key_type! {
    /// A solid in a [`Space`].
    pub struct SolidKey;
}

/// A place where the geometry has changed.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The box round it.
    pub bounds: Bounds,
    /// Whether routes may have opened or shut. If not, a door only lets more or less through.
    pub alters_routes: bool,
}

/// A face that a sound goes through.
#[derive(Clone, Debug, PartialEq)]
pub struct Crossing {
    /// The name of its [`Surface`](crate::Surface).
    pub name: Arc<str>,
    /// The share of the power that it lets through.
    pub transmission: Bands,
}

/// Where a ray meets a face.
pub(crate) struct Impact {
    pub distance_m: f64,
    /// On the ray's side, and 1 long.
    pub normal: DVec3,
    pub absorber: Absorber,
    /// That of the one triangle.
    pub area_m2: f64,
}

/// A tree over some of the solids.
#[derive(Default)]
struct Index {
    tree: Tree,
    keys: Vec<SolidKey>,
}

impl Index {
    fn new(keys: Vec<SolidKey>, solids: &SlotMap<SolidKey, Entry>) -> Self {
        let keys: Vec<SolidKey> = keys.into_iter().filter(|&key| solids[key].solid.bounds().min.x < f64::MAX).collect();
        let (tree, order) = Tree::new(keys.iter().map(|&key| solids[key].solid.bounds()));
        Self { tree, keys: order.iter().map(|&index| keys[index as usize]).collect() }
    }

    /// See [`Tree::along`].
    #[inline]
    fn along(&self, from: DVec3, to: DVec3, margin: f64, mut visit: impl FnMut(SolidKey) -> f64) {
        match self.keys[..] {
            [] => {}
            // A level is often one mesh.
            [only] => _ = visit(only),
            _ => self.tree.along(from, to, margin, |item| visit(self.keys[item])),
        }
    }
}

struct Entry {
    solid: Solid,
    /// It has been added or moved since all were last indexed.
    is_loose: bool,
}

/// A level's geometry. Changes take effect with [`commit`](Self::commit).
#[derive(Default)]
pub struct Space {
    solids: SlotMap<SolidKey, Entry>,
    /// Those that stay put have a tree of their own, so that a moving one costs the same in a level of any size.
    settled: Index,
    loose: Index,
    loose_keys: BTreeSet<SolidKey>,
    has_moved: bool,
    passable_doors: usize,
    seam: f64,
    changes: Vec<Change>,
    work: Cell<Work>,
}

/// Changes.
impl Space {
    /// Adds a solid.
    pub fn insert(&mut self, solid: Solid) -> SolidKey {
        self.changes.push(Change { bounds: solid.bounds(), alters_routes: true });
        self.passable_doors += usize::from(solid.is_passable());
        let key = self.solids.insert(Entry { solid, is_loose: true });
        self.loosen(key);
        key
    }

    /// Takes one out.
    pub fn remove(&mut self, key: SolidKey) {
        if let Some(Entry { solid, .. }) = self.solids.remove(key) {
            self.changes.push(Change { bounds: solid.bounds(), alters_routes: true });
            self.passable_doors -= usize::from(solid.is_passable());
            self.has_moved |= self.loose_keys.remove(&key);
        }
    }

    /// Moves or opens one.
    pub fn change(&mut self, key: SolidKey, change: impl FnOnce(Solid) -> Solid) {
        let Some(entry) = self.solids.get_mut(key) else { return };
        let old = entry.solid.clone();
        entry.solid = change(old.clone());
        let new = &entry.solid;
        self.passable_doors = self.passable_doors + usize::from(new.is_passable()) - usize::from(old.is_passable());

        let has_moved = !new.stands_like(&old);
        let has_switched =
            [Barriers::All, Barriers::ButDoors].into_iter().any(|kind| old.is_among(kind) != new.is_among(kind));
        self.changes.push(Change { bounds: new.bounds(), alters_routes: has_moved || has_switched });
        if has_moved {
            self.changes.push(Change { bounds: old.bounds(), alters_routes: true });
            self.loosen(key);
        }
    }

    fn loosen(&mut self, key: SolidKey) {
        self.solids[key].is_loose = true;
        self.loose_keys.insert(key);
        self.has_moved = true;
        self.seam = self.seam.max(self.solids[key].solid.seam());
    }

    /// Has the changes so far take effect, and returns where they were.
    pub fn commit(&mut self) -> Vec<Change> {
        if self.has_moved {
            let settled = self.solids.len() - self.loose_keys.len();
            if settled == 0 && self.settled.keys.is_empty() || self.loose_keys.len() > MOST_LOOSE.max(settled) {
                self.settle_all();
            }
            self.loose = Index::new(self.loose_keys.iter().copied().collect(), &self.solids);
            self.has_moved = false;
        }
        std::mem::take(&mut self.changes)
    }

    fn settle_all(&mut self) {
        for key in std::mem::take(&mut self.loose_keys) {
            self.solids[key].is_loose = false;
        }
        self.settled = Index::new(self.solids.keys().collect(), &self.solids);
    }
}

/// Questions.
impl Space {
    /// Whether it has no solids.
    pub fn is_empty(&self) -> bool {
        self.solids.is_empty()
    }

    /// The box round all its solids.
    pub fn bounds(&self) -> Bounds {
        let all = self.solids.values().map(|entry| entry.solid.bounds()).filter(|bounds| bounds.min.x < f64::MAX);
        Bounds::of(all.flat_map(|bounds| [bounds.min, bounds.max]))
    }

    /// All the work that has been done on it so far.
    pub fn work(&self) -> Work {
        self.work.get()
    }

    pub(crate) fn count(&self, work: Work) {
        self.work.set(Work(self.work.get().0 + work.0));
    }

    pub(crate) fn has_passable_doors(&self) -> bool {
        self.passable_doors > 0
    }

    pub(crate) fn seam(&self) -> f64 {
        self.seam
    }

    /// How far a route keeps from the edges that it goes round.
    pub(crate) fn clearance(&self) -> f64 {
        5.0 * self.seam
    }

    fn indices(&self) -> [(&Index, bool); 2] {
        [(&self.settled, false), (&self.loose, true)]
    }

    #[inline]
    fn barrier(&self, key: SolidKey, is_loose: bool, barriers: Barriers) -> Option<&Solid> {
        let entry = self.solids.get(key)?;
        (entry.is_loose == is_loose && entry.solid.is_among(barriers)).then_some(&entry.solid)
    }

    /// Visits each triangle that a segment crosses. `visit` returns the share of the segment that still matters.
    #[inline]
    fn cross<'a>(
        &'a self,
        from: DVec3,
        to: DVec3,
        barriers: Barriers,
        mut visit: impl FnMut(&'a Solid, usize, f64) -> f64,
    ) {
        self.count(Work::RAY);
        let mut limit = 1.0;
        for (index, is_loose) in self.indices() {
            index.along(from, to, self.seam, |key| {
                if let Some(solid) = self.barrier(key, is_loose, barriers) {
                    limit = solid.cross(from, to, self.seam, limit, |triangle, share| visit(solid, triangle, share));
                }
                limit
            });
            if limit < 0.0 {
                return;
            }
        }
    }

    /// Whether one point can be seen from another.
    pub fn is_in_sight(&self, from: DVec3, to: DVec3) -> bool {
        self.is_clear(from, to, Barriers::All)
    }

    pub(crate) fn is_clear(&self, from: DVec3, to: DVec3, barriers: Barriers) -> bool {
        let mut is_clear = true;
        self.cross(from, to, barriers, |_, _, _| {
            is_clear = false;
            -1.0
        });
        is_clear
    }

    pub(crate) fn first_impact(&self, from: DVec3, direction: DVec3, range_m: f64) -> Option<Impact> {
        let mut first = None;
        self.cross(from, from + direction * range_m, Barriers::All, |solid, triangle, share| {
            first = Some((solid, triangle, share));
            share
        });
        let (solid, triangle, share) = first?;
        let (triangle, surface) = solid.triangle(triangle);
        let normal = triangle.normal();
        let length = normal.length();
        Some(Impact {
            distance_m: share * range_m,
            normal: normal / if normal.dot(direction) > 0.0 { -length } else { length },
            absorber: solid.absorber(surface),
            area_m2: length / 2.0,
        })
    }

    /// The faces between a listener and a source, from the listener's end. Faces that lie in one place count as one.
    pub(crate) fn crossings(&self, listener: DVec3, source: DVec3) -> SmallVec<[Crossing; 4]> {
        struct Found<'a> {
            share: f64,
            solid: &'a Solid,
            surface: usize,
            /// The share of the way that counts as the same place.
            thickness: f64,
        }
        let way = source - listener;
        let mut found: SmallVec<[Found<'_>; 16]> = SmallVec::new();
        self.cross(listener, source, Barriers::All, |solid, triangle, share| {
            let (triangle, surface) = solid.triangle(triangle);
            let normal = triangle.normal();
            let approach = normal.dot(way) / normal.length();
            if !solid.is_cuboid() || approach < 0.0 {
                // A face that is only grazed would otherwise swallow the wall behind it.
                let thickness = 2.0 * self.seam / approach.abs().max(0.1 * way.length());
                found.push(Found { share, solid, surface, thickness });
            }
            1.0
        });
        found.sort_by(|a, b| a.share.total_cmp(&b.share));

        let most_opaque = |faces: &[Found<'_>]| {
            let transmission = |face: &Found<'_>| face.solid.absorber(face.surface).transmission;
            let face = faces.iter().min_by(|a, b| transmission(a).middle().total_cmp(&transmission(b).middle()))?;
            Some(Crossing { name: face.solid.surface(face.surface).name.clone(), transmission: transmission(face) })
        };
        found.chunk_by(|a, b| b.share - a.share < a.thickness.max(b.thickness)).filter_map(most_opaque).collect()
    }

    /// Visits the solids whose boxes may overlap one.
    pub(crate) fn solids_within(&self, bounds: Bounds, barriers: Barriers, mut visit: impl FnMut(&Solid)) {
        for (index, is_loose) in self.indices() {
            index.tree.within(bounds, &[], |item| {
                if let Some(solid) =
                    self.barrier(index.keys[item], is_loose, barriers).filter(|solid| solid.bounds().overlaps(bounds))
                {
                    visit(solid);
                }
            });
        }
    }

    /// Visits the triangles that may lie in a box and behind some planes.
    pub(crate) fn triangles_within(
        &self,
        bounds: Bounds,
        planes: &[Plane],
        barriers: Barriers,
        mut visit: impl FnMut(&Triangle),
    ) {
        self.count(Work::REGION);
        self.solids_within(bounds, barriers, |solid| {
            solid.within(bounds, planes, |triangle| {
                self.count(Work::TRIANGLE);
                visit(triangle);
            });
        });
    }

    /// Moves a point off any face that it lies on, to the side where `other` is. If that lies on the face too, it goes up.
    pub(crate) fn lift(&self, mut point: DVec3, other: DVec3) -> DVec3 {
        let clearance = self.clearance();
        let mut near = Bounds { min: point, max: point }.grown(clearance);
        near.max.y += SUNK_M;
        self.triangles_within(near, &[], Barriers::All, |triangle| {
            let normal = triangle.normal().normalize();
            let side = normal.dot(other - triangle.0[0]);
            let side = if side.abs() > clearance { side } else { normal.dot(DVec3::new(1e-3, 1.0, 1e-6)) };
            let outward = normal * side.signum();
            let height = outward.dot(point - triangle.0[0]);
            let deepest = if outward.y > 0.7 { SUNK_M.max(clearance) } else { clearance / 2.0 };
            if (-deepest..clearance / 2.0).contains(&height)
                && triangle.covers(point - outward * height, normal, self.seam)
            {
                point += outward * (clearance - height);
            }
        });
        point
    }

    /// Visits the lines along which a level plane cuts the solids, within a box.
    pub fn section(&self, bounds: Bounds, height: f64, mut visit: impl FnMut([DVec3; 2])) {
        let slice = Bounds { min: bounds.min.with_y(height), max: bounds.max.with_y(height) };
        self.triangles_within(slice, &[], Barriers::All, |triangle| {
            let crossing = triangle.edges().into_iter().filter(|[start, end]| (start.y > height) != (end.y > height));
            let mut points = crossing.map(|[start, end]| start.lerp(end, (height - start.y) / (end.y - start.y)));
            if let Some((start, end)) = points.next().zip(points.next()) {
                visit([start, end]);
            }
        });
    }
}
