//! From an emitter and the listeners to a voice's placement.

use glam::Vec3;
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::Placement;
use tonegraph_nodes::pole;

use super::WorldConfig;
use super::emitter::EmitterState;
use super::listeners::ListenerState;
use super::tone::ToneFilter;
use crate::library::SpatialKeys;

/// A loop sleeps this far beyond its horizon, and wakes inside it, so that one on the edge doesn't flutter.
const HYSTERESIS: f32 = 1.1;
/// Air takes 0.03 dB a metre at 4 kHz (ISO 9613-1, at 20 °C and 50%), and so does a one-pole with this 1 / cutoff².
const AIR_PER_METRE: f32 = 4.3e-10;
const DOPPLER_SMOOTHING_S: f32 = 0.04;
/// A play that is still there this long after its expected end counts in the budgets again. It is twice as long as news
/// of an end can take to reach a script that is sent ahead.
pub(super) const GRACE_S: f32 = 0.5;

/// What the platform's profile, the engine and the player allow.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub doppler: bool,
    pub occlusion: bool,
    pub air_absorption: bool,
    pub reverb: bool,
    pub binaural: bool,
}

/// Who casts rays.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caster {
    Walls,
    Game,
}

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
        let outward = if emitter.is_placed { listener.vantage() - emitter.motion.position } else { Vec3::ZERO };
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

/// What holds for every sound at one moment.
pub(crate) struct Conditions<'a> {
    pub frame: u64,
    pub sample_rate: f32,
    pub listeners: &'a [ListenerState],
    pub config: &'a WorldConfig,
    /// The global factors, after the profile and the zone have had their say.
    pub doppler: f32,
    pub occlusion: f32,
    pub air_absorption: f32,
    pub has_reverb: bool,
    pub is_binaural: bool,
}

/// What one caster's last rays to a sound found.
#[derive(Clone, Copy)]
pub(crate) struct RayResult {
    pub frame: u64,
    pub occlusion: f32,
}

/// What is kept of a positional play while it is awake.
pub(crate) struct AwakeState {
    pub attenuation: Attenuation,
    pub blend: f32,
    pub spread: f32,
    /// The blend and the spread that it is moving to, and the frames on which it gets there.
    pub tweens: [Option<(f32, u64)>; 2],
    pub is_field: bool,
    /// A push source's buffer would run dry under Doppler.
    pub is_live: bool,
    /// It has no voices of its own.
    pub is_silent: bool,
    /// When it would be over if nothing changed. Only the budgets go by this, since news of its real end can come late.
    pub expected_end: u64,
    /// It has ended, and is removed on this frame.
    pub leaves_at: Option<u64>,
    /// By [`Caster`].
    pub ray_results: [Option<RayResult>; 2],
    /// The game has yet to cast a ray to it, so it counts as occluded.
    pub awaits_ray: bool,
    pub occlusion: f32,
    pub doppler: f32,
    pub has_own_filter: bool,
    pub is_culled: bool,
    /// The ticks that its next update is to last, if that is due.
    pub due: Option<u32>,
    pub updated_at: Option<u64>,
    pub placement: Placement,
}

impl AwakeState {
    pub fn new(attenuation: Attenuation, keys: &SpatialKeys, blend: f32) -> Self {
        Self {
            attenuation,
            blend,
            spread: keys.spread,
            tweens: [None; 2],
            is_field: false,
            is_live: false,
            is_silent: false,
            expected_end: u64::MAX,
            leaves_at: None,
            ray_results: [None; 2],
            awaits_ray: false,
            occlusion: 0.0,
            doppler: 1.0,
            has_own_filter: false,
            is_culled: false,
            due: Some(1),
            updated_at: None,
            placement: Placement::DIRECT,
        }
    }

    pub(super) fn wants_filter(&self) -> bool {
        self.blend > 0.0 && !self.is_field && !self.is_silent
    }

    /// Whether it counts in the budgets for filters, rays and updates.
    pub(super) fn counts(&self, now: &Conditions<'_>) -> bool {
        now.frame.checked_sub(self.expected_end).is_none_or(|late| late as f32 >= GRACE_S * now.sample_rate)
    }

    /// A caster's first result takes effect at once, since a short sound would be over before it had eased in.
    pub(super) fn note_rays(&mut self, caster: Caster, frame: u64, occlusion: f32) {
        if self.ray_results[caster as usize].replace(RayResult { frame, occlusion }).is_none() {
            self.occlusion = self.occlusion.max(occlusion);
        }
    }

    /// Stops counting it as occluded for want of a ray.
    pub fn trust_rays(&mut self) {
        if self.awaits_ray {
            self.awaits_ray = false;
            self.occlusion = self.blocked();
        }
    }

    fn blocked(&self) -> f32 {
        self.ray_results.iter().flatten().map(|result| result.occlusion).fold(self.awaits_ray.into(), f32::max)
    }

    /// Eases towards the present, and works out the placement.
    pub fn update(
        &mut self,
        keys: &SpatialKeys,
        emitter: Option<&EmitterState>,
        tone: ToneFilter,
        now: &Conditions<'_>,
    ) {
        let since = self.updated_at.replace(now.frame).filter(|_| now.frame > 0);
        let seconds = since.map_or(1e6, |since| now.frame.saturating_sub(since) as f32 / now.sample_rate);
        for (value, tween) in [&mut self.blend, &mut self.spread].into_iter().zip(&mut self.tweens) {
            let Some((goal, end)) = *tween else { continue };
            let start = since.unwrap_or(now.frame);
            let is_over = end <= now.frame;
            *value = if is_over {
                goal
            } else {
                *value + (goal - *value) * ((now.frame - start) as f32 / (end - start) as f32)
            };
            tween.take_if(|_| is_over);
        }
        let step = seconds * 1000.0 / now.config.occlusion_ms.max(1.0);
        self.occlusion = self.blocked().clamp(self.occlusion - step, self.occlusion + step);

        let is_out = if self.is_culled {
            !self.attenuation.is_in_earshot(self.blend)
        } else {
            self.attenuation.is_far(keys, self.blend)
        };
        self.is_culled = is_out && keys.culls && emitter.is_none_or(|emitter| emitter.culls);

        // Somebody who stops hearing it fades it out where it is.
        let Some(listener) = self.attenuation.listener.and_then(|index| now.listeners.get(index)) else {
            let Placement { direction, up, occlusion, tone, doppler, .. } = self.placement;
            self.placement = Placement { direction, up, occlusion, tone, doppler, direct: 0.0, ..Placement::DIRECT };
            return;
        };
        let emitter = emitter.filter(|emitter| emitter.is_placed);
        let shift = emitter
            .filter(|_| !self.is_live)
            .map_or(1.0, |emitter| doppler(keys.doppler * self.blend, emitter, listener, now));
        self.doppler += (shift - self.doppler) * (seconds / (seconds + DOPPLER_SMOOTHING_S));
        if (shift - self.doppler).abs() < 1e-5 {
            self.doppler = shift;
        }
        self.placement = self.place(keys, emitter, listener, tone, now);
    }

    fn place(
        &self,
        keys: &SpatialKeys,
        emitter: Option<&EmitterState>,
        listener: &ListenerState,
        tone: ToneFilter,
        now: &Conditions<'_>,
    ) -> Placement {
        let Self { attenuation, blend, .. } = *self;
        let occlusion = self.occlusion_in_effect(keys, now);
        let through =
            tone.gain * if occlusion > 0.0 { db_to_amplitude(occlusion * now.config.occlusion_db) } else { 1.0 };
        let air = blend
            * now.air_absorption
            * keys.air_absorption
            * (attenuation.distance_m.min(keys.max_m) - keys.min_m).max(0.0);
        let wall = occlusion / now.config.occlusion_hz;
        let mut placement = Placement {
            direct: through * (1.0 - blend),
            // The reverb falls off half as fast as the sound, so that distance sounds wetter.
            reverb: f32::from(now.has_reverb && emitter.is_some())
                * through
                * blend
                * keys.reverb
                * attenuation.rolloff.sqrt()
                * attenuation.horizon,
            doppler: self.doppler,
            occlusion: pole(wall * wall + air * AIR_PER_METRE, now.sample_rate),
            tone: tone.poles,
            ..Placement::DIRECT
        };
        let way = match (now.is_binaural, self.has_own_filter) {
            (false, _) => &mut placement.speakers,
            (true, true) => &mut placement.own_filter,
            (true, false) => &mut placement.bed,
        };
        *way = through * blend * attenuation.gain();
        if self.is_field {
            placement.direction = listener.in_own_frame(Vec3::NEG_Z).into();
            placement.up = listener.in_own_frame(Vec3::Y).into();
        } else if let Some(emitter) = emitter {
            placement.direction = (direction(keys, emitter, listener, now) * (1.0 - self.spread)).into();
        }
        placement
    }

    pub fn occlusion_in_effect(&self, keys: &SpatialKeys, now: &Conditions<'_>) -> f32 {
        self.blend * self.occlusion * keys.occlusion * now.occlusion
    }
}

/// Among several listeners, the nearer ones decide. So a sound that passes from one to another turns smoothly.
fn direction(keys: &SpatialKeys, emitter: &EmitterState, best: &ListenerState, now: &Conditions<'_>) -> Vec3 {
    let from = |listener: &ListenerState| {
        let offset = emitter.motion.position - listener.motion.position;
        listener.in_own_frame(offset) / offset.length().max(keys.radius_m * now.config.units_per_metre)
    };
    if now.listeners.len() == 1 {
        return from(best);
    }
    let distance = |listener: &ListenerState| listener.vantage().distance_squared(emitter.motion.position) + 1e-6;
    let mut sum = Vec3::ZERO;
    let mut total = 0.0;
    for listener in now.listeners.iter().filter(|listener| emitter.is_heard_on(listener.privacy)) {
        let nearness = (distance(best) / distance(listener)).min(1.0);
        sum += from(listener) * (nearness * nearness);
        total += nearness * nearness;
    }
    sum / total.max(1.0)
}

/// Both bodies' speeds along the line between them are kept under half that of sound, and the shift within an octave.
fn doppler(factor: f32, emitter: &EmitterState, listener: &ListenerState, now: &Conditions<'_>) -> f32 {
    let pairs = [(listener.vantage_motion(), &emitter.motion), (&emitter.motion, listener.vantage_motion())];
    let velocities = pairs.map(|(motion, other)| motion.velocity_beside(other, now.frame, now.sample_rate));
    if velocities == [Vec3::ZERO; 2] {
        return 1.0;
    }
    let line = (emitter.motion.position - listener.vantage()).normalize_or_zero();
    let scale = factor * now.doppler / (now.config.speed_of_sound * now.config.units_per_metre);
    let [listener, source] = velocities.map(|velocity| (velocity.dot(line) * scale).clamp(-0.5, 0.5));
    ((1.0 + listener) / (1.0 + source)).clamp(0.5, 2.0)
}
