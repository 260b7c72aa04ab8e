//! Keeps a panic in a user's or a library's code from ending the thread that runs it.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs calls until one panics, and none after that.
#[derive(Debug, Default)]
pub struct Guard {
    has_panicked: bool,
    has_news: bool,
}

impl Guard {
    /// Gives `None` if this call or an earlier one has panicked.
    #[inline(always)]
    pub fn run<T>(&mut self, call: impl FnOnce() -> T) -> Option<T> {
        if self.has_panicked {
            return None;
        }
        catch_unwind(AssertUnwindSafe(call)).inspect_err(|_| (self.has_panicked, self.has_news) = (true, true)).ok()
    }

    /// Is true once, after the panic.
    #[inline(always)]
    pub fn take_news(&mut self) -> bool {
        self.has_news && std::mem::take(&mut self.has_news)
    }
}
