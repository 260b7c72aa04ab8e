//! The sinc kernels in the forms that the loops read, built once and shared by every engine.

use std::sync::OnceLock;

use tonegraph_graph::Playhead;

use super::sinc_design::{self, BEST, Design, EDGES_PER_UNIT, SHORT};
use super::sinc_int::IntTable;
use super::{Kernels, Resampler};

/// Eight taps at one phase, and how they change on the way to the next phase.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Taps {
    pub values: [f32; 8],
    pub slopes: [f32; 8],
}

pub(super) struct SincTable {
    /// A multiple of 8.
    pub taps: usize,
    pub phase_bits: u32,
    /// `taps / 8` entries for each phase.
    pub rows: Vec<Taps>,
    /// The same kernel for 16-bit clips, where it has one.
    pub ints: Option<IntTable>,
}

pub(super) struct SincTables {
    tables: Vec<SincTable>,
    /// For each edge, the table of the steps just below it.
    by_edge: Vec<u8>,
}

impl SincTables {
    pub fn of(kernels: impl Into<Kernels>) -> Option<&'static Self> {
        static TABLES: [OnceLock<SincTables>; 3] = [const { OnceLock::new() }; _];
        Some(match kernels.into() {
            Kernels::Of(Resampler::Fast) => return None,
            Kernels::Of(Resampler::Good) => TABLES[0].get_or_init(|| Self::new(sinc_design::good(), true)),
            Kernels::Of(Resampler::Best) => TABLES[1].get_or_init(|| Self::new(sinc_design::stretched(BEST), false)),
            Kernels::Stretched16 => TABLES[2].get_or_init(|| Self::new(sinc_design::stretched(SHORT), false)),
        })
    }

    fn new(designs: impl Iterator<Item = Design>, has_ints: bool) -> Self {
        let mut tables = Vec::new();
        let mut by_edge = Vec::new();
        for design in designs {
            by_edge.resize(design.edge as usize + 1, tables.len() as u8);
            tables.push(SincTable::new(&design, has_ints));
        }
        Self { tables, by_edge }
    }

    #[inline]
    pub fn for_step(&self, step: u64) -> &SincTable {
        let edge = step.div_ceil(Playhead::ONE / u64::from(EDGES_PER_UNIT));
        &self.tables[usize::from(self.by_edge[edge as usize])]
    }
}

impl SincTable {
    fn new(design: &Design, has_ints: bool) -> Self {
        let taps = (design.width.ceil() as usize).next_multiple_of(8);
        let kernels = design.kernels(taps);
        let rows = kernels.windows(2).flat_map(|pair| {
            (0..taps).step_by(8).map(|first| Taps {
                values: std::array::from_fn(|tap| pair[0][first + tap] as f32),
                slopes: std::array::from_fn(|tap| (pair[1][first + tap] - pair[0][first + tap]) as f32),
            })
        });
        let ints = if has_ints { IntTable::new(&kernels) } else { None };
        Self { taps, phase_bits: design.phase_bits, rows: rows.collect(), ints }
    }
}
