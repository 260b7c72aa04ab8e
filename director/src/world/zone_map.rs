//! The zones that have been defined, and finding the one at a point.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use tonegraph_mixer_model::Name;

use super::Zone;
use super::zone::OUTSIDE;

/// A zone, with the context tags of sounds in it.
pub(crate) struct TaggedZone {
    pub zone: Zone,
    pub tags: Vec<Name>,
}

impl TaggedZone {
    pub(super) fn new(zone: Zone) -> Arc<Self> {
        let environment = ["indoor", "outdoor", "underwater"][zone.environment() as usize];
        let material = zone.material.as_ref().map(|material| format!("material.{material}"));
        let tags = [format!("zone.{}", zone.name), format!("environment.{environment}")].into_iter().chain(material);
        Arc::new(Self { tags: tags.map(Name::from).collect(), zone })
    }
}

type ZoneBox = GeomWithData<Rectangle<[f32; 3]>, Arc<TaggedZone>>;
/// By level and name.
type Definitions = BTreeMap<(Option<Name>, Name), Arc<TaggedZone>>;

pub(crate) struct ZoneMap {
    defined: Arc<Definitions>,
    /// Those in force, as of the last [`index`](Self::index).
    by_name: BTreeMap<Name, Arc<TaggedZone>>,
    tree: RTree<ZoneBox>,
    pub(super) outside: Arc<TaggedZone>,
    pub has_reverb: bool,
    pub has_liquid: bool,
    pub has_portals: bool,
    /// Some zone takes its reverb from the geometry.
    pub has_measured: bool,
}

impl Default for ZoneMap {
    fn default() -> Self {
        Self {
            defined: Arc::default(),
            by_name: BTreeMap::new(),
            tree: RTree::new(),
            outside: TaggedZone::new(Zone::outside()),
            has_reverb: false,
            has_liquid: false,
            has_portals: false,
            has_measured: false,
        }
    }
}

impl ZoneMap {
    /// The same definitions, which the two share until either changes, with no index.
    pub(super) fn unindexed(&self) -> Self {
        Self {
            defined: self.defined.clone(),
            has_reverb: self.has_reverb,
            has_liquid: self.has_liquid,
            has_portals: self.has_portals,
            has_measured: self.has_measured,
            ..Self::default()
        }
    }

    pub(super) fn define(&mut self, zone: Zone) {
        self.has_reverb |= zone.has_reverb();
        self.has_portals |= zone.has_portals();
        self.has_measured |= zone.is_measured();
        self.has_liquid |= zone.underwater;
        Arc::make_mut(&mut self.defined).insert((zone.level.clone(), zone.name.clone()), TaggedZone::new(zone));
    }

    pub fn remove(&mut self, name: &Name, level: Option<&Name>) {
        Arc::make_mut(&mut self.defined).remove(&(level.cloned(), name.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.defined.is_empty()
    }

    pub(super) fn portal_names(&self) -> impl Iterator<Item = &Name> {
        self.defined.values().flat_map(|place| &place.zone.portals).filter_map(|portal| portal.name.as_ref())
    }

    pub(super) fn index(&mut self, level: Option<&Name>) {
        // A level's come after the global ones, and so replace them.
        let in_force = self.defined.iter().filter(|((own, _), _)| own.is_none() || own.as_ref() == level);
        self.by_name = in_force.map(|((_, name), place)| (name.clone(), place.clone())).collect();
        let bounds = |place: &Arc<TaggedZone>| {
            Some(ZoneBox::new(Rectangle::from_corners(place.zone.min?, place.zone.max?), place.clone()))
        };
        self.tree = RTree::bulk_load(self.by_name.values().filter_map(bounds).collect());
        self.outside = self.by_name.get(OUTSIDE).cloned().unwrap_or_else(|| TaggedZone::new(Zone::outside()));
    }

    pub(super) fn named(&self, name: &Name) -> Option<&Arc<TaggedZone>> {
        self.by_name.get(name)
    }

    /// Gives `None` outside.
    pub(super) fn at(&self, point: Vec3) -> Option<&Arc<TaggedZone>> {
        let order = |a: &Zone, b: &Zone| {
            b.priority.cmp(&a.priority).then(a.volume().total_cmp(&b.volume())).then(a.name.cmp(&b.name))
        };
        self.tree.locate_all_at_point(point.into()).map(|found| &found.data).min_by(|a, b| order(&a.zone, &b.zone))
    }

    pub fn nearest(&self, point: [f32; 3]) -> impl Iterator<Item = (Name, [[f32; 3]; 2])> {
        let nearest = self.tree.nearest_neighbor_iter(point);
        nearest.map(|found| (found.data.zone.name.clone(), [found.geom().lower(), found.geom().upper()]))
    }
}
