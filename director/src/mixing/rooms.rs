//! Shares the graph's few room nodes among any number of zones.

use smallvec::SmallVec;
use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};
use tonegraph_mixer_model::{Layer, Lowered, Mixer, Name};
use tonegraph_scheduler::{Controller, Tween};

use super::set_with_twin;
use crate::world::{Acoustics, NodeOrder, World};

/// A reason to empty the rooms.
pub(crate) struct Clearing {
    fade_ms: f32,
    /// What comes next is to ring in other rooms, since these may take long to fade.
    is_new_level: bool,
}

impl Clearing {
    /// What a change of the mixer means for the tails. All buses share the rooms, so it goes by those that have fed them.
    pub fn between<'a>(earlier: &Mixer, next: &Mixer, fed_by: impl Iterator<Item = &'a Name> + Clone) -> Option<Self> {
        let is_silenced = |bus: &Name| next.is_silenced_by_loading(bus) && !earlier.is_silenced_by_loading(bus);
        let is_flushed = |bus: &Name| next.has_flushed(bus, earlier) && !earlier.is_silenced_by_loading(bus);
        let fade_ms = |layer: Layer| next.fade_ms(earlier, layer).unwrap_or(0.0);

        let flush = fed_by.clone().any(is_flushed).then_some(0.0);
        let loading = fed_by.clone().any(is_silenced).then(|| fade_ms(Layer::Loading));
        let is_new_level = next.has_changed_level(earlier) && fed_by.clone().any(|bus| !next.is_persistent(bus));
        let level = is_new_level.then(|| fade_ms(Layer::Level));
        let fade_ms = [flush, loading, level].into_iter().flatten().reduce(f32::min)?;
        Some(Self { fade_ms, is_new_level })
    }
}

#[derive(Clone, Copy, Default)]
struct RoomSlot {
    acoustics: Option<Acoustics>,
    power: f32,
    /// When it was last fed. The one that has been ringing out for longest is the next to be taken.
    fed_at: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Rooms {
    slots: [RoomSlot; Lowered::ROOMS.len()],
    /// Which of the rooms next door have been fed.
    used_neighbours: [bool; Lowered::NEIGHBOURS.len()],
}

/// The program may have rewired or taken over the node.
fn set_acoustics(node: &str, acoustics: Acoustics, tween: Tween, controller: &mut Controller) {
    for (key, value) in acoustics.params() {
        let _ = set_with_twin(controller, node, key, value, tween);
    }
}

impl Rooms {
    /// Zones that sound alike share a room. One that finds none free waits for a transition to end.
    pub fn follow(&mut self, world: &World, tween: Tween, controller: &mut Controller) {
        let frame = world.frame();
        let gain_db = world.config().reverb_db.0;
        let measured = world.propagation.listeners_room.as_ref();
        // A direct sound's feed doesn't follow the profile by itself.
        let present = if world.view.conditions().has_reverb { &world.surroundings.zones.present[..] } else { &[] };
        let mut powers = [0.0; Lowered::ROOMS.len()];
        let sounding = present.iter().filter(|presence| presence.share > 0.0);
        let mut wanted: SmallVec<[_; 4]> =
            sounding.filter_map(|presence| Some((presence.place.zone.acoustics(measured)?, presence.share))).collect();
        // Those that have a room keep it.
        wanted.sort_by_key(|((acoustics, _), _)| self.find(acoustics).is_none());
        for ((acoustics, wet_db), share) in wanted {
            let is_free = |&index: &usize| powers[index] == 0.0 && self.slots[index].power == 0.0;
            let free = (0..powers.len()).filter(is_free).min_by_key(|&index| self.slots[index].fed_at);
            let Some(index) = self.find(&acoustics).or(free) else { continue };
            if self.slots[index].acoustics.replace(acoustics) != Some(acoustics) {
                set_acoustics(Lowered::ROOMS[index], acoustics, Tween::millis(0.0), controller);
            }
            powers[index] += share * db_to_amplitude(2.0 * (wet_db + gain_db));
        }
        for ((room, power), node) in self.slots.iter_mut().zip(powers).zip(Lowered::ROOMS) {
            room.fed_at = if power > 0.0 { Some(frame) } else { room.fed_at };
            if room.power != power {
                room.power = power;
                let _ = set_with_twin(controller, node, "send_db", amplitude_to_db(power) / 2.0, tween);
            }
        }
    }

    /// Passes on what the world asks of the rooms next door and of the echoes. The program may have taken over any of their nodes.
    pub fn carry_out(&mut self, orders: Vec<NodeOrder>, controller: &mut Controller) {
        for order in orders {
            let (node, part, placement, blocks) = match order {
                NodeOrder::Opening { index, placement, blocks } => {
                    (Lowered::NEIGHBOURS[index][1], 0, placement, blocks)
                }
                NodeOrder::Echo { index, placement, blocks } => (Lowered::REFLECTIONS, index, placement, blocks),
                NodeOrder::Room { index, acoustics } => {
                    self.open_neighbour(index, acoustics, controller);
                    continue;
                }
            };
            if let Ok(node) = controller.graph().id(node) {
                let _ = controller.place_node(node, part, placement, blocks);
            }
        }
    }

    fn open_neighbour(&mut self, index: usize, acoustics: Option<Acoustics>, controller: &mut Controller) {
        let [room, _] = Lowered::NEIGHBOURS[index];
        // From the start of the block, since a size that changes while the first sound goes in would empty the room.
        let tween = Tween::millis(0.0).at_frame(controller.landing_frame());
        if let Some(acoustics) = acoustics {
            self.used_neighbours[index] = true;
            set_acoustics(room, acoustics, tween, controller);
        }
        let send_db = if acoustics.is_some() { 0.0 } else { f32::NEG_INFINITY };
        let _ = set_with_twin(controller, room, "send_db", send_db, tween);
    }

    /// Fades out what rings in them.
    pub fn clear(&mut self, clearing: Clearing, controller: &mut Controller) {
        let own = self.slots.iter().zip(Lowered::ROOMS).filter(|(room, _)| room.fed_at.is_some()).map(|(_, node)| node);
        let neighbours = Lowered::NEIGHBOURS.into_iter().zip(self.used_neighbours).filter(|(_, is_used)| *is_used);
        for node in own.chain(neighbours.map(|([room, _], _)| room)) {
            // The program may have taken over the node.
            let _ = controller.trigger(&format!("{node}:flush"), clearing.fade_ms / 1000.0, None);
        }
        if clearing.is_new_level {
            for room in &mut self.slots {
                room.acoustics = None;
            }
        }
    }

    fn find(&self, acoustics: &Acoustics) -> Option<usize> {
        self.slots.iter().position(|room| room.acoustics.is_some_and(|own| own.can_become(acoustics)))
    }
}
