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

use std::thread::JoinHandle;
use std::time::Duration;

pub use catalogue::list;
pub use microphone::Microphone;
pub(crate) use output::DeviceChoice;
pub(crate) use supervisor::Orders;
use supervisor::Supervisor;

use super::DeviceStatus;
use crate::threads::{ThreadRole, Threads};
use crate::{Error, Renderer};

const PERIOD: Duration = Duration::from_millis(10);

/// The supervisor's thread. Dropping it closes the stream.
pub(crate) struct Device(Option<(Sender<()>, JoinHandle<()>)>);

impl Device {
    /// `exchange` is given the status now and then, and returns the program's orders.
    pub fn open(
        renderer: Renderer,
        exchange: impl Fn(&DeviceStatus) -> Orders + Send + 'static,
        threads: &Threads,
    ) -> Result<Self, Error> {
        let (alive, dropped) = channel();
        let mut supervisor = Supervisor::new(renderer, threads.clone());
        exchange(&supervisor.status);
        let thread = threads.spawn(ThreadRole::Supervisor, move || {
            while dropped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                supervisor.step(exchange(&supervisor.status));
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
