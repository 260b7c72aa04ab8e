//! Turns a mixer into nodes and edges, and works out how to get from one such graph to the next.

mod alignment;
mod buses;
mod ducks;
mod output;
mod reshape;
mod sound_sends;
mod space;
mod twins;

use std::collections::{BTreeMap, BTreeSet};

use tonegraph_graph::voice::{InputRules, SpeedRamp, VoiceLimit};

use crate::gains::Gains;
use crate::{Effect, Layer, Mixer, Name, Preferences};

#[derive(Clone, Debug, PartialEq)]
enum NodeKind {
    BuiltIn(&'static str),
    ControlFeedback,
    MonoMix,
    /// A sum that delays its earlier inputs.
    Align,
    /// A voice input of this layout.
    Feed(&'static str),
    /// One channel of the paths' feed.
    PathChannel(usize),
    Effect(Effect),
}

#[derive(Clone, Debug)]
struct LoweredNode {
    recipe: NodeKind,
    values: Vec<(&'static str, f32)>,
    /// The layer whose fade its values follow.
    layer: Option<Layer>,
    flushes: u64,
}

/// What an engine adds to any mixer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MixerFeatures {
    /// A limiter at the end of the output chain, and the window that the `hdr` chain has by default.
    pub limiter: bool,
    /// An ambisonic bed on each bus.
    pub bed: bool,
    /// The world's rooms, and each bus's feed to them.
    pub reverb: bool,
    /// With those, the rooms that are heard through their openings.
    pub neighbours: bool,
    /// With those, early reflections.
    pub reflections: bool,
    /// The buses that sounds send to. A send goes by its target's place among these.
    pub send_targets: Vec<Name>,
}

/// A parameter that must move.
#[derive(Clone, Copy, Debug)]
pub struct ParamChange<'a> {
    /// The node.
    pub node: &'a str,
    /// Its parameter.
    pub key: &'a str,
    /// The goal. `None` gives a parameter back, when no snapshot sets it any more.
    pub value: Option<f32>,
    /// The layer whose fade it follows.
    pub layer: Option<Layer>,
    /// Whether it is a snapshot's, and so only borrowed.
    pub is_borrowed: bool,
    /// Its node has just been added, so what a snapshot took from an earlier one of that name is void.
    pub is_new_node: bool,
}

/// A mixer's nodes, edges and parameters, as data.
#[derive(Clone, Debug, Default)]
pub struct Lowered {
    parts: BTreeMap<String, LoweredNode>,
    edges: BTreeSet<(String, String)>,
    /// The last node of the output chain.
    output: String,
    /// The node whose reading is by how much a loud sound has turned the mix down.
    window: Option<String>,
    borrowed: BTreeMap<(String, String), f32>,
    rules: BTreeMap<Name, InputRules<Name>>,
    /// For each bus that has rules, the node whose reading is their joint gain.
    last_duckers: BTreeMap<Name, String>,
}

impl Lowered {
    /// Lowers a valid mixer.
    pub fn new(mixer: &Mixer, preferences: &Preferences, features: &MixerFeatures) -> Self {
        let mut lowered = Self::default();
        let gains = Gains::new(mixer, preferences);
        let pre_faders = mixer.buses().map(|bus| (&*bus.name, lowered.add_bus(bus, &gains))).collect();
        lowered.align_sends(mixer);
        lowered.add_ducks(&gains, &pre_faders);
        lowered.add_output(&gains, features.limiter);
        for (node, key, value) in mixer.snapshots_in_force().into_iter().flat_map(|snapshot| snapshot.parameters()) {
            lowered.borrowed.insert((node.into(), key.into()), value);
        }
        for bus in mixer.buses() {
            let profile = mixer.profile();
            let parent = bus.parent_name().map(Name::from);
            let budget = profile.and_then(|profile| profile.bus_voices.get(&bus.name).copied());
            let stealing = bus.stealing.or(profile.map(|profile| profile.stealing)).unwrap_or_default();
            let limit = bus.max_voices.into_iter().chain(budget).min().map(|voices| VoiceLimit { voices, stealing });
            let reverb = features.reverb.then(|| lowered.add_room_feeds(bus, features, &gains));
            let bed = features.bed.then(|| lowered.add_bed(bus, &gains));
            let is_paused = mixer.is_paused(&bus.name);
            let feed = lowered.add_send_feeds(bus, &features.send_targets, &gains);
            let speed = SpeedRamp::steady(mixer.speed(&bus.name));
            lowered.rules.insert(bus.name.clone(), InputRules { is_paused, limit, parent, reverb, bed, feed, speed });
        }
        lowered
    }

    /// The node that a bus's voices play into.
    pub fn input_of(bus: &str) -> String {
        format!("bus/{bus}/in")
    }

    /// The bus that a node belongs to, going by its name.
    pub fn bus_of(node: &str) -> Option<&str> {
        Some(node.strip_prefix("bus/")?.split_once('/')?.0)
    }

    /// What a node of a bus, the output or the world is for. It is the same on every bus.
    pub fn role_of(node: &str) -> Option<&str> {
        match node.split_once('/')? {
            ("bus", rest) => Some(rest.split_once('/')?.1),
            ("out" | "world", _) => Some(node),
            _ => None,
        }
    }

    /// Whether this edge is the mixer's own.
    pub fn has_edge(&self, from: &str, to: &str) -> bool {
        self.edges.contains(&(from.into(), to.into()))
    }

    /// What holds for each bus's voices.
    pub fn rules(&self) -> &BTreeMap<Name, InputRules<Name>> {
        &self.rules
    }

    /// The node whose reading is by how much a bus is ducked.
    pub fn ducker_of(&self, bus: &str) -> Option<&str> {
        self.last_duckers.get(bus).map(String::as_str)
    }

    /// The output chain's HDR window, if it has one.
    pub fn window(&self) -> Option<&str> {
        self.window.as_deref()
    }

    /// The node that takes a bus's feed to the zone's reverb, while the world has any.
    pub fn reverb_input_of(bus: &str) -> String {
        Self::input_of(&format!("{bus}/reverb"))
    }

    /// The same for its feed to the echoes and to the rooms next door.
    pub fn paths_input_of(bus: &str) -> String {
        Self::input_of(&format!("{bus}/paths"))
    }

    /// Whether this node is the mixer's own.
    pub fn owns(&self, node: &str) -> bool {
        self.parts.contains_key(node)
    }

    fn add(&mut self, name: String, recipe: NodeKind, values: &[(&'static str, f32)]) -> &mut LoweredNode {
        self.parts.entry(name).or_insert(LoweredNode { recipe, values: values.into(), layer: None, flushes: 0 })
    }

    fn connect(&mut self, from: impl Into<String>, to: impl Into<String>) {
        self.edges.insert((from.into(), to.into()));
    }

    /// Chains effects after `from`, and returns the last node.
    fn add_effects(&mut self, mut from: String, prefix: &str, effects: &[Effect], flushes: u64) -> String {
        for effect in effects {
            let name = Effect::free_name(&format!("{prefix}/{}", effect.node_name()), |name| self.owns(name));
            self.add(name.clone(), NodeKind::Effect(effect.clone()), &[]).flushes = flushes;
            self.connect(std::mem::replace(&mut from, name.clone()), name);
        }
        from
    }
}

fn gate_db(is_shut: bool) -> f32 {
    if is_shut { f32::NEG_INFINITY } else { 0.0 }
}
