//! Triangles, and the questions that are put to them.

mod bounds;
#[cfg(feature = "serde")]
mod pieces;
mod solid;
mod space;
mod transform;
mod tree;
mod triangle;
mod triangles;
mod work;

pub use bounds::Bounds;
pub(crate) use bounds::Plane;
#[cfg(feature = "serde")]
pub use pieces::{TrianglesAssembly, TrianglesPiece};
pub(crate) use solid::Barriers;
pub use solid::{Solid, Surface};
pub use space::{Change, Crossing, SolidKey, Space};
pub use transform::Transform;
pub(crate) use triangle::Triangle;
pub use triangles::{MeshError, TriangleList, Triangles};
pub use work::Work;
