//! Emitters and listeners that follow their transforms.

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::world::{Listener, Pose};

use crate::events::Errors;
use crate::{Audio, AudioSystems};

pub(crate) fn add(app: &mut App) {
    app.init_resource::<RetiredEmitters>().add_observer(retire_emitter).add_observer(remove_listener);
    app.add_systems(PostUpdate, (move_listeners, move_emitters).chain().in_set(AudioSystems::World));
    app.add_systems(PostUpdate, remove_emitters.in_set(AudioSystems::CleanUp));
}

/// Has the sounds of an entity and its descendants come from its `GlobalTransform`.
///
/// Removing or replacing it stops its loops, and lets its one-shots finish.
#[derive(Clone, Component, Debug, Default)]
#[component(immutable)]
#[require(Transform)]
pub struct AudioEmitter(pub Emitter);

/// Has sound heard from an entity's `GlobalTransform`. The default is the main listener, and each name is one more.
#[derive(Clone, Component, Debug, Default)]
#[component(immutable)]
#[require(Transform)]
pub struct AudioListener(Option<String>);

impl AudioListener {
    /// One of several, for split screen.
    pub fn named(name: &str) -> Self {
        Self(Some(name.into()))
    }
}

/// The emitters that have gone in this frame. Their last sounds have yet to start.
#[derive(Default, Resource)]
pub(crate) struct RetiredEmitters(EntityHashMap<EmitterId>);

impl RetiredEmitters {
    pub fn get(&self, entity: Entity) -> Option<EmitterId> {
        self.0.get(&entity).copied()
    }
}

/// Something that is scaled to nothing has a place, and no direction.
pub(crate) fn pose_of(transform: &GlobalTransform) -> Pose {
    let pose = Pose::new().at(transform.translation().to_array());
    let axes = transform.affine().matrix3;
    match axes.z_axis.try_normalize().zip(axes.y_axis.try_normalize()) {
        Some((back, up)) => pose.facing((-back).to_array()).up(up.to_array()),
        None => pose,
    }
}

fn move_emitters(
    moved: Query<(Entity, &AudioEmitter, &GlobalTransform), Or<(Changed<GlobalTransform>, Changed<AudioEmitter>)>>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    for (entity, AudioEmitter(emitter), transform) in &moved {
        if let Some(known) = audio.emitter_of(entity) {
            errors.check(entity, audio.move_emitter(known, pose_of(transform)));
        } else if let Some(new) = errors.check(entity, audio.add_emitter(emitter.clone())) {
            audio.emitters.insert(entity, new);
            errors.check(entity, audio.move_emitter(new, pose_of(transform).teleport()));
        }
    }
}

fn retire_emitter(discard: On<Discard<AudioEmitter>>, mut audio: ResMut<Audio>, mut retired: ResMut<RetiredEmitters>) {
    if let Some(emitter) = audio.emitters.remove(&discard.entity) {
        retired.0.insert(discard.entity, emitter);
    }
}

fn remove_emitters(mut retired: ResMut<RetiredEmitters>, mut audio: ResMut<Audio>, mut errors: Errors) {
    for (entity, emitter) in retired.0.drain() {
        errors.check(entity, audio.remove_emitter(emitter));
    }
}

fn move_listeners(
    moved: Query<
        (Entity, Ref<AudioListener>, &GlobalTransform),
        Or<(Changed<GlobalTransform>, Changed<AudioListener>)>,
    >,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    for (entity, listener, transform) in &moved {
        // A new camera is a cut, which has no Doppler.
        let pose = if listener.is_changed() { pose_of(transform).teleport() } else { pose_of(transform) };
        let listener = listener.0.as_deref().map_or_else(Listener::main, Listener::named);
        errors.check(entity, audio.set_listener(listener.pose(pose)));
    }
}

fn remove_listener(discard: On<Discard<AudioListener>>, listeners: Query<&AudioListener>, mut audio: ResMut<Audio>) {
    if let Ok(AudioListener(Some(name))) = listeners.get(discard.entity) {
        // The engine keeps its last one, where that was.
        let _ = audio.remove_listener(name);
    }
}
