//! The nodes of positional sound.
//!
//! A bed is decoded into its own bus, so the bus's inserts, taps and gain all hear it. The feeds to the listener's room form a
//! mono copy of the bus tree, with the same filters and gains. The feeds to the paths form another, which has a channel for
//! each line of echoes and for each room next door.

use tonegraph_graph::voice::{ECHO_LINES, InputRules, NEIGHBOUR_ROOMS};
use tonegraph_nodes::BedDecoder;

use super::buses::layer_of;
use super::{Lowered, MixerFeatures, NodeKind, gate_db};
use crate::gains::Gains;
use crate::{Bus, Effect, Layer, Name};

impl Lowered {
    /// The world's reverbs. There are enough for a zone, two neighbours and a tail.
    pub const ROOMS: [&str; 4] = ["world/room/1", "world/room/2", "world/room/3", "world/room/4"];

    /// For each room that is heard through its opening, the reverb and the opening.
    pub const NEIGHBOURS: [[&str; 2]; NEIGHBOUR_ROOMS] = [
        ["world/neighbour/1/room", "world/neighbour/1/opening"],
        ["world/neighbour/2/room", "world/neighbour/2/opening"],
        ["world/neighbour/3/room", "world/neighbour/3/opening"],
    ];

    /// The node of the early reflections.
    pub const REFLECTIONS: &str = "world/reflections";

    /// Returns the name whose [input](Self::input_of) it is.
    fn add_feed(&mut self, bus: &Bus, part: &str, layout: &'static str, gains: &Gains<'_>) -> Name {
        let name = Name::from(format!("{}/{part}", bus.name));
        self.add(
            Self::input_of(&name),
            NodeKind::Feed(layout),
            &[("voices_db", gate_db(gains.solo.silences_voices_of(bus)))],
        );
        name
    }

    pub(super) fn add_bed(&mut self, bus: &Bus, gains: &Gains<'_>) -> Name {
        let name = self.add_feed(bus, "bed", "16ch", gains);
        let decoder = format!("bus/{name}/out");
        self.add(decoder.clone(), NodeKind::BuiltIn(BedDecoder::KIND), &[]);
        self.connect(Self::input_of(&name), &decoder);
        self.connect(decoder, Self::input_of(&bus.name));
        name
    }

    /// Returns the feed to the listener's room, whose rules name the feed to the paths.
    pub(super) fn add_room_feeds(&mut self, bus: &Bus, features: &MixerFeatures, gains: &Gains<'_>) -> Name {
        let reverb = self.add_filtered_feed(bus, "reverb", "mono", gains);
        if bus.parent_name().is_none() {
            for room in Self::ROOMS {
                self.add_room(room, &Self::input_of(&reverb));
                self.connect(room, Self::input_of(&bus.name));
            }
        }
        if features.neighbours {
            let paths = self.add_filtered_feed(bus, "paths", "11ch", gains);
            if bus.parent_name().is_none() {
                self.add_paths(&Self::input_of(&paths), &Self::input_of(&bus.name), features.reflections);
            }
            self.rules.insert(reverb.clone(), InputRules { feed: Some(paths), ..InputRules::default() });
        }
        reverb
    }

    /// What the top bus's feed leads to comes back into that bus, and so passes its own filters anyway.
    fn add_filtered_feed(&mut self, bus: &Bus, part: &str, layout: &'static str, gains: &Gains<'_>) -> Name {
        let name = self.add_feed(bus, part, layout, gains);
        let Some(parent) = bus.parent_name() else { return name };
        let mut last = Self::input_of(&name);
        let mut taken: Vec<String> = Vec::new();
        for effect in &bus.effects {
            // A copy has its original's name, whatever lies between them.
            let own_name = Effect::free_name(effect.node_name(), |name| taken.iter().any(|other| other == name));
            if effect.is_filter() {
                let copy = format!("bus/{name}/effect/{own_name}");
                self.add(copy.clone(), NodeKind::Effect(effect.clone()), &[]).flushes =
                    gains.mixer.buses[&bus.name].flushes;
                self.connect(last, &copy);
                last = copy;
            }
            taken.push(own_name);
        }
        let output = format!("bus/{name}/out");
        self.add(output.clone(), NodeKind::BuiltIn("gain"), &[]);
        self.connect(last, &output);
        self.connect(layer_of(&bus.name, Layer::User), format!("{output}:scale"));
        self.connect(output, format!("bus/{parent}/{part}/in"));
        name
    }

    fn add_room(&mut self, room: &str, feed: &str) {
        self.add(room.into(), NodeKind::BuiltIn("room"), &[("send_db", f32::NEG_INFINITY)]);
        self.connect(feed, room);
    }

    fn add_paths(&mut self, feed: &str, output: &str, has_reflections: bool) {
        for (index, [room, opening]) in Self::NEIGHBOURS.into_iter().enumerate() {
            let channel = format!("world/neighbour/{}/feed", index + 1);
            self.add(channel.clone(), NodeKind::PathChannel(ECHO_LINES + index), &[]);
            self.connect(feed, &channel);
            self.add_room(room, &channel);
            self.add(opening.into(), NodeKind::BuiltIn("opening"), &[]);
            self.connect(room, opening);
            self.connect(opening, output);
        }
        if has_reflections {
            self.add(Self::REFLECTIONS.into(), NodeKind::BuiltIn("reflections"), &[]);
            self.connect(feed, Self::REFLECTIONS);
            self.connect(Self::REFLECTIONS, output);
        }
    }
}
