//! The `[[playback]]` table, and the keys that sounds and `spatial` nodes share with it.

use serde::{Deserialize, Serialize};

use super::curve::Points;
use crate::error::{Fault, GAINS, MILLISECONDS, PITCHES, in_range, is_named};

/// Declares a table with the keys for 3D, and some of its own. Serde's `flatten` would lose the lines of errors, and let
/// unknown keys pass.
macro_rules! with_3d_keys {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* pub(crate) $field: $type,)*
            pub(crate) min_distance_m: Option<f32>,
            pub(crate) max_distance_m: Option<f32>,
            pub(crate) rolloff: Option<crate::Rolloff>,
            pub(crate) rolloff_factor: Option<f32>,
            pub(crate) rolloff_curve: Option<Vec<[f32; 2]>>,
            pub(crate) cone_deg: Option<[f32; 2]>,
            pub(crate) cone_outer_db: Option<tonegraph_graph::Decibels>,
            pub(crate) radius_m: Option<f32>,
            pub(crate) spread: Option<f32>,
            pub(crate) spatial_blend: Option<f32>,
            pub(crate) doppler: Option<f32>,
            pub(crate) air_absorption: Option<f32>,
            pub(crate) occlusion: Option<f32>,
            pub(crate) reverb_db: Option<tonegraph_graph::Decibels>,
            pub(crate) class: Option<crate::SourceClass>,
        }

        impl $name {
            tonegraph_graph::setters! {
                /// The distance within which it is at full level.
                min_distance_m: f32,
                /// The distance beyond which it is silent.
                max_distance_m: f32,
                /// How it falls off in between.
                rolloff: crate::Rolloff,
                /// How fast it does.
                rolloff_factor: f32,
                /// A rolloff of its own: pairs of metres and decibels, with straight lines between them.
                rolloff_curve: Vec<[f32; 2]>,
                /// The full angles within which it is at full level, and outside which it is at `cone_outer_db`.
                cone_deg: [f32; 2],
                /// The gain outside its cone. The default is −12.
                cone_outer_db: f32 => tonegraph_graph::Decibels,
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
                reverb_db: f32 => tonegraph_graph::Decibels,
                /// Whose sound it is, which picks its tone.
                class: crate::SourceClass,
            }
        }
    };
}

/// The same with all the keys of a playback profile.
macro_rules! with_playback_keys {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* }) => {
        with_3d_keys! {
            $(#[$doc])*
            $name {
                name: tonegraph_mixer_model::Name,
                bus: Option<tonegraph_mixer_model::Name>,
                gain_db: Option<tonegraph_graph::Decibels>,
                pitch: Option<f32>,
                random_gain_db: Option<[f32; 2]>,
                random_pitch: Option<[f32; 2]>,
                fade_in_ms: Option<f32>,
                fade_out_ms: Option<f32>,
                priority: Option<i32>,
                spatial: Option<bool>,
                cull: Option<bool>,
                ambisonic: Option<tonegraph_graph::voice::Ambisonic>,
                $($own)*
            }
        }

        impl $name {
            /// One with every default.
            pub fn new(name: &str) -> Self {
                Self { name: name.into(), ..Self::default() }
            }

            tonegraph_graph::setters! {
                /// The bus that it plays on.
                bus: &str => tonegraph_mixer_model::Name::from,
                /// Its gain.
                gain_db: f32 => tonegraph_graph::Decibels,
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
                /// Whether it is skipped or put to sleep while it is out of earshot, as it is by default.
                cull: bool,
                /// Marks its clips as a sound field, which turns with the listener.
                ambisonic: tonegraph_graph::voice::Ambisonic,
            }
        }
    };
}

/// Gives one table the keys of another that it lacks: those for 3D, or all of a playback profile's.
macro_rules! fill_in {
    (@3d $to:ident, $from:ident) => {
        fill_in!($to, $from, min_distance_m max_distance_m rolloff rolloff_factor rolloff_curve cone_deg cone_outer_db);
        fill_in!($to, $from, radius_m spread spatial_blend doppler air_absorption occlusion reverb_db class);
    };
    ($to:ident, $from:ident) => {
        fill_in!($to, $from, bus gain_db pitch random_gain_db random_pitch fade_in_ms fade_out_ms priority);
        fill_in!($to, $from, spatial cull ambisonic);
        fill_in!(@3d $to, $from);
    };
    ($to:ident, $from:ident, $($key:ident)*) => { $($to.$key = $to.$key.take().or($from.$key.clone());)* };
}

pub(super) use {fill_in, with_3d_keys, with_playback_keys};

with_playback_keys! {
    /// A `[[playback]]` profile: keys that many sounds share. A sound's own key wins.
    Playback {}
}

impl Playback {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        is_named(&self.name)?;
        in_range("gain_db", self.gain_db.map(|gain| gain.0), GAINS)?;
        in_range("pitch", self.pitch, PITCHES)?;
        in_range("fade_in_ms", self.fade_in_ms, MILLISECONDS)?;
        in_range("fade_out_ms", self.fade_out_ms, MILLISECONDS)?;
        self.check_3d_keys()
    }

    pub(super) fn check_3d_keys(&self) -> Result<(), Fault> {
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
        if let Some([inner, outer]) = self.cone_deg {
            in_range("cone_deg", inner, 0.0..=360.0)?;
            in_range("cone_deg", outer, inner..=360.0)?;
        }
        let cause = "it is pairs of [metres, decibels], with the metres rising and gains from −300 to 40";
        match &self.rolloff_curve {
            Some(curve) => Points(curve.clone()).check(-300.0..=40.0).map_err(|_| ("rolloff_curve", cause.into())),
            None => Ok(()),
        }
    }
}
