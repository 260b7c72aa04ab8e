//! The `[[sound]]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tonegraph_graph::Patch;
use tonegraph_graph::voice::Stealing;
use tonegraph_mixer_model::{BusSend, Effect, Name};
use tonegraph_nodes::Select;

use super::graphs::{Chain, Source};
use super::playback::{fill_in, with_3d_keys, with_playback_keys};
use super::{Curve, Localised, Playback, Scatter, SoundLayer, Variant, names, texts};

with_playback_keys! {
    /// A `[[sound]]`: what the game asks for by a dotted name, such as `footstep.run`.
    Sound {
        playback: Option<Name>,
        clips: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sounds: Vec<Name>,
#[serde(skip_serializing_if = "Option::is_none")]
source: Option<Source>,
#[serde(skip_serializing_if = "Vec::is_empty")]
effects: Vec<Effect>,
#[serde(skip_serializing_if = "Option::is_none")]
input: Option<Name>,
select: Select,
        weights: Vec<f32>,
        #[serde(rename = "loop")]
        looping: bool,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        random_start: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        scatter: Option<Scatter>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sends: Vec<BusSend>,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        markers: BTreeMap<String, f64>,
        start: Vec<String>,
        end: Vec<String>,
        stream: bool,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        compressed: bool,
        group: Option<Name>,
        cooldown_ms: f32,
        max_instances: Option<usize>,
        max_per_emitter: Option<usize>,
        stealing: Stealing,
        text: Option<String>,
        speaker: Option<String>,
        requeue: bool,
        expire_ms: Option<f32>,
        #[serde(rename = "variant")]
        variants: Vec<Variant>,
        #[serde(rename = "layer")]
        layers: Vec<SoundLayer>,
        #[serde(rename = "curve")]
        curves: Vec<Curve>,
        #[serde(rename = "locale")]
        locales: BTreeMap<Name, Localised>,
        level: Option<Name>,
        #[serde(skip)]
        folder: PathBuf,
    }
}

/// What one layer of a sound can play, and where.
pub(crate) struct Strand<'a> {
    /// If not its sound's.
    pub bus: Option<&'a Name>,
    /// It can play clips or a source, and not only other sounds.
    pub has_own_sound: bool,
    pub inner_sounds: Vec<&'a Name>,
}

impl<'a> Strand<'a> {
    fn new(bus: Option<&'a Name>, has_own: bool, sounds: &'a [Name], variants: &'a [Variant]) -> Self {
        let inner_sounds: Vec<_> = sounds.iter().chain(variants.iter().flat_map(|variant| &variant.sounds)).collect();
        let has_own_variant = variants.iter().any(|variant| variant.sounds.is_empty());
        Self { bus, has_own_sound: has_own || has_own_variant || inner_sounds.is_empty(), inner_sounds }
    }
}

impl Sound {
    tonegraph_graph::setters! {
            /// The profile that supplies the keys it leaves out.
            playback: &str => Name::from,
            /// The paths of the clips that it picks from, or patterns such as `step.*.wav`.
            clips: impl IntoIterator<Item = impl Into<String>> => texts,
            /// A [`VoiceInput`](tonegraph_graph::VoiceInput) node of your own that it plays into, in place of a bus.
    input: &str => Name::from,
    /// In place of clips, the names of the sounds that it picks from.
        sounds: impl IntoIterator<Item = impl AsRef<str>> => names,
        /// Whether, as a loop or a scatterer, it starts anywhere.
        random_start: bool,
        /// Has it play again and again until it is stopped.
        scatter: Scatter,
        /// How it picks.
            select: Select,
            /// The odds of each clip.
            weights: Vec<f32>,
            /// Whether it repeats, between its clip's loop points if that has any. In a file, the key is `loop`.
            looping: bool,
            /// Clips of which one plays first.
            start: impl IntoIterator<Item = impl Into<String>> => texts,
            /// Clips of which one plays when it is stopped.
            end: impl IntoIterator<Item = impl Into<String>> => texts,
            /// Whether its clips are decoded as they play, and not held in memory.
            stream: bool,
            /// Whether its clips are held as their files' bytes, and decoded as they play.
        compressed: bool,
        /// The group that its clips are loaded and unloaded with.
            group: &str => Name::from,
            /// For how long after a play it refuses the next.
            cooldown_ms: f32,
            /// The most plays of it at once.
            max_instances: usize,
            /// The most plays of it at once on one emitter.
            max_per_emitter: usize,
            /// Who gives way at those limits.
            stealing: Stealing,
            /// Its subtitle.
            text: &str => String::from,
            /// Who says it.
            speaker: &str => String::from,
            /// Whether, as a line that is interrupted, it is said again.
            requeue: bool,
            /// For how long, as a line, it is worth waiting.
            expire_ms: f32,
            /// The level that it belongs to. There it replaces a global sound of its name.
            level: &str => Name::from,
        }

    /// In place of clips, a node or a sub-graph of which each voice runs its own copy.
    pub fn source(self, source: impl Patch) -> Self {
        Self { source: Some(Source::of(source)), ..self }
    }

    /// Adds an effect to each of its voices, ahead of their gain, occlusion and panning.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    /// Sends a copy of it, after its gain, to another bus.
    pub fn send(mut self, send: BusSend) -> Self {
        self.sends.push(send);
        self
    }

    /// Names a place on its timeline. That gives a `Marker` event, and music can switch there.
    pub fn marker(mut self, name: &str, position_s: f64) -> Self {
        self.markers.insert(name.into(), position_s);
        self
    }

    /// Adds clips for a context. The first variant that matches wins.
    pub fn variant(mut self, variant: Variant) -> Self {
        self.variants.push(variant);
        self
    }

    /// Adds a layer, which plays along on the same timeline.
    pub fn layer(mut self, layer: SoundLayer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Has a game parameter move all its layers.
    pub fn curve(mut self, curve: Curve) -> Self {
        self.curves.push(curve);
        self
    }

    /// Adds clips or a text for a locale, such as `fr` or `fr-CA`.
    pub fn locale(mut self, locale: &str, localised: Localised) -> Self {
        self.locales.insert(locale.into(), localised);
        self
    }

    #[doc(hidden)]
    pub fn defined_in(mut self, folder: &Path) -> Self {
        let mut sources = vec![&mut self.source];
        let mut variants = vec![&mut self.variants];
        let mut effects = vec![&mut self.effects];
        for locale in self.locales.values_mut() {
            sources.push(&mut locale.source);
            variants.push(&mut locale.variants);
        }
        for layer in &mut self.layers {
            sources.push(&mut layer.source);
            variants.push(&mut layer.variants);
            effects.push(&mut layer.effects);
        }
        sources.extend(variants.into_iter().flatten().map(|variant| &mut variant.source));
        for source in sources.into_iter().flatten() {
            source.define_in(folder);
        }
        for effect in effects.into_iter().flatten() {
            effect.define_in(folder);
        }
        Self { folder: folder.into(), ..self }
    }

    /// What its paths are relative to.
    #[doc(hidden)]
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// One that plays the file at any path.
    #[doc(hidden)]
    pub fn of_file(name: &str, path: &Path) -> Self {
        // A name that can't be written as a clip's path, such as one with a backslash, is reached from the file itself.
        match path.file_name().and_then(|name| name.to_str()).filter(|name| !name.contains('\\')) {
            Some(file) => Self::new(name).clips([file]).defined_in(path.parent().unwrap_or(path)),
            None => Self::new(name).clips(["."]).defined_in(path),
        }
    }

    /// The sounds that it names.
    pub(crate) fn inner_sounds(&self) -> impl Iterator<Item = &Name> {
        let of_locales = self.locales.values().flat_map(|locale| &locale.variants);
        let of_layers = self.layers.iter().flat_map(|layer| &layer.variants);
        let variants = self.variants.iter().chain(of_locales).chain(of_layers);
        let lists = variants.map(|variant| &variant.sounds).chain(self.layers.iter().map(|layer| &layer.sounds));
        self.sounds.iter().chain(lists.flatten())
    }

    /// Each of its layers, or else all of it.
    pub(crate) fn strands(&self) -> Vec<Strand<'_>> {
        if self.layers.is_empty() {
            let has_own = !self.clips.is_empty() || self.source.is_some();
            return vec![Strand::new(None, has_own, &self.sounds, &self.variants)];
        }
        let strands = self.layers.iter().map(|layer| {
            let has_own = !layer.clips.is_empty() || layer.source.is_some();
            Strand::new(layer.bus.as_ref(), has_own, &layer.sounds, &layer.variants)
        });
        strands.collect()
    }

    /// Whether it says anything of how it carries.
    pub(super) fn has_spatial_keys(&self) -> bool {
        let mut keys = Playback::default();
        fill_in!(@3d keys, self);
        fill_in!(keys, self, spatial cull ambisonic);
        keys != Playback::default()
    }

    /// Whether any of its voices has a source or an effect.
    #[doc(hidden)]
    pub fn has_graphs(&self) -> bool {
        !self.chains().is_empty()
    }

    /// What each of its voices may run, where that is more than a clip.
    pub(super) fn chains(&self) -> Vec<Chain> {
        let mut chains = Vec::new();
        let mut add = |source: &Option<Source>, has_clips: bool, effects: &[Effect]| {
            let chain = self.chain(source.as_ref(), effects);
            chains.extend((!chain.is_plain_clip() && (has_clips || source.is_some())).then_some(chain));
        };
        add(&self.source, !self.clips.is_empty(), &[]);
        add(&None, !self.start.is_empty() || !self.end.is_empty(), &[]);
        for locale in self.locales.values() {
            add(&locale.source, !locale.clips.is_empty(), &[]);
        }
        for variant in self.variants.iter().chain(self.locales.values().flat_map(|locale| &locale.variants)) {
            add(&variant.source, !variant.clips.is_empty(), &[]);
        }
        for layer in &self.layers {
            add(&layer.source, !layer.clips.is_empty(), &layer.effects);
            for variant in &layer.variants {
                add(&variant.source, !variant.clips.is_empty(), &layer.effects);
            }
        }
        chains
    }

    pub(super) fn chain(&self, source: Option<&Source>, layer_effects: &[Effect]) -> Chain {
        Chain { source: source.cloned(), effects: [layer_effects, &self.effects].concat() }
    }

    /// Its name, and whether it repeats.
    #[doc(hidden)]
    pub fn summary(&self) -> (&Name, bool) {
        (&self.name, self.looping)
    }

    pub(crate) fn inherit(&mut self, profile: &Playback) {
        fill_in!(self, profile);
    }

    /// The keys that it has in common with a profile.
    pub(crate) fn playback_keys(&self) -> Playback {
        let mut keys = Playback::new(&self.name);
        fill_in!(keys, self);
        keys
    }
}
