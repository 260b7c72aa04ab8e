//! A game's own ray casts.

use super::{Vector, array};

/// Where a ray met a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub(crate) point: [f32; 3],
    pub(super) normal: [f32; 3],
    pub(crate) strength: f32,
}

impl Hit {
    /// A hit on a solid wall. `normal` is square to the surface, either way.
    pub fn new(point: impl Vector, normal: impl Vector) -> Self {
        Self { point: array(point), normal: array(normal), strength: 1.0 }
    }

    tonegraph_graph::setters! {
        /// How much the surface occludes, from 0 to 1.
        strength: f32,
    }
}

/// The game's geometry, in its own units. A closure that casts a ray is one.
pub trait RayCaster {
    /// The first surface on the way from one point to the other.
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit>;

    /// Whether a point is under water, or in any other liquid.
    fn is_in_liquid(&mut self, _point: [f32; 3]) -> bool {
        false
    }
}

impl<F: FnMut([f32; 3], [f32; 3]) -> Option<Hit>> RayCaster for F {
    fn cast(&mut self, from: [f32; 3], to: [f32; 3]) -> Option<Hit> {
        self(from, to)
    }
}
