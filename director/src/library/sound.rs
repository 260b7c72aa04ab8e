//! The `[[sound]]` and `[[playback]]` tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_graph::voice::{Ambisonic, Stealing};
use tonegraph_mixer_model::Name;
use tonegraph_nodes::Select;

use super::curve::Points;
use super::{Curve, LoadJob, Localised, Rolloff, SoundLayer, SourceClass, Variant, resolve_path, texts};
use crate::error::{Fault, GAINS, MILLISECONDS, PITCHES, in_range, is_named};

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
            pub(crate) rolloff_factor: Option<f32>,
            pub(crate) rolloff_curve: Option<Vec<[f32; 2]>>,
            pub(crate) cone_deg: Option<[f32; 2]>,
            pub(crate) cone_outer_db: Option<Decibels>,
            pub(crate) radius_m: Option<f32>,
            pub(crate) spread: Option<f32>,
            pub(crate) spatial_blend: Option<f32>,
            pub(crate) doppler: Option<f32>,
            pub(crate) air_absorption: Option<f32>,
            pub(crate) occlusion: Option<f32>,
            pub(crate) reverb_db: Option<Decibels>,
            pub(crate) class: Option<SourceClass>,
            pub(crate) cull: Option<bool>,
            pub(crate) ambisonic: Option<Ambisonic>,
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
                /// Whether a position makes it 3D. By default it does for mono clips, but not on `music` or `ui`.
                spatial: bool,
                /// The distance within which it is at full level.
                min_distance_m: f32,
                /// The distance beyond which it is silent.
                max_distance_m: f32,
                /// How it falls off in between.
                rolloff: Rolloff,
                /// How fast it does.
                rolloff_factor: f32,
                /// A rolloff of its own: pairs of metres and decibels, with straight lines between them.
                rolloff_curve: Vec<[f32; 2]>,
                /// The full angles within which it is at full level, and outside which it is at `cone_outer_db`.
                cone_deg: [f32; 2],
                /// The gain outside its cone. The default is −12.
                cone_outer_db: f32 => Decibels,
                /// Within this distance it blends to the centre. The default is 0.5.
                radius_m: f32,
                /// From 0, a point, to 1, all round.
                spread: f32,
                /// From 0, direct, to 1, fully 3D.
                spatial_blend: f32,
                /// A factor on its Doppler.
                doppler: f32,
                /// A factor on how the air dulls it.
                air_absorption: f32,
                /// A factor on its occlusion.
                occlusion: f32,
                /// A gain on its feed to the zone's reverb.
                reverb_db: f32 => Decibels,
                /// Whose sound it is, which picks its tone.
                class: SourceClass,
                /// Whether it is skipped or put to sleep while it is out of earshot, as it is by default.
                cull: bool,
                /// Marks its clips as a sound field, which turns with the listener.
                ambisonic: Ambisonic,
            }

            pub(crate) fn check_playback_keys(&self) -> Result<(), Fault> {
                is_named(&self.name)?;
                in_range("gain_db", self.gain_db.map(|gain| gain.0), GAINS)?;
                in_range("pitch", self.pitch, PITCHES)?;
                in_range("fade_in_ms", self.fade_in_ms, MILLISECONDS)?;
                in_range("fade_out_ms", self.fade_out_ms, MILLISECONDS)?;
                in_range("min_distance_m", self.min_distance_m, 0.001..=1e6)?;
                in_range("max_distance_m", self.max_distance_m, self.min_distance_m.unwrap_or(0.001)..=1e9)?;
                let factors = [
                    ("rolloff_factor", self.rolloff_factor),
                    ("doppler", self.doppler),
                    ("air_absorption", self.air_absorption),
                    ("occlusion", self.occlusion),
                ];
                for (key, factor) in factors {
in_range(key, factor, 0.0..=100.0)?;
}
                in_range("spread", self.spread, 0.0..=1.0)?;
                in_range("spatial_blend", self.spatial_blend, 0.0..=1.0)?;
                in_range("radius_m", self.radius_m, 0.01..=1e6)?;
                in_range("cone_outer_db", self.cone_outer_db.map(|gain| gain.0), f32::NEG_INFINITY..=0.0)?;
                in_range("reverb_db", self.reverb_db.map(|gain| gain.0), f32::NEG_INFINITY..=40.0)?;
                check_cone_and_curve(self.cone_deg, self.rolloff_curve.as_deref())
            }
        }
    };
}

/// Gives one table the playback keys of another that it lacks.
macro_rules! fill_in {
    ($to:ident, $from:ident) => {
        fill_in!($to, $from, bus gain_db pitch random_gain_db random_pitch fade_in_ms fade_out_ms priority spatial);
        fill_in!($to, $from, min_distance_m max_distance_m rolloff rolloff_factor rolloff_curve cone_deg cone_outer_db);
        fill_in!($to, $from, radius_m spread spatial_blend doppler air_absorption occlusion reverb_db class cull ambisonic);
    };
    ($to:ident, $from:ident, $($key:ident)*) => { $($to.$key = $to.$key.take().or($from.$key.clone());)* };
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

    /// Its name, and whether it repeats.
    #[doc(hidden)]
    pub fn summary(&self) -> (&Name, bool) {
        (&self.name, self.looping)
    }

    pub(super) fn job(&self, written: &str) -> LoadJob {
        LoadJob { path: resolve_path(&self.folder, written), is_stream: self.stream }
    }

    pub(crate) fn inherit(&mut self, profile: &Playback) {
        fill_in!(self, profile);
    }

    /// The keys that it has in common with a profile.
    pub(crate) fn playback_keys(&self) -> Playback {
        let mut keys = Playback::default();
        fill_in!(keys, self);
        keys
    }
}

fn check_cone_and_curve(cone_deg: Option<[f32; 2]>, curve: Option<&[[f32; 2]]>) -> Result<(), Fault> {
    if let Some([inner, outer]) = cone_deg {
        in_range("cone_deg", inner, 0.0..=360.0).and(in_range("cone_deg", outer, inner..=360.0))?;
    }
    let fault = |_| {
        ("rolloff_curve", "it is pairs of [metres, decibels], with the metres rising and gains from −300 to 40".into())
    };
    curve.map_or(Ok(()), |curve| Points(curve.into()).check(-300.0..=40.0).map_err(fault))
}
