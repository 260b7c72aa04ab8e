//! The nodes of ducking rules, and of their keys.
//!
//! A key is taken after the trigger's base and level layers and its mute, but ahead of the player's sliders. It passes
//! through a feedback node, so that rules can duck each other.

use std::collections::BTreeMap;

use super::buses::layer_of;
use super::twins::Twins;
use super::{Lowered, NodeKind, gate_db};
use crate::gains::Gains;
use crate::tree::Children;
use crate::{Bus, Duck, DuckKey, Layer};

impl Lowered {
    pub(super) fn add_ducks(&mut self, gains: &Gains<'_>, pre_faders: &BTreeMap<&str, String>) {
        let mut chains: BTreeMap<&str, Vec<&Duck>> = BTreeMap::new();
        let children = gains.mixer.children();
        let mut keys = BTreeMap::new();
        let twins = Twins::of(gains);
        let twin_sounds = self.add_twins(&twins, gains, pre_faders);
        for duck in gains.mixer.ducks() {
            let node = format!("duck/{}", duck.name);
            let is_enabled = duck.when.iter().all(|query| gains.mixer.tags().any(|tag| tag.satisfies(query)));
            let values = [&duck.values()[..], &[("enabled", u8::from(is_enabled).into())]].concat();
            self.add(node.clone(), NodeKind::BuiltIn("ducker"), &values);
            let key = keys.entry((&duck.trigger, duck.key)).or_insert_with(|| {
                let trigger = &gains.mixer.buses[&duck.trigger].bus;
                let key = match duck.key {
                    DuckKey::Level => {
                        let real = &pre_faders[&*trigger.name];
                        let twin = twin_sounds.get(&*trigger.name);
                        let key = self.add_detector(trigger, "follower", gains);
                        match twin {
                            Some(twin) => self.connect_either([real, twin], &key, &twins),
                            None => self.connect(real, &key),
                        }
                        key
                    }
                    DuckKey::Activity => self.add_activity(trigger, gains, &children),
                };
                self.add_late(key)
            });
            self.connect(&*key, &node);

            let chain = chains.entry(&duck.target).or_default();
            if let Some(lower) = chain.iter().rfind(|earlier| earlier.priority < duck.priority) {
                self.connect(format!("duck/{}", lower.name), format!("{node}:lower"));
            }
            if let Some(peer) = chain.last().filter(|earlier| earlier.priority == duck.priority) {
                for port in ["group_db", "group_share"] {
                    self.connect(format!("duck/{}:{port}", peer.name), format!("{node}:{port}"));
                }
            }
            chain.push(duck);
            self.last_duckers.insert(duck.target.clone(), node);
        }
        for (target, last) in self.last_duckers.clone() {
            self.connect(last, format!("{}:scale_db", layer_of(&target, Layer::Duck)));
        }
    }

    /// Returns the node that tells whether the trigger or a bus below it has voices.
    fn add_activity(&mut self, trigger: &Bus, gains: &Gains<'_>, children: &Children<'_>) -> String {
        for name in children.subtree(&trigger.name) {
            let bus = &gains.mixer.buses[name].bus;
            let activity = self.add_detector(bus, "activity", gains);
            self.connect(format!("{}:voices", Self::input_of(name)), &activity);
            let parent = bus.parent_name().filter(|_| *name != trigger.name);
            if let Some(parent) = parent {
                self.connect(&activity, format!("bus/{parent}/key/activity"));
            }
        }
        format!("bus/{}/key/activity", trigger.name)
    }

    /// Returns the node that the rules listen to.
    fn add_late(&mut self, key: String) -> String {
        let late = format!("{key}/late");
        self.add(late.clone(), NodeKind::ControlFeedback, &[]);
        self.connect(key, &late);
        late
    }

    fn add_detector(&mut self, bus: &Bus, kind: &'static str, gains: &Gains<'_>) -> String {
        let node = format!("bus/{}/key/{kind}", bus.name);
        self.add(node.clone(), NodeKind::BuiltIn(kind), &[("gain_db", gate_db(gains.is_muted(bus)))]);
        self.connect(layer_of(&bus.name, Layer::Level), format!("{node}:scale"));
        node
    }
}
