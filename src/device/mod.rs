//! Sound cards and microphones. Opening or listing them takes the `device` feature.
//!
//! ```
//! use tonegraph::{Engine, Settings};
//!
//! let (mut engine, _renderer) = Engine::pulled(Settings::new())?;
//! if let Some(active) = engine.device_status().active {
//!     println!("{} plays at {} Hz", active.device.name, active.sample_rate);
//! }
//! // The window has lost focus.
//! engine.set_suspended(true);
//! # Ok::<(), tonegraph::Error>(())
//! ```

#[cfg(feature = "device")]
mod cards;
mod status;

#[cfg(feature = "device")]
pub(crate) use cards::{Device, DeviceChoice, Orders};
#[cfg(feature = "device")]
pub use cards::{Microphone, list};
pub use status::{ActiveDevice, DeviceInfo, DeviceStatus, EngineState};
