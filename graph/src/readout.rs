//! Carries a node's own values from the render thread to whoever asks.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

/// A reader that is overtaken this often takes what it has, since it must not wait for a renderer that was preempted.
const TRIES: usize = 64;

/// The latest values of one node. The writer never waits, and a reader gets those of one block.
#[derive(Debug)]
pub struct Readout {
    /// It is odd while the renderer writes.
    version: AtomicU64,
    values: Box<[AtomicU32]>,
}

impl Readout {
    /// The most values that a node can publish.
    pub const MAX_VALUES: usize = 65_536;

    /// One that holds this many zeros.
    pub fn new(values: usize) -> Self {
        Self { version: AtomicU64::new(0), values: std::iter::repeat_with(AtomicU32::default).take(values).collect() }
    }

    pub(crate) fn write(&self, values: &[f32]) {
        let version = self.version.load(Ordering::Relaxed);
        self.version.store(version + 1, Ordering::Relaxed);
        fence(Ordering::Release);
        for (stored, value) in self.values.iter().zip(values) {
            stored.store(value.to_bits(), Ordering::Relaxed);
        }
        self.version.store(version + 2, Ordering::Release);
    }

    /// The values as last written.
    pub fn read(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.values.len()];
        for _ in 0..TRIES {
            let version = self.version.load(Ordering::Acquire);
            for (value, stored) in values.iter_mut().zip(&self.values) {
                *value = f32::from_bits(stored.load(Ordering::Relaxed));
            }
            fence(Ordering::Acquire);
            if version.is_multiple_of(2) && version == self.version.load(Ordering::Relaxed) {
                break;
            }
        }
        values
    }
}
