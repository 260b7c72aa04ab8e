//! What a zone's reverb comes to: a preset or a measured room, with the zone's overrides.

use tonegraph_acoustics::{Bands, RoomProbe};
use tonegraph_graph::units::amplitude_to_db;

use tonegraph_nodes::Room;

use super::{ReverbPreset, Zone};

/// A new size empties a reverb, so a measured room has one of only these few.
const SIZES: [f32; 5] = [0.3, 0.5, 0.8, 1.3, 2.0];
/// The mean free path of a room whose size is 1.
const UNIT_PATH_M: f32 = 8.0;
/// −6 dB. Games are mixed drier than real rooms are.
const DRYNESS: f32 = 0.25;

/// The parameters of a room node, but for its send.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Acoustics {
    decay_s: f32,
    damping: f32,
    bass_ratio: f32,
    modulation: f32,
    size: f32,
    predelay_ms: f32,
    is_measured: bool,
}

impl Acoustics {
    pub fn params(&self) -> [(&'static str, f32); 6] {
        [
            ("decay_s", self.decay_s),
            ("damping", self.damping),
            ("bass_ratio", self.bass_ratio),
            ("modulation", self.modulation),
            ("size", self.size),
            ("predelay_ms", self.predelay_ms),
        ]
    }

    /// Whether one reverb can go from the one to the other while it rings. A measured room changes as the listener walks.
    pub fn can_become(&self, other: &Self) -> bool {
        let has_same_shape = self.size == other.size && self.predelay_ms == other.predelay_ms;
        self == other || self.is_measured && other.is_measured && has_same_shape
    }

    pub(super) fn longest_decay_s(&self) -> f32 {
        self.decay_s * self.bass_ratio.max(1.0)
    }
}

/// What rays have found of a room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MeasuredRoom {
    pub decay_s: Bands,
    pub mean_free_path_m: f32,
    size: f32,
    /// Against that of the direct sound at 1 m.
    power: f32,
}

impl MeasuredRoom {
    pub(super) fn of(probe: &RoomProbe, speed_of_sound: f32) -> Self {
        let misfit = |size: &f32| ratio(size * UNIT_PATH_M, probe.mean_free_path_m);
        Self {
            decay_s: probe.decay_s(speed_of_sound).map(|seconds| seconds.clamp(0.1, 30.0)),
            mean_free_path_m: probe.mean_free_path_m,
            size: SIZES.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1.0),
            power: (DRYNESS * probe.reverb_power()).min(1.0),
        }
    }

    /// The next measurement, unless it differs by no more than the rays' own scatter.
    pub(super) fn towards(self, next: Self) -> Self {
        let is_alike = self.decay_s.zip(next.decay_s, ratio).greatest() < 1.08
            && ratio(self.power + 1e-6, next.power + 1e-6) < 1.3;
        let keeps_size = ratio(self.size * UNIT_PATH_M, next.mean_free_path_m) < 1.5;
        match (is_alike, keeps_size) {
            (true, _) => self,
            (false, true) => Self { size: self.size, ..next },
            (false, false) => next,
        }
    }

    fn preset(self) -> [f32; 7] {
        let [low_s, middle_s, high_s] = self.decay_s.0;
        // The reverb's shelves have had only half of their effect in those bands.
        let beyond = |seconds: f32| (2.0 * middle_s / seconds - 1.0).max(0.5).recip();
        let wet_db = amplitude_to_db(self.power / Room::power_gain(middle_s, self.size).max(0.01)) / 2.0;
        [
            middle_s,
            beyond(high_s).clamp(0.2, 1.0),
            beyond(low_s).clamp(0.5, 2.0),
            0.1,
            self.size,
            12.0 * self.size,
            wet_db,
        ]
    }
}

/// The greater against the lesser.
fn ratio(a: f32, b: f32) -> f32 {
    a.max(b) / a.min(b)
}

impl Zone {
    /// Whether it takes its reverb and its echoes from the geometry.
    pub(crate) fn is_measured(&self) -> bool {
        self.reverb == Some(ReverbPreset::Geometry)
    }

    pub(crate) fn has_reverb(&self) -> bool {
        self.reverb.is_some() || self.decay_s.is_some()
    }

    /// Its reverb, with the wet gain in decibels. A `decay_s` alone is a `room`'s.
    pub(crate) fn acoustics(&self, measured: Option<&MeasuredRoom>) -> Option<(Acoustics, f32)> {
        let [decay_s, high, low, modulation, size, predelay_ms, wet_db] =
            match self.reverb.or(self.decay_s.map(|_| ReverbPreset::Room))? {
                ReverbPreset::SmallRoom => [0.35, 0.7, 1.0, 0.0, 0.3, 2.0, -8.0],
                ReverbPreset::Room => [0.7, 0.65, 1.0, 0.0, 0.5, 5.0, -9.0],
                ReverbPreset::StoneRoom => [2.2, 0.7, 1.1, 0.1, 0.7, 10.0, -11.0],
                ReverbPreset::Hallway => [1.4, 0.6, 0.9, 0.0, 0.6, 7.0, -11.0],
                ReverbPreset::Hall => [2.8, 0.6, 1.2, 0.15, 1.3, 22.0, -11.0],
                ReverbPreset::Outdoors => [1.2, 0.35, 0.7, 0.1, 2.0, 60.0, -20.0],
                ReverbPreset::Underwater => [1.5, 0.2, 1.4, 1.0, 0.6, 8.0, -6.0],
                ReverbPreset::Geometry => measured.filter(|room| room.power > 1e-8)?.preset(),
            };
        let acoustics = Acoustics {
            decay_s: self.decay_s.unwrap_or(decay_s),
            damping: (1.0 - self.high_decay.unwrap_or(high)).min(0.8),
            bass_ratio: self.low_decay.unwrap_or(low),
            modulation: self.modulation.unwrap_or(modulation),
            size: self.size.unwrap_or(size),
            predelay_ms: self.predelay_ms.unwrap_or(predelay_ms),
            is_measured: self.is_measured(),
        };
        Some((acoustics, wet_db + self.wet_db.0))
    }
}
