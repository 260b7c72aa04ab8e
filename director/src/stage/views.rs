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
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub struct VoiceView {
    pub voice: VoiceId,
    pub sound: String,
    pub bus: Option<Name>,
    /// `playing`, `virtual`, `paused`, `waiting` or `stopping`.
    pub state: &'static str,
    pub position: Option<[f32; 3]>,
    pub distance_m: Option<f32>,
    pub occlusion: Option<f32>,
    pub doppler: Option<f32>,
    pub has_own_filter: bool,
}

/// A listener.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub struct ListenerView {
    pub name: Name,
    pub position: [f32; 3],
    pub facing: [f32; 3],
    pub privacy: u32,
}

/// The world.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say what they are")]
pub struct WorldView {
    pub listeners: Vec<ListenerView>,
    /// The zone that the first listener is in.
    pub zone: Name,
    /// Each one's name and corners.
    pub zones: Vec<(Name, [[f32; 3]; 2])>,
    pub walls: Vec<[[f32; 3]; 2]>,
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
            zones: world.zones.nearest(point).take(MOST).collect(),
            walls: world.walls.nearest(point).take(MOST).collect(),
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
