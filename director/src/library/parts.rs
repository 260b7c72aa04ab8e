//! The tables inside a `[[sound]]`.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Decibels, Patch};
use tonegraph_mixer_model::{Effect, Name};
use tonegraph_nodes::Select;

use super::graphs::Source;
use super::{Curve, names, texts};

/// A `[[sound.variant]]`: the clips, or the source, for one context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    pub(super) when: Vec<Name>,
    pub(super) clips: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) sounds: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source: Option<Source>,
    pub(super) weights: Vec<f32>,
    pub(super) select: Option<Select>,
    pub(super) gain_db: Decibels,
    pub(super) text: Option<String>,
}

impl Variant {
    /// A variant for a context tag, or any tag below it.
    pub fn new(when: &str, clips: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { clips: texts(clips), ..Self::default() }.when(when)
    }

    /// One that plays a node or a sub-graph, in place of clips.
    pub fn of_source(when: &str, source: impl Patch) -> Self {
        Self { source: Some(Source::of(source)), ..Self::default() }.when(when)
    }

    /// One that picks among other sounds.
    pub fn of_sounds(when: &str, sounds: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { sounds: names(sounds), ..Self::default() }.when(when)
    }

    /// How many of `clips`, `sounds` and `source` it has.
    pub(super) fn kinds_of_content(&self) -> usize {
        [!self.clips.is_empty(), !self.sounds.is_empty(), self.source.is_some()].into_iter().map(usize::from).sum()
    }

    /// Requires another tag too.
    pub fn when(mut self, tag: &str) -> Self {
        self.when.push(tag.into());
        self
    }

    tonegraph_graph::setters! {
        /// The odds of each clip.
        weights: Vec<f32>,
        /// How it picks, if not as its sound does.
        select: Select,
        /// A gain on top of the sound's.
        gain_db: f32,
        /// Its subtitle, if not the sound's.
        text: &str => String::from,
    }
}

/// A `[[sound.layer]]`: another voice on the sound's timeline, such as a stem, or an engine's loop for one range of RPM.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SoundLayer {
    pub(super) clips: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) sounds: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source: Option<Source>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) effects: Vec<Effect>,
    pub(super) weights: Vec<f32>,
    pub(super) select: Option<Select>,
    pub(super) gain_db: Decibels,
    pub(super) pitch: Option<f32>,
    pub(super) delay_ms: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) chance: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) random_gain_db: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) random_pitch: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) random_delay_ms: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bus: Option<Name>,
    #[serde(rename = "loop")]
    pub(super) looping: Option<bool>,
    #[serde(rename = "variant")]
    pub(super) variants: Vec<Variant>,
    #[serde(rename = "curve")]
    pub(super) curves: Vec<Curve>,
}

impl SoundLayer {
    /// A layer that picks from these clips.
    pub fn new(clips: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { clips: texts(clips), ..Self::default() }
    }

    tonegraph_graph::setters! {
            /// The odds of each clip.
            weights: Vec<f32>,
            /// How it picks, if not as its sound does.
            select: Select,
            /// A gain on top of the sound's.
            gain_db: f32,
            /// A pitch on top of the sound's.
            pitch: f32,
            /// How long after the sound it starts.
            delay_ms: f32,
            /// Whether it repeats, if not as its sound does.
            looping: bool,
    /// The share of plays that it is in, from 0 to 1.
    chance: f32,
    /// The least and the most that each play adds to its gain.
    random_gain_db: [f32; 2],
    /// The least and the most that each play multiplies its pitch by.
    random_pitch: [f32; 2],
    /// The least and the most that each play adds to its delay.
    random_delay_ms: [f32; 2],
    /// The bus that it is mixed into, if not its play's.
    bus: &str => Name::from,
    }

    /// A layer that picks among other sounds.
    pub fn of_sounds(sounds: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { sounds: names(sounds), ..Self::default() }
    }

    /// A layer that plays a node or a sub-graph.
    pub fn of_source(source: impl Patch) -> Self {
        Self { source: Some(Source::of(source)), ..Self::default() }
    }

    /// Adds an effect, ahead of its sound's.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    /// Adds clips for a context.
    pub fn variant(mut self, variant: Variant) -> Self {
        self.variants.push(variant);
        self
    }

    /// Has a game parameter move this layer.
    pub fn curve(mut self, curve: Curve) -> Self {
        self.curves.push(curve);
        self
    }
}

/// A `[sound.locale.NAME]`. What it leaves out falls back from `fr-CA` to `fr`, and then to the sound's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Localised {
    pub(super) clips: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) source: Option<Source>,
    pub(super) text: Option<String>,
    pub(super) speaker: Option<String>,
    #[serde(rename = "variant")]
    pub(super) variants: Vec<Variant>,
}

impl Localised {
    /// One that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A node or a sub-graph that takes the place of clips in this locale.
    pub fn source(self, source: impl Patch) -> Self {
        Self { source: Some(Source::of(source)), ..self }
    }

    tonegraph_graph::setters! {
        /// The clips in this locale.
        clips: impl IntoIterator<Item = impl Into<String>> => texts,
        /// The subtitle in this locale.
        text: &str => String::from,
        /// The speaker's name in this locale.
        speaker: &str => String::from,
    }

    /// Adds clips for a context.
    pub fn variant(mut self, variant: Variant) -> Self {
        self.variants.push(variant);
        self
    }
}
