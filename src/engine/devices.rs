//! What a program can see and ask of the sound card.

use super::{Engine, Locked};
use crate::Error;
use crate::device::DeviceStatus;

impl Locked<'_> {
    /// Takes the sound card's status, and returns what the program wants of it.
    #[cfg(feature = "device")]
    pub(super) fn exchange_with_device(&mut self, status: &DeviceStatus) -> crate::device::Orders {
        use crate::EventKind;
        use crate::device::{DeviceChoice, EngineState, Orders};
        let is_new = status.state == EngineState::Ready && self.device.status.state != EngineState::Ready;
        if let Some(active) = status.active.as_ref().filter(|_| is_new) {
            self.director.announce(EventKind::device_changed(active.device.name.clone()));
        }
        if self.device.status != *status {
            self.device.status = status.clone();
        }
        let state = self.mixer();
        let host = state.preferences.host.clone().or_else(|| state.mixer.profile()?.host.clone());
        let choice = DeviceChoice { host, device: state.preferences.device.clone() };
        Orders { choice, is_suspended: self.device.is_suspended, restarts: self.device.restarts }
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
        self.lock().device.status.clone()
    }

    /// Fades out, lets go of the sound card and stops the clock, as for a game that has lost focus; or goes on from there.
    pub fn set_suspended(&mut self, is_suspended: bool) {
        self.lock().device.is_suspended = is_suspended;
    }

    /// Closes the sound card and opens it again. A lost one needs no such call.
    pub fn restart_device(&mut self) {
        self.lock().device.restarts += 1;
    }
}
