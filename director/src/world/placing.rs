//! From a play's state, its emitter and its listener to a placement.

use glam::Vec3;
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::Placement;
use tonegraph_nodes::pole;

use super::emitter::EmitterState;
use super::hearing::{AIR_PER_METRE, AwakeState, Conditions};
use super::listeners::ListenerState;
use super::propagation::{Carry, Feeds};
use super::tone::ToneFilter;
use crate::library::SpatialKeys;

/// One sound, and the listener who hears it best.
pub(super) struct Hearing<'a> {
    pub keys: &'a SpatialKeys,
    /// `None` unless it has a position.
    pub emitter: Option<&'a EmitterState>,
    pub listener: &'a ListenerState,
    pub tone: ToneFilter,
    pub now: &'a Conditions<'a>,
}

impl Hearing<'_> {
    /// The placement that is to be reached on a frame.
    #[inline]
    pub fn place(&self, awake: &AwakeState, frame: u64) -> Placement {
        let Self { keys, now, .. } = *self;
        let AwakeState { attenuation, blend, .. } = *awake;
        let carry = awake.carry(keys, frame, now);
        let occlusion = awake.occlusion_in_effect(keys, carry.as_ref(), now);
        let through =
            self.tone.gain * if occlusion > 0.0 { db_to_amplitude(occlusion * now.config.occlusion_db) } else { 1.0 };
        let way_m = attenuation.distance_m + carry.map_or(0.0, |carry| carry.extra_m);
        let air = blend * now.air_absorption * keys.air_absorption * (way_m.min(keys.max_m) - keys.min_m).max(0.0);
        let wall = occlusion / now.config.occlusion_hz;
        // The reverb falls off half as fast as the sound, so that distance sounds wetter.
        let placed_reverb = f32::from(now.has_reverb && self.emitter.is_some())
            * through
            * blend
            * keys.reverb
            * attenuation.rolloff.sqrt()
            * attenuation.horizon;
        let mut placement = Placement {
            direct: through * (1.0 - blend),
            reverb: placed_reverb + through * (1.0 - blend) * keys.direct_reverb,
            doppler: awake.doppler,
            occlusion: pole(wall * wall + air * AIR_PER_METRE, now.sample_rate),
            tone: self.tone.poles,
            ..Placement::DIRECT
        };

        let mut gain = through * blend * attenuation.gain();
        if awake.is_field {
            placement.direction = self.listener.in_own_frame(Vec3::NEG_Z).into();
            placement.up = self.listener.in_own_frame(Vec3::Y).into();
        } else if let Some(emitter) = self.emitter {
            let (mut direction, mut diffuseness) = self.direction_of(emitter);
            if let Some(carry) = carry.filter(|carry| carry.round_share > 0.0) {
                direction = direction * (1.0 - carry.round_share) + self.listener.in_own_frame(carry.round_direction);
                diffuseness *= 1.0 - carry.round_share;
            }
            placement.direction = (direction * (1.0 - awake.spread)).into();
            if diffuseness > 0.0 {
                // With half of its power in the copy, two speakers have nothing in common.
                placement.propagation.width = gain * (diffuseness / 2.0).sqrt();
                gain *= (1.0 - diffuseness / 2.0).sqrt();
            }
        }
        match (now.is_binaural, awake.has_own_filter) {
            (false, _) => placement.speakers = gain,
            (true, true) => placement.own_filter = gain,
            (true, false) => placement.bed = gain,
        }

        if let Some((travel, carry)) = awake.travel.as_ref().zip(carry) {
            self.add_feeds(
                &mut placement,
                &travel.feeds,
                placed_reverb,
                through * blend * f32::from(!travel.is_waiting),
            );
            self.pass_the_walls(&mut placement, &carry);
        }
        placement
    }

    /// `placed_reverb` is the part of its feed to the listener's room that it has for being in 3D.
    fn add_feeds(&self, placement: &mut Placement, feeds: &Feeds, placed_reverb: f32, gain: f32) {
        let clear_reverb = placed_reverb * feeds.in_same_room;
        placement.reverb -= if feeds.reaches_first_listener { clear_reverb } else { placed_reverb };
        placement.propagation.clear_reverb = clear_reverb;
        placement.propagation.own_room = feeds.own_room * self.keys.reverb * self.tone.gain;
        placement.propagation.room = feeds.room;
        placement.propagation.echo = feeds.echo * self.keys.reverb * gain;
        placement.propagation.line = feeds.line;
    }

    fn pass_the_walls(&self, placement: &mut Placement, carry: &Carry) {
        let (gain, shelves) = self.now.shelves.fit(carry.gains.0);
        placement.propagation.shelves = shelves;
        let Placement { direct, speakers, own_filter, bed, reverb, propagation, .. } = placement;
        for way in [direct, speakers, own_filter, bed, reverb, &mut propagation.width] {
            *way *= gain;
        }
    }

    /// Its direction, and the share of its sound that comes from all round because of its size.
    #[inline]
    fn direction_of(&self, emitter: &EmitterState) -> (Vec3, f32) {
        let Some(extent) = emitter.extent() else { return (self.direction_of_point(emitter), 0.0) };
        let mean = extent.mean_direction(self.listener.motion.position, self.now.config.units_per_metre);
        (self.listener.in_own_frame(mean), (1.0 - mean.length_squared()).max(0.0))
    }

    /// Among several listeners, the nearer ones decide. So a sound that passes from one to another turns smoothly.
    #[inline]
    fn direction_of_point(&self, emitter: &EmitterState) -> Vec3 {
        let from = |listener: &ListenerState| {
            let offset = emitter.motion.position - listener.motion.position;
            listener.in_own_frame(offset) / offset.length().max(self.keys.radius_m * self.now.config.units_per_metre)
        };
        if self.now.listeners.len() == 1 {
            return from(self.listener);
        }
        let distance = |listener: &ListenerState| listener.vantage().distance_squared(emitter.motion.position) + 1e-6;
        let mut sum = Vec3::ZERO;
        let mut total = 0.0;
        for listener in self.now.listeners.iter().filter(|listener| emitter.is_heard_on(listener.privacy)) {
            let nearness = (distance(self.listener) / distance(listener)).min(1.0);
            sum += from(listener) * (nearness * nearness);
            total += nearness * nearness;
        }
        sum / total.max(1.0)
    }
}
