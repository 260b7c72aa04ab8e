//! Gives a key back what the player's sliders below its bus have taken away, so that they don't change the ducking.
//!
//! While those sliders are at 0 dB these nodes carry silence, and the key is the bus's own sound to the bit.

use std::collections::BTreeMap;

use super::buses::layer_of;
use super::{Lowered, Recipe};
use crate::gains::Gains;
use crate::tree::Children;
use crate::{Bus, Layer};

impl Lowered {
    /// Returns the node that has what is missing ahead of the bus's gain, if the bus has children.
    pub(super) fn add_missing_sound(
        &mut self,
        top: &Bus,
        gains: &Gains<'_>,
        children: &Children<'_>,
        pre_faders: &BTreeMap<&str, String>,
    ) -> Option<String> {
        // Children come ahead of their parents.
        for name in children.subtree(&top.name).into_iter().skip(1).rev() {
            let bus = &gains.mixer.buses[name].bus;
            let missing_above = format!("bus/{}/key/missing", bus.parent_name()?);
            self.add(missing_above.clone(), Recipe::BuiltIn("sum"), &[]);

            let (unslid, lost) = self.add_slider_gains(bus, gains);
            let own = (pre_faders[&**name].clone(), lost, "own");
            let below = self.add_missing_effects(bus, gains).map(|missing| (missing, unslid, "below"));
            for (sound, gain, part) in [own].into_iter().chain(below) {
                let node = format!("bus/{name}/key/{part}");
                self.add(node.clone(), Recipe::BuiltIn("gain"), &[]);
                self.connect(sound, &node);
                self.connect(gain, format!("{node}:scale"));
                self.connect(node, &missing_above);
            }
        }
        self.add_missing_effects(top, gains)
    }

    /// Returns the nodes of a bus's gain without its slider, and of what the slider takes off that.
    fn add_slider_gains(&mut self, bus: &Bus, gains: &Gains<'_>) -> (String, String) {
        let (unslid, lost) = (format!("bus/{}/key/unslid", bus.name), format!("bus/{}/key/lost", bus.name));
        self.add_layer(unslid.clone(), Layer::User, gains.transfer_without_slider(bus));
        self.connect(layer_of(&bus.name, Layer::Loading), &unslid);
        self.add(lost.clone(), Recipe::BuiltIn("difference"), &[]);
        self.connect(&unslid, &lost);
        self.connect(layer_of(&bus.name, Layer::User), format!("{lost}:less"));
        (unslid, lost)
    }

    /// Leads what is missing at a bus's input through copies of its effects, and returns the last node.
    fn add_missing_effects(&mut self, bus: &Bus, gains: &Gains<'_>) -> Option<String> {
        let mut last = Some(format!("bus/{}/key/missing", bus.name)).filter(|node| self.owns(node))?;
        // A program's own node may do more than shape sound, so it is not made twice.
        for (index, effect) in bus.effects.iter().filter(|effect| effect.is_built_in()).enumerate() {
            let node = format!("bus/{}/key/effect/{}", bus.name, index + 1);
            self.add(node.clone(), Recipe::Effect(effect.clone()), &[]).flushes = gains.mixer.buses[&bus.name].flushes;
            self.connect(std::mem::replace(&mut last, node.clone()), node);
        }
        Some(last)
    }
}
