//! Sound cards and microphones. Opening or listing them takes the `device` feature.

#[cfg(feature = "device")]
mod cards;
mod status;

#[cfg(feature = "device")]
pub(crate) use cards::{Device, DeviceChoice, Orders};
#[cfg(feature = "device")]
pub use cards::{Microphone, list};
pub use status::{ActiveDevice, DeviceInfo, DeviceStatus, EngineState};
