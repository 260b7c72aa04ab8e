//! The ways from a source to a listener: straight through the walls, and round them.
//!
//! A search on a lattice of free space finds which way round to go. The route is then pulled tight onto the mesh's own
//! edges, and stays tight while either end moves, so that nothing that is heard steps with the lattice.

mod brick;
mod diffraction;
mod lattice;
mod pathfinder;
mod route;
mod search;
mod sliding;
mod tracking;
mod way;
mod wrapping;

pub use pathfinder::Pathfinder;
pub use tracking::{Ends, Paths};
pub use way::Way;
