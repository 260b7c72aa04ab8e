//! A twin of the buses below a level key, which mixes them as if the player had left their sliders alone.
//!
//! The twin of `bus/NAME/PART` is `bus/NAME/key/PART`. A bus's own voices can't be tapped apart from its children, so its
//! twin takes its whole input, subtracts what the buses below sent, and adds what their twins send.
//!
//! While those sliders are at 0 dB the twins' effects are idle, and the key is the bus's own sound.

use std::collections::{BTreeMap, BTreeSet};

use super::buses::{layer_of, output_of, send_of};
use super::{Lowered, NodeKind, gate_db};
use crate::gains::Gains;
use crate::{Bus, DuckKey, Effect, Layer, Name};

/// The buses that have twins.
pub(super) struct Twins<'a> {
    /// Those that are below a trigger, and so have their sliders left out.
    below: BTreeSet<&'a Name>,
    /// Those that one of `below` feeds, and that are among them or a trigger.
    fed: BTreeSet<&'a str>,
    is_in_use: bool,
}

impl<'a> Twins<'a> {
    pub fn of(gains: &Gains<'a>) -> Self {
        let mixer = gains.mixer;
        let children = gains.mixer.children();
        let ducks = mixer.ducks().into_iter().filter(|duck| duck.key == DuckKey::Level);
        let triggers: BTreeSet<_> = ducks.map(|duck| &duck.trigger).collect();
        let below: BTreeSet<_> = triggers.iter().flat_map(|top| children.subtree(top).into_iter().skip(1)).collect();

        let mut fed = BTreeSet::new();
        for bus in below.iter().map(|name| &mixer.buses[*name].bus) {
            let targets = bus.sends.iter().map(|send| &send.to);
            fed.extend(targets.filter(|to| below.contains(to) || triggers.contains(to)).map(|to| &**to));
            fed.extend(bus.parent_name());
        }
        let is_in_use = below.iter().any(|bus| gains.preferences.volume_db(bus) != 0.0);
        Self { below, fed, is_in_use }
    }

    /// The node of a bus's whole gain.
    fn gain_of(&self, bus: &Name) -> String {
        let real = layer_of(bus, Layer::User);
        if self.below.contains(bus) { twin_of(&real) } else { real }
    }
}

fn twin_of(node: &str) -> String {
    Lowered::twins_of(node).next().unwrap_or_default()
}

impl Lowered {
    /// The parts of a bus that hold copies of its nodes: its twin, and its two feeds to the rooms.
    pub const TWIN_PARTS: [&str; 3] = ["key", "reverb", "paths"];

    /// The names that the copies of a bus's node have, if there are any. Their parameters must be kept the same.
    pub fn twins_of(node: &str) -> impl Iterator<Item = String> {
        let names = node.strip_prefix("bus/").and_then(|rest| rest.split_once('/'));
        names.into_iter().flat_map(|(bus, own)| Self::TWIN_PARTS.map(|part| format!("bus/{bus}/{part}/{own}")))
    }

    /// Returns the twins of the nodes ahead of the buses' gains.
    pub(super) fn add_twins<'a>(
        &mut self,
        twins: &Twins<'a>,
        gains: &Gains<'_>,
        pre_faders: &BTreeMap<&str, String>,
    ) -> BTreeMap<&'a str, String> {
        let bus = |name: &str| &gains.mixer.buses[name].bus;
        let sounds: BTreeMap<_, _> =
            twins.fed.iter().map(|&name| (name, self.add_twin_chain(bus(name), twins, gains))).collect();
        for &name in &twins.below {
            let sound = sounds.get(&**name).unwrap_or(&pre_faders[&**name]);
            self.add_twin_outputs(bus(name), sound, twins, gains);
        }
        sounds
    }

    /// Has `key` hear a bus's twin while that is in use, and otherwise the bus.
    pub(super) fn connect_either(&mut self, [real, twin]: [&str; 2], key: &str, twins: &Twins<'_>) {
        for (sound, part, is_heard) in [(real, "real", !twins.is_in_use), (twin, "twin", twins.is_in_use)] {
            let gate = format!("{key}/{part}");
            self.add(gate.clone(), NodeKind::BuiltIn("gain"), &[("gain_db", gate_db(!is_heard))]);
            self.connect(sound, &gate);
            self.connect(gate, key);
        }
    }

    fn add_twin_chain(&mut self, bus: &Bus, twins: &Twins<'_>, gains: &Gains<'_>) -> String {
        let input = twin_of(&Self::input_of(&bus.name));
        let less = format!("bus/{}/key/less", bus.name);
        self.add(input.clone(), NodeKind::BuiltIn("gain"), &[("gain_db", gate_db(!twins.is_in_use))]);
        self.add(less.clone(), NodeKind::BuiltIn("invert"), &[]);
        self.connect(Self::input_of(&bus.name), &input);
        self.connect(less, &input);
        let effects: Vec<Effect> = bus.effects.iter().filter(|effect| effect.can_run_twice()).cloned().collect();
        self.add_effects(input, &format!("bus/{}/key/effect", bus.name), &effects, gains.mixer.buses[&bus.name].flushes)
    }

    fn add_twin_outputs(&mut self, bus: &Bus, sound: &str, twins: &Twins<'_>, gains: &Gains<'_>) {
        let output = twin_of(&output_of(&bus.name));
        let gain = twins.gain_of(&bus.name);
        self.add_layer(gain.clone(), Layer::User, gains.transfer_without_slider(bus));
        self.connect(layer_of(&bus.name, Layer::Loading), &gain);
        self.add(output.clone(), NodeKind::BuiltIn("gain"), &[]);
        self.connect(sound, &output);
        self.connect(gain, format!("{output}:scale"));
        if let Some(parent) = bus.parent_name() {
            self.put_twin_in_place_of(&output_of(&bus.name), parent);
        }

        for send in bus.sends.iter().filter(|send| twins.fed.contains(&*send.to)) {
            let real = send_of(&bus.name, &send.to);
            let source = if send.pre_fader { sound } else { &output };
            self.add_send(twin_of(&real), (bus, send), source, gains, |above| twins.gain_of(above));
            self.put_twin_in_place_of(&real, &send.to);
        }
    }

    fn put_twin_in_place_of(&mut self, node: &str, bus: &str) {
        self.connect(node, format!("bus/{bus}/key/less"));
        self.connect(twin_of(node), twin_of(&Self::input_of(bus)));
    }
}
