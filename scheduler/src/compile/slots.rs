//! Hands out places in a render-side arena.

/// A freed slot can be reused at once, because the renderer sees the removal first.
#[derive(Default)]
pub(super) struct Slots {
    free: Vec<u32>,
    used: u32,
    capacity: usize,
}

impl Slots {
    pub fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.used += 1;
            self.used - 1
        })
    }

    pub fn release(&mut self, slots: &[u32]) {
        self.free.extend(slots);
    }

    /// The arena's new capacity, if it needs one.
    pub fn outgrown(&mut self) -> Option<usize> {
        (self.used as usize > self.capacity).then(|| {
            self.capacity = (self.used as usize).next_power_of_two().max(32);
            self.capacity
        })
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }
}
