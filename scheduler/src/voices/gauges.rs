//! What the pool tells the control side about itself. None of it flows back into the sound.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};

use super::timeline::Clock;

/// A play's clock, for the control side to read.
#[derive(Debug, Default)]
pub(crate) struct ClockGauge {
    /// It is odd while the renderer writes, and 0 until it has.
    version: AtomicU64,
    position: AtomicU64,
    frame: AtomicU64,
    rate: AtomicU64,
    level: AtomicU32,
    /// The report that follows a mark orders these two.
    marked_position: AtomicU64,
    marked_state: AtomicU32,
}

/// Where a play was when all were marked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// Its place on its timeline.
    pub position: f64,
    /// Otherwise it was waiting.
    pub has_started: bool,
}

impl ClockGauge {
    pub(super) fn write(&self, clock: Clock) {
        let version = self.version.load(Ordering::Relaxed);
        self.version.store(version + 1, Ordering::Relaxed);
        fence(Ordering::Release);
        self.position.store(clock.position.to_bits(), Ordering::Relaxed);
        self.frame.store(clock.frame, Ordering::Relaxed);
        self.rate.store(clock.rate.to_bits(), Ordering::Relaxed);
        self.version.store(version + 2, Ordering::Release);
    }

    /// Readies it for another play. The renderer must be done with it.
    pub fn reset(&self) {
        self.version.store(0, Ordering::Relaxed);
        self.write_level(0.0);
        self.write_mark(None);
    }

    pub(super) fn write_level(&self, level: f32) {
        self.level.store(level.to_bits(), Ordering::Relaxed);
    }

    pub fn level(&self) -> f32 {
        f32::from_bits(self.level.load(Ordering::Relaxed))
    }

    pub(super) fn write_mark(&self, mark: Option<Mark>) {
        self.marked_position.store(mark.map_or(0, |mark| mark.position.to_bits()), Ordering::Relaxed);
        self.marked_state.store(mark.map_or(0, |mark| 1 + u32::from(mark.has_started)), Ordering::Relaxed);
    }

    pub fn mark(&self) -> Option<Mark> {
        let state = self.marked_state.load(Ordering::Relaxed);
        let position = f64::from_bits(self.marked_position.load(Ordering::Relaxed));
        (state > 0).then_some(Mark { position, has_started: state > 1 })
    }

    /// The play's clock, once it has started.
    pub fn read(&self) -> Option<Clock> {
        loop {
            let version = self.version.load(Ordering::Acquire);
            let clock = Clock {
                position: f64::from_bits(self.position.load(Ordering::Relaxed)),
                frame: self.frame.load(Ordering::Relaxed),
                rate: f64::from_bits(self.rate.load(Ordering::Relaxed)),
            };
            fence(Ordering::Acquire);
            if version.is_multiple_of(2) && version == self.version.load(Ordering::Relaxed) {
                return (version > 0).then_some(clock);
            }
            std::hint::spin_loop();
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Gauges {
    pub in_use: AtomicUsize,
    pub peak: AtomicUsize,
    pub misses: AtomicUsize,
    pub steals: AtomicUsize,
    pub underruns: AtomicUsize,
    pub is_profiling: AtomicBool,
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
