//! A bounding-volume hierarchy with four boxes to a node. It only narrows a search, so its boxes are in single precision.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec3A, Vec4};

use super::{Bounds, Plane};

const WIDTH: usize = 4;
const LEAF_ITEMS: usize = 2;
const BINS: usize = 12;
/// Below this depth a node is split in the middle, so that the depth has a limit whatever the mesh is like.
const FREE_DEPTH: usize = 20;
/// Each level leaves three nodes waiting, and 16 more levels take any number of items.
const STACK: usize = (WIDTH - 1) * (FREE_DEPTH + 16) + 1;
/// The error of a few operations in single precision, against the size of their numbers.
const ROUNDING: f64 = 5e-7;

#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Node {
    /// For each axis, that coordinate of the four boxes' lowest corners, and then of their highest.
    corners: [[Vec4; 3]; 2],
    /// A node, or the first item of a leaf.
    children: [u32; WIDTH],
    /// The items in each leaf. A node has 0.
    counts: [u8; WIDTH],
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// The boxes are relative to it.
    pub(super) centre: DVec3,
    pub(super) radius: f64,
}

impl Tree {
    /// Also returns the order in which the items must be kept. The tree knows them by their places in that.
    pub fn new(bounds: impl Iterator<Item = Bounds> + Clone) -> (Self, Vec<u32>) {
        let whole = Bounds::of(bounds.clone().flat_map(|bounds| [bounds.min, bounds.max]));
        let centre = whole.centre();
        let item = |(index, bounds): (usize, Bounds)| Item {
            extent: Extent { min: (bounds.min - centre).as_vec3a(), max: (bounds.max - centre).as_vec3a() },
            index: index as u32,
        };
        let mut items: Vec<Item> = bounds.enumerate().map(item).collect();
        let mut tree = Self { nodes: Vec::new(), centre, radius: (whole.max - centre).max_element() };
        if !items.is_empty() {
            let all = Part::of(&items, 0..items.len());
            tree.add_node(&mut items, all, 0);
        }
        tree.nodes.shrink_to_fit();
        (tree, items.iter().map(|item| item.index).collect())
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>()
    }

    fn add_node(&mut self, items: &mut [Item], whole: Part, depth: usize) -> u32 {
        let mut parts = vec![whole];
        while parts.len() < WIDTH {
            let weight = |part: &Part| if depth < FREE_DEPTH { part.extent.area() } else { part.range.len() as f32 };
            let divisible = (0..parts.len()).filter(|&index| parts[index].range.len() > LEAF_ITEMS);
            let Some(largest) = divisible.max_by(|&a, &b| weight(&parts[a]).total_cmp(&weight(&parts[b]))) else {
                break;
            };
            let halves = parts.swap_remove(largest).split(items, depth < FREE_DEPTH);
            parts.extend(halves);
        }

        let index = self.nodes.len();
        let empty = [[Vec4::MAX; 3], [Vec4::MIN; 3]];
        let mut node = Node { corners: empty, children: [0; WIDTH], counts: [0; WIDTH] };
        self.nodes.push(node);
        for (slot, part) in parts.into_iter().enumerate() {
            for axis in 0..3 {
                node.corners[0][axis][slot] = part.extent.min[axis];
                node.corners[1][axis][slot] = part.extent.max[axis];
            }
            if part.range.len() <= LEAF_ITEMS {
                node.children[slot] = part.range.start as u32;
                node.counts[slot] = part.range.len() as u8;
            } else {
                node.children[slot] = self.add_node(items, part, depth + 1);
            }
        }
        self.nodes[index] = node;
        index as u32
    }

    /// Visits the items that a segment may come within `margin` of, the nearer ones mostly first.
    ///
    /// `visit` returns the share of the segment that still matters. One below 0 ends the search.
    #[inline]
    pub fn along(&self, from: DVec3, to: DVec3, margin: f64, mut visit: impl FnMut(usize) -> f64) {
        if self.nodes.is_empty() {
            return;
        }
        let start = from - self.centre;
        let step = to - from;
        let margin = margin + ROUNDING * (self.radius + start.abs().max_element() + step.abs().max_element());
        let ray = SlabRay::new(start.as_vec3(), step.as_vec3(), margin as f32);

        let mut limit = 1.0;
        let mut stack = [0u32; STACK];
        let mut waiting = 1;
        while waiting > 0 {
            waiting -= 1;
            let node = &self.nodes[stack[waiting] as usize];
            let (mut hits, entries) = ray.test(node, limit);
            let first = waiting;
            let mut nearest = f32::INFINITY;
            while hits != 0 {
                let slot = hits.trailing_zeros() as usize % WIDTH;
                hits &= hits - 1;
                if node.counts[slot] == 0 {
                    stack[waiting] = node.children[slot];
                    if entries[slot] > nearest && waiting > first {
                        stack.swap(waiting, waiting - 1);
                    }
                    nearest = nearest.min(entries[slot]);
                    waiting += 1;
                }
                for item in node.items(slot) {
                    limit = visit(item) as f32;
                    if limit < 0.0 {
                        return;
                    }
                }
            }
        }
    }

    /// Visits the items that may lie in a box and behind some planes.
    pub fn within(&self, bounds: Bounds, planes: &[Plane], mut visit: impl FnMut(usize)) {
        if self.nodes.is_empty() {
            return;
        }
        let margin = 4.0 * ROUNDING * self.radius;
        let low = (bounds.min - self.centre - margin).as_vec3();
        let high = (bounds.max - self.centre + margin).as_vec3();

        let mut stack = [0u32; STACK];
        let mut waiting = 1;
        while waiting > 0 {
            waiting -= 1;
            let node = &self.nodes[stack[waiting] as usize];
            let mut hits = node.overlapping(low, high);
            for plane in planes {
                hits &= node.behind(plane.normal.as_vec3(), (margin - plane.height(self.centre)) as f32);
            }
            for slot in (0..WIDTH).filter(|slot| hits >> slot & 1 == 1) {
                if node.counts[slot] == 0 {
                    stack[waiting] = node.children[slot];
                    waiting += 1;
                }
                for item in node.items(slot) {
                    visit(item);
                }
            }
        }
    }
}

impl Node {
    #[inline]
    fn items(&self, slot: usize) -> Range<usize> {
        let first = self.children[slot] as usize;
        first..first + usize::from(self.counts[slot])
    }

    /// A bit for each box that overlaps another.
    #[inline]
    fn overlapping(&self, low: Vec3, high: Vec3) -> u32 {
        let along = |axis: usize| {
            self.corners[0][axis].cmple(Vec4::splat(high[axis])) & self.corners[1][axis].cmpge(Vec4::splat(low[axis]))
        };
        (along(0) & along(1) & along(2)).bitmask()
    }

    /// A bit for each box that reaches behind a plane.
    #[inline]
    fn behind(&self, normal: Vec3, offset: f32) -> u32 {
        let least = |axis: usize| self.corners[usize::from(normal[axis] < 0.0)][axis] * normal[axis];
        (least(0) + least(1) + least(2)).cmple(Vec4::splat(offset)).bitmask()
    }
}

/// A segment, made ready to be tested against four boxes at once.
struct SlabRay {
    /// For each axis, which of a box's two faces it meets first.
    first_face: [usize; 3],
    /// Its start, shifted so that the faces by which it enters and leaves seem further apart by the margin.
    starts: [[Vec4; 3]; 2],
    inverse: [Vec4; 3],
}

impl SlabRay {
    #[inline]
    fn new(start: Vec3, step: Vec3, margin: f32) -> Self {
        /// In place of 0, whose inverse would give NaN.
        const TINY: f32 = 1e-20;
        let step = step.to_array().map(|step| if step.abs() < TINY { TINY } else { step });
        let shifted = |margin: f32| std::array::from_fn(|axis| Vec4::splat(start[axis] + margin * step[axis].signum()));
        Self {
            first_face: step.map(|step| usize::from(step < 0.0)),
            starts: [shifted(margin), shifted(-margin)],
            inverse: step.map(|step| Vec4::splat(step.recip())),
        }
    }

    /// A bit for each box that it meets within a share of its length, and where it enters each.
    #[inline]
    fn test(&self, node: &Node, limit: f32) -> (u32, [f32; WIDTH]) {
        let mut entries = Vec4::ZERO;
        let mut exits = Vec4::splat(limit);
        for axis in 0..3 {
            let face = self.first_face[axis] & 1;
            entries = entries.max((node.corners[face][axis] - self.starts[0][axis]) * self.inverse[axis]);
            exits = exits.min((node.corners[face ^ 1][axis] - self.starts[1][axis]) * self.inverse[axis]);
        }
        (entries.cmple(exits).bitmask(), entries.to_array())
    }
}

#[derive(Clone, Copy)]
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self { min: Vec3A::MAX, max: Vec3A::MIN };

    fn join(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Half of it.
    fn area(self) -> f32 {
        let size = (self.max - self.min).max(Vec3A::ZERO);
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    /// Twice its middle.
    fn centre(self) -> Vec3A {
        self.min + self.max
    }
}

#[derive(Clone, Copy)]
struct Item {
    extent: Extent,
    index: u32,
}

/// Some of the items, while the tree is being built.
struct Part {
    range: Range<usize>,
    extent: Extent,
    centres: Extent,
}

impl Part {
    fn of(items: &[Item], range: Range<usize>) -> Self {
        let mut extent = Extent::EMPTY;
        let mut centres = Extent::EMPTY;
        for item in &items[range.clone()] {
            extent = extent.join(item.extent);
            centres = centres.join(Extent { min: item.extent.centre(), max: item.extent.centre() });
        }
        Self { range, extent, centres }
    }

    fn split(self, items: &mut [Item], by_area: bool) -> [Self; 2] {
        let own = &mut items[self.range.clone()];
        let first_count = by_area.then(|| self.divide_by_area(own)).flatten().unwrap_or_else(|| self.halve(own));
        let middle = self.range.start + first_count;
        [Self::of(items, self.range.start..middle), Self::of(items, middle..self.range.end)]
    }

    fn halve(&self, items: &mut [Item]) -> usize {
        let axis = (self.centres.max - self.centres.min).max_position();
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |a, b| {
            a.extent.centre()[axis].total_cmp(&b.extent.centre()[axis]).then(a.index.cmp(&b.index))
        });
        middle
    }

    /// By the surface-area heuristic. Returns how many items come first, unless they all have one centre.
    fn divide_by_area(&self, items: &mut [Item]) -> Option<usize> {
        let scale = BINS as f32 / (self.centres.max - self.centres.min).max(Vec3A::splat(1e-20));
        let bins_of = |item: &Item| {
            let places = (item.extent.centre() - self.centres.min) * scale;
            places.to_array().map(|place| (place as usize).min(BINS - 1))
        };
        let mut bins = [[Bin::EMPTY; BINS]; 3];
        for item in &*items {
            for (of_axis, bin) in bins.iter_mut().zip(bins_of(item)) {
                of_axis[bin] = of_axis[bin].join(Bin { extent: item.extent, count: 1 });
            }
        }

        let cuts = (0..3).filter_map(|axis| Some((axis, cheapest_cut(&bins[axis])?)));
        let (axis, (cut, _)) = cuts.min_by(|(_, (_, a)), (_, (_, b))| a.total_cmp(b))?;
        let mut first_count = 0;
        for index in 0..items.len() {
            if bins_of(&items[index])[axis] < cut {
                items.swap(index, first_count);
                first_count += 1;
            }
        }
        Some(first_count)
    }
}

#[derive(Clone, Copy)]
struct Bin {
    extent: Extent,
    count: u32,
}

impl Bin {
    const EMPTY: Self = Self { extent: Extent::EMPTY, count: 0 };

    fn join(self, other: Self) -> Self {
        Self { extent: self.extent.join(other.extent), count: self.count + other.count }
    }

    fn cost(self) -> f32 {
        self.extent.area() * self.count as f32
    }
}

/// The first bin of the second half, and the cost of that cut.
fn cheapest_cut(bins: &[Bin; BINS]) -> Option<(usize, f32)> {
    let mut from_here = *bins;
    for cut in (0..BINS - 1).rev() {
        from_here[cut] = from_here[cut].join(from_here[cut + 1]);
    }
    let mut before = Bin::EMPTY;
    let mut cheapest: Option<(usize, f32)> = None;
    for cut in 1..BINS {
        before = before.join(bins[cut - 1]);
        let cost = before.cost() + from_here[cut].cost();
        if before.count > 0 && from_here[cut].count > 0 && cheapest.is_none_or(|(_, least)| cost < least) {
            cheapest = Some((cut, cost));
        }
    }
    cheapest
}
