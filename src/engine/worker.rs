//! The thread that keeps an engine going while the program is busy with something else.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use tonegraph_graph::units::seconds_to_frames;

use super::Core;
use crate::files::PreferenceFile;

const PERIOD: Duration = Duration::from_millis(5);
/// A slider that is dragged changes the preferences far more often than they need saving.
const TICKS_PER_SAVE: usize = 40;
/// How far ahead scripts, music and dialogue are sent. It outlasts a device's buffer and a hiccup of this thread.
const LOOKAHEAD_S: f64 = 0.2;

pub(super) struct Worker(Option<(Sender<()>, JoinHandle<()>)>);

impl Worker {
    /// Gives `None` on a target without threads.
    pub fn start(core: Arc<Mutex<Core>>, mut file: Option<PreferenceFile>) -> Option<Self> {
        let (alive, dropped) = channel();
        let thread = std::thread::Builder::new().name("tonegraph worker".into()).spawn(move || {
            let lock = || Core::lock(&core);
            for ticks in (1..=TICKS_PER_SAVE).cycle() {
                let is_last = dropped.recv_timeout(PERIOD) != Err(RecvTimeoutError::Timeout);
                tick(&mut lock());
                if let Some(file) = file.as_mut().filter(|_| is_last || ticks == TICKS_PER_SAVE) {
                    let changed = Some(&lock().desk().preferences).filter(|now| **now != file.saved).cloned();
                    changed.into_iter().for_each(|preferences| file.save(preferences));
                }
                if is_last {
                    break;
                }
            }
        });
        Some(Self(Some((alive, thread.ok()?))))
    }
}

pub(super) fn tick(core: &mut Core) {
    let controller = core.controller();
    let horizon = controller.now() + seconds_to_frames(LOOKAHEAD_S, controller.settings().sample_rate);
    core.advance(horizon);
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}
