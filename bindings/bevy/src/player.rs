//! The component that plays a sound.

use std::fmt;
use std::sync::Arc;

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use tonegraph::Play;

use crate::AudioClip;

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Sound(Arc<str>),
    Clip(Handle<AudioClip>),
}

/// Plays a sound or a clip once it has loaded, and is removed when that has ended.
///
/// It plays on the nearest [`AudioEmitter`](crate::AudioEmitter) and [`AudioBus`](crate::AudioBus) of the entity and its
/// ancestors. Removing it or despawning the entity stops a loop, and lets a one-shot finish.
#[derive(Clone, Component)]
#[component(immutable)]
pub struct SoundPlayer {
    pub(crate) source: Source,
    options: Option<Arc<dyn Fn(Play) -> Play + Send + Sync>>,
}

impl SoundPlayer {
    /// One that plays a project's sound, given its name, or a clip, given its handle.
    pub fn new(what: impl Into<Self>) -> Self {
        what.into()
    }

    /// Gives the play any of its options, such as `|play| play.gain_db(-6.0)`.
    pub fn with(self, options: impl Fn(Play) -> Play + Send + Sync + 'static) -> Self {
        let earlier = self.clone();
        Self { options: Some(Arc::new(move |play| options(earlier.complete(play)))), ..self }
    }

    /// Has it repeat.
    pub fn looping(self) -> Self {
        self.with(|play| play.looping(true))
    }

    pub(crate) fn complete(&self, play: Play) -> Play {
        match &self.options {
            Some(options) => options(play),
            None => play,
        }
    }
}

impl From<&str> for SoundPlayer {
    fn from(sound: &str) -> Self {
        Self { source: Source::Sound(sound.into()), options: None }
    }
}

impl From<String> for SoundPlayer {
    fn from(sound: String) -> Self {
        sound.as_str().into()
    }
}

impl From<Handle<AudioClip>> for SoundPlayer {
    fn from(clip: Handle<AudioClip>) -> Self {
        Self { source: Source::Clip(clip), options: None }
    }
}

impl fmt::Debug for SoundPlayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(formatter)
    }
}

/// Despawns the entity when its [`SoundPlayer`] has ended.
#[derive(Clone, Copy, Component, Debug, Default)]
pub struct DespawnWhenEnded;

/// Plays a sound from an entity of its own, which goes when that has ended.
pub trait PlaySound {
    /// On an entity's commands, the new entity is its child, and so plays on its emitter. It gives the new entity.
    fn play_sound(&mut self, what: impl Into<SoundPlayer>) -> Entity;
}

impl PlaySound for Commands<'_, '_> {
    fn play_sound(&mut self, what: impl Into<SoundPlayer>) -> Entity {
        self.spawn((what.into(), DespawnWhenEnded)).id()
    }
}

impl PlaySound for EntityCommands<'_> {
    fn play_sound(&mut self, what: impl Into<SoundPlayer>) -> Entity {
        let parent = self.id();
        self.commands().spawn((what.into(), DespawnWhenEnded, ChildOf(parent))).id()
    }
}
