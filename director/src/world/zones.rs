//! Follows how much of each zone the listener hears.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::Zone;
use super::estimate::RoomEstimate;
use super::zone::OUTSIDE;
use super::zone_map::{TaggedZone, ZoneMap};

/// How much of a zone is heard, as a share of the power.
pub(crate) struct ZoneShare {
    pub place: Arc<TaggedZone>,
    pub share: f32,
    goal: f32,
}

pub(crate) struct Zones {
    /// What rays have made of the outside.
    pub estimate: Option<(RoomEstimate, Arc<TaggedZone>)>,
    pub current: Arc<TaggedZone>,
    pub present: Vec<ZoneShare>,
}

impl Default for Zones {
    fn default() -> Self {
        Self { estimate: None, current: TaggedZone::new(Zone::outside()), present: Vec::new() }
    }
}

impl Zones {
    pub fn leave_level(&mut self) {
        self.present.retain(|presence| presence.place.zone.level.is_none());
    }

    /// Follows a change of the zone `outside`.
    pub fn follow_map(&mut self, map: &ZoneMap) {
        if let Some((estimate, _)) = self.estimate.take() {
            self.take_estimate(estimate, map);
        }
    }

    pub fn take_estimate(&mut self, estimate: RoomEstimate, map: &ZoneMap) {
        if self.estimate.as_ref().is_none_or(|(last, _)| *last != estimate) {
            self.estimate = Some((estimate, TaggedZone::new(estimate.applied_to(map.outside.zone.clone()))));
        }
    }

    fn outside<'a>(&'a self, map: &'a ZoneMap) -> &'a Arc<TaggedZone> {
        self.estimate.as_ref().map_or(&map.outside, |(_, place)| place)
    }

    pub fn at<'a>(&'a self, point: Vec3, map: &'a ZoneMap) -> &'a Arc<TaggedZone> {
        map.at(point).unwrap_or(self.outside(map))
    }

    pub fn named<'a>(&'a self, name: &Name, map: &'a ZoneMap) -> Option<&'a Arc<TaggedZone>> {
        if **name == *OUTSIDE { Some(self.outside(map)) } else { map.named(name) }
    }

    /// How much of a zone is heard. Before the first tick, that is all of the one that the listener is in.
    pub fn share_of(&self, zone: &Arc<TaggedZone>, listeners: &Arc<TaggedZone>) -> f32 {
        if self.present.is_empty() {
            return Arc::ptr_eq(zone, listeners).into();
        }
        self.present
            .iter()
            .filter(|presence| presence.place.zone.name == zone.zone.name)
            .map(|presence| presence.share)
            .sum()
    }

    /// Moves each zone's share towards what a listener at `point` hears. Returns whether any has yet to arrive.
    pub fn follow(
        &mut self,
        map: &ZoneMap,
        point: Vec3,
        metre: f32,
        openings: &BTreeMap<Name, f32>,
        elapsed_ms: f32,
    ) -> bool {
        self.current = self.at(point, map).clone();
        let neighbour = |portal: &super::Portal| {
            let place = self.named(&portal.to, map)?;
            let nearness = 1.0 - point.distance(portal.at.into()) / (portal.radius_m.unwrap_or(3.0) * metre);
            Some((place.clone(), 0.5 * portal.openness_among(openings) * nearness)).filter(|(_, share)| *share > 0.0)
        };
        let neighbours: Vec<_> = self.current.zone.portals.iter().filter_map(neighbour).collect();
        let away: f32 = neighbours.iter().map(|(_, share)| share).sum();
        let scale = 0.5 / away.max(0.5);

        self.present.retain(|presence| presence.share > 0.0);
        for presence in &mut self.present {
            presence.goal = 0.0;
        }
        let neighbours = neighbours.into_iter().map(|(place, share)| (place, share * scale));
        for (place, goal) in [(self.current.clone(), 1.0 - away * scale)].into_iter().chain(neighbours) {
            match self.present.iter_mut().find(|presence| Arc::ptr_eq(&presence.place, &place)) {
                Some(presence) => presence.goal += goal,
                None => self.present.push(ZoneShare { place, share: 0.0, goal }),
            }
        }
        let step = elapsed_ms / self.current.zone.transition_ms.max(1e-3);
        for ZoneShare { share, goal, .. } in &mut self.present {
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
