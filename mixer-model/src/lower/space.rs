//! The nodes of positional sound.
//!
//! A bed is decoded into its own bus, so the bus's inserts, taps and gain all hear it. The feeds to the reverb form a
//! mono copy of the bus tree, with the same gains.

use tonegraph_nodes::BedDecoder;

use super::buses::layer_of;
use super::{Lowered, NodeKind, gate_db};
use crate::gains::Gains;
use crate::{Bus, Layer, Name};

impl Lowered {
    /// The world's reverbs. There are enough for a zone, two neighbours and a tail.
    pub const ROOMS: [&str; 4] = ["world/room/1", "world/room/2", "world/room/3", "world/room/4"];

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

    pub(super) fn add_reverb_feed(&mut self, bus: &Bus, gains: &Gains<'_>) -> Name {
        let name = self.add_feed(bus, "reverb", "mono", gains);
        let input = Self::input_of(&name);
        let output = format!("bus/{name}/out");
        let Some(parent) = bus.parent_name() else {
            for room in Self::ROOMS {
                self.add(room.into(), NodeKind::BuiltIn("room"), &[("send_db", f32::NEG_INFINITY)]);
                self.connect(&input, room);
                self.connect(room, Self::input_of(&bus.name));
            }
            return name;
        };
        self.add(output.clone(), NodeKind::BuiltIn("gain"), &[]);
        self.connect(input, &output);
        self.connect(layer_of(&bus.name, Layer::User), format!("{output}:scale"));
        self.connect(output, format!("bus/{parent}/reverb/in"));
        name
    }
}
