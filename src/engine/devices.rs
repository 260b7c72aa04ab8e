//! What a program can see and ask of the sound card.

use super::{Core, Engine};
use crate::device::{DeviceStatus, EngineState};
use crate::{Error, EventKind};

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
