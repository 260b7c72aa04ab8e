//! Owns the parts, and lends each what it needs.

mod defining;
mod listing;
mod mixing;
mod playing;
mod saving;
mod stopping;
mod timing;

use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_scheduler::Controller;

pub use self::listing::SoundBuses;
use self::saving::Checkpoints;
use crate::ambience::Ambience;
use crate::dialogue::Dialogue;
use crate::error::SoundError;
use crate::events::{EventKind, EventLog};
use crate::explain::Explainer;
use crate::ids::EngineId;
use crate::library::Library;
use crate::mixing::{MixerState, Mixing};
use crate::music::Music;
use crate::plays::{Context, Plays};
use crate::world::World;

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
}
