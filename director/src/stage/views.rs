//! What is playing and where things are, as plain data.

use serde::Serialize;
use tonegraph_mixer_model::Name;

use super::Stage;
use crate::{MusicState, VoiceId};

/// The most plays, and the most zones and walls, that a view lists.
const MOST: usize = 512;

/// A play.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VoiceView {
    /// Its handle.
    pub voice: VoiceId,
    /// Its sound's name, or its label.
    pub sound: String,
    /// Its bus, unless it plays into a node of your own.
    pub bus: Option<Name>,
    /// `playing`, `virtual`, `paused`, `waiting` or `stopping`.
    pub state: &'static str,
    /// Where it is, if it has a place.
    pub position: Option<[f32; 3]>,
    /// How far it is from the listener who hears it.
    pub distance_m: Option<f32>,
    /// From 0, clear, to 1.
    pub occlusion: Option<f32>,
    /// The factor on its pitch.
    pub doppler: Option<f32>,
    /// On headphones, it has a binaural filter to itself.
    pub has_own_filter: bool,
}

/// A listener.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ListenerView {
    /// Its name.
    pub name: Name,
    /// Where it is, if it has a place.
    pub position: [f32; 3],
    /// Where it looks.
    pub facing: [f32; 3],
    /// Its privacy channel.
    pub privacy: u32,
}

/// A zone's box.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ZoneView {
    /// Its name.
    pub name: Name,
    /// Its lowest corner.
    pub min: [f32; 3],
    /// Its highest corner.
    pub max: [f32; 3],
}

/// A wall's box.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WallView {
    /// Its lowest corner.
    pub min: [f32; 3],
    /// Its highest corner.
    pub max: [f32; 3],
}

/// The world.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorldView {
    /// The first one picks the zone.
    pub listeners: Vec<ListenerView>,
    /// The zone that the first listener is in.
    pub zone: Name,
    /// The 512 that are nearest that listener.
    pub zones: Vec<ZoneView>,
    /// Likewise.
    pub walls: Vec<WallView>,
    /// How many there are.
    pub emitters: usize,
}

impl Stage {
    /// How many plays there are, and up to 512 of them, with the sleepers last.
    pub fn voices(&self) -> (usize, Vec<VoiceView>) {
        let placed = self.world.ranked.iter().filter_map(|ranked| Some((ranked.key, self.instances.get(ranked.key)?)));
        let direct = self.instances.iter().filter(|(_, instance)| instance.spot.is_none());
        let asleep = self
            .instances
            .iter()
            .filter(|(_, instance)| instance.spot.as_ref().is_some_and(|spot| spot.heard.is_none()));
        let view = |(key, instance): (_, &super::Instance)| {
            let heard = instance.spot.as_ref().and_then(|spot| spot.heard.as_deref());
            let body = instance.emitter.map(|emitter| &self.emitters[emitter]).filter(|body| body.is_placed);
            VoiceView {
                voice: VoiceId { number: instance.number, key },
                sound: instance.label.to_string(),
                bus: self.bus_of(instance),
                state: self.state_of(instance),
                position: body.map(|body| body.motion.position.into()),
                distance_m: body.and(heard).map(|heard| heard.reach.distance_m).filter(|distance| distance.is_finite()),
                occlusion: body.and(heard).map(|heard| heard.occlusion),
                doppler: body.and(heard).map(|heard| heard.doppler),
                has_own_filter: heard.is_some_and(|heard| heard.placement.own_filter > 0.0),
            }
        };
        let plays = direct.take(MOST / 2).chain(placed).chain(asleep).filter(|(_, instance)| !instance.is_over);
        let over = self
            .world
            .ranked
            .iter()
            .filter(|ranked| self.instances.get(ranked.key).is_some_and(|instance| instance.is_over));
        (self.instances.len() - over.count(), plays.take(MOST).map(view).collect())
    }

    /// The listeners, and the zones and walls nearest the first.
    pub fn world_view(&mut self) -> WorldView {
        self.index_world();
        let (world, point) = (&self.world, self.world.listeners.heads[0].vantage().to_array());
        let listeners = world.listeners.heads.iter().map(|head| ListenerView {
            name: head.name.clone(),
            position: head.motion.position.into(),
            facing: head.motion.facing.into(),
            privacy: head.privacy,
        });
        WorldView {
            listeners: listeners.collect(),
            zone: world.zones.current.zone.name.clone(),
            zones: world
                .zones
                .nearest(point)
                .take(MOST)
                .map(|(name, [min, max])| ZoneView { name, min, max })
                .collect(),
            walls: world.walls.nearest(point).take(MOST).map(|[min, max]| WallView { min, max }).collect(),
            emitters: self.emitters.len(),
        }
    }

    /// What the music is doing, and with which playlist.
    pub fn music_view(&self) -> (MusicState, Option<Name>) {
        (self.journal.music_state, self.journal.playlist.clone())
    }

    /// A play's sound, if it has yet to end.
    pub(crate) fn sound_name(&self, id: VoiceId) -> Option<String> {
        self.instances.get(id.key).filter(|instance| !instance.is_over).map(|instance| instance.label.to_string())
    }

    /// Whether a ducking rule is at work.
    pub fn is_ducking(&self, rule: &Name) -> bool {
        self.journal.active_rules.contains(rule)
    }
}
