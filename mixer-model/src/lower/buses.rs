//! A bus's nodes. Its `in` and `out` make `bus/NAME` work in an edge as a sub-graph does.
//!
//! ```text
//! in -> effect/… -> out -> the parent's in
//!                    ^ scale
//! layer/base -> level -> duck -> loading -> user
//! ```
//!
//! The layers work at control rate on one gain. Five audio gains in series could never override a lower layer's zero.

use tonegraph_graph::Graph;

use super::{Lowered, NodeKind, gate_db};
use crate::Name;
use crate::gains::Gains;
use crate::layer::Transfer;
use crate::{Bus, BusSend, Layer};
use crate::{Mixer, Preferences};

pub(super) fn layer_of(bus: &str, layer: Layer) -> String {
    format!("bus/{bus}/layer/{}", layer.name())
}

pub(super) fn output_of(bus: &str) -> String {
    format!("bus/{bus}/out")
}

pub(super) fn send_of(bus: &str, target: &str) -> String {
    format!("bus/{bus}/send/{target}")
}

fn layer_values(transfer: Transfer) -> [(&'static str, f32); 2] {
    [("scale_db", transfer.scale_db), ("override_db", transfer.override_db)]
}

impl Lowered {
    /// Returns the node ahead of the bus's gain.
    pub(super) fn add_bus(&mut self, bus: &Bus, gains: &Gains<'_>) -> String {
        let name = &bus.name;
        let input = Self::input_of(&bus.name);
        let output = output_of(&bus.name);
        self.add(
            input.clone(),
            NodeKind::BuiltIn("voice_input"),
            &[("voices_db", gate_db(gains.solo.silences_voices_of(bus)))],
        );
        let pre_fader =
            self.add_effects(input, &format!("bus/{name}/effect"), &bus.effects, gains.mixer.buses[name].flushes);
        self.add(output.clone(), NodeKind::BuiltIn("gain"), &[]);
        self.connect(&pre_fader, &output);
        self.connect(&output, bus.parent_name().map_or(Graph::OUT.into(), Self::input_of));

        for (index, layer) in Layer::ALL.into_iter().enumerate() {
            self.add_layer(layer_of(name, layer), layer, gains.transfer(bus, layer));
            let next =
                Layer::ALL.get(index + 1).map_or_else(|| format!("{output}:scale"), |&next| layer_of(name, next));
            self.connect(layer_of(name, layer), next);
        }
        if bus.meter {
            self.add(format!("bus/{name}/meter"), NodeKind::BuiltIn("meter"), &[]);
            self.connect(&output, format!("bus/{name}/meter"));
        }
        for send in &bus.sends {
            let node = send_of(name, &send.to);
            let source = if send.pre_fader { &pre_fader } else { &output };
            self.add_send(node.clone(), (bus, send), source, gains, |above| layer_of(above, Layer::User));
            self.connect(node, Self::input_of(&send.to));
        }
        pre_fader
    }

    /// Follows [`Mixer::drive`], and returns the node of the bus's level layer with those of its values that have changed.
    pub fn follow_drive(
        &mut self,
        bus: &str,
        mixer: &Mixer,
        preferences: &Preferences,
    ) -> (String, Vec<(&'static str, f32)>) {
        let node = layer_of(bus, Layer::Level);
        let Some((part, strip)) = self.parts.get_mut(&node).zip(mixer.buses.get(bus)) else {
            return (node, Vec::new());
        };
        let values = layer_values(Gains::without_solo(mixer, preferences).transfer(&strip.bus, Layer::Level));
        let changed = values.into_iter().filter(|value| !part.values.contains(value)).collect();
        part.values = values.into();
        (node, changed)
    }

    pub(super) fn add_layer(&mut self, node: String, layer: Layer, transfer: Transfer) {
        self.add(node, NodeKind::BuiltIn("layer"), &layer_values(transfer)).layer = Some(layer);
    }

    /// `gain_of` gives the node of a bus's whole gain.
    pub(super) fn add_send(
        &mut self,
        node: String,
        (bus, send): (&Bus, &BusSend),
        source: &str,
        gains: &Gains<'_>,
        gain_of: impl Fn(&Name) -> String,
    ) {
        let is_shut = send.pre_fader && (gains.is_muted(bus) || gains.solo.silences(bus));
        self.add(node.clone(), NodeKind::BuiltIn("gain"), &[("gain_db", send.gain_db.0 + gate_db(is_shut))]);
        self.connect(source, &node);
        let is_shared = |above: &Bus| gains.mixer.lineage(&send.to).any(|shared| shared.name == above.name);
        let mut product = None;
        for above in gains.mixer.lineage(&bus.name).skip(1).take_while(|above| !is_shared(above)) {
            let mut gain = gain_of(&above.name);
            if let Some(so_far) = product {
                let step = format!("{node}/via/{}", above.name);
                self.add(step.clone(), NodeKind::BuiltIn("layer"), &[]);
                self.connect(so_far, &step);
                self.connect(gain, format!("{step}:by"));
                gain = step;
            }
            product = Some(gain);
        }
        if let Some(product) = product {
            self.connect(product, format!("{node}:scale"));
        }
    }
}
