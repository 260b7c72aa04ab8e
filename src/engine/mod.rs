//! The engine that programs hold. All of it runs on the control side.

mod commands;
mod console;
mod core;
mod devices;
mod inspection;
mod library;
mod loudness;
mod mixing;
mod porter;
mod sounds;
mod stand_in;
mod timeline;
mod worker;
mod world;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::de::DeserializeOwned;
use tonegraph_director::set_with_twin;
use tonegraph_graph::units::seconds_to_frames;

pub(crate) use self::core::Core;
use crate::custom::{Node, VoiceTemplate};
use crate::error::GraphError;
use crate::files::PreferenceFile;
use crate::mixer::Preferences;
use crate::{
    Command, Diagram, Edit, Endpoint, Error, Event, Graph, Layout, Play, Reading, Renderer, Scene, Settings, Tween,
    VoiceId,
};
pub use inspection::{BusView, Inspection, NodeView, RuleView, SettingView, Status};
pub(crate) use library::Library;
pub(crate) use loudness::weighting;
pub(crate) use porter::Loading;
pub(crate) use timeline::{Cue, MOST_FAULTS, is_node};
use worker::Worker;
pub use {loudness::Loudness, mixing::BusHandle};

/// Plays clips and runs a graph.
///
/// Voices enter the graph at the [mixer](crate::mixer)'s buses, and whatever reaches the node `out` is heard.
/// Every call returns at once and takes effect in order, with the next block. A call that fails changes nothing.
pub struct Engine {
    #[cfg(feature = "device")]
    device: Option<crate::device::Device>,
    /// Dropping it ends the thread.
    _worker: Option<Worker>,
    pub(crate) core: Arc<Mutex<Core>>,
    pub(crate) settings: Settings,
}

impl Engine {
    /// An engine that plays on a sound card. It does not wait for one, nor fail for want of one: see
    /// [`device_status`](Self::device_status).
    #[cfg(feature = "device")]
    pub fn live(settings: Settings) -> Result<Self, Error> {
        let (mut engine, renderer) = Self::pulled(settings)?;
        engine.open_device(renderer)?;
        Ok(engine)
    }

    /// An engine for an audio callback of your own, which calls [`Renderer::render`].
    pub fn pulled(settings: Settings) -> Result<(Self, Renderer), Error> {
        let file = settings.preferences.as_deref().map(PreferenceFile::open);
        let preferences = file.as_ref().map(|file| file.saved.clone()).unwrap_or_default();
        let (engine, renderer) = Self::without_worker(settings, preferences, Loading::InBackground)?;
        Ok((Self { _worker: Worker::start(engine.core.clone(), file), ..engine }, renderer))
    }

    pub(crate) fn without_worker(
        settings: Settings,
        preferences: Preferences,
        loading: Loading,
    ) -> Result<(Self, Renderer), Error> {
        let (core, renderer) = Core::new(&settings, preferences, loading)?;
        let engine = Self {
            #[cfg(feature = "device")]
            device: None,
            _worker: None,
            core: Arc::new(Mutex::new(core)),
            settings,
        };
        Ok((engine, renderer))
    }

    /// Hands a [`pulled`](Self::pulled) engine's renderer to a sound card, as [`live`](Self::live) does.
    ///
    /// The clock starts only now, so whatever you set up before is heard exactly as it would be offline.
    #[cfg(feature = "device")]
    pub fn open_device(&mut self, renderer: Renderer) -> Result<(), Error> {
        self.device = Some(crate::device::Device::open(self.core.clone(), renderer)?);
        Ok(())
    }

    pub(crate) fn core(&self) -> MutexGuard<'_, Core> {
        Core::lock(&self.core)
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.settings.sample_rate
    }

    /// The output's layout.
    pub fn layout(&self) -> Layout {
        self.settings.output.layout()
    }

    /// The engine's clock: the first frame that has yet to be rendered.
    pub fn now(&self) -> u64 {
        self.core().controller().now()
    }

    /// A time as a number of frames, to add to [`now`](Self::now).
    pub fn frames(&self, seconds: f64) -> u64 {
        seconds_to_frames(seconds, self.sample_rate())
    }

    /// Changes the graph. The steps are compiled as one and heard as one, without a click.
    pub fn edit<T>(&mut self, steps: impl FnOnce(&mut Edit) -> Result<T, GraphError>) -> Result<T, Error> {
        self.core().edit(|graph, _, _| Ok(steps(graph)?))
    }

    /// Swaps in another graph, and adds the mixer's nodes to it. A node with the same name and structure in both carries on undisturbed.
    pub fn set_graph(&mut self, graph: &Graph) -> Result<(), Error> {
        let mut core = self.core();
        core.edit(|draft, library, mixer| {
            draft.clone_from(graph);
            mixer.complete(mixer, draft, &library.builder())
        })?;
        core.director.stage.forget_rooms();
        Ok(())
    }

    /// A copy of the graph, as last edited, with the goal of each tween that has started. Print it for a snapshot test.
    pub fn graph(&self) -> Graph {
        let mut core = self.core();
        core.controller().show_started_tweens();
        core.controller().graph().clone()
    }

    /// What actually runs: the voice templates, then the nodes in order, with whatever is still fading out.
    pub fn plan(&self) -> Diagram {
        self.core().director.stage.plan()
    }

    /// Tweens a node's parameter, without a recompile.
    pub fn set<'a>(&mut self, node: impl Into<Endpoint<'a>>, key: &str, value: f32, tween: Tween) -> Result<(), Error> {
        Ok(set_with_twin(self.core().controller(), node, key, value, tween)?)
    }

    /// Sends a trigger to an event input, exactly on `frame` of the engine's clock, or with `None` at once.
    pub fn trigger<'a>(
        &mut self,
        input: impl Into<Endpoint<'a>>,
        value: f32,
        frame: impl Into<Option<u64>>,
    ) -> Result<(), Error> {
        Ok(self.core().controller().trigger(input, value, frame.into())?)
    }

    /// The levels that a [`Meter`](crate::nodes::Meter) last reported.
    pub fn reading<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<Reading, Error> {
        Ok(self.core().controller().reading(node)?)
    }

    /// The latency at a node's output, along the slowest path that leads to it.
    pub fn latency_frames<'a>(&self, node: impl Into<Endpoint<'a>>) -> Result<u32, Error> {
        Ok(self.core().controller().latency_frames(node)?)
    }

    /// Plays a sound, a [`Clip`](crate::Clip), or a [`Play`] with options. It never recompiles.
    ///
    /// An unknown sound or a missing clip is an error and an event. A cooldown or a limit refuses by an event alone.
    pub fn play(&mut self, play: impl Into<Play>) -> Result<VoiceId, Error> {
        Ok(self.core().director.play(&play.into())?)
    }

    /// Fades a voice out and ends it.
    pub fn stop(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.core().director.stop(voice, tween)?)
    }

    /// Fades a voice out and freezes its playhead.
    pub fn pause(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.core().director.set_paused(voice, true, tween)?)
    }

    /// Fades a paused voice back in.
    pub fn resume(&mut self, voice: VoiceId, tween: Tween) -> Result<(), Error> {
        Ok(self.core().director.set_paused(voice, false, tween)?)
    }

    /// Moves a voice's playhead, between two short fades.
    pub fn seek(&mut self, voice: VoiceId, position_s: f64) -> Result<(), Error> {
        Ok(self.core().director.seek(voice, position_s)?)
    }

    /// Tweens a voice's `gain_db`, `pitch` or `pan`, on top of its sound's, a positional one's `spatial_blend` or
    /// `spread`, or a parameter of one of its template's effects.
    pub fn set_voice(&mut self, voice: VoiceId, key: &str, value: f32, tween: Tween) -> Result<(), Error> {
        Ok(self.core().director.stage.set_voice(voice, key, value, tween)?)
    }

    /// Whether a voice has yet to end.
    pub fn is_playing(&self, voice: VoiceId) -> bool {
        let stage = &mut self.core().director.stage;
        stage.catch_up();
        stage.is_playing(voice)
    }

    /// Adds a voice template, which [`Play::template`] then chooses by name. `make` adds effects to the standard one.
    pub fn add_voice_template(
        &mut self,
        name: &str,
        make: impl FnOnce(VoiceTemplate) -> VoiceTemplate,
    ) -> Result<(), Error> {
        let standard = self.core().director.stage.template.clone();
        let template = make(standard);
        Ok(self.core().controller().add_template(name, template)?)
    }

    /// Makes several calls take effect in the same block.
    pub fn together<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        let _group = Group::begin(self.core.clone());
        calls(self)
    }

    /// Adds a kind of node for the `add` command, and for the effects of a mixer that was deserialised.
    /// For scene files, see [`Loader::register`](crate::Loader::register).
    pub fn register<N: Node + DeserializeOwned>(&mut self, kind: &str) {
        self.core().library.registry.register::<N>(kind);
    }

    /// Carries out a command.
    pub fn run(&mut self, command: &Command) -> Result<(), Error> {
        self.core().run(&command.0)
    }

    /// Adds a scene's definitions, loads the clips that are in no group, and starts its script.
    /// The engine keeps its own settings.
    pub fn load(&mut self, scene: &Scene) -> Result<(), Error> {
        let _decoded = scene.decode_ahead(self, &[])?;
        scene.apply(&mut self.core())?;
        self.update();
        Ok(())
    }

    /// The oldest event that you have yet to see.
    pub fn poll_event(&mut self) -> Option<Event> {
        let stage = &mut self.core().director.stage;
        if stage.journal.is_empty() {
            stage.catch_up();
        }
        stage.journal.pop()
    }

    /// The latest 256 events, seen or not, oldest first.
    pub fn history(&self) -> Vec<Event> {
        let stage = &mut self.core().director.stage;
        stage.catch_up();
        stage.journal.history().cloned().collect()
    }

    /// Fades out every play, the music and the dialogue, and reports each play as ended. Poll the events afterwards.
    pub fn shut_down(&mut self) {
        let mut core = self.core();
        core.timeline = Default::default();
        core.director.shut_down();
    }

    /// Ends the [capture](Settings::capture), and says whether all of it was written. Dropping the engine ends it too.
    pub fn finish_capture(&mut self) -> Result<(), Error> {
        self.core().finish_capture()
    }

    /// Frees what the renderer is done with, and sends what is due. A worker thread does this by itself, so call it
    /// only on a target that has no threads.
    pub fn update(&mut self) {
        let mut core = self.core();
        if core.is_offline { core.tidy() } else { worker::tick(&mut core) }
    }
}

/// Holds back an engine's commands until it is dropped, as it is by a panic too.
struct Group(Arc<Mutex<Core>>);

impl Group {
    fn begin(shared: Arc<Mutex<Core>>) -> Self {
        let mut core = Core::lock(&shared);
        core.open_groups += 1;
        core.controller().begin_group();
        drop(core);
        Self(shared)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let mut core = Core::lock(&self.0);
        core.open_groups -= 1;
        core.controller().end_group();
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("settings", &self.settings).finish_non_exhaustive()
    }
}
