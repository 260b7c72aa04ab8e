//! Finds the zones that a listener hears through portals.

use glam::Vec3;
use tonegraph_acoustics::Bands;
use tonegraph_mixer_model::Name;

use super::Scope;
use super::doorway::Doorway;
use crate::world::listeners::ListenerState;

/// The search goes on from no more zones than this, the best heard first.
const MOST_ZONES: usize = 16;
/// What each portal after the first leaves of the power.
const FURTHER_PORTAL: f32 = 0.5;

/// The best way that has been found to a zone.
struct Way {
    zone: Name,
    /// The portal that the listener hears it from, and the one that leads into it.
    first_portal: Option<Vec3>,
    last_portal: Vec3,
    length_m: f32,
    share: f32,
    doorway: Doorway,
    is_followed: bool,
}

/// The zones that portals join to a listener's own, open or not.
pub(super) struct PortalWays(Vec<Way>);

impl PortalWays {
    pub fn from(listener: &ListenerState, scope: &Scope<'_>) -> Self {
        let mut ways = vec![Way {
            zone: scope.zone_at(listener.vantage()).zone.name.clone(),
            first_portal: None,
            last_portal: listener.vantage(),
            length_m: 0.0,
            share: 1.0,
            doorway: Doorway::INSIDE,
            is_followed: false,
        }];
        for _ in 0..MOST_ZONES {
            let open = ways.iter_mut().filter(|way| !way.is_followed);
            let Some(way) = open.max_by(|a, b| a.doorway.gains.middle().total_cmp(&b.doorway.gains.middle())) else {
                break;
            };
            way.is_followed = true;
            for next in way.onward(listener, scope) {
                match ways.iter_mut().find(|known| known.zone == next.zone) {
                    Some(known) if next.doorway.gains.middle() > known.doorway.gains.middle() => *known = next,
                    Some(_) => {}
                    None => ways.push(next),
                }
            }
        }
        Self(ways)
    }

    pub fn to(&self, zone: &Name) -> Option<Doorway> {
        self.0.iter().find(|way| way.zone == *zone).map(|way| way.doorway)
    }
}

impl Way {
    fn onward(&self, listener: &ListenerState, scope: &Scope<'_>) -> Vec<Self> {
        let portals = scope.zone_named(&self.zone).into_iter().flat_map(|place| &place.zone.portals);
        let through = |portal: &crate::world::Portal| {
            let at = Vec3::from(portal.at);
            let first_portal = self.first_portal.unwrap_or(at);
            let length_m = self.length_m + self.last_portal.distance(at) / scope.now.config.units_per_metre;
            let turning = if self.first_portal.is_some() { FURTHER_PORTAL } else { 1.0 };
            let share = self.share * turning * portal.openness_among(scope.surroundings.doors.openness());
            let doorway = Doorway::at(first_portal - listener.motion.position, length_m, Bands::ALL * share);
            Self {
                zone: portal.to.clone(),
                first_portal: Some(first_portal),
                last_portal: at,
                length_m,
                share,
                doorway,
                is_followed: false,
            }
        };
        portals.map(through).collect()
    }
}
