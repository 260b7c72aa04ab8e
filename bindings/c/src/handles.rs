//! The tables behind handles.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use crate::result::{Failure, TgResult};

/// No id is used twice, even in another table, so a stale or a mistaken one is never taken for a good one.
pub(crate) fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A call holds what it has looked up, so another thread can free the handle meanwhile.
pub(crate) struct Table<T> {
    name: &'static str,
    objects: RwLock<BTreeMap<u64, Arc<T>>>,
}

impl<T> Table<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, objects: RwLock::new(BTreeMap::new()) }
    }

    pub fn insert(&self, id: u64, object: T) {
        self.objects.write().insert(id, Arc::new(object));
    }

    pub fn get(&self, id: u64) -> Result<Arc<T>, Failure> {
        self.objects.read().get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    pub fn remove(&self, id: u64) -> Result<Arc<T>, Failure> {
        self.objects.write().remove(&id).ok_or_else(|| self.missing(id))
    }

    fn missing(&self, id: u64) -> Failure {
        if id == 0 {
            return Failure::null(self.name);
        }
        Failure::new(TgResult::StaleHandle, format!("the {} has been freed, or was never made", self.name))
    }
}
