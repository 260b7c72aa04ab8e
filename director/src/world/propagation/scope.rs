//! What propagation reads of the world, and what it asks of the graph.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use tonegraph_acoustics::Ends;
use tonegraph_graph::voice::Placement;
use tonegraph_mixer_model::Name;

use crate::library::SpatialKeys;
use crate::world::emitters::Emitters;
use crate::world::hearing::Conditions;
use crate::world::listeners::ListenerState;
use crate::world::placed::PlacedPlay;
use crate::world::surroundings::Surroundings;
use crate::world::zone_map::TaggedZone;
use crate::world::{Acoustics, Attenuation};

/// A change to one of the world's own nodes.
pub(crate) enum NodeOrder {
    /// With `None`, the room is no longer fed.
    Room {
        index: usize,
        acoustics: Option<Acoustics>,
    },
    Opening {
        index: usize,
        placement: Placement,
        blocks: u32,
    },
    Echo {
        index: usize,
        placement: Placement,
        blocks: u32,
    },
}

/// A placed sound, as of now.
pub(super) struct Source<'a> {
    pub keys: &'a Arc<SpatialKeys>,
    /// Its nearest point to its listener.
    pub position: Vec3,
    pub listener: usize,
    pub distance_m: f32,
    pub is_in_earshot: bool,
    /// The amplitude that it feeds a room with, before the world has touched it.
    pub loudness: f32,
    /// The game has set its occlusion itself.
    pub is_overruled: bool,
}

pub(crate) struct Scope<'a> {
    pub now: Conditions<'a>,
    pub surroundings: &'a Surroundings,
    pub emitters: &'a Emitters,
    pub tick_frames: u64,
    /// The time in which a placement is to be reached.
    pub blocks: u32,
}

impl<'a> Scope<'a> {
    /// Gives `None` unless a play is awake, is in 3D and has a listener. One that is out of earshot is `Some` all the same.
    pub(super) fn source<'p>(&self, play: &'p PlacedPlay) -> Option<Source<'p>> {
        let awake = play.awake.as_ref().filter(|awake| awake.blend > 0.0 && !awake.is_silent)?;
        let emitter = self.emitters.get(play.emitter).filter(|emitter| emitter.is_placed)?;
        // The play's own may be from before a jump.
        let attenuation = Attenuation::new(&play.keys, Some(emitter), self.now.listeners, self.now.config);
        let listener = attenuation.listener?;
        Some(Source {
            keys: &play.keys,
            position: emitter.nearest_to(self.listener(listener).vantage()),
            listener,
            distance_m: attenuation.distance_m,
            is_in_earshot: attenuation.horizon > 0.0,
            loudness: play.loudness * awake.blend * f32::from(!awake.is_field),
            is_overruled: emitter.occlusion().is_some(),
        })
    }

    /// Whether there is anything for rays to find.
    pub fn has_geometry(&self) -> bool {
        self.surroundings.geometry.has_solids && (self.now.has_occlusion || self.now.has_reflections)
    }

    /// One that has gone gives way to the first.
    pub(super) fn listener(&self, index: usize) -> &'a ListenerState {
        self.now.listeners.get(index).unwrap_or(&self.now.listeners[0])
    }

    pub(super) fn to_metres(&self, point: Vec3) -> DVec3 {
        point.as_dvec3() / f64::from(self.now.config.units_per_metre)
    }

    pub(super) fn ends(&self, source: Vec3, listener: usize) -> Ends {
        Ends { source: self.to_metres(source), listener: self.to_metres(self.listener(listener).vantage()) }
    }

    /// Where a listener's directions are judged from.
    pub(super) fn head_m(&self, listener: usize) -> DVec3 {
        self.to_metres(self.listener(listener).motion.position)
    }

    pub(super) fn zone_at(&self, point: Vec3) -> &'a Arc<TaggedZone> {
        self.surroundings.zones.at(point, &self.surroundings.geometry.zones)
    }

    pub(super) fn zone_named(&self, name: &Name) -> Option<&'a Arc<TaggedZone>> {
        self.surroundings.zones.named(name, &self.surroundings.geometry.zones)
    }

    pub(super) fn frames(&self, seconds: f32) -> u64 {
        (seconds * self.now.sample_rate) as u64
    }

    /// The time in which a new finding is reached. Before anything has been heard, that is none.
    pub(super) fn easing_frames(&self) -> u64 {
        if self.now.frame == 0 { 0 } else { self.frames(self.now.config.occlusion_ms / 1500.0) }
    }

    /// The frame on which the placements that are made now are reached.
    pub(super) fn landing_frame(&self) -> u64 {
        self.now.frame + self.tick_frames
    }
}
