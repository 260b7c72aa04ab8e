//! Where things are, and what lies between them. The [`Stage`](crate::Stage) turns that into voices.

mod acoustics;
mod audit;
mod config;
mod estimate;
mod glide;
mod grid;
mod hearing;
mod listeners;
mod motion;
mod pace;
mod pose;
mod rays;
mod rooms;
mod rounds;
mod shape;
mod slices;
mod stands;
mod tone;
mod vantage;
mod walls;
mod zone;
mod zones;

pub use acoustics::ReverbPreset;
pub use audit::{ZoneWarning, audit_zones};
pub use config::WorldConfig;
pub(crate) use estimate::ROOM_RAYS;
pub(crate) use glide::Glide;
pub(crate) use grid::{Cell, Grid};
pub(crate) use hearing::{Conditions, Heard, Reach};
pub(crate) use listeners::Listeners;
pub(crate) use motion::Motion;
pub(crate) use pace::Pace;
pub use pose::{Listener, Pose};
pub(crate) use rays::{FAN_RAYS, Probe, occlusion_between};
pub use rays::{Hit, RayCaster, Survey};
pub(crate) use rooms::Rooms;
pub(crate) use rounds::{Moment, Rounds};
pub(crate) use shape::Shape;
pub use shape::{Rolloff, ambisonic_of};
pub(crate) use slices::Slices;
pub(crate) use stands::{Importance, Stands};
pub(crate) use tone::Tones;
pub use tone::{Environment, SourceClass, Tone};
pub use walls::Wall;
pub(crate) use walls::Walls;
pub use zone::{Portal, Zone};
pub(crate) use zones::Zones;

use crate::error::Fault;

/// Any vector of three `f32`, such as an array or a maths library's own.
pub trait Vector: Into<mint::Vector3<f32>> {}

impl<T: Into<mint::Vector3<f32>>> Vector for T {}

fn array(vector: impl Vector) -> [f32; 3] {
    vector.into().into()
}

fn check_vector(key: &'static str, vector: impl Into<Option<[f32; 3]>>) -> Result<(), Fault> {
    vector.into().into_iter().flatten().try_for_each(|value| crate::error::in_range(key, value, -1e9..=1e9))
}

fn check_box(min: [f32; 3], max: [f32; 3]) -> Result<(), Fault> {
    check_vector("min", min).and(check_vector("max", max))?;
    let backwards = (0..3).find(|&axis| min[axis] > max[axis]);
    backwards.map_or(Ok(()), |axis| Err(("max", format!("its {} is below that of `min`", ["X", "Y", "Z"][axis]))))
}
