//! What the pool tells the control side about itself. None of it flows back into the sound.

use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Debug, Default)]
pub(crate) struct Gauges {
    pub in_use: AtomicUsize,
    pub peak: AtomicUsize,
    pub misses: AtomicUsize,
    pub steals: AtomicUsize,
    pub underruns: AtomicUsize,
    pub is_profiling: std::sync::atomic::AtomicBool,
}

/// How the voice pool is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct PoolStats {
    /// How many voices can be rendered at once.
    pub capacity: usize,
    /// How many are.
    pub in_use: usize,
    /// How many more could be.
    pub free: usize,
    /// The most that ever were.
    pub peak: usize,
    /// How many found no room when they were due to start.
    pub misses: usize,
    /// How many had to give way.
    pub steals: usize,
    /// How often the pool has been made larger.
    pub growths: usize,
    /// How often a stream or a push source has run dry.
    pub underruns: usize,
}

impl Gauges {
    pub fn count(gauge: &AtomicUsize) {
        gauge.fetch_add(1, Ordering::Relaxed);
    }

    pub fn show_load(&self, load: usize) {
        self.in_use.store(load, Ordering::Relaxed);
        if load > self.peak.load(Ordering::Relaxed) {
            self.peak.store(load, Ordering::Relaxed);
        }
    }

    pub fn read(&self, capacity: usize, growths: usize) -> PoolStats {
        let [in_use, peak, misses, steals, underruns] =
            [&self.in_use, &self.peak, &self.misses, &self.steals, &self.underruns]
                .map(|gauge| gauge.load(Ordering::Relaxed));
        PoolStats { capacity, in_use, free: capacity.saturating_sub(in_use), peak, misses, steals, growths, underruns }
    }
}
