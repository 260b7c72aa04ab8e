//! The ways from each bus's voices to the buses that sounds send to.
//!
//! A play can be on any bus and never recompiles, so each target has a copy of the bus tree, with the same gains. The copy
//! joins the target where the tree reaches a bus that is above the target too.

use tonegraph_graph::voice::InputRules;

use super::buses::layer_of;
use super::{Lowered, NodeKind, gate_db};
use crate::gains::Gains;
use crate::{Bus, Layer, Name};

fn feed_of(bus: &str, target: &str) -> Name {
    format!("{bus}/to/{target}/feed").into()
}

impl Lowered {
    /// Gives a bus a feed for each target, and returns the first. The rules of each name the next.
    pub(super) fn add_send_feeds(&mut self, bus: &Bus, targets: &[Name], gains: &Gains<'_>) -> Option<Name> {
        let mut next = None;
        for target in targets.iter().rev() {
            let feed = feed_of(&bus.name, target);
            self.add_send_feed(&feed, bus, target, gains);
            self.rules.insert(feed.clone(), InputRules { feed: next, ..InputRules::default() });
            next = Some(feed);
        }
        next
    }

    fn add_send_feed(&mut self, feed: &Name, bus: &Bus, target: &Name, gains: &Gains<'_>) {
        let mixer = gains.mixer;
        let input = Self::input_of(feed);
        let has_target = mixer.has_bus(target);
        let is_shut = !has_target || gains.solo.silences_voices_of(bus);
        self.add(input.clone(), NodeKind::BuiltIn("voice_input"), &[("voices_db", gate_db(is_shut))]);

        let is_above_target = mixer.lineage(target).any(|above| above.name == bus.name);
        let Some(parent) = bus.parent_name().filter(|_| !is_above_target) else {
            // The feeds to a bus that has been removed stay, since later ones are found by their place.
            return self.connect(input, Self::input_of(if has_target { target } else { &bus.name }));
        };
        let output = format!("bus/{feed}/out");
        self.add(output.clone(), NodeKind::BuiltIn("gain"), &[]);
        self.connect(input, &output);
        self.connect(layer_of(&bus.name, Layer::User), format!("{output}:scale"));
        self.connect(output, Self::input_of(&feed_of(parent, target)));
    }
}
