//! Where things are, what lies between them, and which placed plays are worth voices.
//!
//! It knows nothing of the scheduler. A [`Tick`] says what to wake, put to sleep and move, and `plays` carries that out.

mod acoustics;
mod audit;
mod bus_budgets;
mod config;
mod emitter;
mod emitters;
mod estimate;
mod geometry;
mod glide;
mod grid;
mod hearing;
mod listeners;
mod motion;
mod placed;
mod pose;
mod ray_turns;
mod rays;
mod rounds;
mod slices;
mod state;
mod surroundings;
mod tick;
mod timer;
mod tone;
mod vantage;
mod vector;
mod walls;
mod zone;
mod zone_map;
mod zones;

pub(crate) use acoustics::Acoustics;
pub use acoustics::ReverbPreset;
pub use audit::{ZoneWarning, audit_zones};
pub(crate) use bus_budgets::BusInfo;
pub use config::WorldConfig;
pub use emitter::Emitter;
pub use geometry::Geometry;
use glide::Glide;
pub(crate) use hearing::{Attenuation, Features};
use motion::Motion;
pub(crate) use placed::{Admission, Arrival};
pub use pose::{Listener, Pose};
pub use rays::{Hit, RayBatch, RayCaster};
use rounds::Moment;
use slices::Slices;
pub use state::World;
pub(crate) use tick::{Move, Tick};
pub use tone::{Environment, Tone};
pub use vector::Vector;
use vector::{array, check_box, check_vector};
pub use walls::Wall;
pub use zone::{Portal, Zone};
pub(crate) use zones::ZoneShare;
