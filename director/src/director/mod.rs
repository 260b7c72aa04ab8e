//! Owns the parts, and lends each what it needs.

mod listing;
mod saving;
mod stopping;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::voice::{VoiceLimit, VoiceTemplate};
use tonegraph_mixer_model::{Mixer, Name};
use tonegraph_nodes::VoiceLowpass;
use tonegraph_scheduler::{self as scheduler, Compiled, Controller, Fault, Start, StopReason, Tween};

use self::saving::Checkpoints;
use crate::ambience::Ambience;
use crate::definition::{Definition, DefinitionKey, Key};
use crate::dialogue::{Dialogue, LinePriority};
use crate::error::{SoundError, blame};
use crate::events::{Event, EventKind, EventLog};
use crate::explain::Explainer;
use crate::ids::{EmitterId, EngineId, ParameterId, PlayKey, VoiceId};
use crate::library::{ClipBank, Library, ParameterRef, SoundGraphs, check_level};
use crate::mixing::{Clearing, MixerState, Mixing, fade, set_with_twin};
use crate::music::{Music, MusicCommand, MusicPosition, Switch};
use crate::plays::PlayRecord;
use crate::plays::{
    Context, FILTERED, FindEmitter, Play, PlayStatus, Plays, Purpose, Values, VoiceParam, control, nodes, reload,
    reports, sleep,
};
use crate::plays::{PlayOrigin, distance, forecast, scattering, start};
use crate::world::{Geometry, Pose, RayBatch, Tracing, World, WorldConfig};

/// The settings that a platform profile's budgets can lower.
#[derive(Clone, Copy)]
pub struct Limits {
    /// How many voices are rendered at once.
    pub max_voices: usize,
    /// How many of them have a binaural filter of their own.
    pub hrtf_voices: usize,
    /// The memory of decoded clips.
    pub clip_memory_mb: Option<f64>,
}

/// Everything above the scheduler that doesn't touch a file or a device.
pub struct Director {
    /// The way to the renderer.
    pub controller: Controller,
    /// Definitions and clips.
    pub library: Library,
    /// The mixer.
    pub mixing: Mixing,
    /// The events.
    pub events: EventLog,
    /// The standard voice.
    pub template: VoiceTemplate,
    world: World,
    plays: Plays,
    choosers: Choosers,
    limits: Limits,
    /// A level has been loaded, and the music has yet to follow. It holds whether the music ended with the last level.
    level_change: Option<bool>,
}

/// The parts that choose what to play next.
#[derive(Default)]
struct Choosers {
    music: Music,
    dialogue: Dialogue,
    ambience: Ambience,
    checkpoints: Checkpoints,
}

impl Director {
    /// `controller` must be running a graph that holds `mixer`'s nodes, with `template` as its default voice.
    pub fn new(
        mut controller: Controller,
        mixer: MixerState,
        template: VoiceTemplate,
        limits: Limits,
    ) -> Result<Self, SoundError> {
        let engine = EngineId::unique();
        let settings = *controller.settings();
        let mut director = Self {
            library: Library::new(engine, settings.seed),
            mixing: Mixing::new(mixer, &mut controller)?,
            controller,
            events: EventLog::default(),
            template,
            world: World::new(engine, settings.sample_rate, limits.hrtf_voices),
            plays: Plays::new(engine),
            choosers: Choosers::default(),
            limits,
            level_change: None,
        };
        director.follow_budgets()?;
        Ok(director)
    }

    fn lend(&mut self) -> (Context<'_>, &mut Choosers) {
        self.world.set_time(self.controller.now(), self.controller.held_frame());
        let Self { plays, library, world, mixing, controller, events, choosers, .. } = self;
        (Context { plays, library, world, mixing, controller, events }, choosers)
    }

    fn context(&mut self) -> Context<'_> {
        self.lend().0
    }

    /// The world, for a change at the controller's time.
    pub fn world(&mut self) -> &mut World {
        self.context().world
    }

    /// Describes the plays and the world, as of the renderer's latest reports.
    pub fn explainer(&mut self) -> Explainer<'_> {
        self.catch_up();
        self.world.surroundings.index();
        let Self { plays, library, world, mixing, controller, events, .. } = self;
        Explainer { plays, library, world, mixing, controller, events }
    }

    /// Notes an event at the controller's time.
    pub fn announce(&mut self, kind: EventKind) {
        self.events.schedule(self.controller.time(), kind);
    }

    /// Adds a definition, or replaces the one of its kind and name. `graphs` are a sound's.
    pub fn define(&mut self, definition: Definition, graphs: SoundGraphs) -> Result<(), SoundError> {
        let (context, choosers) = self.lend();
        let mixer = context.mixing.mixer();
        match definition {
            Definition::Playback(profile) => context.library.define_playback(*profile, mixer),
            Definition::Playlist(playlist) => choosers.music.define(*playlist, &context),
            Definition::Transition(transition) => choosers.music.define_transition(*transition, &context),
            Definition::Tone(tone) => context.world.define_tone(tone),
            Definition::Parameter(parameter) => {
                parameter.check(mixer, context.controller.graph()).map_err(blame("parameter", &parameter.name))?;
                let id = context.library.parameters.insert(parameter);
                self.set_parameter(id.into(), self.library.parameters.value(id), None)
            }
            Definition::Sound(sound) => {
                if let Some(input) = &sound.input {
                    context
                        .controller
                        .voice_input(input)
                        .map_err(|error| blame("sound", &sound.name)(("input", error.to_string())))?;
                }
                let is_filtered =
                    context.library.define_sound(*sound, graphs, context.controller.settings().sample_rate, mixer)?;
                if is_filtered && !self.controller.has_template(FILTERED) {
                    self.controller
                        .add_template(FILTERED, self.template.clone().with_effect(VoiceLowpass::default()))?;
                }
                Ok(())
            }
            Definition::Zone(_) | Definition::Wall(_) | Definition::Mesh(_) | Definition::Material(_) => {
                define_geometry(definition, context.world.geometry_mut(), context.library, mixer)
            }
        }
    }

    /// Takes out a definition. One of the geometry's is taken out of a draft of that instead.
    pub fn undefine(&mut self, key: &DefinitionKey) {
        let (mut context, choosers) = self.lend();
        match &key.0 {
            Key::Sound { name, level } => context.library.remove_sound(name, level.as_ref()),
            Key::Playback(name) => context.library.remove_playback(name),
            Key::Playlist(name) => choosers.music.remove(name, &mut context),
            Key::Transition { from, to } => choosers.music.remove_transition(from, to),
            Key::Tone { environment, class } => {
                context.world.surroundings.tones.remove(*environment, *class);
                context.world.mark_changed();
            }
            Key::Parameter(name) => {
                for bus in context.library.parameters.remove(name).iter().filter_map(|curve| curve.driven_bus()) {
                    let gain_db = context.library.parameters.gain_db_of(bus);
                    context.mixing.drive(bus, gain_db, Tween::default(), context.controller, context.events);
                }
            }
            Key::Wall(_) | Key::Zone { .. } | Key::Mesh(_) | Key::Material(_) => {}
        }
    }

    /// Stops the plays that must not outlast their sounds, or the files that `is_withdrawn` knows. `buses` are about to go.
    pub fn stop_orphans(
        &mut self,
        is_withdrawn: impl Fn(&Path) -> bool,
        buses: &BTreeSet<Name>,
    ) -> Result<(), SoundError> {
        reload::stop_orphans(is_withdrawn, buses, &mut self.context())
    }

    /// Adds a zone, a wall, a mesh or a material to a draft of the world's geometry.
    pub fn define_in(&self, geometry: &mut Geometry, definition: Definition) -> Result<(), SoundError> {
        define_geometry(definition, geometry, &self.library, self.mixing.mixer())
    }

    /// The plays that edited definitions or clips may concern.
    pub fn plays_to_reload(&mut self) -> Vec<VoiceId> {
        reload::candidates(&self.context())
    }

    /// Has a play follow its sound's present definition and clips.
    pub fn reload(&mut self, play: VoiceId) -> Result<(), SoundError> {
        self.on_play(play, reload::reload)
    }

    /// Chooses among sounds' localised clips and texts. Call [`settle`](Self::settle) once its clips have been asked for.
    pub fn set_locale(&mut self, locale: Name) {
        self.library.clips.set_locale(locale);
        self.plays.first_in_locale = Some(self.plays.next_number());
    }
}

fn define_geometry(
    definition: Definition,
    geometry: &mut Geometry,
    library: &Library,
    mixer: &Mixer,
) -> Result<(), SoundError> {
    match definition {
        Definition::Zone(zone) => {
            let name = zone.name.clone();
            let blame = blame("zone", &name);
            zone.check().and(check_level(zone.level.as_ref(), mixer)).map_err(&blame)?;
            for sound in &zone.ambient {
                library.sounds.id(sound).map_err(|error| blame(("ambient", error.to_string())))?;
            }
            geometry.define_zone(*zone);
        }
        Definition::Wall(wall) => {
            let name = if wall.name.is_empty() { "(unnamed)".into() } else { wall.name.clone() };
            check_level(wall.level.as_ref(), mixer)
                .and_then(|()| geometry.define_wall(wall))
                .map_err(blame("wall", &name))?;
        }
        Definition::Mesh(mesh) => {
            let name = mesh.label().into();
            check_level(mesh.level.as_ref(), mixer)
                .and_then(|()| geometry.define_mesh(*mesh))
                .map_err(blame("mesh", &name))?;
        }
        Definition::Material(material) => {
            let name = material.name.clone();
            geometry.define_material(material).map_err(blame("material", &name))?;
        }
        _ => {}
    }
    Ok(())
}

/// The graph and the mixer.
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

    fn follow_budgets(&mut self) -> Result<(), SoundError> {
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

/// Plays.
impl Director {
    /// Plays something. A refusal is an event, and an error too if the request itself is at fault.
    pub fn play(&mut self, request: &Play) -> Result<VoiceId, SoundError> {
        self.start(request, PlayOrigin::default())
    }

    /// Plays a sound over the music, on its next beat or bar.
    pub fn stinger(&mut self, request: &Play, on: Switch) -> Result<VoiceId, SoundError> {
        let start = Start::OnBoundary { boundary: on.into(), frame: self.controller.time(), is_stinger: true };
        self.start(request, PlayOrigin { purpose: Purpose::Stinger, start: Some(start), ..PlayOrigin::default() })
    }

    fn start(&mut self, request: &Play, origin: PlayOrigin) -> Result<VoiceId, SoundError> {
        let mut context = self.context();
        if request.pose.is_some() || request.emitter.is_some() {
            context.world.steer();
        }
        let id = start::reserve(request, &mut context);
        start::start(id, request, origin, &mut context)?;
        Ok(id)
    }

    /// Queues a line.
    pub fn say(&mut self, request: &Play, priority: LinePriority) -> Result<VoiceId, SoundError> {
        let (mut context, choosers) = self.lend();
        choosers.dialogue.say(request, priority, &mut context)
    }

    /// Runs a command on a play, unless that has ended.
    fn on_play(
        &mut self,
        play: VoiceId,
        command: impl FnOnce(PlayKey, &mut Context<'_>) -> Result<(), SoundError>,
    ) -> Result<(), SoundError> {
        self.plays.find(play)?.map_or(Ok(()), |key| command(key, &mut self.context()))
    }

    /// Fades a play out, or takes a line out of the queue.
    pub fn stop(&mut self, play: VoiceId, tween: Tween) -> Result<(), SoundError> {
        if self.plays.find(play)?.is_none() {
            control::stop_lingering(tween, &mut self.context(), |key, _| key == play.key);
        }
        self.on_play(play, |key, context| control::stop(key, tween, StopReason::Explicit, context))
    }

    /// Stops a play's clock, or lets it go on.
    pub fn set_paused(&mut self, play: VoiceId, is_paused: bool, tween: Tween) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::set_paused(key, is_paused, tween, context))
    }

    /// Moves a play along its timeline.
    pub fn seek(&mut self, play: VoiceId, position_s: f64) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::seek(key, position_s, context))
    }

    /// Crossfades a play to another bus.
    pub fn route(&mut self, play: VoiceId, bus: &str) -> Result<(), SoundError> {
        self.mixing.mixer().bus(bus)?;
        self.on_play(play, |key, context| {
            context.plays[key].is_routed = true;
            control::route(key, Some(bus), context)
        })
    }

    /// Tweens one of a play's values.
    pub fn set_voice(
        &mut self,
        play: VoiceId,
        param: VoiceParam<'_>,
        value: f32,
        tween: Tween,
    ) -> Result<(), SoundError> {
        self.on_play(play, |key, context| control::set(key, param, value, tween, context))
    }

    /// Moves a positional play.
    pub fn move_voice(&mut self, play: VoiceId, pose: &Pose) -> Result<(), SoundError> {
        pose.check()?;
        self.on_play(play, |key, context| control::move_to(key, pose, context))
    }

    /// Sets the occlusion of a positional play, with its emitter's other plays. See [`World::set_occlusion`].
    pub fn occlude_voice(&mut self, play: VoiceId, occlusion: Option<f32>) -> Result<(), SoundError> {
        self.on_play(play, |key, context| {
            let record = &context.plays[key];
            let no_place =
                || SoundError::Invalid(format!("`{}` has no position, so nothing can occlude it", record.label));
            context.world.occlude(record.emitter.ok_or_else(no_place)?, occlusion)
        })
    }

    /// What a play is doing, as of the renderer's latest reports.
    pub fn status(&mut self, play: VoiceId) -> Result<PlayStatus, SoundError> {
        self.catch_up();
        let Some(key) = self.plays.find(play)? else { return Ok(PlayStatus::STOPPED) };
        let values = Values { record: &self.plays[key], library: &self.library, world: &self.world };
        Ok(PlayStatus::of(key, values, &self.plays, &self.mixing, &self.controller))
    }

    /// Whether a play has yet to end, as of the renderer's latest reports.
    pub fn is_playing(&mut self, play: VoiceId) -> Result<bool, SoundError> {
        self.catch_up();
        Ok(self.plays.find(play)?.is_some())
    }

    /// Whether a play goes on until it is stopped.
    pub fn is_endless(&self, play: VoiceId) -> bool {
        self.plays.find(play).is_ok_and(|key| key.is_some_and(|key| self.plays[key].is_endless()))
    }

    /// Whether a sound is defined, and none of its clips is still being loaded.
    pub fn is_ready(&self, sound: &str) -> bool {
        self.library.is_ready(&sound.into(), self.mixing.level())
    }

    /// Checks that a handle is one of this engine's emitters.
    pub fn check_emitter(&self, emitter: EmitterId) -> Result<(), SoundError> {
        self.world.emitters.key(emitter).map(drop)
    }

    /// Removes an emitter. Its loops are stopped, and its one-shots and lines play out where it was.
    pub fn remove_emitter(&mut self, emitter: EmitterId) -> Result<(), SoundError> {
        let mut context = self.context();
        let emitter = context.world.emitters.key(emitter)?;
        for key in context.world.emitters.all[emitter].plays.clone() {
            if context.plays.get(key).is_some_and(PlayRecord::is_endless) {
                control::stop(key, Tween::default(), StopReason::Explicit, &mut context)?;
            } else if context.plays.is_node(key) {
                nodes::lose_emitter(key, &mut context);
            }
        }
        context.world.emitters.orphan(emitter);
        Ok(())
    }

    /// Sets the game's state, which picks a playlist.
    pub fn set_state(&mut self, state: &str) {
        let (mut context, choosers) = self.lend();
        choosers.music.set_state(state.into(), &mut context);
    }

    /// Steers the music by hand.
    pub fn music(&mut self, command: &MusicCommand) -> Result<(), SoundError> {
        let (mut context, choosers) = self.lend();
        choosers.music.obey(command, &mut context)
    }

    /// The sounds of the line that is being said, and of those that wait.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.choosers.dialogue.plays(&self.plays);
        lines.into_iter().map(|line| self.plays[line.key].label.to_string()).collect()
    }

    /// Where the music is on a frame near the present one.
    pub fn music_position(&mut self, frame: u64) -> Option<MusicPosition> {
        self.catch_up();
        let (context, choosers) = self.lend();
        choosers.music.position(frame, &context)
    }

    /// The beats, bars and markers of a stretch of frames, if every play goes on as it is.
    pub fn forecast(&mut self, frames: Range<u64>) -> Vec<Event> {
        self.catch_up();
        let (context, choosers) = self.lend();
        forecast::events(frames, choosers.music.track(), &context)
    }

    /// Fades out everything, and reports each play as ended.
    pub fn shut_down(&mut self) {
        self.catch_up();
        let (mut context, choosers) = self.lend();
        choosers.music.shut_down(&mut context);
        choosers.dialogue = Dialogue::default();
        choosers.ambience.is_hushed = true;
        reports::end_all(&mut context);
    }
}

/// Time.
impl Director {
    /// Reads the renderer's reports, and gives out the events whose time has come.
    pub fn catch_up(&mut self) {
        // What a report calls for is not part of a script, even if one is running.
        let held_frame = self.controller.held_frame();
        self.controller.hold(None);
        let now = self.controller.now();
        if now > 0 && self.events.released_until() == 0 {
            self.events.schedule(0, EventKind::EngineReady);
        }
        self.announce_clips();
        let (mut context, choosers) = self.lend();
        while let Some(report) = context.controller.poll_event() {
            take_report(report, choosers, &mut context);
        }
        context.events.release_until(now);
        choosers.music.settle(&mut context);
        self.controller.hold(held_frame);
    }

    /// The oldest event that the program has yet to see.
    pub fn poll_event(&mut self) -> Option<Event> {
        if self.events.is_empty() {
            self.catch_up();
        }
        self.events.pop()
    }

    /// Notes the events of clips that have been loaded, or have failed.
    pub fn announce_clips(&mut self) {
        for event in std::mem::take(&mut self.library.clips.news) {
            self.announce(event);
        }
    }

    /// Starts what was waiting for clips that have arrived.
    pub fn settle(&mut self) {
        self.announce_clips();
        if let Some(first) = self.plays.first_in_locale.take_if(|_| !self.library.clips.is_loading_locale()) {
            let (mut context, choosers) = self.lend();
            choosers.dialogue.follow_locale(first, &mut context);
        }
        if self.library.clips.is_loading() {
            return start::start_deferred(&mut self.context());
        }
        let level_change = self.level_change.take();
        let has_new_clips = std::mem::take(&mut self.library.clips.has_grown);
        let (mut context, choosers) = self.lend();
        // A level's music may be among the level's clips.
        if let Some(was_cut) = level_change {
            choosers.music.enter_level(was_cut, &mut context);
        }
        if has_new_clips {
            choosers.music.retry(&mut context);
        }
        // Ambience that has waited for its clips still begins on the first frame, if that has yet to be rendered.
        if has_new_clips && context.world.frame() == 0 {
            context.world.mark_changed();
        }
        start::start_deferred(&mut context);
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    pub fn retry_crowded_clips(&mut self) -> bool {
        let leaving = self.choosers.music.leaving();
        self.level_change.is_none() && reports::retry_crowded_clips(leaving, &mut self.context())
    }

    /// Whether the renderer may report something that needs a prompt answer.
    pub fn awaits_reports(&self) -> bool {
        self.choosers.music.is_active()
            || self.choosers.dialogue.may_repeat()
            || self.choosers.checkpoints.await_marks()
            || self.plays.scatterings.await_reports()
            || self.library.clips.is_waiting_for_room()
    }

    /// The last frame that a script can be sent for. A later line must not overtake what waits for a report.
    pub fn script_limit(&self) -> u64 {
        let sample_rate = self.controller.settings().sample_rate;
        let of_calls = self.plays.scatterings.script_limit(self.events.released_until(), sample_rate);
        self.choosers.music.first_waiting().into_iter().chain(of_calls).min().unwrap_or(u64::MAX)
    }

    /// Whether any track that would take over by a frame, from one that was cut short, has been heard of.
    pub fn knows_track_on(&self, frame: u64) -> bool {
        frame < self.events.released_until() + Music::recovery_frames(self.controller.settings().sample_rate)
    }

    /// The frame on which the music's next track is to be chosen.
    pub fn next_step(&self) -> Option<u64> {
        self.choosers.music.next_step()
    }

    /// Chooses it.
    pub fn step(&mut self) {
        let (mut context, choosers) = self.lend();
        choosers.music.step(&mut context);
    }

    /// The frame of the next call of a scattered sound.
    pub fn next_call(&self) -> Option<u64> {
        self.plays.scatterings.next_frame()
    }

    /// Plays it.
    pub fn call(&mut self) {
        scattering::step(&mut self.context());
    }

    /// The frame of the world's next tick, unless it is at rest.
    pub fn next_tick(&self) -> Option<u64> {
        let block = self.world.frame() / BLOCK_FRAMES as u64 * BLOCK_FRAMES as u64;
        self.world.timer.due(self.controller.now().max(block))
    }

    /// Whether the program moves things itself, so that the world can't be ticked ahead of time.
    pub fn is_steered(&self) -> bool {
        self.world.timer.is_steered
    }

    /// Whether something has happened that must not wait for the next tick.
    pub fn needs_tick_now(&self) -> bool {
        self.world.timer.is_hurried()
    }

    /// Notes that a script begins. A live engine's ticks before that cast no rays, so its first one must come again.
    pub fn begin_script(&mut self) {
        if self.world.geometry().has_solids {
            self.world.mark_changed();
        }
    }

    /// Has the program's own calls cast the rays of the sounds that they start, since no game is waiting for them.
    pub fn go_offline(&mut self) {
        self.world.is_offline = true;
    }

    /// Begins to bring the world up to the controller's time. Any rays that it returns are to be cast, and then given to
    /// [`finish_tick`](Self::finish_tick), which must be called in any case.
    pub fn begin_tick(&mut self) -> Option<Tracing> {
        let (mut context, choosers) = self.lend();
        let change = context.world.follow_listener();
        let frame = context.world.frame();
        if let Some(zone) = change.entered {
            context.events.schedule(frame, EventKind::ZoneEntered { zone });
        }
        if let Some(frames) = change.tone_frames {
            sleep::follow_tone(frames, &mut context);
        }
        choosers.ambience.follow(tick_tween(&context), &mut context);
        context.world.lend_tracer()
    }

    /// Moves the plays, and has the rooms follow the listener.
    pub fn finish_tick(&mut self, tracing: Option<Tracing>) {
        let mut context = self.context();
        if let Some(tracing) = tracing {
            context.world.take_tracer_back(tracing);
        }
        let tween = tick_tween(&context);
        if context.mixing.state().features.reverb {
            context.mixing.rooms.follow(context.world, tween, context.controller);
        }
        let tick = context.world.choose_and_place(context.controller.settings().ramp_blocks());
        sleep::carry_out(tick, &mut context);
        distance::follow(tween, &mut context);
    }

    /// Takes what the game's rays found.
    pub fn take_rays(&mut self, rays: &RayBatch) {
        let mut context = self.context();
        let tick = context.world.take_rays(rays, context.controller.settings().ramp_blocks());
        sleep::carry_out(tick, &mut context);
    }
}

/// The time from one tick to the next.
fn tick_tween(context: &Context<'_>) -> Tween {
    let period_s = context.world.timer.period() as f64 / f64::from(context.sample_rate());
    if context.world.frame() == 0 { Tween::default() } else { Tween::seconds(period_s) }
}

fn take_report(scheduler::Event { frame, kind }: scheduler::Event, choosers: &mut Choosers, context: &mut Context<'_>) {
    use scheduler::EventKind as Report;
    match kind {
        Report::Play(sent, event) => {
            if let Some((play, purpose)) = reports::take(sent, event, frame, context) {
                choosers.dialogue.follow(play, event, frame, context);
                choosers.music.follow_play(purpose, event);
            }
        }
        Report::Music(event) => choosers.music.follow(event, frame, context),
        Report::NodeFault(node, Fault::NotFinite) => context.events.schedule(frame, EventKind::NodeReset { node }),
        Report::NodeFault(node, Fault::Panic) => context.events.schedule(frame, EventKind::NodePanicked { node }),
        Report::Marked(number) => choosers.follow_mark(number, frame, context),
        Report::Overflow(count) => context.events.schedule(frame, EventKind::Overflow { count }),
        Report::Switched(node, active) => {
            if let Some(rule) = node.strip_prefix("duck/") {
                context.events.schedule(frame, EventKind::Ducking { rule: rule.into(), active });
            }
        }
    }
}
