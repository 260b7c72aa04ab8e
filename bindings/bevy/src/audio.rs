//! The engine as a resource.

use std::ops::{Deref, DerefMut};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use tonegraph::sounds::EmitterId;
use tonegraph::{Engine, Error, Offline, Renderer, Settings, VoiceId};

/// Where the sound goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// To a sound card. Where there is none, the engine keeps time in silence.
    #[cfg(feature = "device")]
    #[default]
    Device,
    /// To an audio callback of your own, which [takes the renderer](Audio::take_renderer).
    #[cfg_attr(not(feature = "device"), default)]
    Pulled,
    /// Nowhere until you [render](Audio::offline) it. Projects and walls are then built within the frame, so a test is repeatable.
    Offline,
}

enum Running {
    Live(Box<Engine>, Mutex<Option<Renderer>>),
    Offline(Box<Offline>),
}

/// The engine, to which it dereferences.
#[derive(Resource)]
pub struct Audio {
    running: Running,
    pub(crate) emitters: EntityHashMap<EmitterId>,
    pub(crate) voices: EntityHashMap<VoiceId>,
}

impl Audio {
    pub(crate) fn new(settings: Settings, output: Output) -> Result<Self, Error> {
        let running = match output {
            #[cfg(feature = "device")]
            Output::Device => Running::Live(Engine::live(settings)?.into(), Mutex::new(None)),
            Output::Pulled => {
                let (engine, renderer) = Engine::pulled(settings)?;
                Running::Live(engine.into(), Mutex::new(Some(renderer)))
            }
            Output::Offline => Running::Offline(Offline::new(settings)?.into()),
        };
        Ok(Self { running, emitters: EntityHashMap::new(), voices: EntityHashMap::new() })
    }

    /// The emitter of an entity's [`AudioEmitter`](crate::AudioEmitter), from the end of the frame in which it got that.
    pub fn emitter_of(&self, entity: Entity) -> Option<EmitterId> {
        self.emitters.get(&entity).copied()
    }

    /// The play of an entity's [`SoundPlayer`](crate::SoundPlayer), once that has begun.
    pub fn voice_of(&self, entity: Entity) -> Option<VoiceId> {
        self.voices.get(&entity).copied()
    }

    /// The renderer of [`Output::Pulled`], which can be taken once.
    pub fn take_renderer(&mut self) -> Option<Renderer> {
        match &mut self.running {
            Running::Live(_, renderer) => renderer.get_mut().take(),
            Running::Offline(_) => None,
        }
    }

    /// The engine of [`Output::Offline`], which renders.
    pub fn offline(&mut self) -> Option<&mut Offline> {
        match &mut self.running {
            Running::Live(..) => None,
            Running::Offline(engine) => Some(engine),
        }
    }

    pub(crate) fn is_offline(&self) -> bool {
        matches!(self.running, Running::Offline(_))
    }
}

impl Deref for Audio {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        match &self.running {
            Running::Live(engine, _) => engine,
            Running::Offline(engine) => engine,
        }
    }
}

impl DerefMut for Audio {
    fn deref_mut(&mut self) -> &mut Engine {
        match &mut self.running {
            Running::Live(engine, _) => engine,
            Running::Offline(engine) => engine,
        }
    }
}
