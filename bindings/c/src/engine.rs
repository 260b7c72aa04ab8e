//! Making and freeing engines.

use std::ffi::c_char;

use parking_lot::Mutex;
use tonegraph::{AudioClock, Engine, EngineHandle, Error, Offline, Settings};

use crate::arguments::{Growable, OutStruct, optional_text, out, read_options, word};
use crate::handles::{Table, new_id};
use crate::project::{PROJECTS, TgProject};
use crate::rendering::RendererSlot;
use crate::result::{Failure, TgResult, guard};

/// An engine.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgEngine {
    /// 0 is null.
    pub id: u64,
}

/// Turns the limiter off.
pub const TG_SETTINGS_NO_LIMITER: u32 = 1;
/// Has a capture hold its clips' samples, and not only their paths.
pub const TG_SETTINGS_BUNDLE_CLIPS: u32 = 2;

/// What an engine is made with. A field that is zero is as in `project`, or else has its default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgSettings {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Any of `TG_SETTINGS_...`.
    pub flags: u32,
    /// A project that it loads before its clock starts, and whose `[engine]` table it starts from.
    pub project: TgProject,
    /// Frames a second.
    pub sample_rate: u32,
    /// How many voices are rendered at once.
    pub max_voices: u32,
    /// The seed of everything random.
    pub seed: u64,
    /// `mono`, `stereo`, `headphones`, `5.1` or any other of a scene's outputs.
    pub output: *const c_char,
    /// `fast`, `good` or `best`.
    pub resampler: *const c_char,
    /// The locale that it starts in, such as `fr-CA`.
    pub locale: *const c_char,
    /// The file of the player's preferences.
    pub preferences: *const c_char,
    /// A file to record its whole run to, which `tonegraph replay` renders to the same bits.
    pub capture: *const c_char,
}

unsafe impl Growable for TgSettings {}

impl TgSettings {
    unsafe fn over(&self, mut settings: Settings) -> Result<Settings, Failure> {
        if self.flags & TG_SETTINGS_NO_LIMITER != 0 {
            settings = settings.limiter(false);
        }
        if self.flags & TG_SETTINGS_BUNDLE_CLIPS != 0 {
            settings = settings.bundle_clips(true);
        }
        if self.sample_rate != 0 {
            settings = settings.sample_rate(self.sample_rate);
        }
        if self.max_voices != 0 {
            settings = settings.max_voices(self.max_voices as usize);
        }
        if self.seed != 0 {
            settings = settings.seed(self.seed);
        }
        if let Some(output) = unsafe { optional_text(self.output, "output") }? {
            settings = settings.output_named(output)?;
        }
        if let Some(resampler) = unsafe { word(self.resampler, "resampler") }? {
            settings = settings.resampler(resampler);
        }
        if let Some(locale) = unsafe { optional_text(self.locale, "locale") }? {
            settings = settings.locale(locale);
        }
        if let Some(path) = unsafe { optional_text(self.preferences, "preferences") }? {
            settings = settings.preferences(path);
        }
        if let Some(path) = unsafe { optional_text(self.capture, "capture") }? {
            settings = settings.capture(path);
        }
        Ok(settings)
    }
}

/// An engine, with whatever drives its clock.
pub(crate) enum Driven {
    #[cfg(feature = "device")]
    Live(Box<Engine>),
    Pulled {
        /// First, so that the engine is there to free the renderer.
        _slot: RendererSlot,
        engine: Box<Engine>,
    },
    Offline(Box<Offline>),
}

impl Driven {
    pub fn engine(&mut self) -> &mut Engine {
        match self {
            #[cfg(feature = "device")]
            Self::Live(engine) => engine,
            Self::Pulled { engine, .. } => engine,
            Self::Offline(offline) => offline,
        }
    }
}

pub(crate) struct EngineState {
    #[cfg(feature = "inspector")]
    pub inspector: Mutex<Option<tonegraph::inspect::Inspector>>,
    pub driven: Mutex<Driven>,
    handle: EngineHandle,
    clock: AudioClock,
    sample_rate: u32,
    channels: u32,
}

pub(crate) static ENGINES: Table<EngineState> = Table::new("engine");

/// For a call that takes turns with the engine's others.
pub(crate) fn with_engine<T>(
    engine: TgEngine,
    call: impl FnOnce(&mut Engine) -> Result<T, Error>,
) -> Result<T, Failure> {
    Ok(call(ENGINES.get(engine.id)?.driven.lock().engine())?)
}

/// For a call that never waits.
pub(crate) fn handle_of(engine: TgEngine) -> Result<EngineHandle, Failure> {
    Ok(ENGINES.get(engine.id)?.handle.clone())
}

/// What the three kinds of engine have in common. `make` is given the settings, the new id and a way to load the project.
unsafe fn new_engine(
    settings: *const TgSettings,
    engine: *mut TgEngine,
    make: impl FnOnce(Settings, u64, &dyn Fn(&mut Engine) -> Result<(), Error>) -> Result<Driven, Failure>,
) -> Result<(), Failure> {
    let asked = unsafe { read_options(settings, "settings") }?;
    let engine = unsafe { out(engine, "engine") }?;
    let scene = if asked.project.id == 0 { None } else { Some(PROJECTS.get(asked.project.id)?) };
    let settings = unsafe { asked.over(scene.as_ref().map_or_else(Settings::new, |scene| scene.settings())) }?;
    let load = |engine: &mut Engine| scene.as_ref().map_or(Ok(()), |scene| engine.load(scene));

    let id = new_id();
    let mut driven = make(settings, id, &load)?;
    let made = driven.engine();
    let state = EngineState {
        #[cfg(feature = "inspector")]
        inspector: Mutex::new(None),
        handle: made.handle(),
        clock: made.clock(),
        sample_rate: made.sample_rate(),
        channels: made.layout().channels() as u32,
        driven: Mutex::new(driven),
    };
    ENGINES.insert(id, state);
    engine.write(TgEngine { id });
    Ok(())
}

#[cfg(feature = "device")]
fn make_live(settings: Settings, _: u64, load: &dyn Fn(&mut Engine) -> Result<(), Error>) -> Result<Driven, Failure> {
    let (mut engine, renderer) = Engine::pulled(settings)?;
    load(&mut engine)?;
    engine.open_device(renderer)?;
    Ok(Driven::Live(Box::new(engine)))
}

#[cfg(not(feature = "device"))]
fn make_live(_: Settings, _: u64, _: &dyn Fn(&mut Engine) -> Result<(), Error>) -> Result<Driven, Failure> {
    Err(Failure::not_built("device"))
}

/// Makes an engine that plays on a sound card, and keeps time in silence while there is none. `settings` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_engine_new_live(settings: *const TgSettings, engine: *mut TgEngine) -> TgResult {
    guard(|| unsafe { new_engine(settings, engine, make_live) })
}

/// Makes an engine for an audio callback of your own, which calls `tg_render`. There can be 64 at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_engine_new_pulled(settings: *const TgSettings, engine: *mut TgEngine) -> TgResult {
    guard(|| unsafe {
        new_engine(settings, engine, |settings, id, load| {
            let (mut engine, renderer) = Engine::pulled(settings)?;
            load(&mut engine)?;
            Ok(Driven::Pulled { _slot: RendererSlot::take(id, renderer)?, engine: Box::new(engine) })
        })
    })
}

/// Makes an engine whose clock moves only in `tg_render_offline`, and which gives the same bits on every run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_engine_new_offline(settings: *const TgSettings, engine: *mut TgEngine) -> TgResult {
    guard(|| unsafe {
        new_engine(settings, engine, |settings, _, load| {
            let mut offline = Offline::new(settings)?;
            load(&mut offline)?;
            Ok(Driven::Offline(Box::new(offline)))
        })
    })
}

/// Frees an engine, and ends its threads and its capture. If another thread is in a call on it, that happens as the call ends.
#[unsafe(no_mangle)]
pub extern "C" fn tg_engine_free(engine: TgEngine) -> TgResult {
    guard(|| ENGINES.remove(engine.id).map(drop))
}

/// An engine's format and clock.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgEngineInfo {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Frames a second.
    pub sample_rate: u32,
    /// The first frame that has yet to be rendered.
    pub now: u64,
    /// The frame that is leaving the speakers.
    pub heard_frame: u64,
    /// The samples in a frame, which are in WAV order.
    pub channels: u32,
}

unsafe impl Growable for TgEngineInfo {}

/// Fills in an engine's format and clock. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_engine_info(engine: TgEngine, info: *mut TgEngineInfo) -> TgResult {
    guard(|| {
        let info = unsafe { OutStruct::new(info, "info") }?;
        let state = ENGINES.get(engine.id)?;
        info.write(TgEngineInfo {
            size: 0,
            sample_rate: state.sample_rate,
            now: state.handle.now()?,
            heard_frame: state.clock.heard_frame(),
            channels: state.channels,
        });
        Ok(())
    })
}

/// Fades out, lets go of the sound card and stops the clock, as for a game that has lost focus. With 0, it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn tg_set_suspended(engine: TgEngine, on: i32) -> TgResult {
    guard(|| {
        with_engine(engine, |engine| {
            engine.set_suspended(on != 0);
            Ok(())
        })
    })
}
