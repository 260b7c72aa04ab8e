//! Frees what the render side lets go of, even if the renderer outlives its controller.

use basedrop::Handle;
use parking_lot::Mutex;

/// Collectors whose renderers were still alive when their controllers were dropped.
static ORPHANS: Mutex<Vec<basedrop::Collector>> = Mutex::new(Vec::new());

pub(crate) struct Collector {
    /// Both are `None` only while it is dropped.
    collector: Mutex<Option<basedrop::Collector>>,
    handle: Option<Handle>,
}

impl Collector {
    pub fn new() -> Self {
        sweep(None);
        let collector = basedrop::Collector::new();
        Self { handle: Some(collector.handle()), collector: Mutex::new(Some(collector)) }
    }

    pub fn handle(&self) -> &Handle {
        self.handle.as_ref().expect("the handle lives until the drop")
    }

    pub fn collect(&self) {
        if let Some(collector) = &mut *self.collector.lock() {
            collector.collect();
        }
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.handle = None;
        sweep(self.collector.get_mut().take());
    }
}

fn sweep(newcomer: Option<basedrop::Collector>) {
    // Users' nodes are dropped here, so the lock is not held meanwhile.
    let waiting = std::mem::take(&mut *ORPHANS.lock());
    let survives = |mut collector: basedrop::Collector| {
        collector.collect();
        collector.try_cleanup().err()
    };
    let survivors: Vec<_> = waiting.into_iter().chain(newcomer).filter_map(survives).collect();
    ORPHANS.lock().extend(survivors);
}
