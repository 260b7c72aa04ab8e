//! Keeps the tails of one level from ringing through a loading screen into the next.

use std::collections::BTreeSet;

use crate::{Mixer, Name};

impl Mixer {
    pub(crate) fn leave_level(&mut self) {
        self.level_changes += 1;
        if self.is_loading {
            let lasting = self.buses_with_lasting_sound();
            self.flush_where(|_, bus| !lasting.contains(bus));
        }
    }

    /// What the loading screen has hidden must not come back with its bus.
    pub(crate) fn end_loading(&mut self) {
        self.flush_where(|mixer, bus| mixer.is_silenced_by_loading(bus));
        self.is_loading = false;
    }

    fn flush_where(&mut self, is_wanted: impl Fn(&Self, &Name) -> bool) {
        let wanted: BTreeSet<_> = self.buses.keys().filter(|bus| is_wanted(self, bus)).cloned().collect();
        for (_, strip) in self.buses.iter_mut().filter(|(bus, _)| wanted.contains(*bus)) {
            strip.flushes += 1;
        }
    }

    /// The persistent buses, and all that their sound reaches.
    fn buses_with_lasting_sound(&self) -> BTreeSet<Name> {
        let mut found = BTreeSet::new();
        let mut next: Vec<Name> = self.buses.keys().filter(|bus| self.is_persistent(bus)).cloned().collect();
        while let Some(name) = next.pop() {
            if let Some(strip) = self.buses.get(&name).filter(|_| found.insert(name.clone())) {
                next.extend(strip.bus.parent_name().map(Name::from));
                next.extend(strip.bus.sends.iter().map(|send| send.to.clone()));
            }
        }
        found
    }

    /// Whether a bus has been flushed since `earlier`.
    #[doc(hidden)]
    pub fn has_flushed(&self, bus: &str, earlier: &Self) -> bool {
        self.buses.get(bus).zip(earlier.buses.get(bus)).is_some_and(|(now, then)| now.flushes != then.flushes)
    }

    /// The buses that have been.
    #[doc(hidden)]
    pub fn flushed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Name> {
        let is_flushed = |bus: &Name, flushes: u64| flushes > 0 && self.has_flushed(bus, earlier);
        self.buses.iter().filter(move |(bus, strip)| is_flushed(bus, strip.flushes)).map(|(bus, _)| bus)
    }

    /// Whether a loading screen is on, and silences a bus or one above it.
    #[doc(hidden)]
    pub fn is_silenced_by_loading(&self, bus: &str) -> bool {
        self.is_loading && self.lineage(bus).any(|bus| bus.loading_entry().db() == f32::NEG_INFINITY)
    }
}
