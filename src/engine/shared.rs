//! The locks round an engine's state.
//!
//! Every call takes the lock on the [`Core`], so that one is held only for short changes of state. Whatever decodes,
//! compiles or frees lets go of it meanwhile. The other locks are held for long, and are never waited for under it.

use std::ops::{Deref, DerefMut};

use parking_lot::{Mutex, MutexGuard};
use tonegraph_scheduler::Editor;

use super::Core;

pub(crate) struct Shared {
    core: Mutex<Core>,
    /// Whoever holds it is the only one to change the graph's shape.
    pub(super) editor: Mutex<Editor>,
    /// Whoever holds it is the only one to change the scenes and the kinds of node. It is taken before all others.
    pub scene_turn: Mutex<()>,
    /// Whoever holds it runs the script. It is taken before `editor`.
    pub(super) script_turn: Mutex<()>,
    /// Whoever holds it is the only one to change the preferences. It is taken between those two.
    pub(super) preferences_turn: Mutex<()>,
}

impl Shared {
    pub fn new(core: Core, editor: Editor) -> Self {
        Self {
            core: Mutex::new(core),
            editor: Mutex::new(editor),
            scene_turn: Mutex::new(()),
            script_turn: Mutex::new(()),
            preferences_turn: Mutex::new(()),
        }
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked { shared: self, core: self.core.lock(), denies_files: false }
    }
}

/// The core, locked for one call. The call's commands are sent when this is dropped, as it is by a panic too.
pub(crate) struct Locked<'a> {
    pub(super) shared: &'a Shared,
    core: MutexGuard<'a, Core>,
    /// The call comes from the inspector's page.
    pub denies_files: bool,
}

impl<'a> Locked<'a> {
    /// Does slow work while other threads make their calls.
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let held_frame = self.send_commands();
        let result = MutexGuard::unlocked_fair(&mut self.core, work);
        self.controller().hold(held_frame);
        result
    }

    /// Lets any thread that is waiting go first, between the steps of a long job.
    pub fn give_way(&mut self) {
        let held_frame = self.send_commands();
        MutexGuard::bump(&mut self.core);
        self.controller().hold(held_frame);
    }

    /// Frees something without the lock.
    pub fn discard<T>(&mut self, garbage: T) {
        self.unlocked(|| drop(garbage));
    }

    /// It is `None` while a scene is being loaded.
    #[cfg(feature = "inspector")]
    pub fn try_scene_turn(&self) -> Option<MutexGuard<'a, ()>> {
        self.shared.scene_turn.try_lock()
    }

    /// Takes one of the long locks.
    pub(super) fn wait_for<T>(&mut self, lock: &'a Mutex<T>) -> MutexGuard<'a, T> {
        lock.try_lock().unwrap_or_else(|| self.unlocked(|| lock.lock()))
    }

    /// Sends the commands so far, and leaves none held for the next call. Returns the frame that a script's commands were being held for.
    fn send_commands(&mut self) -> Option<u64> {
        self.director.announce_clips();
        let held_frame = self.controller().held_frame();
        self.controller().hold(None);
        self.flush();
        held_frame
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.send_commands();
    }
}

impl Deref for Locked<'_> {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.core
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Core {
        &mut self.core
    }
}
