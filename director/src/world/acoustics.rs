//! What each reverb preset comes to, with a zone's overrides.

use super::{ReverbPreset, Zone};

/// The parameters of a room node, but for its send.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Acoustics(pub [(&'static str, f32); 6]);

impl Zone {
    /// Its reverb, with the wet gain in decibels. A `decay_s` alone is a `room`'s.
    pub(crate) fn acoustics(&self) -> Option<(Acoustics, f32)> {
        let [decay_s, high, low, modulation, size, predelay_ms, wet_db] =
            match self.reverb.or(self.decay_s.map(|_| ReverbPreset::Room))? {
                ReverbPreset::SmallRoom => [0.35, 0.7, 1.0, 0.0, 0.3, 2.0, -8.0],
                ReverbPreset::Room => [0.7, 0.65, 1.0, 0.0, 0.5, 5.0, -9.0],
                ReverbPreset::StoneRoom => [2.2, 0.7, 1.1, 0.1, 0.7, 10.0, -11.0],
                ReverbPreset::Hallway => [1.4, 0.6, 0.9, 0.0, 0.6, 7.0, -11.0],
                ReverbPreset::Hall => [2.8, 0.6, 1.2, 0.15, 1.3, 22.0, -11.0],
                ReverbPreset::Outdoors => [1.2, 0.35, 0.7, 0.1, 2.0, 60.0, -20.0],
                ReverbPreset::Underwater => [1.5, 0.2, 1.4, 1.0, 0.6, 8.0, -6.0],
            };
        let acoustics = Acoustics([
            ("decay_s", self.decay_s.unwrap_or(decay_s)),
            ("damping", (1.0 - self.high_decay.unwrap_or(high)).min(0.8)),
            ("bass_ratio", self.low_decay.unwrap_or(low)),
            ("modulation", self.modulation.unwrap_or(modulation)),
            ("size", self.size.unwrap_or(size)),
            ("predelay_ms", self.predelay_ms.unwrap_or(predelay_ms)),
        ]);
        Some((acoustics, wet_db + self.wet_db.0))
    }
}
