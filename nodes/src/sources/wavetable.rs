//! Band-limited cycles of each waveform, a third of an octave apart.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use super::Waveform;
use crate::resample::catmull_rom;

const POINT_BITS: u32 = 12;
const POINTS: usize = 1 << POINT_BITS;
const MAX_HARMONICS: usize = POINTS / 4;

pub(super) struct Wavetable {
    harmonics: usize,
    points: Vec<f32>,
}

impl Wavetable {
    /// The waveform's tables, dullest first. A sine needs none.
    pub fn all_of(waveform: Waveform) -> &'static [Self] {
        static TABLES: [OnceLock<Vec<Wavetable>>; 4] = [const { OnceLock::new() }; 4];
        match waveform {
            Waveform::Sine => &[],
            _ => TABLES[waveform as usize].get_or_init(|| Self::build(waveform)),
        }
    }

    fn build(waveform: Waveform) -> Vec<Self> {
        let sine: Vec<_> = (0..POINTS).map(|point| libm::sin(TAU * point as f64 / POINTS as f64)).collect();
        let mut sum = vec![0.0; POINTS];
        let mut tables = Vec::<Self>::new();
        for harmonics in 1..=MAX_HARMONICS {
            let amplitude = waveform.harmonic(harmonics);
            for (point, sum) in sum.iter_mut().enumerate() {
                *sum += amplitude * sine[point * harmonics % POINTS];
            }
            if harmonics == MAX_HARMONICS || tables.last().is_none_or(|last| harmonics >= last.harmonics * 5 / 4) {
                tables.push(Self { harmonics, points: sum.iter().map(|&point| point as f32).collect() });
            }
        }
        tables
    }

    /// The index of the brightest table that has nothing above the Nyquist frequency.
    pub fn pick(tables: &[Self], cycles_per_frame: f64) -> usize {
        tables.partition_point(|table| table.harmonics as f64 * cycles_per_frame < 0.5).saturating_sub(1)
    }

    #[inline]
    pub fn at(&self, phase: u64) -> f32 {
        let points = &self.points[..POINTS];
        let first = (phase >> (64 - POINT_BITS)) as usize + POINTS - 1;
        let between = ((phase << POINT_BITS) >> 40) as f32 / (1 << 24) as f32;
        catmull_rom(std::array::from_fn(|tap| points[(first + tap) % POINTS]), between)
    }
}
