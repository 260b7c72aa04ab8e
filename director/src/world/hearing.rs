//! What is kept of a placed play while it is awake, and how that follows its emitter and the listeners.

use glam::Vec3;

use tonegraph_graph::voice::{Placement, Propagation};
use tonegraph_nodes::ShelfDesign;

use super::emitter::EmitterState;
use super::listeners::ListenerState;
use super::placing::Hearing;
use super::propagation::{Carry, Travel};
use super::{Attenuation, WorldConfig};
use crate::library::{SourceClass, SpatialKeys};

/// Air takes 0.03 dB a metre at 4 kHz (ISO 9613-1, at 20 °C and 50%), and so does a one-pole with this 1 / cutoff².
pub(super) const AIR_PER_METRE: f32 = 4.3e-10;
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
    pub neighbours: bool,
    pub reflections: bool,
    pub binaural: bool,
}

/// Who casts rays.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caster {
    Walls,
    Game,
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
    pub has_occlusion: bool,
    pub has_reverb: bool,
    /// Whether the graph has the rooms next door, and early reflections.
    pub has_neighbours: bool,
    pub has_reflections: bool,
    pub shelves: &'a ShelfDesign,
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
    /// When the game was last asked for its rays.
    pub asked_at: Option<u64>,
    /// `None` in a world that has no meshes and no rooms next door.
    pub travel: Option<Box<Travel>>,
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
            asked_at: None,
            travel: None,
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

    /// Whether it is not yet known how much of it is to be heard.
    pub fn is_unseen(&self) -> bool {
        self.awaits_ray || self.travel.as_ref().is_some_and(|travel| travel.is_waiting)
    }

    fn blocked(&self) -> f32 {
        self.ray_results.iter().flatten().map(|result| result.occlusion).fold(self.awaits_ray.into(), f32::max)
    }

    /// Eases towards the present, and works out the placement that is to be reached on `landing_frame`.
    pub fn update(
        &mut self,
        keys: &SpatialKeys,
        class: SourceClass,
        emitter: Option<&EmitterState>,
        landing_frame: u64,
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
        let blocked = emitter.and_then(EmitterState::occlusion).unwrap_or_else(|| self.blocked());
        self.occlusion = blocked.clamp(self.occlusion - step, self.occlusion + step);

        let is_out = if self.is_culled {
            !self.attenuation.is_in_earshot(self.blend)
        } else {
            self.attenuation.is_far(keys, self.blend)
        };
        self.is_culled = is_out && keys.culls && emitter.is_none_or(|emitter| emitter.culls);

        // Somebody who stops hearing it fades it out where it is.
        let Some(listener) = self.attenuation.listener.and_then(|index| now.listeners.get(index)) else {
            let Placement { direction, up, occlusion, tone, doppler, .. } = self.placement;
            let propagation =
                Propagation { width: 0.0, clear_reverb: 0.0, own_room: 0.0, echo: 0.0, ..self.placement.propagation };
            self.placement =
                Placement { direction, up, occlusion, tone, doppler, propagation, direct: 0.0, ..Placement::DIRECT };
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
        let hearing = Hearing { keys, emitter, listener, tone: listener.tone.at(class, landing_frame), now };
        self.placement = hearing.place(self, landing_frame);
    }

    /// What the meshes make of it, with every factor on occlusion.
    pub fn carry(&self, keys: &SpatialKeys, frame: u64, now: &Conditions<'_>) -> Option<Carry> {
        Some(self.travel.as_ref()?.carry(frame).scaled(keys.occlusion * now.occlusion, self.blend))
    }

    /// That by the boxes which have no material, and by the game's rays. The share that comes round the meshes has its own.
    pub fn occlusion_in_effect(&self, keys: &SpatialKeys, carry: Option<&Carry>, now: &Conditions<'_>) -> f32 {
        let occlusion =
            carry.map_or(self.occlusion, |carry| self.occlusion * (1.0 - carry.round_share) + carry.round_occlusion);
        self.blend * occlusion * keys.occlusion * now.occlusion
    }
}

/// Both bodies' speeds along the line between them are kept under half that of sound, and the shift within an octave.
fn doppler(factor: f32, emitter: &EmitterState, listener: &ListenerState, now: &Conditions<'_>) -> f32 {
    let pairs = [(listener.vantage_motion(), &emitter.motion), (&emitter.motion, listener.vantage_motion())];
    let velocities = pairs.map(|(motion, other)| motion.velocity_beside(other, now.frame, now.sample_rate));
    if velocities == [Vec3::ZERO; 2] {
        return 1.0;
    }
    let line = (emitter.nearest_to(listener.vantage()) - listener.vantage()).normalize_or_zero();
    let scale = factor * now.doppler / (now.config.speed_of_sound * now.config.units_per_metre);
    let [listener, source] = velocities.map(|velocity| (velocity.dot(line) * scale).clamp(-0.5, 0.5));
    ((1.0 + listener) / (1.0 + source)).clamp(0.5, 2.0)
}
