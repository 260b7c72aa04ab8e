//! A bus's definition.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_graph::suggest::hint;
use tonegraph_graph::voice::Stealing;

use crate::{Effect, Entry, MixerError, Name};

pub(crate) const MASTER: &str = "master";
pub(crate) const DEFAULT_BUSES: [&str; 7] = [MASTER, "music", "sfx", "voice", "ambient", "ui", "dialogue"];

/// A `[[bus]]`: it sums voices and child buses, runs its effects, applies its gain, and feeds its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bus {
    pub(crate) name: Name,
    pub(crate) parent: Option<Name>,
    #[serde(default)]
    pub(crate) gain_db: Entry,
    loading_db: Option<Entry>,
    persistent: Option<bool>,
    #[serde(default)]
    pub(crate) mute: bool,
    #[serde(default)]
    pub(crate) solo: bool,
    #[serde(default)]
    pub(crate) meter: bool,
    pub(crate) max_voices: Option<usize>,
    pub(crate) stealing: Option<Stealing>,
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    #[serde(default)]
    pub(crate) sends: Vec<BusSend>,
}

impl Bus {
    /// A bus under `master`, at 0 dB.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            parent: None,
            gain_db: Entry::Inherit,
            loading_db: None,
            persistent: None,
            mute: false,
            solo: false,
            meter: false,
            max_voices: None,
            stealing: None,
            effects: Vec::new(),
            sends: Vec::new(),
        }
    }

    tonegraph_graph::setters! {
        /// The bus that it feeds.
        parent: &str => Name::from,
        /// Its base layer.
        gain_db: f32,
        /// Its loading layer, while loading. By default `sfx`, `voice` and `ambient` are silent.
        loading_db: impl Into<Entry> => Into::<Entry>::into,
        /// Whether its sounds outlast a level. By default those of `music`, `dialogue`, `ui` and their children do.
        persistent: bool,
        /// Whether it is muted, apart from the player's own mute.
        mute: bool,
        /// Whether it has a meter, `bus/NAME/meter`, after its gain.
        meter: bool,
        /// The most voices that it and its children render at once.
        max_voices: usize,
        /// Who gives way at that limit.
        stealing: Stealing,
    }

    /// Adds an insert effect, ahead of the bus's gain.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    /// Adds a send.
    pub fn send(mut self, send: BusSend) -> Self {
        self.sends.push(send);
        self
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether it is muted, apart from the player's own mute.
    pub fn is_muted(&self) -> bool {
        self.mute
    }

    /// Whether it is soloed.
    pub fn is_soloed(&self) -> bool {
        self.solo
    }

    /// The name of the bus that it feeds, unless it is `master`.
    pub fn parent_name(&self) -> Option<&str> {
        self.parent.as_deref().or((*self.name != *MASTER).then_some(MASTER))
    }

    #[doc(hidden)]
    pub fn defined_in(mut self, folder: &Path) -> Self {
        for effect in &mut self.effects {
            effect.define_in(folder);
        }
        self
    }

    /// The names that its effects' nodes end in.
    #[doc(hidden)]
    pub fn effect_names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for effect in &self.effects {
            names.push(Effect::free_name(effect.node_name(), |name| names.iter().any(|taken| taken == name)));
        }
        names
    }

    pub(crate) fn insert_effect(&mut self, effect: Effect, before: Option<&Name>) -> Result<(), MixerError> {
        let place = before.map_or(Ok(self.effects.len()), |name| self.find_effect(name))?;
        if effect.name.is_none() {
            // An effect goes by its name, so one that is already there must keep its own.
            let names = self.effect_names();
            let name = Effect::free_name(effect.node_name(), |name| names.iter().any(|taken| taken == name));
            return self.insert_effect(effect.name(&name), before);
        }
        self.fix_effect_names();
        self.effects.insert(place, effect);
        Ok(())
    }

    pub(crate) fn remove_effect(&mut self, name: &Name) -> Result<(), MixerError> {
        let place = self.find_effect(name)?;
        self.fix_effect_names();
        self.effects.remove(place);
        Ok(())
    }

    fn fix_effect_names(&mut self) {
        for (name, effect) in self.effect_names().into_iter().zip(&mut self.effects) {
            effect.name = Some(name.as_str().into());
        }
    }

    fn find_effect(&self, name: &Name) -> Result<usize, MixerError> {
        let names = self.effect_names();
        let hint = || hint(name, names.iter().map(String::as_str));
        let unknown = || MixerError::Unknown { table: "effect", name: name.clone(), hint: hint() };
        names.iter().position(|known| **known == **name).ok_or_else(unknown)
    }

    pub(crate) fn loading_entry(&self) -> Entry {
        let is_of_the_world = ["sfx", "voice", "ambient"].contains(&&*self.name);
        self.loading_db.unwrap_or(if is_of_the_world { Entry::Scale(f32::NEG_INFINITY) } else { Entry::Inherit })
    }

    /// `None` leaves it to the parent.
    pub(crate) fn outlasts_levels(&self) -> Option<bool> {
        self.persistent.or(["music", "dialogue", "ui"].contains(&&*self.name).then_some(true))
    }
}

/// A copy of a bus's or a sound's signal for another bus. A bus's has the node `bus/BUS/send/TO`.
///
/// It is scaled by every bus above its source that is not also above its target, so that turning a parent down turns
/// down its children's reverb too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BusSend {
    pub(crate) to: Name,
    #[serde(default)]
    pub(crate) gain_db: Decibels,
    #[serde(default)]
    pub(crate) pre_fader: bool,
}

impl BusSend {
    /// A send at 0 dB, after the bus's own gain.
    pub fn to(bus: &str) -> Self {
        Self { to: bus.into(), gain_db: Decibels(0.0), pre_fader: false }
    }

    tonegraph_graph::setters! {
        /// Its level.
        gain_db: f32,
        /// Whether it is taken ahead of the bus's own gain. The bus's mute still silences it.
        pre_fader: bool,
    }

    /// The bus that it goes to.
    pub fn target(&self) -> &Name {
        &self.to
    }

    #[doc(hidden)]
    pub fn level(&self) -> Decibels {
        self.gain_db
    }

    #[doc(hidden)]
    pub fn is_pre_fader(&self) -> bool {
        self.pre_fader
    }
}
