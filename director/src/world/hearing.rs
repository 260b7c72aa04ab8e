//! From an emitter and the listeners to a voice's placement.

use std::f32::consts::TAU;

use glam::Vec3;
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::Placement;

use super::listeners::Head;
use super::tone::Colour;
use super::{Shape, WorldConfig};
use crate::emitter::Body;

/// A loop sleeps this far beyond its horizon, and wakes inside it, so that one on the edge doesn't flutter.
const HYSTERESIS: f32 = 1.1;
/// Air takes 0.03 dB a metre at 4 kHz (ISO 9613-1, at 20 °C and 50%), and so does a one-pole with this 1 / cutoff².
const AIR_PER_METRE: f32 = 4.3e-10;
const DOPPLER_SMOOTHING_S: f32 = 0.04;

/// How well an emitter reaches the listener who hears it best.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// `None` if nobody is on its channel.
    pub listener: Option<usize>,
    pub distance_m: f32,
    pub rolloff: f32,
    pub horizon: f32,
    pub cone: f32,
}

impl Reach {
    pub fn new(shape: &Shape, body: Option<&Body>, heads: &[Head], config: &WorldConfig) -> Self {
        let Some(body) = body else {
            return Self { listener: Some(0), distance_m: 0.0, rolloff: 1.0, horizon: 1.0, cone: 1.0 };
        };
        let mut best = Self { listener: None, distance_m: f32::INFINITY, rolloff: 0.0, horizon: 0.0, cone: 1.0 };
        for (index, head) in heads.iter().enumerate().filter(|(_, head)| body.is_heard_on(head.privacy)) {
            let reach = Self::of(shape, body, (index, head), config);
            if (reach.gain(), best.distance_m) > (best.gain(), reach.distance_m) {
                best = reach;
            }
        }
        best
    }

    fn of(shape: &Shape, body: &Body, (index, head): (usize, &Head), config: &WorldConfig) -> Self {
        let outward = if body.is_placed { head.vantage() - body.motion.position } else { Vec3::ZERO };
        let distance = outward.length();
        let distance_m = distance / config.units_per_metre;
        let horizon = shape.horizon(distance_m);
        let cone = shape.cone(|| body.motion.facing.dot(outward) / distance.max(1e-20));
        // The back of a cone would otherwise set in with a step, as the listener passes through.
        let cone = 1.0 + (cone - 1.0) * (distance_m / shape.radius_m).min(1.0);
        let rolloff = if horizon > 0.0 { shape.rolloff(distance_m) } else { 0.0 };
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

    pub fn is_far(&self, shape: &Shape, blend: f32) -> bool {
        self.listener.is_none() || (blend == 1.0 && self.distance_m > HYSTERESIS * shape.max_m)
    }
}

/// What holds for every sound at one moment.
pub(crate) struct Conditions<'a> {
    pub frame: u64,
    pub sample_rate: f32,
    pub heads: &'a [Head],
    pub config: &'a WorldConfig,
    /// The global factors, after the profile and the zone have had their say.
    pub doppler: f32,
    pub occlusion: f32,
    pub air_absorption: f32,
    pub has_reverb: bool,
    pub is_binaural: bool,
}

/// One source of ray casts' last word on a sound.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub frame: u64,
    pub occlusion: f32,
}

/// What is kept of a positional play while it is awake.
pub(crate) struct Heard {
    pub reach: Reach,
    pub blend: f32,
    pub spread: f32,
    /// The blend and the spread that it is moving to, and the frames on which it gets there.
    pub tweens: [Option<(f32, u64)>; 2],
    pub is_field: bool,
    /// A push source's buffer would run dry under Doppler.
    pub is_live: bool,
    /// From here on it is expected to be over. Budgets go by this, since word of its real end can come late.
    pub ends_at: u64,
    /// By the built-in walls, and by the game.
    pub sightings: [Option<Sighting>; 2],
    /// The game has yet to cast a ray to it, so it counts as occluded.
    pub is_unseen: bool,
    pub occlusion: f32,
    pub doppler: f32,
    pub has_own_filter: bool,
    pub is_culled: bool,
    /// The ticks that its next update is to last, if that is due.
    pub due: Option<u32>,
    pub updated_at: Option<u64>,
    pub placement: Placement,
}

impl Heard {
    pub fn new(reach: Reach, shape: &Shape, blend: f32) -> Self {
        Self {
            reach,
            blend,
            spread: shape.spread,
            tweens: [None; 2],
            is_field: false,
            is_live: false,
            ends_at: u64::MAX,
            sightings: [None; 2],
            is_unseen: false,
            occlusion: 0.0,
            doppler: 1.0,
            has_own_filter: false,
            is_culled: false,
            due: Some(1),
            updated_at: None,
            placement: Placement::DIRECT,
        }
    }

    /// The first word from a source takes effect at once, since a short sound would be over before it had eased in.
    pub fn sight(&mut self, source: usize, frame: u64, occlusion: f32) {
        if self.sightings[source].replace(Sighting { frame, occlusion }).is_none() {
            self.occlusion = self.occlusion.max(occlusion);
        }
    }

    /// Stops counting it as occluded for want of a ray.
    pub fn trust_sightings(&mut self) {
        if std::mem::take(&mut self.is_unseen) {
            self.occlusion = self.blocked();
        }
    }

    fn blocked(&self) -> f32 {
        self.sightings.iter().flatten().map(|sighting| sighting.occlusion).fold(self.is_unseen.into(), f32::max)
    }

    /// Eases towards the present, and works out the placement.
    pub fn update(&mut self, shape: &Shape, body: Option<&Body>, colour: Colour, now: &Conditions<'_>) {
        let since = self.updated_at.replace(now.frame).filter(|_| now.frame > 0);
        let seconds = since.map_or(1e6, |since| now.frame.saturating_sub(since) as f32 / now.sample_rate);
        for (value, tween) in [&mut self.blend, &mut self.spread].into_iter().zip(&mut self.tweens) {
            let Some((goal, end)) = *tween else { continue };
            let (start, is_over) = (since.unwrap_or(now.frame), end <= now.frame);
            *value = if is_over {
                goal
            } else {
                *value + (goal - *value) * ((now.frame - start) as f32 / (end - start) as f32)
            };
            tween.take_if(|_| is_over);
        }
        let step = seconds * 1000.0 / now.config.occlusion_ms.max(1.0);
        self.occlusion = self.blocked().clamp(self.occlusion - step, self.occlusion + step);

        let is_out =
            if self.is_culled { !self.reach.is_in_earshot(self.blend) } else { self.reach.is_far(shape, self.blend) };
        self.is_culled = is_out && shape.culls && body.is_none_or(|body| body.culls);

        // Somebody who stops hearing it fades it out where it is.
        let Some(head) = self.reach.listener.and_then(|index| now.heads.get(index)) else {
            let Placement { direction, up, muffle, tone, doppler, .. } = self.placement;
            self.placement = Placement { direction, up, muffle, tone, doppler, direct: 0.0, ..Placement::DIRECT };
            return;
        };
        let body = body.filter(|body| body.is_placed);
        let shift =
            body.filter(|_| !self.is_live).map_or(1.0, |body| doppler(shape.doppler * self.blend, body, head, now));
        self.doppler += (shift - self.doppler) * (seconds / (seconds + DOPPLER_SMOOTHING_S));
        if (shift - self.doppler).abs() < 1e-5 {
            self.doppler = shift;
        }
        self.placement = self.place(shape, body, head, colour, now);
    }

    fn place(
        &self,
        shape: &Shape,
        body: Option<&Body>,
        head: &Head,
        colour: Colour,
        now: &Conditions<'_>,
    ) -> Placement {
        let (reach, blend) = (&self.reach, self.blend);
        let occlusion = self.occlusion_in_effect(shape, now);
        let through =
            colour.gain * if occlusion > 0.0 { db_to_amplitude(occlusion * now.config.occlusion_db) } else { 1.0 };
        let air = blend
            * now.air_absorption
            * shape.air_absorption
            * (reach.distance_m.min(shape.max_m) - shape.min_m).max(0.0);
        let wall = occlusion / now.config.occlusion_hz;
        let mut placement = Placement {
            direct: through * (1.0 - blend),
            // The reverb falls off half as fast as the sound, so that distance sounds wetter.
            reverb: f32::from(now.has_reverb && body.is_some())
                * through
                * blend
                * shape.reverb
                * reach.rolloff.sqrt()
                * reach.horizon,
            doppler: self.doppler,
            muffle: pole(wall * wall + air * AIR_PER_METRE, now.sample_rate),
            tone: colour.poles,
            ..Placement::DIRECT
        };
        let way = match (now.is_binaural, self.has_own_filter) {
            (false, _) => &mut placement.speakers,
            (true, true) => &mut placement.own_filter,
            (true, false) => &mut placement.bed,
        };
        *way = through * blend * reach.gain();
        if self.is_field {
            (placement.direction, placement.up) =
                (head.in_own_frame(Vec3::NEG_Z).into(), head.in_own_frame(Vec3::Y).into());
        } else if let Some(body) = body {
            placement.direction = (direction(shape, body, head, now) * (1.0 - self.spread)).into();
        }
        placement
    }

    pub fn occlusion_in_effect(&self, shape: &Shape, now: &Conditions<'_>) -> f32 {
        self.blend * self.occlusion * shape.occlusion * now.occlusion
    }
}

/// Among several listeners, the nearer ones decide. So a sound that passes from one to another turns smoothly.
fn direction(shape: &Shape, body: &Body, best: &Head, now: &Conditions<'_>) -> Vec3 {
    let from = |head: &Head| {
        let offset = body.motion.position - head.motion.position;
        head.in_own_frame(offset) / offset.length().max(shape.radius_m * now.config.units_per_metre)
    };
    if now.heads.len() == 1 {
        return from(best);
    }
    let distance = |head: &Head| head.vantage().distance_squared(body.motion.position) + 1e-6;
    let (mut sum, mut total) = (Vec3::ZERO, 0.0);
    for head in now.heads.iter().filter(|head| body.is_heard_on(head.privacy)) {
        let nearness = (distance(best) / distance(head)).min(1.0);
        (sum, total) = (sum + from(head) * (nearness * nearness), total + nearness * nearness);
    }
    sum / total.max(1.0)
}

/// Both bodies' speeds along the line between them are kept under half that of sound, and the shift within an octave.
fn doppler(factor: f32, body: &Body, head: &Head, now: &Conditions<'_>) -> f32 {
    let pairs = [(head.vantage_motion(), &body.motion), (&body.motion, head.vantage_motion())];
    let velocities = pairs.map(|(motion, other)| motion.velocity_beside(other, now.frame, now.sample_rate));
    if velocities == [Vec3::ZERO; 2] {
        return 1.0;
    }
    let line = (body.motion.position - head.vantage()).normalize_or_zero();
    let scale = factor * now.doppler / (now.config.speed_of_sound * now.config.units_per_metre);
    let [listener, source] = velocities.map(|velocity| (velocity.dot(line) * scale).clamp(-0.5, 0.5));
    ((1.0 + listener) / (1.0 + source)).clamp(0.5, 2.0)
}

/// The pole of a one-pole lowpass, from 1 / cutoff². Those add up when filters are in series, and 0 gives no filter.
pub(super) fn pole(inverse_square_hz: f32, sample_rate: f32) -> f32 {
    let twice = 2.0 * inverse_square_hz * (sample_rate / TAU) * (sample_rate / TAU);
    twice / (twice + 1.0 + (2.0 * twice + 1.0).sqrt())
}
