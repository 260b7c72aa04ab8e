//! Has each sound ring in its own room, and shares the graph's few rooms next door among those that are heard best.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::{NEIGHBOUR_ROOMS, Placement};
use tonegraph_mixer_model::Name;

use super::doorway::Doorway;
use super::eased::{Blend, Eased};
use super::portals::PortalWays;
use super::scope::Source;
use super::trace::Trace;
use super::travel::{Seat, Travel};
use super::{NodeOrder, Scope};
use crate::world::zone_map::TaggedZone;
use crate::world::{Acoustics, MeasuredRoom};

/// −100 dB. A room that would be fainter is not worth a reverb.
const INAUDIBLE: f32 = 1e-5;
/// A room takes another's reverb only if it is this much louder.
const TAKEOVER: f32 = 2.0;
const TICKS_PER_RETRY: u64 = 8;
/// After this many times its decay time, nothing is left of a tail.
const RINGING: f32 = 1.5;

/// Tells one room from another.
#[derive(Clone, PartialEq)]
struct RoomId {
    zone: Name,
    /// In a zone whose reverb is the geometry's, which of its rooms.
    measured: Option<u64>,
    listener: usize,
}

struct Neighbour {
    id: RoomId,
    serial: u64,
    zone: Arc<TaggedZone>,
    acoustics: Acoustics,
    wet_db: f32,
    /// The point in it from which its opening is sought. It is that of the first sound that rang there.
    position: Vec3,
    trace: Option<Box<Trace>>,
    doorway: Eased<Doorway>,
    placement: Option<Placement>,
    /// The amplitude of the loudest sound that has fed it since the last tick.
    feed: f32,
    /// The same as of the last tick that had any, and that tick's frame.
    last_feed: (f32, u64),
}

impl Neighbour {
    /// How many times its decay time it has gone unfed.
    fn decays_since_fed(&self, scope: &Scope<'_>) -> f32 {
        let frames = if self.feed > 0.0 { 0 } else { scope.now.frame.saturating_sub(self.last_feed.1) };
        frames as f32 / scope.now.sample_rate / self.acoustics.longest_decay_s()
    }

    fn audibility(&self, scope: &Scope<'_>) -> f32 {
        let tail = db_to_amplitude(-60.0 * self.decays_since_fed(scope));
        self.feed.max(self.last_feed.0) * tail * self.doorway.goal.gains.middle()
    }
}

#[derive(Default)]
pub(super) struct Neighbours {
    rooms: [Option<Neighbour>; NEIGHBOUR_ROOMS],
    serials: u64,
    /// By listener, as far as they have been needed since anything moved.
    portal_ways: Vec<Option<PortalWays>>,
}

impl Neighbours {
    /// Must be called when a listener, a zone or a door may have changed.
    pub fn forget_portals(&mut self) {
        self.portal_ways.clear();
    }

    /// Ahead of a tick, in which each sound says again what it feeds.
    pub fn begin_count(&mut self, scope: &Scope<'_>) {
        for room in self.rooms.iter_mut().flatten().filter(|room| room.feed > 0.0) {
            room.last_feed = (std::mem::take(&mut room.feed), scope.now.frame);
        }
    }

    /// Works out what a sound feeds, and finds its room a reverb if that is worth one.
    ///
    /// A room that has been refused asks again only every so often, unless the sound's paths `have_changed`.
    pub fn seat(
        &mut self,
        source: &Source<'_>,
        travel: &mut Travel,
        have_changed: bool,
        scope: &Scope<'_>,
        orders: &mut Vec<NodeOrder>,
    ) {
        let zone = scope.zone_at(source.position);
        let first_listeners_zone = scope.zone_at(scope.listener(0).vantage());
        let is_measured = zone.zone.is_measured();
        let reaches_first_listener = source.listener == 0 || Arc::ptr_eq(zone, first_listeners_zone) && !is_measured;
        let holds_listener = if is_measured { travel.holds_listener(scope.landing_frame()) } else { 1.0 };
        // From the middle of a portal on, the listener's own room has all of it.
        let zone_share = (2.0 * scope.surroundings.zones.share_of(zone, first_listeners_zone)).min(1.0);
        let covered = f32::from(reaches_first_listener) * zone_share * holds_listener;
        travel.feeds.reaches_first_listener = reaches_first_listener;
        travel.feeds.in_same_room = if is_measured { covered } else { 0.0 };

        let known =
            travel.trace.as_ref().and_then(|trace| trace.room.as_ref()).filter(|_| is_measured).map(|room| &room.known);
        let id = RoomId {
            zone: zone.zone.name.clone(),
            measured: known.map(|known| known.number),
            listener: source.listener,
        };
        let earlier = travel.room_seat.take();
        if covered == 1.0 || !zone.zone.has_reverb() || is_measured && known.is_none() {
            return;
        }
        let present = self.rooms.iter().position(|room| room.as_ref().is_some_and(|room| room.id == id));
        // Its feed to another room has this tick to fade out.
        let may_ask = have_changed || (scope.now.frame / scope.tick_frames).is_multiple_of(TICKS_PER_RETRY);
        if earlier.is_some_and(|seat| Some(seat.index) != present) || present.is_none() && !may_ask {
            return;
        }

        let to_opening_m = source.distance_m.min(room_radius_m(zone, travel.trace.as_deref(), scope));
        let gain =
            (1.0 - covered).sqrt() * source.keys.rolloff(to_opening_m).sqrt() * source.keys.horizon(source.distance_m);
        let feed = gain * source.loudness * source.keys.reverb;
        let Some(index) = present.or_else(|| self.admit(id, zone, feed, (source, travel), scope, orders)) else {
            return;
        };
        let Some(room) = &mut self.rooms[index] else { return };
        let wet = db_to_amplitude(room.wet_db + scope.now.config.reverb_db.0);
        room.feed = room.feed.max(feed * wet);
        travel.room_seat = Some(Seat { index, serial: room.serial });
        travel.feeds.room = index as u16;
        travel.feeds.own_room = gain * wet;
    }

    /// Returns the reverb that a new room gets, if any.
    fn admit(
        &mut self,
        id: RoomId,
        zone: &Arc<TaggedZone>,
        feed: f32,
        (source, travel): (&Source<'_>, &Travel),
        scope: &Scope<'_>,
        orders: &mut Vec<NodeOrder>,
    ) -> Option<usize> {
        let trace = travel.trace.as_deref();
        let (acoustics, wet_db) = zone.zone.acoustics(measured_room(trace, scope).as_ref())?;
        let audibilities = self.rooms.each_ref().map(|room| room.as_ref().map_or(0.0, |room| room.audibility(scope)));
        let weakest = (0..NEIGHBOUR_ROOMS).min_by(|&a, &b| audibilities[a].total_cmp(&audibilities[b]))?;
        let bar = (TAKEOVER * audibilities[weakest]).max(INAUDIBLE) / (feed * db_to_amplitude(wet_db));
        // The walls between take at least as much from the room as they do from the sound, but for a first corner.
        if bar > 1.0 || travel.carry(scope.landing_frame()).gains.middle() < 0.03 * bar && !zone.zone.has_portals() {
            return None;
        }
        let doorway = doorway_of(zone, source.listener, trace, &mut self.portal_ways, scope);
        if doorway.gains.middle() < bar {
            return None;
        }

        self.serials += 1;
        let mut room = Neighbour {
            id,
            serial: self.serials,
            zone: zone.clone(),
            acoustics,
            wet_db,
            position: source.position,
            trace: travel.trace.clone(),
            doorway: Eased::steady(doorway),
            placement: None,
            feed: 0.0,
            last_feed: (0.0, scope.now.frame),
        };
        orders.push(NodeOrder::Room { index: weakest, acoustics: Some(acoustics) });
        room.place(weakest, u32::from(self.rooms[weakest].is_some()) * scope.blocks, scope, orders);
        self.rooms[weakest] = Some(room);
        Some(weakest)
    }

    /// The traces of the rooms' own points, with their ends where they now are.
    pub fn lend_traces(&mut self, scope: &Scope<'_>) -> impl Iterator<Item = (usize, Box<Trace>)> {
        self.rooms.iter_mut().enumerate().filter_map(|(index, room)| {
            let room = room.as_mut()?;
            let mut trace = room.trace.take()?;
            trace.ends = scope.ends(room.position, room.id.listener);
            Some((index, trace))
        })
    }

    pub fn take_back(&mut self, index: usize, trace: Box<Trace>) {
        if let Some(room) = &mut self.rooms[index] {
            room.trace.get_or_insert(trace);
        }
    }

    /// Has each opening follow the listener and the doors, and lets go of the rooms that have died away.
    pub fn follow(&mut self, scope: &Scope<'_>, orders: &mut Vec<NodeOrder>) {
        for (index, slot) in self.rooms.iter_mut().enumerate() {
            let Some(room) = slot else { continue };
            let is_redefined = scope.zone_named(&room.id.zone).is_none_or(|zone| zone.zone != room.zone.zone);
            if room.decays_since_fed(scope) > RINGING || is_redefined {
                *slot = None;
                orders.push(NodeOrder::Room { index, acoustics: None });
                continue;
            }
            let is_news = room.trace.as_mut().is_none_or(|trace| std::mem::take(&mut trace.is_news));
            if is_news || room.zone.zone.has_portals() {
                let doorway =
                    doorway_of(&room.zone, room.id.listener, room.trace.as_deref(), &mut self.portal_ways, scope);
                room.doorway.head_for(doorway, scope.now.frame, scope.easing_frames());
            }
            room.place(index, scope.blocks, scope, orders);
        }
    }
}

impl Neighbour {
    fn place(&mut self, index: usize, blocks: u32, scope: &Scope<'_>, orders: &mut Vec<NodeOrder>) {
        let placement = self.doorway.at(scope.landing_frame()).placement(scope.listener(self.id.listener), &scope.now);
        if self.placement.replace(placement) != Some(placement) {
            orders.push(NodeOrder::Opening { index, placement, blocks });
        }
    }
}

fn measured_room(trace: Option<&Trace>, scope: &Scope<'_>) -> Option<MeasuredRoom> {
    Some(MeasuredRoom::of(&trace?.room.as_ref()?.known.probe, scope.now.config.speed_of_sound))
}

/// About how far a sound in a room is from its walls.
fn room_radius_m(zone: &TaggedZone, trace: Option<&Trace>, scope: &Scope<'_>) -> f32 {
    match (trace.and_then(|trace| trace.room.as_ref()), zone.zone.bounds()) {
        (Some(room), _) => room.known.probe.mean_free_path_m,
        (None, Some([min, max])) => min.distance(max) / 4.0 / scope.now.config.units_per_metre,
        (None, None) => f32::INFINITY,
    }
}

/// Portals decide for a zone that they lead to. Otherwise the geometry does, if there is any.
fn doorway_of(
    zone: &Arc<TaggedZone>,
    listener: usize,
    trace: Option<&Trace>,
    portal_ways: &mut Vec<Option<PortalWays>>,
    scope: &Scope<'_>,
) -> Doorway {
    if !zone.zone.is_measured() {
        if portal_ways.len() <= listener {
            portal_ways.resize_with(listener + 1, || None);
        }
        let ways = portal_ways[listener].get_or_insert_with(|| PortalWays::from(scope.listener(listener), scope));
        if let Some(doorway) = ways.to(&zone.zone.name) {
            return doorway;
        }
    }
    let Some((trace, paths)) = trace.and_then(|trace| Some((trace, trace.paths.as_ref()?))) else {
        return Doorway::SHUT;
    };
    let along =
        |reach_m: &dyn Fn(DVec3) -> f64| Doorway::along(paths, reach_m, scope.head_m(listener), scope.now.config);
    match (trace.room.as_ref().filter(|_| zone.zone.is_measured()), zone.zone.bounds()) {
        (Some(room), _) => {
            let has_way = !paths.is_hidden() || paths.routes().any(|way| way.crossings.is_empty());
            along(&|direction| room.known.probe.reach_m(direction))
                .blend(Doorway::INSIDE, room.holds_listener * f32::from(has_way))
        }
        (None, Some(corners)) => {
            let [min, max] = corners.map(|corner| scope.to_metres(corner) - paths.ends().source);
            along(&|direction| (min / direction).max(max / direction).abs().min_element())
        }
        (None, None) => Doorway::SHUT,
    }
}
