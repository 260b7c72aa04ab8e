//! The calls that a game makes from any thread.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Weak};

use tonegraph_director::{Director, set_with_twin};

use super::{Engine, Shared};
use crate::error::SoundError;
use crate::sounds::{
    Emitter, EmitterId, LinePriority, MusicCommand, MusicPosition, ParameterRef, PlayStatus, Switch, VoiceParam,
};
use crate::world::{Listener, Pose};
use crate::{Endpoint, Error, Event, ParamHandle, Play, Tween, VoiceId};

/// Plays, stops, sets and moves from any thread. It is `Clone + Send + Sync`, and as cheap to clone as an `Arc`.
///
/// No call but a load waits while another thread loads, reloads or compiles. Each does what the [`Engine`]'s of its name does, and
/// fails with [`Error::EngineDropped`] once the engine has gone.
///
/// ```
/// use tonegraph::{Clip, Offline, Settings, Tween};
///
/// let engine = Offline::new(Settings::new())?;
/// let audio = engine.handle();
/// let beep = Clip::new(48_000, vec![vec![0.1; 4800]])?;
///
/// let voice = std::thread::spawn(move || audio.play(&beep)).join().unwrap()?;
/// engine.handle().set_voice(voice, "gain_db", -6.0, Tween::default())?;
/// # Ok::<(), tonegraph::Error>(())
/// ```
#[derive(Clone)]
pub struct EngineHandle(Weak<Shared>);

impl Engine {
    /// A handle with which any thread can play, stop, set and move.
    pub fn handle(&self) -> EngineHandle {
        EngineHandle(Arc::downgrade(&self.shared))
    }
}

impl EngineHandle {
    pub(crate) fn shared(&self) -> Result<Arc<Shared>, Error> {
        self.0.upgrade().ok_or(Error::EngineDropped)
    }

    fn call<T>(&self, call: impl FnOnce(&mut Director) -> Result<T, SoundError>) -> Result<T, Error> {
        let shared = self.shared()?;
        Ok(call(&mut shared.lock().director)?)
    }

    /// See [`Engine::now`].
    pub fn now(&self) -> Result<u64, Error> {
        self.call(|director| Ok(director.controller.now()))
    }

    /// See [`Engine::poll_event`]. Each event goes to whichever thread asks first.
    pub fn poll_event(&self) -> Option<Event> {
        self.call(|director| Ok(director.poll_event())).ok()?
    }

    /// See [`Engine::load_progress`].
    pub fn load_progress(&self) -> Result<crate::assets::Progress, Error> {
        self.call(|director| Ok(director.library.clips.progress()))
    }

    /// See [`Engine::play`].
    pub fn play(&self, play: impl Into<Play>) -> Result<VoiceId, Error> {
        let play = play.into();
        self.call(|director| director.play(&play))
    }

    /// See [`Engine::stop`].
    pub fn stop(&self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        self.call(|director| director.stop(voice, tween))
    }

    /// See [`Engine::stop_bus`].
    pub fn stop_bus(&self, bus: &str, tween: Tween) -> Result<(), Error> {
        self.call(|director| director.stop_bus(bus, tween))
    }

    /// See [`Engine::stop_sound`].
    pub fn stop_sound(&self, sound: &str, tween: Tween) -> Result<(), Error> {
        self.call(|director| director.stop_sound(sound, tween))
    }

    /// See [`Engine::pause`].
    pub fn pause(&self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        self.call(|director| director.set_paused(voice, true, tween))
    }

    /// See [`Engine::resume`].
    pub fn resume(&self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        self.call(|director| director.set_paused(voice, false, tween))
    }

    /// See [`Engine::seek`].
    pub fn seek(&self, voice: VoiceId, position_s: f64) -> Result<(), Error> {
        self.call(|director| director.seek(voice, position_s))
    }

    /// See [`Engine::route`].
    pub fn route(&self, voice: VoiceId, bus: &str) -> Result<(), Error> {
        self.call(|director| director.route(voice, bus))
    }

    /// See [`Engine::set_voice`].
    pub fn set_voice<'a>(
        &self,
        voice: VoiceId,
        key: impl Into<VoiceParam<'a>>,
        value: f32,
        tween: Tween,
    ) -> Result<(), Error> {
        self.call(|director| director.set_voice(voice, key.into(), value, tween))
    }

    /// See [`Engine::status`].
    pub fn status(&self, voice: VoiceId) -> Result<PlayStatus, Error> {
        self.call(|director| director.status(voice))
    }

    /// See [`Engine::is_playing`].
    pub fn is_playing(&self, voice: VoiceId) -> bool {
        self.call(|director| director.is_playing(voice)).unwrap_or(false)
    }

    /// See [`Engine::set`].
    pub fn set<'a>(&self, node: impl Into<Endpoint<'a>>, key: &str, value: f32, tween: Tween) -> Result<(), Error> {
        self.call(|director| Ok(set_with_twin(&mut director.controller, node, key, value, tween)?))
    }

    /// See [`Engine::set_node_param`].
    pub fn set_node_param(&self, param: ParamHandle, value: f32, tween: Tween) -> Result<(), Error> {
        self.set(param.node, param.name, value, tween)
    }

    /// See [`Engine::trigger`].
    pub fn trigger<'a>(
        &self,
        input: impl Into<Endpoint<'a>>,
        value: f32,
        frame: impl Into<Option<u64>>,
    ) -> Result<(), Error> {
        self.call(|director| Ok(director.controller.trigger(input, value, frame.into())?))
    }

    /// See [`Engine::set_parameter`].
    pub fn set_parameter<'a>(
        &self,
        parameter: impl Into<ParameterRef<'a>>,
        value: f32,
        emitter: impl Into<Option<EmitterId>>,
    ) -> Result<(), Error> {
        self.call(|director| director.set_parameter(parameter.into(), value, emitter.into()))
    }

    /// See [`Engine::parameter`].
    pub fn parameter<'a>(
        &self,
        parameter: impl Into<ParameterRef<'a>>,
        emitter: impl Into<Option<EmitterId>>,
    ) -> Result<f32, Error> {
        self.call(|director| director.parameter(parameter.into(), emitter.into()))
    }

    /// See [`Engine::add_emitter`].
    pub fn add_emitter(&self, emitter: Emitter) -> Result<EmitterId, Error> {
        self.call(|director| director.world().add_emitter(emitter))
    }

    /// See [`Engine::remove_emitter`].
    pub fn remove_emitter(&self, emitter: EmitterId) -> Result<(), Error> {
        self.call(|director| director.remove_emitter(emitter))
    }

    /// See [`Engine::move_emitter`].
    pub fn move_emitter(&self, emitter: EmitterId, pose: impl Into<Pose>) -> Result<(), Error> {
        self.call(|director| director.world().move_emitter(emitter, &pose.into()))
    }

    /// See [`Engine::move_voice`].
    pub fn move_voice(&self, voice: VoiceId, pose: impl Into<Pose>) -> Result<(), Error> {
        self.call(|director| director.move_voice(voice, &pose.into()))
    }

    /// See [`Engine::set_listener`].
    pub fn set_listener(&self, listener: impl Into<Listener>) -> Result<(), Error> {
        self.shared()?.lock().set_listener(&listener.into())
    }

    /// See [`Engine::move_mesh`].
    pub fn move_mesh(&self, name: &str, pose: impl Into<Pose>) -> Result<(), Error> {
        self.call(|director| director.world().move_mesh(name, &pose.into()))
    }

    /// See [`Engine::set_openness`].
    pub fn set_openness(&self, name: &str, openness: f32) -> Result<(), Error> {
        self.call(|director| director.world().set_openness(name, openness))
    }

    /// See [`Engine::set_occlusion`].
    pub fn set_occlusion(&self, emitter: EmitterId, occlusion: impl Into<Option<f32>>) -> Result<(), Error> {
        self.call(|director| director.world().set_occlusion(emitter, occlusion.into()))
    }

    /// See [`Engine::set_state`].
    pub fn set_state(&self, state: &str) -> Result<(), Error> {
        self.call(|director| {
            director.set_state(state);
            Ok(())
        })
    }

    /// See [`Engine::music`].
    pub fn music(&self, command: MusicCommand) -> Result<(), Error> {
        self.call(|director| director.music(&command))
    }

    /// See [`Engine::music_position`].
    pub fn music_position(&self, frame: u64) -> Option<MusicPosition> {
        self.call(|director| Ok(director.music_position(frame))).ok()?
    }

    /// See [`Engine::forecast`].
    pub fn forecast(&self, frames: Range<u64>) -> Result<Vec<Event>, Error> {
        self.call(|director| Ok(director.forecast(frames)))
    }

    /// See [`Engine::stinger`].
    pub fn stinger(&self, play: impl Into<Play>, on: Switch) -> Result<VoiceId, Error> {
        let play = play.into();
        self.call(|director| director.stinger(&play, on))
    }

    /// See [`Engine::say`].
    pub fn say(&self, line: impl Into<Play>, priority: LinePriority) -> Result<VoiceId, Error> {
        let line = line.into();
        self.call(|director| director.say(&line, priority))
    }
}

impl fmt::Debug for EngineHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("EngineHandle").finish_non_exhaustive()
    }
}
