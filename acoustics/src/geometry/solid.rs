//! A mesh or a box, where it stands.

use std::sync::Arc;

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Plane, Transform, Triangle, TriangleList, Triangles};
use crate::Absorber;

/// Anything larger is a part of the level, even if it can be opened.
const LARGEST_DOOR_M: f64 = 12.0;
/// −60 dB. No way is sought through a door that lets less through.
const FAINTEST_DOOR: f32 = 1e-6;
const NARROWEST_SEAM_M: f64 = 0.002;

/// One of a solid's materials.
#[derive(Clone, Debug)]
pub struct Surface {
    /// What an explanation calls it.
    pub name: Arc<str>,
    /// What it does to sound.
    pub absorber: Absorber,
}

impl Surface {
    /// One with this name.
    pub fn new(name: &str, absorber: Absorber) -> Self {
        Self { name: name.into(), absorber }
    }
}

/// What a route has to go round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barriers {
    /// All that is not wide open.
    All,
    /// The same, but for the doors that let some sound through.
    ButDoors,
}

/// Triangles with their materials and their place.
#[derive(Clone, Debug)]
pub struct Solid {
    triangles: Triangles,
    surfaces: Vec<Surface>,
    transform: Transform,
    bounds: Bounds,
    /// It takes its share once, where a sound enters it.
    is_cuboid: bool,
    can_open: bool,
    openness: f32,
}

impl Solid {
    /// `surface_of` is given the name of each of the triangles' materials.
    pub fn mesh(triangles: Triangles, surface_of: impl FnMut(&str) -> Surface, transform: Transform) -> Self {
        Self {
            surfaces: triangles.materials().iter().map(String::as_str).map(surface_of).collect(),
            bounds: transform.apply_to_bounds(triangles.bounds()),
            triangles,
            transform,
            is_cuboid: false,
            can_open: false,
            openness: 0.0,
        }
    }

    /// A box between two corners.
    pub fn cuboid(min: DVec3, max: DVec3, surface: Surface) -> Self {
        /// Seen from outside, each runs against the clock.
        const FACES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let corners: [[f64; 3]; 8] = std::array::from_fn(|corner| {
            std::array::from_fn(|axis| [min, max][corner >> axis & 1][axis].clamp(-1e9, 1e9))
        });
        let triangles = FACES.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let mut list = TriangleList::new();
        // Only NaN is refused, and leaves it without faces.
        let _ = list.add("", &corners, triangles.as_flattened());
        Self { is_cuboid: true, ..Self::mesh(list.build_any(), |_| surface.clone(), Transform::IDENTITY) }
    }

    /// Makes it a door, which stands open by a share of its area.
    pub fn with_openness(self, openness: f32) -> Self {
        Self { can_open: true, openness, ..self }
    }

    /// The same somewhere else.
    pub fn with_transform(self, transform: Transform) -> Self {
        Self { transform, bounds: transform.apply_to_bounds(self.triangles.bounds()), ..self }
    }

    /// The box round it.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(super) fn is_cuboid(&self) -> bool {
        self.is_cuboid
    }

    pub(super) fn stands_like(&self, other: &Self) -> bool {
        self.transform == other.transform && self.triangles == other.triangles
    }

    /// Whether it is a door that a route may lead through, although it is not wide open.
    pub(crate) fn is_passable(&self) -> bool {
        let lets_through = |surface: usize| self.absorber(surface).transmission.greatest() > FAINTEST_DOOR;
        self.can_open
            && self.openness < 1.0
            && self.bounds.min.distance(self.bounds.max) <= LARGEST_DOOR_M
            && (0..self.surfaces.len()).any(lets_through)
    }

    #[inline]
    pub(crate) fn is_among(&self, barriers: Barriers) -> bool {
        self.openness < 1.0 && (barriers == Barriers::All || !self.is_passable())
    }

    /// By how much its triangles count as larger. Far from the origin, a file's numbers are coarser.
    pub(super) fn seam(&self) -> f64 {
        let magnitude = (self.triangles.bounds().magnitude() * self.transform.scale)
            .max(self.transform.translation.abs().max_element());
        (magnitude * f64::from(f32::EPSILON)).max(NARROWEST_SEAM_M)
    }

    pub(super) fn surface(&self, surface: usize) -> &Surface {
        &self.surfaces[surface]
    }

    pub(crate) fn absorber(&self, surface: usize) -> Absorber {
        self.surfaces[surface].absorber.opened(self.openness)
    }

    /// One of its triangles where it stands, with the number of its surface.
    pub(super) fn triangle(&self, index: usize) -> (Triangle, usize) {
        let (triangle, surface) = self.triangles.get(index);
        let [a, b, c] = triangle.0;
        (Triangle([self.transform.apply(a), self.transform.apply(b), self.transform.apply(c)]), surface)
    }

    /// Visits each triangle that a segment crosses, with the share of the way to it. See [`Tree::along`](super::tree::Tree::along).
    #[inline]
    pub(super) fn cross(
        &self,
        from: DVec3,
        to: DVec3,
        seam: f64,
        mut limit: f64,
        mut visit: impl FnMut(usize, f64) -> f64,
    ) -> f64 {
        let from = self.transform.undo(from);
        let to = self.transform.undo(to);
        let seam = seam / self.transform.scale;
        self.triangles.tree().along(from, to, seam, |index| {
            if let Some(share) = self.triangles.get(index).0.crossing(from, to, seam).filter(|&share| share <= limit) {
                limit = visit(index, share);
            }
            limit
        });
        limit
    }

    /// Visits the triangles that may lie in a box and behind some planes.
    pub(super) fn within(&self, bounds: Bounds, planes: &[Plane], mut visit: impl FnMut(&Triangle)) {
        let planes: SmallVec<[Plane; 5]> = planes.iter().map(|&plane| self.transform.undo_on_plane(plane)).collect();
        let own_bounds = self.transform.undo_on_bounds(bounds);
        self.triangles.tree().within(own_bounds, &planes, |index| {
            if self.triangles.get(index).0.bounds().overlaps(own_bounds) {
                visit(&self.triangle(index).0);
            }
        });
    }
}
