//! What a stream's callback, its thread and the supervisor share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, TryLockError};
use std::time::{Duration, Instant};

use crate::{Layout, Renderer};

/// The renderer, which outlives every stream. A stream that hangs can't hand it back, so none owns it.
#[derive(Clone)]
pub(super) struct SharedRenderer {
    renderer: Arc<Mutex<Renderer>>,
    pub layout: Layout,
    pub sample_rate: u32,
}

impl SharedRenderer {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            layout: renderer.layout(),
            sample_rate: renderer.sample_rate(),
            renderer: Arc::new(Mutex::new(renderer)),
        }
    }

    /// See [`Renderer::set_output_time`].
    pub fn set_output_time(&self, heard_at: Instant) {
        if let Ok(mut renderer) = self.renderer.try_lock() {
            renderer.set_output_time(heard_at);
        }
    }

    /// Nobody ever waits for the mutex, so taking and leaving it are one atomic operation each.
    pub fn render(&self, output: &mut [f32]) {
        match self.renderer.try_lock() {
            Ok(mut renderer) => renderer.render(output),
            Err(TryLockError::WouldBlock | TryLockError::Poisoned(_)) => output.fill(0.0),
        }
    }
}

#[derive(Default)]
pub(super) struct Link {
    /// While it is off, the callback fades out and then leaves the renderer alone.
    pub wants_sound: AtomicBool,
    pub is_silent: AtomicBool,
    /// It is on once the stream has been given up, and stops the callback without a fade.
    pub is_abandoned: AtomicBool,
    pub callbacks: AtomicU64,
    pub latency_us: AtomicU64,
    /// What came of asking for realtime priority. Only the callback sets it, so that never waits.
    pub is_realtime: OnceLock<Option<bool>>,
    errors_in_a_row: AtomicU64,
}

impl Link {
    pub fn playing() -> Self {
        Self { wants_sound: true.into(), ..Self::default() }
    }

    pub fn count_callback(&self) {
        self.errors_in_a_row.store(0, Relaxed);
        self.callbacks.fetch_add(1, Relaxed);
    }

    /// Errors say little: some hosts report hundreds on a healthy stream, and none on a frozen one. But on a dead server
    /// ALSA reports them without pause, which would take a whole core. Nothing is being rendered by then.
    pub fn count_error(&self) {
        const STORM: u64 = 5000;
        if self.errors_in_a_row.fetch_add(1, Relaxed) > STORM {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
