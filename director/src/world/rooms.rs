//! Shares the graph's few room nodes among any number of zones.

use smallvec::SmallVec;
use tonegraph_graph::units::{amplitude_to_db, db_to_amplitude};
use tonegraph_mixer_model::Lowered;
use tonegraph_scheduler::{Controller, Tween};

use super::acoustics::Acoustics;
use super::zones::Presence;

#[derive(Clone, Copy, Default)]
struct Room {
    acoustics: Option<Acoustics>,
    power: f32,
    /// When it was last fed. The one that has been ringing out for longest is the next to be taken.
    fed_at: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Rooms([Room; Lowered::ROOMS.len()]);

impl Rooms {
    /// Zones that sound alike share a room. One that finds none free waits for a transition to end.
    pub fn follow(
        &mut self,
        present: &[Presence],
        gain_db: f32,
        (frame, tween): (u64, Tween),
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
                acoustics
                    .0
                    .into_iter()
                    .for_each(|(key, value)| _ = controller.set(Lowered::ROOMS[index], key, value, Tween::millis(0.0)));
            }
            powers[index] += share * db_to_amplitude(2.0 * (wet_db + gain_db));
        }
        for ((room, power), node) in self.0.iter_mut().zip(powers).zip(Lowered::ROOMS) {
            room.fed_at = if power > 0.0 { Some(frame) } else { room.fed_at };
            if std::mem::replace(&mut room.power, power) != power {
                let _ = controller.set(node, "send_db", amplitude_to_db(power) / 2.0, tween);
            }
        }
    }

    /// Fades out what rings in them.
    pub fn flush(&self, seconds: f32, controller: &mut Controller) {
        for (_, node) in self.0.iter().zip(Lowered::ROOMS).filter(|(room, _)| room.fed_at.is_some()) {
            // The program may have taken over the node.
            let _ = controller.trigger(&format!("{node}:flush"), seconds, None);
        }
    }

    /// Has every zone move to another room.
    pub fn vacate(&mut self) {
        self.0.iter_mut().for_each(|room| room.acoustics = None);
    }

    fn find(&self, acoustics: &Acoustics) -> Option<usize> {
        self.0.iter().position(|room| room.acoustics.as_ref() == Some(acoustics))
    }
}
