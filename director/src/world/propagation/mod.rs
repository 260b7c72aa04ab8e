//! What the level's geometry does to each placed sound: its ways through and round the walls, its echoes, and its own room.
//!
//! The rays are cast by a [`Tracer`], which each tick lends out in a [`Tracing`] so that it can run without the engine's lock.
//! What it finds is eased, and becomes a part of each placement.

mod carry;
mod doorway;
mod eased;
mod echo;
mod echo_lines;
mod floor_plan;
mod known_rooms;
mod neighbours;
mod portals;
mod scope;
mod solids;
mod state;
mod survey;
mod trace;
mod tracer;
mod travel;

pub use self::floor_plan::FloorPlan;
pub(crate) use carry::Carry;
pub(crate) use scope::{NodeOrder, Scope};
pub(crate) use solids::Scenery;
pub(crate) use state::Propagation;
pub use survey::Survey;
pub use tracer::Tracing;
pub(crate) use travel::{Feeds, Travel};
