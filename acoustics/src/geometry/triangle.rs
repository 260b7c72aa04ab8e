//! One triangle.
//!
//! Each counts as a little larger than it is, by a *seam*. That closes the cracks that rounding leaves at T-junctions, and
//! no ray can slip between two neighbours.

use glam::DVec3;

use super::Bounds;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle(pub [DVec3; 3]);

impl Triangle {
    /// It is twice as long as the triangle's area.
    #[inline]
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a)
    }

    #[inline]
    pub fn edges(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.0;
        [[a, b], [b, c], [c, a]]
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.0)
    }

    /// The share of the way from one point to the other at which it is crossed, from either side.
    ///
    /// A point that lies in its plane counts as behind it, so a path that bends there crosses it once.
    #[inline(always)]
    pub fn crossing(&self, from: DVec3, to: DVec3, seam: f64) -> Option<f64> {
        let normal = self.normal();
        let start = normal.dot(from - self.0[0]);
        let end = normal.dot(to - self.0[0]);
        if (start > 0.0) == (end > 0.0) {
            return None;
        }
        let share = start / (start - end);
        self.covers(from + (to - from) * share, normal, seam).then_some(share)
    }

    /// Whether it holds a point of its plane.
    #[inline]
    pub fn covers(&self, point: DVec3, normal: DVec3, seam: f64) -> bool {
        let slack = seam * seam * normal.length_squared();
        for [start, end] in self.edges() {
            let edge = end - start;
            let inside = edge.cross(point - start).dot(normal);
            if inside < 0.0 && inside * inside > slack * edge.length_squared() {
                return false;
            }
        }
        // The seams of a sliver's long edges meet far beyond its tip.
        self.bounds().grown(seam).contains(point)
    }
}
