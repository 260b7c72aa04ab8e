//! Shares the graph's few room nodes among any number of zones.

use smallvec::SmallVec;
use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};
use tonegraph_mixer_model::{Layer, Lowered, Mixer, Name};
use tonegraph_scheduler::{Controller, Tween};

use super::set_with_twin;
use crate::world::{Acoustics, ZoneShare};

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
pub(crate) struct Rooms([RoomSlot; Lowered::ROOMS.len()]);

impl Rooms {
    /// Zones that sound alike share a room. One that finds none free waits for a transition to end.
    pub fn follow(
        &mut self,
        present: &[ZoneShare],
        gain_db: f32,
        frame: u64,
        tween: Tween,
        controller: &mut Controller,
    ) {
        let mut powers = [0.0; Lowered::ROOMS.len()];
        let sounding = present.iter().filter(|presence| presence.share > 0.0);
        let mut wanted: SmallVec<[_; 4]> =
            sounding.filter_map(|presence| Some((presence.place.zone.acoustics()?, presence.share))).collect();
        // Those that have a room keep it.
        wanted.sort_by_key(|((acoustics, _), _)| self.find(acoustics).is_none());
        for ((acoustics, wet_db), share) in wanted {
            let is_free = |&index: &usize| powers[index] == 0.0 && self.0[index].power == 0.0;
            let free = (0..powers.len()).filter(is_free).min_by_key(|&index| self.0[index].fed_at);
            let Some(index) = self.find(&acoustics).or(free) else { continue };
            if self.0[index].acoustics.replace(acoustics) != Some(acoustics) {
                // The program may have rewired or taken over the node.
                for (key, value) in acoustics.0 {
                    let _ = set_with_twin(controller, Lowered::ROOMS[index], key, value, Tween::millis(0.0));
                }
            }
            powers[index] += share * db_to_amplitude(2.0 * (wet_db + gain_db));
        }
        for ((room, power), node) in self.0.iter_mut().zip(powers).zip(Lowered::ROOMS) {
            room.fed_at = if power > 0.0 { Some(frame) } else { room.fed_at };
            if room.power != power {
                room.power = power;
                let _ = set_with_twin(controller, node, "send_db", amplitude_to_db(power) / 2.0, tween);
            }
        }
    }

    /// Fades out what rings in them.
    pub fn clear(&mut self, clearing: Clearing, controller: &mut Controller) {
        for (_, node) in self.0.iter().zip(Lowered::ROOMS).filter(|(room, _)| room.fed_at.is_some()) {
            // The program may have taken over the node.
            let _ = controller.trigger(&format!("{node}:flush"), clearing.fade_ms / 1000.0, None);
        }
        if clearing.is_new_level {
            for room in &mut self.0 {
                room.acoustics = None;
            }
        }
    }

    fn find(&self, acoustics: &Acoustics) -> Option<usize> {
        self.0.iter().position(|room| room.acoustics.as_ref() == Some(acoustics))
    }
}
