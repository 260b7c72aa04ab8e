//! Which values of a table the page is offered.

use serde::Deserialize;
use serde_json::{Value, json};

use super::knobs::{Knob, Part, plain};
use super::tables::{Table, TableKind};
use crate::engine::{Locked, Resources};
use crate::mixer::Effect;
use crate::scene::to_json;
use crate::{Decibels, Error, Graph};

/// A key with the value that it has where a table leaves it out.
type KeyDefault = (String, Value);

pub(super) struct Offer {
    pub knob: Knob,
    /// What the engine has.
    pub value: Value,
    /// It is `None` where that can come from a playback profile, or is not known.
    pub default: Option<Value>,
    /// For a sound's own key, what it is without a profile.
    pub usual: Option<Value>,
}

/// Each key that has a known default, and each other number that the table has.
pub(super) fn offers(table: &Table, core: &mut Locked<'_>) -> Result<Vec<Offer>, Error> {
    let keys = table.keys(core)?;
    let resources = core.resources.clone();
    // A node may have to look at a file to be described.
    Ok(core.unlocked(|| {
        let mut collector = Collector { table, resources: &resources, offers: Vec::new() };
        collector.add(&[], &keys);
        collector.offers
    }))
}

struct Collector<'a> {
    table: &'a Table,
    resources: &'a Resources,
    offers: Vec<Offer>,
}

impl Collector<'_> {
    /// Adds those of the table or of one of its parts, and then those of the parts within.
    fn add(&mut self, parts: &[Part], keys: &Value) {
        let kind = parts.last().map_or(self.table.kind.name(), |part| &part.key);
        let is_sound = kind == TableKind::Sound.name();
        let is_node = ["effects", "source"].contains(&kind);
        let defaults = if is_node { self.parameters_of(keys) } else { defaults_of(kind, keys) };
        let is_other =
            |key: &&String| kind != "bus" && *key != "weights" && defaults.iter().all(|(own, _)| own != *key);
        let written = keys.as_object().into_iter().flat_map(|keys| keys.keys());
        let others = written.filter(is_other).filter(|key| !keys[key].is_boolean()).map(|key| (key, None));

        for (key, default) in defaults.iter().map(|(key, default)| (key, Some(default))).chain(others) {
            let Some(value) = plain(&keys[key]).or(default.cloned()) else { continue };
            let knob = Knob { table: self.table.clone(), parts: parts.to_vec(), key: key.clone() };
            // A node's parameters are read with its keys in place, so they are its defaults only where it has none.
            let known = default.filter(|_| !is_sound && !is_node).cloned();
            self.offers.push(Offer { knob, value, default: known, usual: default.filter(|_| is_sound).cloned() });
        }
        for (part, keys) in Part::all_of(keys).into_iter().filter(|_| !is_node) {
            self.add(&[parts, &[part]].concat(), keys);
        }
    }

    /// A node's parameters, or the keys that a sub-graph exposes. One that a game has built in Rust may have none.
    fn parameters_of(&self, keys: &Value) -> Vec<KeyDefault> {
        const NAME: &str = "effect";
        let mut graph = Graph::new();
        if let Ok(effect) = Effect::deserialize(keys) {
            let _ = effect.add_to(&mut graph, NAME, &self.resources.builder());
        }
        let node = graph.id(NAME).ok().and_then(|id| graph.get(id));
        let own =
            node.into_iter().flat_map(|(_, node)| node.params().iter().map(|param| param.name()).zip(node.values()));
        let exposed =
            graph.exposed(NAME).filter_map(|(key, to)| Some((key, &graph.get(to.node)?.1.values()[to.index])));
        own.chain(exposed).map(|(key, &value)| (key.into(), to_json(&Decibels(value)))).collect()
    }
}

fn defaults_of(kind: &str, keys: &Value) -> Vec<KeyDefault> {
    let zero = || json!(0.0);
    let gain_and_pitch = || {
        let ranges = [("random_gain_db", json!([0.0, 0.0])), ("random_pitch", json!([1.0, 1.0]))];
        [("gain_db", zero()), ("pitch", json!(1.0))].into_iter().chain(ranges)
    };
    let defaults: Vec<(&str, Value)> = match kind {
        "bus" => vec![("gain_db", zero()), ("mute", json!(false))],
        "duck" => {
            let times = [("attack_ms", json!(200.0)), ("hold_ms", zero()), ("release_ms", json!(500.0))];
            let threshold = (keys["key"] == "level").then(|| ("threshold_db", json!(-40.0)));
            [("gain_db", json!(-6.0))].into_iter().chain(times).chain(threshold).collect()
        }
        "sound" => {
            let least_m = keys["min_distance_m"].as_f64().unwrap_or(1.0);
            let reach = [("min_distance_m", json!(1.0)), ("max_distance_m", json!((10.0 * least_m).max(100.0)))];
            gain_and_pitch().chain([("fade_in_ms", zero())]).chain(reach).chain([("reverb_db", zero())]).collect()
        }
        "layer" => gain_and_pitch().chain([("chance", json!(1.0))]).collect(),
        _ => Vec::new(),
    };
    defaults.into_iter().map(|(key, value)| (key.into(), value)).collect()
}
