//! Sound cards. The game's thread only leaves orders in the engine, and reads a status there.

mod alsa;
mod catalogue;
mod edge;
mod formats;
mod hosts;
mod link;
mod microphone;
mod output;
mod priority;
mod speakers;
mod supervisor;

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

pub use catalogue::list;
pub use microphone::Microphone;
use output::Wish;
use supervisor::{Orders, Supervisor};

use crate::engine::Core;
use crate::{Error, Renderer};

const PERIOD: Duration = Duration::from_millis(10);

/// The supervisor's thread. Dropping it closes the stream.
pub(crate) struct Device(Option<(Sender<()>, JoinHandle<()>)>);

impl Device {
    pub fn open(core: Arc<Mutex<Core>>, renderer: Renderer) -> Result<Self, Error> {
        let ((alive, dropped), mut supervisor) = (channel(), Supervisor::new(renderer));
        let exchange = move |supervisor: &Supervisor| {
            let mut core = Core::lock(&core);
            core.set_device_status(&supervisor.status);
            let preferences = &core.desk().preferences;
            let host = preferences.host.clone().or_else(|| core.desk().mixer.profile()?.host.clone());
            let wish = Wish { host, device: preferences.device.clone() };
            Orders { wish, is_suspended: core.device.is_suspended, restarts: core.device.restarts }
        };
        exchange(&supervisor);
        let thread = std::thread::Builder::new().name("tonegraph supervisor".into()).spawn(move || {
            while dropped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                supervisor.step(exchange(&supervisor));
            }
        });
        Ok(Self(Some((alive, thread.map_err(|error| Error::Device(error.to_string()))?))))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}
