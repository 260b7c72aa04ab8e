//! How an engine stands with its sound card, as plain data.

use std::fmt;

use serde::Serialize;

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
    /// Whether the render thread was granted realtime priority. It is `None` where the host sees to that by itself.
    pub is_realtime: Option<bool>,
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
