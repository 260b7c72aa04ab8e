//! Boxes and half-spaces.

use glam::DVec3;

/// A box that lies along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bounds {
    /// Its lowest corner.
    pub min: DVec3,
    /// Its highest corner.
    pub max: DVec3,
}

impl Bounds {
    /// The smallest that holds some points. With none, its corners are the wrong way round.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut bounds = Self { min: DVec3::MAX, max: DVec3::MIN };
        for point in points {
            bounds.min = bounds.min.min(point);
            bounds.max = bounds.max.max(point);
        }
        bounds
    }

    /// The same with a margin on every side.
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Its middle.
    pub fn centre(self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    /// How far a point is from it.
    pub fn distance(self, point: DVec3) -> f64 {
        point.max(self.min).min(self.max).distance(point)
    }

    pub(crate) fn contains(self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// The greatest of its coordinates, either way from the origin.
    pub(crate) fn magnitude(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }
}

/// A plane. As the edge of a region, it keeps what lies behind it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plane {
    /// It is 1 long.
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// How far a point is in front of it.
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}
