//! Frees what the render side lets go of, even if the renderer outlives its controller.

use std::sync::{Mutex, PoisonError};

use basedrop::{Collector, Handle};

/// Collectors whose renderers were still alive when their controllers were dropped.
static ORPHANS: Mutex<Vec<Collector>> = Mutex::new(Vec::new());

pub(crate) struct Garbage {
    /// Both are `None` only while it is dropped.
    collector: Option<Collector>,
    handle: Option<Handle>,
}

impl Garbage {
    pub fn new() -> Self {
        sweep(None);
        let collector = Collector::new();
        Self { handle: Some(collector.handle()), collector: Some(collector) }
    }

    pub fn handle(&self) -> &Handle {
        self.handle.as_ref().expect("the handle lives until the drop")
    }

    pub fn collect(&mut self) {
        self.collector.iter_mut().for_each(Collector::collect);
    }
}

impl Drop for Garbage {
    fn drop(&mut self) {
        self.handle = None;
        sweep(self.collector.take());
    }
}

fn sweep(newcomer: Option<Collector>) {
    let orphans = || ORPHANS.lock().unwrap_or_else(PoisonError::into_inner);
    // Users' nodes are dropped here, so the lock is not held meanwhile.
    let waiting = std::mem::take(&mut *orphans());
    let survives = |mut collector: Collector| {
        collector.collect();
        collector.try_cleanup().err()
    };
    let survivors: Vec<Collector> = waiting.into_iter().chain(newcomer).filter_map(survives).collect();
    orphans().extend(survivors);
}
