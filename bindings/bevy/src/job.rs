//! Slow work, kept off the game's frames.

use bevy_tasks::futures::check_ready;
use bevy_tasks::{AsyncComputeTaskPool, Task};

use crate::Audio;

pub(crate) enum Job<T> {
    Running(Task<T>),
    Done(Option<T>),
}

impl<T: Send + 'static> Job<T> {
    /// An offline engine has it done at once, so that its render does not depend on the speed of a thread.
    pub fn start(audio: &Audio, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if audio.is_offline() {
            Self::Done(Some(work()))
        } else {
            Self::Running(AsyncComputeTaskPool::get().spawn(async move { work() }))
        }
    }

    /// Gives the outcome if there is one. The job must then be dropped.
    pub fn poll(&mut self) -> Option<T> {
        match self {
            Self::Running(task) => check_ready(task),
            Self::Done(outcome) => outcome.take(),
        }
    }
}
