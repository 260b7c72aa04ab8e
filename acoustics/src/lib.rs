//! How sound travels through a level: geometry goes in, and paths, echoes and decay times come out.
//!
//! It is a part of `tonegraph`, and only what that crate exports stays the same from release to release. It has no audio,
//! no threads and no clock, and gives the same bits on every platform. All lengths are in metres.
//!
//! ```
//! use glam::DVec3;
//! use tonegraph_acoustics::{Absorber, Ends, Pathfinder, Paths, Solid, Space, Surface};
//!
//! let brick = Surface::new("a brick wall", Absorber::built_in("brick").unwrap());
//! let mut space = Space::default();
//! space.insert(Solid::cuboid(DVec3::new(-20.0, -20.0, -5.1), DVec3::new(20.0, 1.0, -4.9), brick));
//! space.commit();
//!
//! let mut paths = Paths::new(Ends { source: DVec3::new(0.0, 0.0, -10.0), listener: DVec3::ZERO }, &space);
//! paths.search(&space, &mut Pathfinder::default(), 100.0);
//!
//! let over_the_top = paths.routes().next().unwrap();
//! assert!((over_the_top.length_m() - 10.2).abs() < 0.01);
//! ```

mod absorber;
mod bands;
mod geometry;
mod paths;
mod rooms;

pub use absorber::Absorber;
pub use bands::Bands;
pub use geometry::{
    Bounds, Change, Crossing, MeshError, Solid, SolidKey, Space, Surface, Transform, TriangleList, Triangles, Work,
};
#[cfg(feature = "serde")]
pub use geometry::{TrianglesAssembly, TrianglesPiece};
pub use paths::{Ends, Pathfinder, Paths, Way};
pub use rooms::{Reflection, Reflectors, RoomProbe};
