//! Finds the zone at a point, and follows how much of each the listener hears.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use tonegraph_mixer_model::Name;

use super::estimate::RoomEstimate;
use super::zone::OUTSIDE;
use super::{Environment, Zone};

/// A zone, with the context tags of sounds in it.
pub(crate) struct Place {
    pub zone: Zone,
    pub tags: Vec<Name>,
}

impl Place {
    fn new(zone: Zone) -> Arc<Self> {
        let environment = ["indoor", "outdoor", "underwater"][zone.environment() as usize];
        let material = zone.material.as_ref().map(|material| format!("material.{material}"));
        let tags = [format!("zone.{}", zone.name), format!("environment.{environment}")].into_iter().chain(material);
        Arc::new(Self { tags: tags.map(Name::from).collect(), zone })
    }
}

/// How much of a zone is heard, as a share of the power.
pub(crate) struct Presence {
    pub place: Arc<Place>,
    pub share: f32,
    goal: f32,
}

type Room = GeomWithData<Rectangle<[f32; 3]>, Arc<Place>>;

pub(crate) struct Zones {
    defined: BTreeMap<(Option<Name>, Name), Arc<Place>>,
    is_stale: bool,
    /// Those in force.
    by_name: BTreeMap<Name, Arc<Place>>,
    tree: RTree<Room>,
    outside: Arc<Place>,
    pub estimate: Option<(RoomEstimate, Arc<Place>)>,
    pub current: Arc<Place>,
    pub present: Vec<Presence>,
    pub has_reverb: bool,
    pub has_liquid: bool,
}

impl Default for Zones {
    fn default() -> Self {
        let outside = Place::new(Zone::outside());
        Self {
            defined: BTreeMap::new(),
            is_stale: false,
            by_name: BTreeMap::new(),
            tree: RTree::new(),
            estimate: None,
            current: outside.clone(),
            outside,
            present: Vec::new(),
            has_reverb: false,
            has_liquid: false,
        }
    }
}

impl Zones {
    pub fn define(&mut self, zone: Zone) {
        self.has_reverb |= zone.acoustics().is_some();
        self.has_liquid |= zone.underwater;
        self.defined.insert((zone.level.clone(), zone.name.clone()), Place::new(zone));
        self.is_stale = true;
    }

    pub fn is_empty(&self) -> bool {
        self.defined.is_empty()
    }

    pub fn portal_names(&self) -> impl Iterator<Item = &Name> {
        self.defined.values().flat_map(|place| &place.zone.portals).filter_map(|portal| portal.name.as_ref())
    }

    pub fn leave_level(&mut self) {
        self.is_stale = true;
        self.present.retain(|presence| presence.place.zone.level.is_none());
    }

    pub fn index(&mut self, level: Option<&Name>) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        // A level's come after the global ones, and so replace them.
        let in_force = self.defined.iter().filter(|((own, _), _)| own.is_none() || own.as_ref() == level);
        self.by_name = in_force.map(|((_, name), place)| (name.clone(), place.clone())).collect();
        let room = |place: &Arc<Place>| {
            Some(Room::new(Rectangle::from_corners(place.zone.min?, place.zone.max?), place.clone()))
        };
        self.tree = RTree::bulk_load(self.by_name.values().filter_map(room).collect());
        self.outside = self.by_name.get(OUTSIDE).cloned().unwrap_or_else(|| Place::new(Zone::outside()));
        self.estimate.take().into_iter().for_each(|(estimate, _)| self.take_estimate(estimate));
    }

    pub fn take_estimate(&mut self, estimate: RoomEstimate) {
        if self.estimate.as_ref().is_none_or(|(last, _)| *last != estimate) {
            self.estimate = Some((estimate, Place::new(estimate.applied_to(self.outside.zone.clone()))));
        }
    }

    fn outside(&self) -> &Arc<Place> {
        self.estimate.as_ref().map_or(&self.outside, |(_, place)| place)
    }

    pub fn at(&self, point: Vec3) -> &Arc<Place> {
        let order = |a: &&Room, b: &&Room| {
            let (a, b) = (&a.data.zone, &b.data.zone);
            b.priority.cmp(&a.priority).then(a.volume().total_cmp(&b.volume())).then(a.name.cmp(&b.name))
        };
        self.tree.locate_all_at_point(point.into()).min_by(order).map_or(self.outside(), |room| &room.data)
    }

    pub fn nearest(&self, point: [f32; 3]) -> impl Iterator<Item = (Name, [[f32; 3]; 2])> {
        self.tree
            .nearest_neighbor_iter(point)
            .map(|room| (room.data.zone.name.clone(), [room.geom().lower(), room.geom().upper()]))
    }

    pub fn forget(&mut self) {
        (self.defined, self.is_stale) = (BTreeMap::new(), true);
    }

    pub fn is_in_liquid(&self, point: Vec3) -> bool {
        self.has_liquid && self.at(point).zone.environment() == Environment::Underwater
    }

    /// Moves each zone's share towards what a listener at `point` hears. Returns whether any has yet to arrive.
    pub fn follow(&mut self, point: Vec3, metre: f32, openings: &BTreeMap<Name, f32>, elapsed_ms: f32) -> bool {
        self.current = self.at(point).clone();
        let neighbour = |portal: &super::Portal| {
            let place = if *portal.to == *OUTSIDE { self.outside() } else { self.by_name.get(&portal.to)? };
            let openness = portal.name.as_ref().and_then(|name| openings.get(name).copied()).or(portal.openness);
            let nearness = 1.0 - point.distance(portal.at.into()) / (portal.radius_m.unwrap_or(3.0) * metre);
            Some((place.clone(), 0.5 * openness.unwrap_or(1.0) * nearness)).filter(|(_, share)| *share > 0.0)
        };
        let neighbours: Vec<_> = self.current.zone.portals.iter().filter_map(neighbour).collect();
        let away: f32 = neighbours.iter().map(|(_, share)| share).sum();
        let scale = 0.5 / away.max(0.5);

        self.present.retain(|presence| presence.share > 0.0);
        self.present.iter_mut().for_each(|presence| presence.goal = 0.0);
        let neighbours = neighbours.into_iter().map(|(place, share)| (place, share * scale));
        for (place, goal) in [(self.current.clone(), 1.0 - away * scale)].into_iter().chain(neighbours) {
            match self.present.iter_mut().find(|presence| Arc::ptr_eq(&presence.place, &place)) {
                Some(presence) => presence.goal += goal,
                None => self.present.push(Presence { place, share: 0.0, goal }),
            }
        }
        let step = elapsed_ms / self.current.zone.transition_ms.max(1e-3);
        for Presence { share, goal, .. } in &mut self.present {
            *share = goal.clamp(*share - step, *share + step);
        }
        self.present.iter().any(|presence| presence.share != presence.goal)
    }

    /// One of the zones' keys, by their shares.
    pub fn blended(&self, key: impl Fn(&Zone) -> f32) -> f32 {
        let total: f32 = self.present.iter().map(|presence| presence.share).sum();
        let sum: f32 = self.present.iter().map(|presence| presence.share * key(&presence.place.zone)).sum();
        if total > 0.0 { sum / total } else { key(&self.current.zone) }
    }
}
