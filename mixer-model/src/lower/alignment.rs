//! Keeps a send in time with the dry sound. Two copies that rejoin a few milliseconds apart would cancel at some pitches.
//!
//! Only the ways between a send and the bus where it rejoins are aligned, so that other buses wait for nothing.

use std::collections::BTreeSet;

use super::buses::{output_of, send_of};
use super::{Lowered, NodeKind};
use crate::{Bus, Effect, Mixer};

impl Lowered {
    /// Leads those ways through a node `bus/NAME/align` ahead of each bus's input.
    pub(super) fn align_sends(&mut self, mixer: &Mixer) {
        if !mixer.buses().flat_map(|bus| &bus.effects).any(Effect::may_have_latency) {
            return;
        }
        let ways = Branches::of(mixer);
        for bus in mixer.buses() {
            let sends = bus.sends.iter().map(|send| (send_of(&bus.name, &send.to), &*send.to));
            let dry = bus.parent_name().map(|parent| (output_of(&bus.name), parent));
            for (from, to) in sends.chain(dry) {
                if ways.edges.contains(&from) || ways.buses.contains(to) {
                    self.align(from, to);
                }
            }
        }
    }

    fn align(&mut self, from: String, bus: &str) {
        let node = format!("bus/{bus}/align");
        self.add(node.clone(), NodeKind::Align, &[]);
        self.edges.remove(&(from.clone(), Self::input_of(bus)));
        self.connect(from, &node);
        self.connect(node, Self::input_of(bus));
    }
}

/// What the two copies of each sent sound pass through while they are apart.
#[derive(Default)]
struct Branches<'a> {
    /// The nodes that carry one into a bus.
    edges: BTreeSet<String>,
    /// All that enters these is aligned, so that one latency holds for all that leaves.
    buses: BTreeSet<&'a str>,
}

impl<'a> Branches<'a> {
    fn of(mixer: &'a Mixer) -> Self {
        let mut ways = Self::default();
        for bus in mixer.buses() {
            for send in &bus.sends {
                ways.edges.insert(send_of(&bus.name, &send.to));
                let dry = apart_from(mixer, &bus.name, &send.to);
                let wet = apart_from(mixer, &send.to, &bus.name);
                for passed in dry.chain(wet) {
                    ways.edges.insert(output_of(&passed.name));
                    if passed.name != bus.name {
                        ways.buses.insert(&passed.name);
                    }
                }
            }
        }
        ways
    }
}

/// A bus and those above it, up to the first that is also above `other`.
fn apart_from<'a>(mixer: &'a Mixer, bus: &str, other: &'a str) -> impl Iterator<Item = &'a Bus> {
    mixer.lineage(bus).take_while(move |above| mixer.lineage(other).all(|shared| shared.name != above.name))
}
