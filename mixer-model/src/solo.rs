//! What soloing leaves audible.

use std::collections::BTreeSet;

use crate::{Bus, Mixer};

pub(crate) struct Solo<'a> {
    mixer: &'a Mixer,
    /// The buses on the way from the soloed ones to the output. It is empty if none is soloed.
    carriers: BTreeSet<&'a str>,
}

impl<'a> Solo<'a> {
    /// As if no bus were soloed.
    pub fn none(mixer: &'a Mixer) -> Self {
        Self { mixer, carriers: BTreeSet::new() }
    }

    pub fn of(mixer: &'a Mixer) -> Self {
        let mut carriers = BTreeSet::new();
        let is_any = mixer.buses().any(|bus| bus.solo);
        let mut open: Vec<&Bus> = mixer.buses().filter(|bus| is_any && is_soloed(mixer, bus)).collect();
        while let Some(bus) = open.pop() {
            if carriers.insert(&*bus.name) {
                let fed = bus.parent_name().into_iter().chain(bus.sends.iter().map(|send| &*send.to));
                open.extend(fed.filter_map(|name| mixer.bus(name).ok()));
            }
        }
        Self { mixer, carriers }
    }

    pub fn silences(&self, bus: &Bus) -> bool {
        !self.carriers.is_empty() && !self.carriers.contains(&*bus.name)
    }

    /// Whether it only carries the soloed buses, so that its own voices must not be heard.
    pub fn silences_voices_of(&self, bus: &Bus) -> bool {
        self.carriers.contains(&*bus.name) && !is_soloed(self.mixer, bus)
    }
}

fn is_soloed(mixer: &Mixer, bus: &Bus) -> bool {
    mixer.lineage(&bus.name).any(|bus| bus.solo)
}
