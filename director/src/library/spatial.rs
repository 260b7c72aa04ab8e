//! How a sound carries: its keys for 3D, with their defaults.

use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::Ambisonic;

use super::curve::Points;
use super::{Playback, Rolloff, SourceClass};

/// A sound's keys for 3D, with their defaults filled in.
pub(crate) struct SpatialKeys {
    pub spatial: Option<bool>,
    pub ambisonic: Option<Ambisonic>,
    pub class: Option<SourceClass>,
    pub culls: bool,
    pub min_m: f32,
    pub max_m: f32,
    rolloff: Rolloff,
    rolloff_factor: f32,
    curve: Option<Points>,
    /// Half the inner and the outer angle, in radians, and the gain outside.
    cone: Option<[f32; 3]>,
    pub radius_m: f32,
    pub spread: f32,
    pub blend: f32,
    pub doppler: f32,
    pub air_absorption: f32,
    pub occlusion: f32,
    pub reverb: f32,
    /// Its feed to the listener's room while it is direct, which it has only if it sets `reverb_db`.
    pub direct_reverb: f32,
}

impl SpatialKeys {
    pub fn new(keys: &Playback) -> Self {
        let rolloff = keys.rolloff.unwrap_or_default();
        let min_m = keys.min_distance_m.unwrap_or(1.0);
        let max_m = keys.max_distance_m.unwrap_or(100f32.max(10.0 * min_m));
        let cone = |[inner, outer]: [f32; 2]| {
            [
                inner.to_radians() / 2.0,
                outer.to_radians() / 2.0,
                db_to_amplitude(keys.cone_outer_db.map_or(-12.0, |gain| gain.0)),
            ]
        };
        Self {
            spatial: keys.spatial,
            ambisonic: keys.ambisonic,
            class: keys.class,
            culls: keys.cull.unwrap_or(true),
            min_m: min_m.min(max_m),
            max_m,
            rolloff,
            rolloff_factor: keys.rolloff_factor.unwrap_or(if rolloff == Rolloff::Exponential { 2.0 } else { 1.0 }),
            curve: keys.rolloff_curve.clone().map(Points),
            cone: keys.cone_deg.map(cone),
            radius_m: keys.radius_m.unwrap_or(0.5),
            spread: keys.spread.unwrap_or(0.0),
            blend: keys.spatial_blend.unwrap_or(1.0),
            doppler: keys.doppler.unwrap_or(1.0),
            air_absorption: keys.air_absorption.unwrap_or(1.0),
            occlusion: keys.occlusion.unwrap_or(1.0),
            reverb: db_to_amplitude(keys.reverb_db.unwrap_or_default().0),
            direct_reverb: keys.reverb_db.map_or(0.0, |gain| db_to_amplitude(gain.0)),
        }
    }

    /// The keys of something that is heard as far as `max_m`, and at full level as far as `min_m`.
    pub fn of_range(min_m: f32, max_m: f32) -> Self {
        Self { min_m, max_m, ..Self::new(&Playback::default()) }
    }

    /// The gain of the rolloff alone.
    pub fn rolloff(&self, distance_m: f32) -> f32 {
        let beyond = (distance_m - self.min_m).max(0.0);
        match (&self.curve, self.rolloff) {
            (Some(curve), _) => db_to_amplitude(curve.at(distance_m)),
            (_, Rolloff::Inverse) => self.min_m / (self.min_m + self.rolloff_factor * beyond),
            (_, Rolloff::Linear) => (1.0 - self.rolloff_factor * beyond / (self.max_m - self.min_m).max(1e-6)).max(0.0),
            (_, Rolloff::Exponential) => libm::powf(self.min_m / (self.min_m + beyond), self.rolloff_factor),
        }
    }

    /// The fade over the last tenth.
    pub fn horizon(&self, distance_m: f32) -> f32 {
        (10.0 * (1.0 - distance_m / self.max_m)).clamp(0.0, 1.0)
    }

    /// The gain at the angle from its heading whose cosine this gives.
    pub fn cone(&self, cosine: impl FnOnce() -> f32) -> f32 {
        self.cone.map_or(1.0, |[inner, outer, gain]| {
            let outside = (libm::acosf(cosine().clamp(-1.0, 1.0)) - inner) / (outer - inner).max(1e-3);
            1.0 + (gain - 1.0) * outside.clamp(0.0, 1.0)
        })
    }
}

/// The format that a tag in a file's name marks, as in `rain.ambix.wav` or `hall_uhj.flac`.
pub fn ambisonic_of(path: &str) -> Option<Ambisonic> {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_amb = file.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("amb"));
    let tags = [("ambix", Ambisonic::Ambix), ("fuma", Ambisonic::Fuma), ("uhj", Ambisonic::Uhj)];
    let tagged = |word: &str| tags.iter().find(|(tag, _)| word.eq_ignore_ascii_case(tag)).map(|&(_, format)| format);
    file.split(|letter: char| !letter.is_alphanumeric()).find_map(tagged).or(is_amb.then_some(Ambisonic::Fuma))
}
