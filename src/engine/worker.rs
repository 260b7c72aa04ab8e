//! The threads that keep a live engine going while the program is busy with something else.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Shared;
use crate::files::PreferenceFile;
use crate::threads::{ThreadRole, Threads};

const PERIOD: Duration = Duration::from_millis(5);
/// A slider that is dragged changes the preferences far more often than they need saving.
const TICKS_PER_SAVE: usize = 40;

/// A thread that does something every few milliseconds. Dropping it has that done once more, and ends the thread.
pub(super) struct Worker(Option<(Sender<()>, JoinHandle<()>)>);

impl Worker {
    /// The thread that does all but run the script. Gives `None` on a target without threads.
    pub fn for_upkeep(shared: Arc<Shared>, threads: &Threads, mut file: Option<PreferenceFile>) -> Option<Self> {
        let mut ticks = 0;
        Self::start(ThreadRole::Worker, threads, move |is_last| {
            shared.lock().keep_up();
            ticks = (ticks + 1) % TICKS_PER_SAVE;
            if let Some(file) = file.as_mut().filter(|_| is_last || ticks == 0) {
                let mixer = shared.lock().mixer().clone();
                if mixer.preferences != file.saved {
                    file.save(mixer.preferences.clone());
                }
            }
        })
    }

    /// The script has a thread of its own, since it waits for the clips that it loads.
    pub fn for_script(shared: Arc<Shared>, threads: &Threads) -> Option<Self> {
        Self::start(ThreadRole::Script, threads, move |is_last| {
            if !is_last {
                shared.lock().run_script_ahead();
            }
        })
    }

    fn start(role: ThreadRole, threads: &Threads, mut work: impl FnMut(bool) + Send + 'static) -> Option<Self> {
        let (alive, dropped) = channel();
        let thread = threads.spawn(role, move || {
            while dropped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                work(false);
            }
            work(true);
        });
        Some(Self(Some((alive, thread.ok()?))))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}
