//! The engine that programs hold. All of it runs on the control side.

mod asset_loader;
mod commands;
mod console;
mod core;
mod cues;
mod devices;
mod editing;
mod graph;
mod handle;
mod inspection;
mod loudness;
mod metering;
mod mixing;
mod names;
mod plays;
mod resources;
mod saving;
mod script;
mod shared;
mod sounds;
mod stand_in;
mod timing;
mod upkeep;
mod worker;
mod world;

use std::fmt;
use std::sync::Arc;

use tonegraph_graph::units::seconds_to_frames;

pub(crate) use self::asset_loader::Loading;
#[cfg(feature = "inspector")]
pub(crate) use self::console::verbs;
pub(crate) use self::core::Core;
pub(crate) use self::cues::Cue;
pub(crate) use self::editing::SceneEdit;
pub use self::handle::EngineHandle;
pub use self::inspection::{BusView, Inspection, NodeView, RuleView, SettingView, Status};
pub use self::loudness::Loudness;
pub(crate) use self::loudness::weighting;
pub use self::mixing::BusHandle;
pub(crate) use self::resources::Resources;
pub(crate) use self::script::{MOST_FAULTS, is_node};
pub(crate) use self::shared::{Locked, Shared};
use self::worker::Worker;

use crate::files::PreferenceFile;
use crate::mixer::Preferences;
use crate::{Command, Error, Event, Layout, Renderer, Settings};

/// Plays clips and runs a graph.
///
/// Voices enter the graph at the [mixer](crate::mixer)'s buses, and whatever reaches the node `out` is heard.
/// Calls take effect in order, with the next block, and one that fails changes nothing. None waits for another thread to
/// decode or compile, unless it changes the graph's shape itself. For calls from other threads, see [`handle`](Self::handle).
pub struct Engine {
    #[cfg(feature = "device")]
    device: Option<crate::device::Device>,
    /// Dropping these ends their threads.
    script_worker: Option<Worker>,
    worker: Option<Worker>,
    pub(crate) shared: Arc<Shared>,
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
        let worker = Worker::for_upkeep(engine.shared.clone(), &engine.settings.threads, file);
        Ok((Self { worker, ..engine }, renderer))
    }

    pub(crate) fn without_worker(
        settings: Settings,
        preferences: Preferences,
        loading: Loading,
    ) -> Result<(Self, Renderer), Error> {
        let (core, editor, renderer) = Core::new(&settings, preferences, loading)?;
        let engine = Self {
            #[cfg(feature = "device")]
            device: None,
            script_worker: None,
            worker: None,
            shared: Arc::new(Shared::new(core, editor)),
            settings,
        };
        Ok((engine, renderer))
    }

    /// Hands a [`pulled`](Self::pulled) engine's renderer to a sound card, as [`live`](Self::live) does.
    ///
    /// The clock starts only now, so whatever you set up before is heard exactly as it would be offline.
    #[cfg(feature = "device")]
    pub fn open_device(&mut self, renderer: Renderer) -> Result<(), Error> {
        let shared = self.shared.clone();
        let exchange = move |status: &crate::device::DeviceStatus| shared.lock().exchange_with_device(status);
        self.device = Some(crate::device::Device::open(renderer, exchange, &self.settings.threads)?);
        Ok(())
    }

    pub(crate) fn lock(&self) -> Locked<'_> {
        self.shared.lock()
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
        self.lock().controller().now()
    }

    /// A time as a number of frames, to add to [`now`](Self::now).
    pub fn frames(&self, seconds: f64) -> u64 {
        seconds_to_frames(seconds, self.sample_rate())
    }

    /// Makes several calls take effect in the same block. Those of other threads wait with them, so keep it short.
    pub fn together<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        let _group = CommandGroup::begin(self.shared.clone());
        calls(self)
    }

    /// Carries out a command.
    pub fn run(&mut self, command: &Command) -> Result<(), Error> {
        self.lock().run(&command.0)
    }

    /// Starts a script now.
    pub(crate) fn start_cues(&mut self, script: &[Cue]) {
        self.lock().schedule(script);
        self.update();
        if !script.is_empty() && self.worker.is_some() && self.script_worker.is_none() {
            self.script_worker = Worker::for_script(self.shared.clone(), &self.settings.threads);
        }
    }

    /// The oldest event that you have yet to see.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.lock().director.poll_event()
    }

    /// The latest 256 events, seen or not, oldest first.
    pub fn history(&self) -> Vec<Event> {
        let director = &mut self.lock().director;
        director.catch_up();
        director.events.history().cloned().collect()
    }

    /// Fades out every play, the music and the dialogue, and reports each play as ended. Poll the events afterwards.
    pub fn shut_down(&mut self) {
        let mut core = self.lock();
        core.script = Default::default();
        core.director.shut_down();
    }

    /// Ends the [capture](Settings::capture), and says whether all of it was written. Dropping the engine ends it too.
    pub fn finish_capture(&mut self) -> Result<(), Error> {
        let capture = self.lock().take_capture();
        capture.map_or(Ok(()), |capture| capture.finish().map(drop))
    }

    /// Frees what the renderer is done with, and sends what is due. The engine's threads do this by themselves, so call it
    /// only on a target that has none.
    pub fn update(&mut self) {
        let mut core = self.lock();
        if core.is_offline {
            core.tidy();
        } else {
            core.run_script_ahead();
            core.keep_up();
        }
    }
}

/// Holds back an engine's commands until it is dropped, as it is by a panic too.
struct CommandGroup(Arc<Shared>);

impl CommandGroup {
    fn begin(shared: Arc<Shared>) -> Self {
        shared.lock().open_groups += 1;
        Self(shared)
    }
}

impl Drop for CommandGroup {
    fn drop(&mut self) {
        self.0.lock().open_groups -= 1;
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("settings", &self.settings).finish_non_exhaustive()
    }
}
