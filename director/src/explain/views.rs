//! What is playing and where things are, as plain data.

use std::sync::Arc;

use serde::Serialize;
use tonegraph_mixer_model::Name;

use super::Explainer;
use crate::events::EventKind;
use crate::ids::{PlayKey, VoiceId};
use crate::plays::{PlayState, PlayStatus, Purpose, Values};
use crate::world::{FloorPlan, Geometry, Survey};

/// The most plays, and the most zones and walls, that a view lists.
const MOST_PLAYS: usize = 4096;
const MOST_BOXES: usize = 512;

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
    /// What it is doing.
    #[serde(skip)]
    pub play_state: PlayState,
    /// The name of that: `playing`, `virtual`, `paused`, `waiting` or `stopping`.
    pub state: &'static str,
    /// Its sound's playback profile, or the one that the play has named.
    pub profile: Option<Name>,
    /// The time since it started.
    pub age_s: f64,
    /// When voices run out, the higher wins.
    pub priority: i32,
    /// Whether it is one of the music's tracks.
    pub is_track: bool,
    /// See [`PlayStatus::position_s`].
    pub position_s: f64,
    /// See [`PlayStatus::length_s`].
    pub length_s: f64,
    /// Where it is, if it has a place.
    pub position: Option<[f32; 3]>,
    /// How far it is from the listener who hears it.
    pub distance_m: Option<f32>,
    /// From 0, clear, to 1.
    pub occlusion: Option<f32>,
    /// The points of each of its ways round the meshes, from the sound to the listener. The loudest comes first.
    pub routes: Vec<Vec<[f32; 3]>>,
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

/// What is being said.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SubtitleView {
    /// The words, in the present locale.
    pub text: Arc<str>,
    /// Who says them.
    pub speaker: Option<Arc<str>>,
}

impl Explainer<'_> {
    /// That of the last line to have one, while it lasts.
    pub fn subtitle(self) -> Option<SubtitleView> {
        let Some(EventKind::Subtitle { voice, text, speaker, .. }) = self.events.subtitle.clone() else { return None };
        self.plays.find(voice).ok()?.map(|_| SubtitleView { text, speaker })
    }

    /// The level's meshes and walls, to be drawn from above.
    pub fn floor_plan(self) -> FloorPlan {
        FloorPlan::new(self.world)
    }

    /// How many plays there are, and up to 4,096 of them, with the sleepers last.
    pub fn voices(self) -> (usize, Vec<VoiceView>) {
        let placed = &self.world.placed;
        let shown = || self.plays.iter().filter(|(_, record)| !record.is_cued()).map(|(key, _)| key);
        let direct = shown().filter(|&key| !placed.all.contains_key(key));
        let awake = placed.in_order().filter(|&key| self.plays.get(key).is_some());
        let asleep = shown().filter(|&key| placed.all.get(key).is_some_and(|play| play.awake.is_none()));
        let keys = direct.take(MOST_PLAYS / 2).chain(awake).chain(asleep).take(MOST_PLAYS);
        (shown().count(), keys.map(|key| self.voice(key)).collect())
    }

    fn voice(self, key: PlayKey) -> VoiceView {
        let record = &self.plays[key];
        let emitter = self.world.emitters.get(record.emitter).filter(|emitter| emitter.is_placed);
        let awake = self.world.placed.awake(key);
        let in_space = emitter.and(awake);
        let routes = in_space.and_then(|awake| awake.travel.as_ref()).into_iter().flat_map(|travel| travel.routes());
        let metre = f64::from(self.world.config().units_per_metre);
        let play_state = PlayState::of(record, self.mixing);
        let values = Values { record, library: self.library, world: self.world };
        let status = PlayStatus::of(key, values, self.plays, self.mixing, self.controller);
        let named_profile = record.options.as_ref().and_then(|options| options.playback_3d.clone());
        let age = if record.has_started { self.controller.now().saturating_sub(record.started_at) } else { 0 };
        VoiceView {
            profile: named_profile.or_else(|| record.sound.as_ref()?.definition.playback.clone()),
            age_s: age as f64 / f64::from(self.controller.settings().sample_rate),
            priority: record.priority,
            is_track: record.purpose == Purpose::Track,
            position_s: status.position_s,
            length_s: status.length_s,
            voice: self.plays.id(key),
            sound: record.label.to_string(),
            bus: self.bus_of(record),
            play_state,
            state: play_state.name(),
            position: emitter.map(|emitter| emitter.motion.position.into()),
            distance_m: in_space.map(|awake| awake.attenuation.distance_m).filter(|distance| distance.is_finite()),
            occlusion: in_space.map(|awake| awake.occlusion),
            routes: routes
                .map(|points| points.iter().map(|point| (point * metre).as_vec3().into()).collect())
                .collect(),
            doppler: in_space.map(|awake| awake.doppler),
            has_own_filter: awake.is_some_and(|awake| awake.placement.own_filter > 0.0),
        }
    }

    /// A play and the level round it, from which to draw a map. Gives `None` unless it has a position.
    pub fn survey(self, voice: VoiceId) -> Option<Survey> {
        Survey::new(self.plays.find(voice).ok()??, self.world)
    }

    /// The listeners, and the zones and walls nearest the first.
    pub fn world(self) -> WorldView {
        let listeners = &self.world.view.listeners.all;
        let point = listeners[0].vantage().to_array();
        let listeners = listeners.iter().map(|listener| ListenerView {
            name: listener.name.clone(),
            position: listener.motion.position.into(),
            facing: listener.motion.facing.into(),
            privacy: listener.privacy,
        });
        let Geometry { zones, walls, .. } = self.world.geometry();
        WorldView {
            listeners: listeners.collect(),
            zone: self.world.surroundings.zones.current.zone.name.clone(),
            zones: zones
                .nearest(point)
                .take(MOST_BOXES)
                .map(|(name, [min, max])| ZoneView { name, min, max })
                .collect(),
            walls: walls.nearest(point).take(MOST_BOXES).map(|[min, max]| WallView { min, max }).collect(),
            emitters: self.world.emitters.all.len(),
        }
    }
}
