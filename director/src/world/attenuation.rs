//! How loud distance and a cone leave a sound, for the listener who hears it best.

use glam::Vec3;

use super::WorldConfig;
use super::emitter::EmitterState;
use super::listeners::ListenerState;
use crate::library::SpatialKeys;

/// A loop sleeps this far beyond its horizon, and wakes inside it, so that one on the edge doesn't flutter.
const HYSTERESIS: f32 = 1.1;

/// How well an emitter reaches the listener who hears it best.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attenuation {
    /// `None` if nobody is on its channel.
    pub listener: Option<usize>,
    pub distance_m: f32,
    pub rolloff: f32,
    pub horizon: f32,
    pub cone: f32,
}

impl Attenuation {
    pub fn new(
        keys: &SpatialKeys,
        emitter: Option<&EmitterState>,
        listeners: &[ListenerState],
        config: &WorldConfig,
    ) -> Self {
        let Some(emitter) = emitter else {
            return Self { listener: Some(0), distance_m: 0.0, rolloff: 1.0, horizon: 1.0, cone: 1.0 };
        };
        let mut best = Self { listener: None, distance_m: f32::INFINITY, rolloff: 0.0, horizon: 0.0, cone: 1.0 };
        for (index, listener) in
            listeners.iter().enumerate().filter(|(_, listener)| emitter.is_heard_on(listener.privacy))
        {
            let attenuation = Self::of(keys, emitter, (index, listener), config);
            if (attenuation.gain(), best.distance_m) > (best.gain(), attenuation.distance_m) {
                best = attenuation;
            }
        }
        best
    }

    fn of(
        keys: &SpatialKeys,
        emitter: &EmitterState,
        (index, listener): (usize, &ListenerState),
        config: &WorldConfig,
    ) -> Self {
        let outward =
            if emitter.is_placed { listener.vantage() - emitter.nearest_to(listener.vantage()) } else { Vec3::ZERO };
        let distance = outward.length();
        let distance_m = distance / config.units_per_metre;
        let horizon = keys.horizon(distance_m);
        let cone = keys.cone(|| emitter.motion.facing.dot(outward) / distance.max(1e-20));
        // The back of a cone would otherwise set in with a step, as the listener passes through.
        let cone = 1.0 + (cone - 1.0) * (distance_m / keys.radius_m).min(1.0);
        let rolloff = if horizon > 0.0 { keys.rolloff(distance_m) } else { 0.0 };
        Self { listener: Some(index), distance_m, rolloff, horizon, cone }
    }

    pub fn gain(&self) -> f32 {
        self.rolloff * self.horizon * self.cone
    }

    /// The gain for a sound that is `blend` of the way from 2D to 3D.
    pub fn audibility(&self, blend: f32) -> f32 {
        f32::from(self.listener.is_some()) * (1.0 - blend) + blend * self.gain()
    }

    pub fn is_in_earshot(&self, blend: f32) -> bool {
        self.listener.is_some() && (blend < 1.0 || self.horizon > 0.0)
    }

    pub fn is_far(&self, keys: &SpatialKeys, blend: f32) -> bool {
        self.listener.is_none() || (blend == 1.0 && self.distance_m > HYSTERESIS * keys.max_m)
    }
}
