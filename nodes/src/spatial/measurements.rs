//! A head's measured responses, as levels and delays that suit any sample rate.

use glam::Vec3;

use super::harmonics::sphere;

/// Levels are kept at this many frequencies, from 0 Hz in steps of [`BAND_HZ`].
pub(super) const BANDS: usize = 112;
pub(super) const BAND_HZ: f32 = 187.5;

/// A packed level is in quarters of a decibel, above this floor.
const FLOOR_DB: f32 = -45.0;
const MAGIC: &[u8] = b"tonegraph hrtf 1";
const RECORD_BYTES: usize = 8 + BANDS;

/// One ear, for one direction.
#[derive(Clone)]
pub(super) struct Response {
    pub direction: Vec3,
    pub delay_s: f32,
    pub levels_db: [f32; BANDS],
}

impl Response {
    pub fn level_db(&self, hz: f32) -> f32 {
        let band = (hz / BAND_HZ).min((BANDS - 1) as f32);
        let below = (band as usize).min(BANDS - 2);
        self.levels_db[below] + (self.levels_db[below + 1] - self.levels_db[below]) * (band - below as f32)
    }
}

/// The left ear's responses, and the right's unless that is their mirror image.
pub(super) struct Measurements {
    pub left: Vec<Response>,
    pub right: Option<Vec<Response>>,
}

impl Measurements {
    /// Takes out what all directions share, which is the speaker, the ear canal and the microphone.
    ///
    /// Each ear is left with half the power on average, as in stereo. A measuring speaker has no bass, so that is made flat.
    pub fn equalise(&mut self) {
        const POINTS: usize = 500;
        let mut power = [0.0; BANDS];
        let ears = [&self.left, self.right.as_ref().unwrap_or(&self.left)];
        for (ear, direction) in ears.into_iter().flat_map(|ear| sphere(POINTS).map(move |direction| (ear, direction))) {
            let nearest = ear.iter().max_by(|a, b| a.direction.dot(direction).total_cmp(&b.direction.dot(direction)));
            for (power, level_db) in power.iter_mut().zip(nearest.iter().flat_map(|response| response.levels_db)) {
                *power += libm::exp10f(level_db / 10.0) / POINTS as f32;
            }
        }
        let earliest = ears.into_iter().flatten().map(|response| response.delay_s).fold(f32::INFINITY, f32::min);
        for response in self.left.iter_mut().chain(self.right.iter_mut().flatten()) {
            for (level_db, power) in response.levels_db.iter_mut().zip(power) {
                *level_db = (*level_db - 10.0 * libm::log10f(power)).max(FLOOR_DB);
            }
            let half_db = -3.010_3;
            (response.levels_db[0], response.levels_db[1]) = (half_db, (half_db + response.levels_db[2]) / 2.0);
            response.delay_s -= earliest;
        }
    }

    /// The left ear alone: for each direction, three coordinates, a delay in microseconds and the levels.
    pub fn pack(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        for Response { direction, delay_s, levels_db } in &self.left {
            let words = (*direction * f32::from(i16::MAX)).extend(delay_s * 1e6).to_array();
            bytes.extend(words.into_iter().flat_map(|word| (word.round() as i16).to_le_bytes()));
            bytes.extend(levels_db.map(|level_db| ((level_db - FLOOR_DB) * 4.0).round() as u8));
        }
        bytes
    }

    pub fn unpack(bytes: &[u8]) -> Self {
        let response = |record: &[u8; RECORD_BYTES]| {
            let word = |index: usize| f32::from(i16::from_le_bytes([record[2 * index], record[2 * index + 1]]));
            Response {
                direction: Vec3::new(word(0), word(1), word(2)).normalize(),
                delay_s: word(3) / 1e6,
                levels_db: std::array::from_fn(|band| FLOOR_DB + f32::from(record[8 + band]) / 4.0),
            }
        };
        Self { left: bytes[MAGIC.len()..].as_chunks().0.iter().map(response).collect(), right: None }
    }
}
