//! One scattered sound of a play: when and where each of its calls comes.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::Arc;

use glam::Vec3;
use tonegraph_graph::random;
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{StopReason, Tween};

use super::{SPATIAL_PARAMS, part_request, start_part, state};
use crate::error::SoundError;
use crate::ids::{EmitterKey, PlayKey, VoiceId};
use crate::library::{Branch, CompiledSound, Scatter, ScatterPick, SpatialKeys};
use crate::plays::{Context, Orders, Play, PlayRecord, Values, VoiceParam, control};
use crate::world::{Admission, Arrival};

/// A call that is still sounding after this many more is stopped.
const MOST_CALLS_AT_ONCE: usize = 64;

pub(super) struct Scatterer {
    sound: Arc<CompiledSound>,
    scatter: Scatter,
    /// What each call has from the sounds round it.
    branch: Branch,
    sample_rate: f64,
    /// Where its first call lies on its play's timeline. For one that starts anywhere, that is ahead of the start.
    first_position: f64,
    next_call: u64,
    pub next_position: f64,
    latest: VecDeque<VoiceId>,
}

impl Scatterer {
    pub fn new(ScatterPick { sound, mut branch }: ScatterPick, record: &PlayRecord, sample_rate: u32) -> Option<Self> {
        let scatter = sound.definition.scatter?;
        if let Some(outer) = record.sound.as_ref().filter(|_| !branch.steps.is_empty()) {
            branch.add_levels_of(outer, record.chance_db, record.chance_pitch);
            branch.voicing.bus = branch.voicing.bus.take().or(outer.definition.bus.clone());
        }
        let delay_s = f64::from(branch.voicing.delay_ms) / 1000.0;
        let head_start = if sound.definition.random_start { random::unit(branch.seed.rotate_left(32), 0) } else { 0.0 };
        let sample_rate = f64::from(sample_rate);
        let first_position = (delay_s - f64::from(head_start) * scatter.round_s()) * sample_rate;

        branch.steps.clear();
        branch.voicing.delay_ms = 0.0;
        branch.voicing.follows = None;
        branch.voicing.is_looping = false;
        let latest = VecDeque::new();
        Some(Self {
            sound,
            scatter,
            branch,
            sample_rate,
            first_position,
            next_call: 0,
            next_position: first_position,
            latest,
        })
    }

    pub fn name(&self) -> &Name {
        &self.sound.definition.name
    }

    fn aim_at(&mut self, call: u64) {
        self.next_call = call;
        self.next_position = self.first_position + self.scatter.time_s(self.branch.seed, call) * self.sample_rate;
    }

    /// Has the first call from a position on come next.
    pub fn go_to(&mut self, position: f64) {
        // A call belongs to the position nearest to it.
        let time_s = (position - 0.5 - self.first_position) / self.sample_rate;
        self.aim_at(self.scatter.call_from(self.branch.seed, time_s));
    }

    /// How far its next call is from the centre, in metres, if it has a ring.
    fn next_offset_m(&self) -> Option<Vec3> {
        let [least_m, most_m] = self.scatter.distance_m?;
        let [turn, share] = [0, 1].map(|purpose| random::unit(!self.branch.seed, 2 * self.next_call + purpose));
        let (sine, cosine) = libm::sincosf(TAU * turn);
        Some(Vec3::new(sine, 0.0, -cosine) * (least_m + (most_m - least_m) * share))
    }

    /// From how far off its centre a call can be heard, or `None` if from anywhere.
    fn reach_m(&self, own_keys: Option<&SpatialKeys>, context: &Context<'_>) -> Option<f32> {
        let outermost = self.sound.has_spatial_keys.then_some(&*self.sound.spatial_keys);
        let shared_keys = own_keys.or(self.branch.keys.as_deref()).or(outermost);
        let mut farthest_m = 0.0f32;
        for sound in context.family(&self.sound) {
            let keys = shared_keys.unwrap_or(&sound.spatial_keys);
            let is_spatial = keys.spatial.unwrap_or_else(|| !context.library.has_wide_clip(&sound));
            if !(is_spatial && keys.culls && keys.blend == 1.0 && keys.ambisonic.is_none()) {
                return None;
            }
            farthest_m = farthest_m.max(keys.max_m);
        }
        Some(farthest_m + self.scatter.distance_m.map_or(0.0, |[_, most_m]| most_m))
    }
}

/// Gives a scattering its place, if it has one. Returns whether it is asleep there, as a loop would be.
pub(super) fn enter_world(
    key: PlayKey,
    scatterers: &[Scatterer],
    frame: u64,
    context: &mut Context<'_>,
) -> Result<bool, SoundError> {
    if !context.world.emitters.get(context.plays[key].emitter).is_some_and(|emitter| emitter.is_placed) {
        return Ok(false);
    }
    let bus = context.mixing.bus_of_input(context.plays[key].input_name());
    let input = context.mixing.input(bus.as_deref(), context.controller.graph())?;
    let values = Values::of(key, context);
    let record = values.record;
    let own_keys = values.own_spatial_keys()?.map(|keys| &**keys);
    let reach_m = scatterers.iter().try_fold(0.0f32, |most_m, one| Some(most_m.max(one.reach_m(own_keys, context)?)));
    let ring_m =
        scatterers.iter().filter_map(|one| one.scatter.distance_m).fold(0.0, |most_m, ring| ring[1].max(most_m));
    let arrival = Arrival {
        key,
        number: record.number,
        emitter: record.emitter,
        keys: &Arc::new(SpatialKeys::of_range(ring_m + 1.0, reach_m.unwrap_or(1e9).max(ring_m + 1.0))),
        class: input.class,
        bus: &input.bus,
        buses: context.mixing.bus_info(),
        now: context.controller.time(),
        frame,
        priority: record.priority,
        loudness: values.loudness(),
        is_spatial: true,
        is_field: false,
        is_live: false,
        is_silent: true,
        is_fleeting: false,
        is_plain_loop: reach_m.is_some() && !input.is_direct && !record.has_own_input,
    };
    Ok(matches!(context.world.admit(&arrival), Admission::Asleep { .. }))
}

/// Plays a scatterer's next call, on a frame.
pub(super) fn call(key: PlayKey, index: usize, frame: u64, context: &mut Context<'_>) {
    let Some(scattering) = state(key, context) else { return };
    let fade = scattering.gain;
    let spatial = scattering.spatial;
    let scatterer = &mut scattering.scatterers[index];
    let sound = scatterer.sound.clone();
    let offset_m = scatterer.next_offset_m();
    let orders = Orders { call_of: Some(scatterer.branch.clone()), ..Orders::default() };
    scatterer.aim_at(scatterer.next_call + 1);

    let mut request = part_request(key, Play::of_sound(&sound), frame, context);
    let goal_db = request.gain_db;
    let fade_s = fade.frames_left(frame) as f64 / f64::from(context.sample_rate());
    if fade_s > 0.0 {
        request.gain_db = amplitude_to_db(fade.amplitude_at(frame, goal_db));
    }
    request.is_looping = false;
    request.loop_frames = None;
    let family = context.family(&sound);
    request.params.retain(|(name, _)| family.iter().any(|sound| sound.graphs.have_key(name)));

    let own_emitter = context.plays[key].emitter;
    let on_ring: Option<EmitterKey> =
        offset_m.and_then(|offset_m| context.world.add_emitter_near(own_emitter, offset_m).ok());
    let call = start_part(key, &request, orders, on_ring.or(own_emitter), context);
    if let Some(emitter) = on_ring.filter(|&emitter| context.world.emitters.all.contains_key(emitter)) {
        context.world.emitters.orphan(emitter);
    }
    let Some(call) = call else { return };

    // These values have been checked, and a call that has no place has no use for the spatial ones.
    if fade_s > 0.0 {
        let _ = control::set(call.key, VoiceParam::GainDb, goal_db, Tween::seconds(fade_s).at_frame(frame), context);
    }
    for (param, value) in SPATIAL_PARAMS.into_iter().zip(spatial) {
        let _ = value.map(|value| control::set(call.key, param, value, Tween::default(), context));
    }
    let Some(latest) = state(key, context).map(|scattering| &mut scattering.scatterers[index].latest) else { return };
    latest.push_back(call);
    if latest.len() > MOST_CALLS_AT_ONCE
        && let Some(oldest) = latest.pop_front()
    {
        let _ = control::stop(oldest.key, Tween::default(), StopReason::Concurrency, context);
    }
}
