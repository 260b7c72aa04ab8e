//! The threads that an engine starts, and a game's say in them.

use std::fmt;
use std::sync::Arc;
use std::thread::JoinHandle;

/// What one of an engine's threads is for. See [`Settings::on_thread_start`](crate::Settings::on_thread_start).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThreadRole {
    /// Ticks the world, answers the music, and frees what the renderer is done with.
    Worker,
    /// Runs a scene's script.
    Script,
    /// Decodes clips.
    Loader,
    /// Keeps streams fed.
    Streams,
    /// Writes a capture.
    Capture,
    /// Watches the sound card.
    Supervisor,
    /// Opens the sound card, and holds it.
    Device,
    /// Renders. It is the sound system's own thread, so it keeps its name, and is reported on its first callback.
    Audio,
    /// Serves the inspector's page.
    Inspector,
}

impl ThreadRole {
    fn default_name(self) -> String {
        format!("tonegraph {self:?}").to_lowercase()
    }
}

type Hook<T> = Option<Arc<dyn Fn(ThreadRole) -> T + Send + Sync>>;

/// Starts threads as a game wants them.
#[derive(Clone, Default)]
pub(crate) struct Threads {
    pub name: Hook<String>,
    pub on_start: Hook<()>,
}

impl Threads {
    /// Fails on a target that has no threads.
    pub fn spawn<T: Send + 'static>(
        &self,
        role: ThreadRole,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> std::io::Result<JoinHandle<T>> {
        let name = self.name.as_ref().map_or_else(|| role.default_name(), |name| name(role).replace('\0', ""));
        let threads = self.clone();
        std::thread::Builder::new().name(name).spawn(move || {
            threads.announce(role);
            work()
        })
    }

    /// Tells the game that this thread has started.
    pub fn announce(&self, role: ThreadRole) {
        if let Some(on_start) = &self.on_start {
            on_start(role);
        }
    }
}

/// Hooks change no sound, so settings that differ only in them are the same.
impl PartialEq for Threads {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Threads").finish_non_exhaustive()
    }
}
