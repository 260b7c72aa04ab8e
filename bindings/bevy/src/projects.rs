//! Keeps the engine in step with the entities that load projects.

use bevy_app::prelude::*;
use bevy_asset::{AssetServer, Assets, Handle, LoadState};
use bevy_ecs::prelude::*;
use tonegraph::{EngineHandle, Error, Scene};

use crate::events::Errors;
use crate::job::Job;
use crate::{Audio, AudioProject, AudioSystems};

pub(crate) fn add(app: &mut App) {
    app.init_resource::<Projects>().add_observer(note_inserted).add_observer(note_discarded);
    app.add_systems(PostUpdate, update_projects.in_set(AudioSystems::Projects));
}

/// Keeps a project or a bank in the engine for as long as an entity has this, and reloads it when its files are edited.
///
/// Several are loaded in the order in which they were spawned, off the game's thread.
#[derive(Clone, Component, Debug)]
#[component(immutable)]
pub struct LoadProject(pub Handle<AudioProject>);

/// Is given to an entity once its [`LoadProject`] is in the engine, with its clips.
#[derive(Clone, Copy, Component, Debug)]
pub struct ProjectReady;

struct Slot {
    entity: Entity,
    project: Handle<AudioProject>,
    is_wanted: bool,
    /// What the engine has of it.
    loaded: Option<Scene>,
    /// The last reading that was tried.
    revision: Option<u64>,
    has_failed_to_arrive: bool,
}

/// What the engine has of a project after a job.
struct Outcome {
    loaded: Option<Scene>,
    result: Result<(), Error>,
}

#[derive(Default, Resource)]
pub(crate) struct Projects {
    slots: Vec<Slot>,
    /// With the number of its slot.
    job: Option<(usize, Job<Outcome>)>,
    /// Counts the jobs that have ended.
    pub changes: u64,
}

impl Projects {
    /// Whether any is on its way into the engine for the first time.
    pub fn is_loading(&self) -> bool {
        let is_under_way = |number: usize| self.job.as_ref().is_some_and(|(own, _)| *own == number);
        self.slots.iter().enumerate().any(|(number, slot)| {
            let is_untried = slot.revision.is_none() && !slot.has_failed_to_arrive;
            slot.is_wanted && slot.loaded.is_none() && (is_untried || is_under_way(number))
        })
    }

    /// Starts the first job that is due. A project that has yet to arrive holds up those behind it, which may override it.
    fn start_job(&mut self, audio: &Audio, assets: &Assets<AudioProject>, server: &AssetServer, errors: &mut Errors) {
        self.slots.retain(|slot| slot.is_wanted || slot.loaded.is_some());
        let engine = audio.handle();
        if let Some(number) = self.slots.iter().position(|slot| !slot.is_wanted) {
            let scene = self.slots[number].loaded.clone();
            let unload = move || Outcome { loaded: None, result: scene.map_or(Ok(()), |scene| engine.unload(&scene)) };
            self.job = Some((number, Job::start(audio, unload)));
            return;
        }
        for (number, slot) in self.slots.iter_mut().enumerate() {
            let Some(project) = assets.get(&slot.project) else {
                match server.load_state(&slot.project) {
                    LoadState::Loading | LoadState::Loaded if !slot.has_failed_to_arrive => return,
                    state => slot.fail_to_arrive(&state, errors),
                }
                continue;
            };
            if slot.revision == Some(project.revision) {
                continue;
            }
            slot.revision = Some(project.revision);
            if let Some(scene) = errors.check(slot.entity, project.scene().cloned().map_err(Error::clone)) {
                let earlier = slot.loaded.clone();
                self.job = Some((number, Job::start(audio, move || load(&engine, earlier, scene))));
                return;
            }
        }
    }
}

impl Slot {
    fn fail_to_arrive(&mut self, state: &LoadState, errors: &mut Errors) {
        if !self.has_failed_to_arrive && self.revision.is_none() {
            errors.report(self.entity, crate::plays::absence(state));
        }
        self.has_failed_to_arrive = true;
    }
}

fn load(engine: &EngineHandle, earlier: Option<Scene>, scene: Scene) -> Outcome {
    let result = match &earlier {
        Some(earlier) => engine.reload(earlier, &scene),
        // Some of its definitions may have gone in.
        None => engine.load(&scene).inspect_err(|_| _ = engine.unload(&scene)),
    };
    Outcome { loaded: if result.is_ok() { Some(scene) } else { earlier }, result }
}

fn note_inserted(insert: On<Insert<LoadProject>>, wanted: Query<&LoadProject>, mut projects: ResMut<Projects>) {
    if let Ok(LoadProject(project)) = wanted.get(insert.entity) {
        projects.slots.push(Slot {
            entity: insert.entity,
            project: project.clone(),
            is_wanted: true,
            loaded: None,
            revision: None,
            has_failed_to_arrive: false,
        });
    }
}

fn note_discarded(discard: On<Discard<LoadProject>>, mut projects: ResMut<Projects>, mut commands: Commands) {
    for slot in projects.slots.iter_mut().filter(|slot| slot.entity == discard.entity) {
        slot.is_wanted = false;
    }
    commands.entity(discard.entity).try_remove::<ProjectReady>();
}

fn update_projects(
    mut projects: ResMut<Projects>,
    mut audio: ResMut<Audio>,
    assets: Res<Assets<AudioProject>>,
    server: Res<AssetServer>,
    mut errors: Errors,
    mut commands: Commands,
) {
    loop {
        if projects.job.is_none() {
            projects.start_job(&audio, &assets, &server, &mut errors);
        }
        let Some((number, job)) = &mut projects.job else { return };
        let number = *number;
        let Some(Outcome { loaded, result }) = job.poll() else { return };
        projects.job = None;
        projects.changes += 1;

        let slot = &mut projects.slots[number];
        errors.check(slot.entity, result);
        if let Some(scene) = loaded.as_ref().filter(|_| slot.loaded.is_none() && slot.is_wanted) {
            audio.start_script(scene);
            commands.entity(slot.entity).try_insert(ProjectReady);
        }
        slot.loaded = loaded;
    }
}
