//! The `[[sound]]` and `[[playback]]` tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_graph::voice::Stealing;
use tonegraph_mixer_model::Name;
use tonegraph_nodes::Select;

use super::{Localised, SoundLayer, Variant, texts};
use crate::error::{Fault, GAINS, MILLISECONDS, PITCHES, in_range, is_named};
use crate::{Curve, LoadJob, resolve_path};

/// How a positional sound falls off with distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rolloff {
    /// The least distance over the distance.
    #[default]
    Inverse,
    /// In a straight line, to silence at the greatest distance.
    Linear,
}

/// Declares a table with the keys of a playback profile, and some of its own. Serde's `flatten` would lose the lines of
/// errors, and let unknown keys pass.
macro_rules! with_playback_keys {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            pub(crate) name: Name,
            pub(crate) bus: Option<Name>,
            pub(crate) gain_db: Option<Decibels>,
            pub(crate) pitch: Option<f32>,
            pub(crate) random_gain_db: Option<[f32; 2]>,
            pub(crate) random_pitch: Option<[f32; 2]>,
            pub(crate) fade_in_ms: Option<f32>,
            pub(crate) fade_out_ms: Option<f32>,
            pub(crate) priority: Option<i32>,
            pub(crate) spatial: Option<bool>,
            pub(crate) min_distance_m: Option<f32>,
            pub(crate) max_distance_m: Option<f32>,
            pub(crate) rolloff: Option<Rolloff>,
            $($(#[$attribute])* pub(crate) $field: $type,)*
        }

        impl $name {
            /// One with every default.
            pub fn new(name: &str) -> Self {
                Self { name: name.into(), ..Self::default() }
            }

            tonegraph_graph::setters! {
                /// The bus that it plays on.
                bus: &str => Name::from,
                /// Its gain.
                gain_db: f32 => Decibels,
                /// Its speed, as a ratio.
                pitch: f32,
                /// The least and the most that each play adds to the gain.
                random_gain_db: [f32; 2],
                /// The least and the most that each play multiplies the pitch by.
                random_pitch: [f32; 2],
                /// A fade at its start.
                fade_in_ms: f32,
                /// The fade of a stop that names none.
                fade_out_ms: f32,
                /// When voices run out, the higher wins. The default is 0, or 100 on `music` and `dialogue`.
                priority: i32,
                /// Whether it is 3D when it has a position. If not, it always plays direct.
                spatial: bool,
                /// The distance within which it is at full level.
                min_distance_m: f32,
                /// The distance beyond which it is silent.
                max_distance_m: f32,
                /// How it falls off in between.
                rolloff: Rolloff,
            }

            pub(crate) fn check_playback_keys(&self) -> Result<(), Fault> {
                is_named(&self.name)?;
                in_range("gain_db", self.gain_db.map(|gain| gain.0), GAINS)?;
                in_range("pitch", self.pitch, PITCHES)?;
                in_range("fade_in_ms", self.fade_in_ms, MILLISECONDS)?;
                in_range("fade_out_ms", self.fade_out_ms, MILLISECONDS)?;
                in_range("min_distance_m", self.min_distance_m, 0.001..=1e6)?;
                in_range("max_distance_m", self.max_distance_m, self.min_distance_m.unwrap_or(0.001)..=1e9)
            }
        }
    };
}

with_playback_keys! {
    /// A `[[playback]]` profile: keys that many sounds share. A sound's own key wins.
    Playback {}
}

with_playback_keys! {
    /// A `[[sound]]`: what the game asks for by a dotted name, such as `footstep.run`.
    Sound {
        playback: Option<Name>,
        clips: Vec<String>,
        select: Select,
        weights: Vec<f32>,
        #[serde(rename = "loop")]
        looping: bool,
        start: Vec<String>,
        end: Vec<String>,
        stream: bool,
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
        #[serde(skip)]
        level: Option<Name>,
        #[serde(skip)]
        folder: PathBuf,
    }
}

impl Sound {
    tonegraph_graph::setters! {
        /// The profile that supplies the keys it leaves out.
        playback: &str => Name::from,
        /// The paths of the clips that it picks from.
        clips: impl IntoIterator<Item = impl Into<String>> => texts,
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
    pub fn defined_in(self, folder: &Path) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Every file that it names, and whether those are loaded from the start.
    #[doc(hidden)]
    pub fn files(&self) -> (Vec<LoadJob>, bool) {
        let locale_variants = self.locales.values().flat_map(|locale| &locale.variants);
        let variants =
            self.variants.iter().chain(self.layers.iter().flat_map(|layer| &layer.variants)).chain(locale_variants);
        let lists = [&self.clips, &self.start, &self.end].into_iter().chain(variants.map(|variant| &variant.clips));
        let lists = lists
            .chain(self.layers.iter().map(|layer| &layer.clips))
            .chain(self.locales.values().map(|locale| &locale.clips));
        (lists.flatten().map(|written| self.job(written)).collect(), self.group.is_none() && self.level.is_none())
    }

    pub(super) fn job(&self, written: &str) -> LoadJob {
        LoadJob { path: resolve_path(&self.folder, written), is_stream: self.stream }
    }

    pub(crate) fn inherit(&mut self, profile: &Playback) {
        macro_rules! inherit {
            ($($key:ident),*) => { $(self.$key = self.$key.take().or(profile.$key.clone());)* };
        }
        inherit!(bus, gain_db, pitch, random_gain_db, random_pitch, fade_in_ms, fade_out_ms, priority);
        inherit!(spatial, min_distance_m, max_distance_m, rolloff);
    }
}
