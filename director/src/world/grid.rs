//! Finds the sleeping loops that may be in earshot, nearest first.
//!
//! There is a grid for each octave of range, whose cells are about an eighth of that range wide. So a search looks at
//! the same number of cells however large the world is.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::slices::Slices;
use crate::ids::PlayKey;

const CELLS_IN_RANGE: f32 = 8.0;

/// An octave, and a cell of its grid.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cell(i8, IVec3);

#[derive(Default)]
struct Octave {
    cells: FxHashMap<IVec3, SmallVec<[PlayKey; 2]>>,
    /// The corners of all that it has ever held, which spare a flat world the search in height.
    bounds: Option<[IVec3; 2]>,
    range_m: f32,
}

#[derive(Default)]
pub(crate) struct Grid {
    octaves: BTreeMap<i8, Octave>,
    /// The cells in range, each with its distance in its own widths.
    near: Vec<(f32, Cell)>,
    near_loops: usize,
}

fn cells_per_metre(octave: i8) -> f32 {
    f32::from_bits(((127 - i32::from(octave)) as u32) << 23)
}

impl Grid {
    pub fn octave(range_m: f32) -> i8 {
        libm::ceilf(libm::log2f(range_m / CELLS_IN_RANGE)) as i8
    }

    pub fn cell(octave: i8, position_m: Vec3) -> Cell {
        // Far enough from the type's ends to add a range.
        let place = (position_m * cells_per_metre(octave)).clamp(Vec3::splat(-1e9), Vec3::splat(1e9));
        // This floors it without a call into the maths library.
        let whole = place.as_ivec3();
        Cell(octave, whole - IVec3::from(whole.as_vec3().cmpgt(place)))
    }

    /// Returns its index in the cell.
    pub fn insert(&mut self, Cell(octave, cell): Cell, range_m: f32, key: PlayKey) -> u32 {
        let octave = self.octaves.entry(octave).or_default();
        octave.bounds = Some(octave.bounds.map_or([cell; 2], |[low, high]| [low.min(cell), high.max(cell)]));
        octave.range_m = octave.range_m.max(range_m);
        let keys = octave.cells.entry(cell).or_default();
        keys.push(key);
        keys.len() as u32 - 1
    }

    /// Returns the loop that now has its index.
    pub fn remove(&mut self, Cell(octave, cell): Cell, index: u32) -> Option<PlayKey> {
        let cells = &mut self.octaves.get_mut(&octave)?.cells;
        let keys = cells.get_mut(&cell)?;
        keys.swap_remove(index as usize);
        let moved = keys.get(index as usize).copied();
        if keys.is_empty() {
            cells.remove(&cell);
        }
        moved
    }

    /// Lists the cells that are in range of any of these points.
    pub fn survey(&mut self, points_m: &[Vec3]) {
        self.near_loops = 0;
        self.near.clear();
        for (&number, octave) in &self.octaves {
            let (Some([lowest, highest]), scale) = (octave.bounds, cells_per_metre(number)) else { continue };
            let distance = |cell: IVec3, point_m: Vec3| {
                ((cell.as_vec3() + 0.5 - point_m * scale).abs() - 0.5).max(Vec3::ZERO).length()
            };
            for (index, &point_m) in points_m.iter().enumerate() {
                let mut note = |cell: IVec3, loops: usize| {
                    let own = distance(cell, point_m);
                    let is_nearer = |(other, &point_m): (usize, &Vec3)| (distance(cell, point_m), other) < (own, index);
                    if own <= octave.range_m * scale && !points_m.iter().enumerate().any(is_nearer) {
                        self.near.push((own, Cell(number, cell)));
                        self.near_loops += loops;
                    }
                };
                let [low, high] =
                    [-octave.range_m, octave.range_m].map(|offset| Self::cell(number, point_m + offset).1);
                let low = low.max(lowest);
                let high = high.min(highest);
                if (high - low + 1).max(IVec3::ZERO).as_i64vec3().element_product() as usize > octave.cells.len() {
                    for (&cell, keys) in &octave.cells {
                        note(cell, keys.len());
                    }
                    continue;
                }
                for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                    for cell in (low.z..=high.z).map(|z| IVec3::new(x, y, z)) {
                        if let Some(keys) = octave.cells.get(&cell) {
                            note(cell, keys.len());
                        }
                    }
                }
            }
        }
        self.near.sort_unstable_by_key(|&(distance, Cell(octave, cell))| (distance.to_bits(), octave, cell.to_array()));
    }

    /// Lists the loops whose turn it is, and returns within how many ticks all have had one.
    pub fn due(&self, budget: usize, tick: usize, due: &mut Vec<PlayKey>) -> usize {
        let slices = Slices::new(self.near_loops, budget);
        let mut rank = 0;
        for keys in self.near.iter().filter_map(|(_, Cell(octave, cell))| self.octaves.get(octave)?.cells.get(cell)) {
            due.extend(slices.due(rank..rank + keys.len(), tick).map(|turn| keys[turn - rank]));
            rank += keys.len();
        }
        slices.longest_period()
    }
}
