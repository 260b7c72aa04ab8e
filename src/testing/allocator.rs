//! Counts one thread's use of the heap.
#![expect(unsafe_code, reason = "an allocator can't be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<u64> = const { Cell::new(0) };
}

/// The global allocator that [`check_node`](super::check_node) needs. It wraps any other, and only counts.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: tonegraph::testing::WatchedAllocator = tonegraph::testing::WatchedAllocator(std::alloc::System);
/// ```
#[derive(Debug)]
pub struct WatchedAllocator<A = System>(pub A);

// SAFETY: Each call goes to the inner allocator unchanged, and counting uses no heap.
unsafe impl<A: GlobalAlloc> GlobalAlloc for WatchedAllocator<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: The caller keeps the same contract.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: As above.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count();
        // SAFETY: As above.
        unsafe { self.0.realloc(memory, layout, size) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count();
        // SAFETY: As above.
        unsafe { self.0.dealloc(memory, layout) }
    }
}

fn count() {
    CALLS.set(CALLS.get().wrapping_add(1));
}

/// What `work` returns, and whether it allocated or freed.
pub(super) fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let before = CALLS.get();
    let result = work();
    (result, CALLS.get() != before)
}
