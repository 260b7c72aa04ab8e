//! Bevy's states as the engine's.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::prelude::*;

use crate::projects::Projects;
use crate::{Audio, AudioSystems};

/// A plug-in that gives the engine a dotted tag for each of a game's states, by which it picks the playlist.
#[derive(Debug)]
pub struct MusicByState<S: States>(pub fn(&S) -> &str);

impl<S: States> Plugin for MusicByState<S> {
    fn build(&self, app: &mut App) {
        let tag_of = self.0;
        let follow = move |state: Option<Res<State<S>>>,
                           projects: Res<Projects>,
                           mut too_early: Local<Option<u64>>,
                           mut audio: ResMut<Audio>| {
            // A sub-state exists only at times, and leaves the music as it is at others.
            let Some(state) = state else { return };
            if state.is_changed() || too_early.is_some_and(|changes| changes != projects.changes) {
                audio.set_state(tag_of(state.get()));
                // Its playlist may be in a project that has yet to come.
                *too_early = (projects.is_loading() || projects.changes == 0).then_some(projects.changes);
            }
        };
        app.add_systems(PostUpdate, follow.in_set(AudioSystems::World));
    }
}
