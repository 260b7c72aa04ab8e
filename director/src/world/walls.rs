//! Boxes that occlude: the built-in geometry.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree, RTreeObject, SelectionFunction};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tonegraph_mixer_model::Name;

use super::material::Materials;
use super::rays::is_behind;
use super::{Hit, Vector, array, check_box};
use crate::error::{Fault, in_range};

/// A `[[wall]]`: a box that occludes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wall {
    #[serde(default)]
    pub(crate) name: Name,
    min: [f32; 3],
    max: [f32; 3],
    strength: Option<f32>,
    pub(crate) level: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) material: Option<Name>,
}

impl Wall {
    /// A solid one between two corners.
    pub fn new(min: impl Vector, max: impl Vector) -> Self {
        Self { name: Name::default(), min: array(min), max: array(max), strength: None, level: None, material: None }
    }

    tonegraph_graph::setters! {
        /// A name, by which it can be opened like a door, or replaced.
        name: &str => Name::from,
        /// How much it occludes, from 0 to 1.
        strength: f32,
        /// What it is made of, in place of a strength. Sound then also goes round it and off it, as with a mesh.
        material: &str => Name::from,
        /// The level that it belongs to.
        level: &str => Name::from,
    }

    pub(super) fn corners(&self) -> [[f32; 3]; 2] {
        [self.min, self.max]
    }

    pub(crate) fn identity(&self) -> WallIdentity {
        let corners = if self.name.is_empty() { [self.min, self.max] } else { Default::default() };
        (self.level.clone(), self.name.clone(), corners.map(|corner| corner.map(f32::to_bits)))
    }
}

/// Its level and its name. One with no name is told from the others by its corners.
pub(crate) type WallIdentity = (Option<Name>, Name, [[u32; 3]; 2]);
#[derive(Clone)]
struct Filling {
    name: Name,
    strength: f32,
    /// It has no material, and so occludes here and not among the meshes.
    is_plain: bool,
}

impl Filling {
    fn strength_among(&self, openings: &BTreeMap<Name, f32>) -> f32 {
        self.strength * (1.0 - openings.get(&self.name).unwrap_or(&0.0))
    }
}

type Solid = GeomWithData<Rectangle<[f32; 3]>, Filling>;

#[derive(Clone, Default)]
pub(crate) struct Walls {
    /// Whether any that has been defined had no material.
    pub has_plain: bool,
    pub(super) defined: Arc<BTreeMap<WallIdentity, Wall>>,
    /// Those in force, as of the last [`index`](Self::index).
    tree: RTree<Solid>,
}

impl Walls {
    /// The same definitions, which the two share until either changes, with no index.
    pub fn unindexed(&self) -> Self {
        Self { has_plain: self.has_plain, defined: self.defined.clone(), tree: RTree::new() }
    }

    pub fn define(&mut self, wall: Wall, materials: &Materials) -> Result<(), Fault> {
        check_box(wall.min, wall.max).and(in_range("strength", wall.strength, 0.0..=1.0))?;
        match &wall.material {
            Some(_) if wall.strength.is_some() => {
                return Err(("strength", "its `material` says how much it lets through".into()));
            }
            Some(material) => materials.check_name("material", material)?,
            None => self.has_plain = true,
        }
        Arc::make_mut(&mut self.defined).insert(wall.identity(), wall);
        Ok(())
    }

    pub fn remove(&mut self, identity: &WallIdentity) {
        Arc::make_mut(&mut self.defined).remove(identity);
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.defined.values().map(|wall| &wall.name).filter(|name| !name.is_empty())
    }

    pub fn index(&mut self, level: Option<&Name>) {
        let walls = self.defined.values().filter(|wall| wall.level.is_none() || wall.level.as_ref() == level);
        let solid = |wall: &Wall| {
            let filling = Filling {
                name: wall.name.clone(),
                strength: wall.strength.unwrap_or(1.0),
                is_plain: wall.material.is_none(),
            };
            Solid::new(Rectangle::from_corners(wall.min, wall.max), filling)
        };
        self.tree = RTree::bulk_load(walls.map(solid).collect());
    }

    pub fn nearest(&self, point: [f32; 3]) -> impl Iterator<Item = [[f32; 3]; 2]> {
        self.tree.nearest_neighbor_iter(point).map(|solid| [solid.geom().lower(), solid.geom().upper()])
    }

    /// The corners of those that have no material and are not open.
    pub fn plain_boxes(&self, openings: &BTreeMap<Name, f32>) -> impl Iterator<Item = [[f32; 3]; 2]> {
        let plain = self.tree.iter().filter(|solid| solid.data.is_plain && solid.data.strength_among(openings) > 0.0);
        plain.map(|solid| [solid.geom().lower(), solid.geom().upper()])
    }

    /// The share that is left by those on a ray that have no material. One counts only if `source` is well behind its face.
    pub fn clear_share(&self, from: Vec3, to: Vec3, source: Vec3, openings: &BTreeMap<Name, f32>, metre: f32) -> f32 {
        let segment = Segment { from, inverse: (to - from).recip() };
        let mut shares: SmallVec<[f32; 8]> = SmallVec::new();
        for solid in self.tree.locate_with_selection_function(segment).filter(|solid| solid.data.is_plain) {
            let Some((share, axis)) = segment.enters(&solid.envelope()).filter(|&(share, _)| share >= 0.0) else {
                continue;
            };
            if is_behind(source, from + (to - from) * share, Vec3::AXES[axis], from, metre) {
                shares.push(1.0 - solid.data.strength_among(openings));
            }
        }
        shares.into_iter().product()
    }

    /// The occlusion by those walls along a line, from the listener's end.
    pub fn occlusion_along(
        &self,
        points: impl Iterator<Item = Vec3> + Clone,
        openings: &BTreeMap<Name, f32>,
        metre: f32,
    ) -> f32 {
        let legs = points.clone().zip(points.skip(1)).filter(|_| self.has_plain);
        1.0 - legs.map(|(from, to)| self.clear_share(from, to, to, openings, metre)).product::<f32>()
    }

    /// The strongest wall on the way, and of those the nearest. A ray that starts inside a wall leaves it freely.
    pub fn cast(&self, from: Vec3, to: Vec3, openings: &BTreeMap<Name, f32>) -> Option<Hit> {
        let segment = Segment { from, inverse: (to - from).recip() };
        let hit = |solid: &Solid| {
            let (share, axis) = segment.enters(&solid.envelope()).filter(|&(share, _)| share >= 0.0)?;
            let strength = solid.data.strength_among(openings);
            (strength > 0.0).then_some((strength, -share, axis))
        };
        let hits = self.tree.locate_with_selection_function(segment).filter_map(hit);
        let (strength, share, axis) = hits.reduce(|best, hit| if hit > best { hit } else { best })?;
        Some(Hit::new((from - (to - from) * share).to_array(), Vec3::AXES[axis].to_array()).strength(strength))
    }
}

#[derive(Clone, Copy)]
struct Segment {
    from: Vec3,
    inverse: Vec3,
}

impl Segment {
    /// How far along it enters a box, and through which axis's face.
    fn enters(&self, bounds: &AABB<[f32; 3]>) -> Option<(f32, usize)> {
        let mut entry = (f32::NEG_INFINITY, 0);
        let mut exit = 1.0f32;
        for axis in 0..3 {
            let offsets = [bounds.lower()[axis], bounds.upper()[axis]].map(|face| face - self.from[axis]);
            let [first, second] = offsets.map(|offset| offset * self.inverse[axis]);
            if self.inverse[axis].is_infinite() {
                exit = if offsets[0] <= 0.0 && offsets[1] >= 0.0 { exit } else { -1.0 };
                continue;
            }
            entry = if first.min(second) > entry.0 { (first.min(second), axis) } else { entry };
            exit = exit.min(first.max(second));
        }
        (entry.0 <= exit && exit >= 0.0).then_some(entry)
    }
}

impl SelectionFunction<Solid> for Segment {
    fn should_unpack_parent(&self, envelope: &AABB<[f32; 3]>) -> bool {
        self.enters(envelope).is_some()
    }
}
