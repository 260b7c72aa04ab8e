//! Finds devices. Any call here can hang.

use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{Device, Host};

use super::hosts::hosts;
use crate::Error;
use crate::device::DeviceInfo;

pub(super) const PATIENCE: Duration = Duration::from_secs(5);

/// Every host's devices. It waits for the hosts, for up to 5 s, so keep it out of a game's frame.
pub fn list() -> Result<Vec<DeviceInfo>, Error> {
    let (report, outcome) = std::sync::mpsc::channel();
    let thread = std::thread::Builder::new()
        .spawn(move || report.send(hosts().iter().flat_map(|host| devices_of(host)).collect()));
    thread.map_err(|error| Error::Device(error.to_string()))?;
    outcome.recv_timeout(PATIENCE).map_err(|_| Error::Device("it does not answer".into()))
}

pub(super) fn id_of(device: &Device) -> String {
    device.id().map(|id| id.to_string()).unwrap_or_default()
}

pub(super) fn describe(host: &Host, device: &Device) -> DeviceInfo {
    DeviceInfo {
        host: host.id().to_string(),
        id: id_of(device),
        name: device.description().map(|description| description.name().to_owned()).unwrap_or_default(),
        is_output: device.supports_output(),
        is_input: device.supports_input(),
    }
}

pub(super) fn devices_of(host: &Host) -> Vec<DeviceInfo> {
    host.devices().into_iter().flatten().map(|device| describe(host, &device)).collect()
}

pub(super) fn find(host: &Host, id: &str) -> Option<Device> {
    host.device_by_id(&id.parse().ok()?)
}
