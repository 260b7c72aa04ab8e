//! What a program can see and ask of the sound card.

use std::fmt;

use serde::Serialize;

use super::{Core, Engine};
use crate::{Error, EventKind};

/// Whether an engine is heard. One that has no sound card of its own is always `Ready`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EngineState {
    /// It is opening a device, or changing to another.
    Starting,
    /// It is playing.
    #[default]
    Ready,
    /// It has let go of the device, and its clock stands.
    Suspended,
    /// There is no device. It keeps time in silence, and keeps trying.
    Failed,
}

/// A sound card, or what a sound server offers as one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its host, as [`Preferences::host`](crate::mixer::Preferences::host) names it.
    pub host: String,
    /// What [`Preferences::device`](crate::mixer::Preferences::device) takes. It stays the same from run to run.
    pub id: String,
    /// A name for people.
    pub name: String,
    /// It can play.
    pub is_output: bool,
    /// It can record.
    pub is_input: bool,
}

/// The device that is playing, and its settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ActiveDevice {
    /// Which it is.
    pub device: DeviceInfo,
    /// Its frames a second.
    pub sample_rate: u32,
    /// How many channels it has.
    pub channels: usize,
    /// Such as `f32` or `i16`.
    pub sample_format: String,
    /// From a callback until its sound is heard, as the host reckons it.
    pub latency_ms: f32,
}

/// How an engine stands with its sound card.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DeviceStatus {
    /// Whether it is heard.
    pub state: EngineState,
    /// What it plays on. That may be a fallback from what the preferences ask for.
    pub active: Option<ActiveDevice>,
    /// Why it has failed.
    pub fault: Option<String>,
    /// The devices of the host that last played, as of the last two seconds that it did.
    pub devices: Vec<DeviceInfo>,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let uses = [(self.is_output, "output"), (self.is_input, "input")];
        let uses: Vec<_> = uses.into_iter().filter_map(|(can, name)| can.then_some(name)).collect();
        write!(formatter, "{}  {} ({})", self.id, self.name, uses.join(", "))
    }
}

#[derive(Default)]
pub(crate) struct DeviceDesk {
    pub status: DeviceStatus,
    pub is_suspended: bool,
    pub restarts: u64,
}

impl Core {
    #[cfg_attr(not(feature = "device"), expect(dead_code, reason = "only a sound card has a status to set"))]
    pub fn set_device_status(&mut self, status: &DeviceStatus) {
        let is_new = status.state == EngineState::Ready && self.device.status.state != EngineState::Ready;
        if let Some(active) = status.active.as_ref().filter(|_| is_new) {
            self.director.stage.announce(EventKind::device_changed(active.device.name.clone()));
        }
        if self.device.status != *status {
            self.device.status = status.clone();
        }
    }

    /// The console's `device`, `host` and `suspend`.
    pub(super) fn order_device(&mut self, verb: &str, argument: &str) -> Result<(), Error> {
        let choice = Some(argument.trim_matches('"').to_owned()).filter(|name| !name.eq_ignore_ascii_case("default"));
        match (verb, &*argument.to_lowercase()) {
            ("suspend", switch @ ("on" | "off")) => self.device.is_suspended = switch == "on",
            ("suspend", _) => return Err(Error::Invalid("`suspend` takes `on` or `off`".into())),
            (_, "") => return Err(Error::Invalid(format!("name a {verb}, or `default`; `devices` lists them"))),
            ("device", "restart") => self.device.restarts += 1,
            ("device", _) => self.prefer(|preferences| preferences.device = choice)?,
            _ => self.prefer(|preferences| (preferences.host, preferences.device) = (choice, None))?,
        }
        Ok(())
    }
}

impl Engine {
    /// Its state, and what it plays on. To choose a device, [change the preferences](Self::change_preferences).
    pub fn device_status(&self) -> DeviceStatus {
        self.core().device.status.clone()
    }

    /// Fades out, lets go of the sound card and stops the clock, as for a game that has lost focus; or goes on from there.
    pub fn set_suspended(&mut self, is_suspended: bool) {
        self.core().device.is_suspended = is_suspended;
    }

    /// Closes the sound card and opens it again. A lost one needs no such call.
    pub fn restart_device(&mut self) {
        self.core().device.restarts += 1;
    }
}
