//! A cube of 8 × 8 × 8 points of the lattice, and which of the links between them cross a triangle.
//!
//! A link is a piece of a ray, so the thinnest wall cuts it.

use std::ops::{BitAnd, Not};

use glam::{DVec3, IVec3};

use crate::geometry::Triangle;

/// The points along each edge.
pub(super) const SIDE: i32 = 8;
const FIRST_COLUMN: u64 = 0x0101_0101_0101_0101;
const FIRST_ROW: u64 = 0xFF;

/// Some of a brick's points: a word for each z, a byte for each y, and a bit for each x.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Points([u64; 8]);

impl Points {
    const ALL: Self = Self([u64::MAX; 8]);

    fn only(point: IVec3) -> Self {
        let mut points = Self::default();
        points.insert(point);
        points
    }

    fn insert(&mut self, point: IVec3) {
        self.0[point.z as usize] |= 1 << (SIDE * point.y + point.x);
    }

    pub fn contains(&self, point: IVec3) -> bool {
        self.0[point.z as usize] >> (SIDE * point.y + point.x) & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = IVec3> {
        (0..SIDE).flat_map(move |z| {
            let words = std::iter::successors(Some(self.0[z as usize]), |word| Some(word & word.wrapping_sub(1)));
            let bits = words.take_while(|&word| word != 0).map(|word| word.trailing_zeros() as i32);
            bits.map(move |bit| IVec3::new(bit % SIDE, bit / SIDE, z))
        })
    }

    /// The lowest and the highest corner of the box round them. There must be some.
    pub fn corners(&self) -> [IVec3; 2] {
        let square = self.0.iter().fold(0, |all, word| all | word);
        let row = square.to_le_bytes().into_iter().fold(0, |all, byte| all | byte);
        let column = (0..8).fold(0u8, |all, z| all | u8::from(self.0[z] != 0) << z);
        let lowest = [row.trailing_zeros(), square.trailing_zeros() / 8, column.trailing_zeros()];
        let highest = [row.ilog2(), square.ilog2() / 8, column.ilog2()];
        [lowest, highest].map(|corner| IVec3::from(corner.map(|value| value as i32)))
    }

    /// Those on one face of the brick, moved to the opposite face, which is where they are next to in the neighbour.
    pub fn across(self, side: Side) -> Self {
        let Self(words) = self;
        let mut moved = [0; 8];
        match (side.axis, side.is_positive) {
            (0, true) => moved = words.map(|word| word >> 7 & FIRST_COLUMN),
            (0, false) => moved = words.map(|word| (word & FIRST_COLUMN) << 7),
            (1, true) => moved = words.map(|word| word >> 56),
            (1, false) => moved = words.map(|word| (word & FIRST_ROW) << 56),
            (_, true) => moved[0] = words[7],
            (_, false) => moved[7] = words[0],
        }
        Self(moved)
    }
}

impl BitAnd for Points {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|z| self.0[z] & other.0[z]))
    }
}

impl Not for Points {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

/// One of a cube's six faces.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub axis: u8,
    pub is_positive: bool,
}

impl Side {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..3).flat_map(|axis| [false, true].map(|is_positive| Self { axis, is_positive }))
    }

    /// One step out through it.
    pub fn step(self) -> IVec3 {
        IVec3::AXES[usize::from(self.axis)] * if self.is_positive { 1 } else { -1 }
    }
}

#[derive(Clone, Default)]
pub(super) struct Brick {
    /// For each axis, the points whose link to the next is cut. The last of each row leads into the next brick.
    cut: [Points; 3],
}

impl Brick {
    /// Cuts the links that cross a triangle. It and the seam are in steps of the lattice, from the brick's first point.
    pub fn cut(&mut self, triangle: &Triangle, seam: f64) {
        let normal = triangle.normal();
        let bounds = triangle.bounds();
        let first = (bounds.min - seam).ceil().max(DVec3::ZERO).as_ivec3();
        let last = (bounds.max + seam).floor().min(DVec3::splat(f64::from(SIDE - 1))).as_ivec3();
        for axis in 0..3 {
            let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
            if first[u] > last[u] || first[v] > last[v] || normal[axis].abs() <= 1e-9 * normal.abs().max_element() {
                continue;
            }
            let outline = Outline::of(triangle, [u, v], normal[axis].signum(), seam);
            let corner = triangle.0[0];
            for along_u in first[u]..=last[u] {
                for along_v in (first[v]..=last[v]).filter(|&along_v| outline.holds(along_u, along_v)) {
                    let rise =
                        normal[u] * (f64::from(along_u) - corner[u]) + normal[v] * (f64::from(along_v) - corner[v]);
                    let crossing = (corner[axis] - rise / normal[axis]).clamp(bounds.min[axis], bounds.max[axis]);
                    // A point that lies on the face is cut off from both sides.
                    for link in [crossing - seam, crossing + seam]
                        .into_iter()
                        .filter(|link| (0.0..f64::from(SIDE)).contains(link))
                    {
                        let mut point = IVec3::splat(link as i32);
                        point[u] = along_u;
                        point[v] = along_v;
                        self.cut[axis].insert(point);
                    }
                }
            }
        }
    }

    /// The points whose link to the next along an axis is whole.
    pub fn open(&self, axis: u8) -> Points {
        !self.cut[usize::from(axis)]
    }

    /// All that can be reached from a point without leaving the brick.
    pub fn pocket_of(&self, point: IVec3) -> Points {
        if self.cut == [Points::default(); 3] {
            return Points::ALL;
        }
        let mut reached = Points::only(point);
        loop {
            let next = self.grown(reached);
            if next == reached {
                return reached;
            }
            reached = next;
        }
    }

    /// The points that lead from one to another of the same pocket, without the first.
    pub fn walk(&self, from: IVec3, to: IVec3) -> Vec<IVec3> {
        let mut layers = Vec::new();
        let mut reached = Points::only(to);
        while !reached.contains(from) && layers.last() != Some(&reached) {
            layers.push(reached);
            reached = self.grown(reached);
        }
        let mut point = from;
        let mut steps = Vec::new();
        for &layer in layers.iter().rev() {
            let choices = (self.grown(Points::only(point)) & layer).iter();
            point = choices.min_by_key(|choice| choice.distance_squared(to)).unwrap_or(to);
            steps.push(point);
        }
        steps
    }

    /// The points, with those that are one link from them.
    fn grown(&self, Points(points): Points) -> Points {
        let mut grown = points;
        for z in 0..8 {
            let word = points[z];
            let along_x = !self.cut[0].0[z] & !(FIRST_COLUMN << 7);
            let along_y = !self.cut[1].0[z];
            grown[z] |= (word & along_x) << 1 | word >> 1 & along_x | (word & along_y) << 8 | word >> 8 & along_y;
        }
        for z in 0..7 {
            let along_z = !self.cut[2].0[z];
            grown[z] |= points[z + 1] & along_z;
            grown[z + 1] |= points[z] & along_z;
        }
        Points(grown)
    }
}

/// A triangle as it is seen along an axis: for each edge, the terms of a sum that is positive on its inner side.
struct Outline([[f64; 3]; 3]);

impl Outline {
    fn of(triangle: &Triangle, [u, v]: [usize; 2], winding: f64, seam: f64) -> Self {
        Self(triangle.edges().map(|[start, end]| {
            let by_u = (start[v] - end[v]) * winding;
            let by_v = (end[u] - start[u]) * winding;
            [by_u, by_v, seam * (by_u.abs() + by_v.abs()) - by_u * start[u] - by_v * start[v]]
        }))
    }

    fn holds(&self, along_u: i32, along_v: i32) -> bool {
        self.0.iter().all(|[by_u, by_v, rest]| by_u * f64::from(along_u) + by_v * f64::from(along_v) + rest >= 0.0)
    }
}
