//! Follows changes of the graph, the mixer and the game parameters.

use std::sync::Arc;

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::voice::VoiceLimit;
use tonegraph_mixer_model::{Lowered, Mixer, Name};
use tonegraph_scheduler::{Compiled, Tween};

use super::Director;
use crate::error::SoundError;
use crate::ids::{EmitterId, ParameterId};
use crate::library::{ClipBank, ParameterRef};
use crate::mixing::{Clearing, MixerState, fade, set_with_twin};
use crate::plays::scattering;
use crate::plays::{Context, FindEmitter, control, nodes, sleep};
use crate::world::{Pose, WorldConfig};

impl Director {
    /// Sends an edit.
    pub fn commit(&mut self, compiled: Compiled) {
        self.controller.commit(compiled);
        self.mixing.forget_inputs();
    }

    /// Gives each `spatial` node its place. It must be called after an edit, and when an emitter has been named.
    pub fn place_nodes(&mut self, find_emitter: FindEmitter<'_>) {
        nodes::follow_graph(find_emitter, &mut self.context());
    }

    /// Moves a `spatial` node, with its emitter if it has one.
    pub fn move_node(&mut self, node: &str, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        nodes::move_to(node, pose, &mut self.context())
    }

    /// Changes the world's global controls.
    pub fn configure_world(&mut self, config: WorldConfig) -> Result<(), SoundError> {
        let before = self.world.config().full_occlusion();
        self.world().configure(config)?;
        let occlusion = self.world.config().full_occlusion();
        if occlusion != before {
            self.controller.set_occlusion(occlusion);
        }
        Ok(())
    }

    /// Must be called when the room nodes may have lost their parameters.
    pub fn forget_rooms(&mut self) {
        self.mixing.rooms = Default::default();
        self.world.propagation.forget_nodes();
        self.world().refresh_all();
    }

    /// Goes over to a mixer whose nodes the graph has, and returns the earlier one. Its gains take `over_s`, if not the times
    /// that its definitions give. Call [`settle`](Self::settle) once any clips that it needs have been asked for.
    pub fn adopt_mixer(&mut self, state: MixerState, over_s: Option<f64>) -> Result<Arc<MixerState>, SoundError> {
        let fed_buses = self.world.placed.budgets.all.values().filter_map(|budget| budget.bus());
        let clearing = Clearing::between(self.mixing.mixer(), &state.mixer, fed_buses);
        let heirs = state.heirs(self.mixing.state());
        let earlier = self.mixing.adopt(state, over_s, &mut self.controller, &mut self.events)?;
        control::follow_heirs(heirs, &mut self.context());
        if self.mixing.state().lowered.rules() != earlier.lowered.rules() {
            scattering::follow_mixer(&mut self.context());
        }
        self.flush_voices(&earlier.mixer)?;
        if let Some(clearing) = clearing.filter(|_| self.mixing.state().features.reverb && self.controller.time() > 0) {
            self.mixing.rooms.clear(clearing, &mut self.controller);
            self.world().clear_tails();
        }
        if self.mixing.mixer().profile() == earlier.mixer.profile() {
            self.tell_world_of_mixer();
        } else {
            self.follow_budgets()?;
        }
        if self.mixing.mixer().has_changed_level(&earlier.mixer) {
            self.change_level(earlier.mixer.level().map(|level| level.name()));
        }
        Ok(earlier)
    }

    /// Has the voices on the buses that have been flushed since `earlier` lose their own effects' tails too.
    fn flush_voices(&mut self, earlier: &Mixer) -> Result<(), SoundError> {
        let mixer = self.mixing.mixer();
        for bus in mixer.flushed_since(earlier) {
            // The program may have taken over the node.
            if let Ok(input) = self.controller.voice_input(&Lowered::input_of(bus)) {
                self.controller.flush_input(input)?;
            }
        }
        Ok(())
    }

    fn change_level(&mut self, old: Option<&Name>) {
        let (mut context, choosers) = self.lend();
        sleep::leave_level(&mut context);
        choosers.ambience.leave_level(&mut context);
        choosers.dialogue.leave_level(&mut context);
        let was_cut = choosers.music.leave_level(&mut context);
        let level = context.mixing.level().cloned();
        context.library.clips.exchange(old.map(ClipBank::group_of), level.as_ref().map(ClipBank::group_of));
        context.world.surroundings.enter_level(level);
        context.world.refresh_all();
        self.level_change = Some(was_cut || self.level_change == Some(true));
    }

    fn tell_world_of_mixer(&mut self) {
        let Context { world, mixing, controller, .. } = self.context();
        let frame = controller.landing_frame();
        let fade_frames =
            if frame > 0 { u64::from(controller.settings().ramp_blocks()) * BLOCK_FRAMES as u64 } else { 0 };
        world.follow_mixer(mixing.bus_info(), mixing.world_features(), frame, fade_frames);
    }

    pub(super) fn follow_budgets(&mut self) -> Result<(), SoundError> {
        let profile = self.mixing.mixer().profile().cloned().unwrap_or_default();
        let budget_mb = self.limits.clip_memory_mb.into_iter().chain(profile.clip_memory_mb).reduce(f64::min);
        self.library.clips.set_budget(budget_mb.map(|mb| (mb * f64::from(1 << 20)) as usize));
        let voices = self.limits.max_voices.min(profile.max_voices.unwrap_or(usize::MAX));
        self.controller.limit_voices(VoiceLimit { voices, stealing: profile.stealing })?;
        self.mixing.max_voices = voices;
        self.tell_world_of_mixer();
        Ok(())
    }

    /// Sets how many voices are rendered at once, within the profile's budget. The pool grows if it must.
    pub fn set_max_voices(&mut self, voices: usize) -> Result<(), SoundError> {
        let before = std::mem::replace(&mut self.limits.max_voices, voices);
        self.follow_budgets().inspect_err(|_| self.limits.max_voices = before)
    }

    /// Sets a game parameter for one emitter, or globally.
    pub fn set_parameter(
        &mut self,
        parameter: ParameterRef<'_>,
        value: f32,
        emitter: Option<EmitterId>,
    ) -> Result<(), SoundError> {
        let mut context = self.context();
        let id = context.library.parameters.id(parameter)?;
        let definition = context.library.parameters.definition(id);
        let name = definition.name.clone();
        let tween = fade(Some(definition.smoothing_ms).filter(|_| context.controller.time() > 0));
        if !value.is_finite() {
            return Err(SoundError::Invalid(format!("parameter `{name}` can't be {value}")));
        }
        let emitter = emitter.map(|emitter| context.world.emitters.key(emitter)).transpose()?;
        match emitter {
            Some(key) => {
                _ = context.world.emitters.all[key]
                    .extras
                    .get_or_insert_default()
                    .parameters
                    .insert(name.clone(), value)
            }
            None => {
                context.library.parameters.set(id, value);
                drive_the_mix(id, tween, &mut context);
            }
        }
        control::follow_parameter(&name, emitter, tween, &mut context)
    }

    /// A game parameter's value for an emitter, or its global one.
    pub fn parameter(&self, parameter: ParameterRef<'_>, emitter: Option<EmitterId>) -> Result<f32, SoundError> {
        let parameters = &self.library.parameters;
        let id = parameters.id(parameter)?;
        let emitter = emitter.map(|emitter| self.world.emitters.key(emitter)).transpose()?;
        let extras = self.world.emitters.get(emitter).and_then(|emitter| emitter.extras.as_ref());
        let own = extras.and_then(|extras| extras.parameters.get(&parameters.definition(id).name));
        Ok(own.copied().unwrap_or(parameters.value(id)))
    }
}

/// Has the buses, sends and nodes that a parameter moves follow its global value.
fn drive_the_mix(id: ParameterId, tween: Tween, context: &mut Context<'_>) {
    let parameters = &context.library.parameters;
    for curve in &parameters.definition(id).curves {
        if let Some(bus) = curve.driven_bus() {
            context.mixing.drive(bus, parameters.gain_db_of(bus), tween, context.controller, context.events);
        } else if let Some((node, key)) = curve.driven_param() {
            // The node may have been removed since.
            let _ = set_with_twin(context.controller, &node, key, curve.points.at(parameters.value(id)), tween);
        }
    }
}
