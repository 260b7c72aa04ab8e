//! Band-limited cycles of each waveform, a third of an octave apart.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use fearless_simd::{f32x4, prelude::*};
use tonegraph_graph::{BLOCK_FRAMES, Block};

use super::Waveform;
use crate::resample::catmull_rom;
use crate::simd::transpose;

const POINT_BITS: u32 = 12;
const POINTS: usize = 1 << POINT_BITS;
const MAX_HARMONICS: usize = POINTS / 4;

pub(super) struct Wavetable {
    harmonics: usize,
    /// The cycle, from the point before its first to the second after its last, so that no read wraps.
    points: Box<[f32; POINTS + 3]>,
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
                let points = std::array::from_fn(|point| sum[(point + POINTS - 1) % POINTS] as f32);
                tables.push(Self { harmonics, points: Box::new(points) });
            }
        }
        tables
    }

    /// The index of the brightest table that has nothing above the Nyquist frequency.
    pub fn pick(tables: &[Self], cycles_per_frame: f64) -> usize {
        tables.partition_point(|table| table.harmonics as f64 * cycles_per_frame < 0.5).saturating_sub(1)
    }

    /// Reads it at phases that are shares of 2³².
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, phases: &[u32; BLOCK_FRAMES], output: &mut Block) {
        const FRACTION_BITS: u32 = 32 - POINT_BITS;
        for (fraction, phase) in output.iter_mut().zip(phases) {
            *fraction = (phase % (1 << FRACTION_BITS)).cast_signed() as f32 / (1 << FRACTION_BITS) as f32;
        }
        for (output, phases) in output.as_chunks_mut::<4>().0.iter_mut().zip(phases.as_chunks::<4>().0) {
            let mut rows = [f32x4::splat(simd, 0.0); 4];
            for (row, phase) in rows.iter_mut().zip(phases) {
                *row = f32x4::from_slice(simd, &self.points[(phase >> FRACTION_BITS) as usize..][..4]);
            }
            catmull_rom(transpose(rows), f32x4::from_slice(simd, output)).store_slice(output);
        }
    }
}
