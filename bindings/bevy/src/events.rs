//! The engine's events and errors, as Bevy's messages.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tonegraph::{Error, EventKind};

pub(crate) fn add(app: &mut App) {
    app.add_message::<AudioEvent>().add_message::<AudioError>();
}

/// One of the engine's events. They are written in `PreUpdate`.
#[derive(Clone, Debug, Message)]
pub struct AudioEvent {
    /// The frame on the engine's clock.
    pub frame: u64,
    /// What happened.
    pub kind: EventKind,
    /// The entity whose [`SoundPlayer`](crate::SoundPlayer) began the play that it is about. It may have been despawned since.
    pub entity: Option<Entity>,
}

/// Triggered for an entity whose [`SoundPlayer`](crate::SoundPlayer) has stopped or was refused.
#[derive(Clone, Debug, EntityEvent)]
pub struct SoundEnded {
    /// It has lost that component already, so an observer can give it another.
    pub entity: Entity,
}

/// Something that a component asked for, and that could not be done. It is logged too.
#[derive(Clone, Debug, Message)]
pub struct AudioError {
    /// The entity that has the component, or had it.
    pub entity: Option<Entity>,
    /// What is wrong.
    pub error: Error,
}

#[derive(SystemParam)]
pub(crate) struct Errors<'w>(MessageWriter<'w, AudioError>);

impl Errors<'_> {
    pub fn report(&mut self, entity: impl Into<Option<Entity>>, error: Error) {
        log::error!("{error}");
        self.0.write(AudioError { entity: entity.into(), error });
    }

    /// Reports a failure.
    pub fn check<T>(&mut self, entity: impl Into<Option<Entity>>, outcome: Result<T, Error>) -> Option<T> {
        outcome.map_err(|error| self.report(entity, error)).ok()
    }
}
