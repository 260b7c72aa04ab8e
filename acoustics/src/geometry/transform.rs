//! Where a mesh stands.

use glam::{DMat3, DVec3};

use super::{Bounds, Plane};

/// A scale, then a turn, and then a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The same along every axis, and above 0.
    pub scale: f64,
    /// Its columns are square to each other, and 1 long.
    pub rotation: DMat3,
    /// Where the mesh's origin ends up.
    pub translation: DVec3,
}

impl Transform {
    /// One that changes nothing.
    pub const IDENTITY: Self = Self { scale: 1.0, rotation: DMat3::IDENTITY, translation: DVec3::ZERO };

    #[inline]
    pub(crate) fn apply(&self, point: DVec3) -> DVec3 {
        self.rotation * point * self.scale + self.translation
    }

    #[inline]
    pub(crate) fn undo(&self, point: DVec3) -> DVec3 {
        self.rotation.transpose() * (point - self.translation) * self.scale.recip()
    }

    pub(crate) fn apply_to_bounds(&self, bounds: Bounds) -> Bounds {
        let centre = self.apply(bounds.centre());
        let half = self.rotation.abs() * (bounds.max - bounds.min) * (0.5 * self.scale);
        Bounds { min: centre - half, max: centre + half }
    }

    pub(crate) fn undo_on_bounds(&self, bounds: Bounds) -> Bounds {
        let centre = self.undo(bounds.centre());
        let half = self.rotation.transpose().abs() * (bounds.max - bounds.min) * (0.5 / self.scale);
        Bounds { min: centre - half, max: centre + half }
    }

    pub(crate) fn undo_on_plane(&self, plane: Plane) -> Plane {
        Plane { normal: self.rotation.transpose() * plane.normal, offset: -plane.height(self.translation) / self.scale }
    }
}
