//! Takes each [`SoundPlayer`] from its waiting to its end.

use std::collections::HashMap;

use bevy_app::prelude::*;
use bevy_asset::{AssetEvent, AssetServer, Assets, LoadState};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::helper::TransformHelper;
use tonegraph::world::Pose;
use tonegraph::{Error, EventKind, Name, Play, Tween, VoiceId};

use crate::emitters::{RetiredEmitters, pose_of};
use crate::events::Errors;
use crate::player::Source;
use crate::projects::Projects;
use crate::{
    Audio, AudioBus, AudioClip, AudioEmitter, AudioEvent, AudioSystems, DespawnWhenEnded, SoundEnded, SoundPlayer,
};

pub(crate) fn add(app: &mut App) {
    app.init_resource::<Plays>().add_observer(note_inserted).add_observer(note_discarded);
    app.add_systems(PreUpdate, forward_events);
    app.add_systems(PostUpdate, (restart_edited_loops, start_plays).chain().in_set(AudioSystems::Plays));
}

/// A play that has yet to begin. It outlives its entity, so that a bullet's last sound is heard.
struct Request {
    number: u64,
    entity: Entity,
    player: SoundPlayer,
    /// As it was when the request was made.
    place: Place,
}

#[derive(Default, Resource)]
struct Plays {
    requests: Vec<Request>,
    request_count: u64,
    /// The number of the request that each entity still stands behind.
    waiting: EntityHashMap<u64>,
    entities: HashMap<VoiceId, Entity>,
}

impl Plays {
    fn request(&mut self, entity: Entity, player: SoundPlayer, place: Place) {
        self.request_count += 1;
        self.waiting.insert(entity, self.request_count);
        self.requests.push(Request { number: self.request_count, entity, player, place });
    }
}

/// Where an entity's sound plays.
struct Place {
    emitter: Option<Entity>,
    /// The emitter's, in case that has gone by the time that the sound has loaded.
    pose: Option<Pose>,
    bus: Option<Name>,
}

#[derive(SystemParam)]
struct Places<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    emitters: Query<'w, 's, (), With<AudioEmitter>>,
    buses: Query<'w, 's, &'static AudioBus>,
    transforms: TransformHelper<'w, 's>,
}

impl Places<'_, '_> {
    fn of(&self, entity: Entity) -> Place {
        let lineage = || std::iter::once(entity).chain(self.parents.iter_ancestors(entity));
        let emitter = lineage().find(|&entity| self.emitters.contains(entity));
        let transform = emitter.and_then(|emitter| self.transforms.compute_global_transform(emitter).ok());
        let bus = lineage().find_map(|entity| self.buses.get(entity).ok());
        Place { emitter, pose: transform.as_ref().map(pose_of), bus: bus.map(|bus| bus.0.clone()) }
    }
}

#[derive(SystemParam)]
struct Library<'w> {
    clips: Res<'w, Assets<AudioClip>>,
    server: Res<'w, AssetServer>,
    projects: Res<'w, Projects>,
}

impl Library<'_> {
    /// It is `None` while what it needs is on its way.
    fn play(&self, source: &Source, audio: &Audio) -> Option<Result<Play, Error>> {
        match source {
            Source::Sound(sound) => {
                let may_come = || self.projects.is_loading() || !audio.load_progress().is_done();
                (audio.is_ready(sound) || !may_come()).then(|| Ok(Play::new(&**sound)))
            }
            Source::Clip(clip) => match (self.clips.get(clip), self.server.load_state(clip)) {
                (Some(AudioClip(clip)), _) => Some(Ok(Play::new(clip))),
                (None, LoadState::Loading | LoadState::Loaded) => None,
                (None, state) => Some(Err(absence(&state))),
            },
        }
    }
}

/// Why an asset will not come.
pub(crate) fn absence(state: &LoadState) -> Error {
    Error::Invalid(match state {
        LoadState::Failed(error) => error.to_string(),
        _ => "its handle leads to no asset, and to none that is being loaded".into(),
    })
}

fn note_inserted(
    insert: On<Insert<SoundPlayer>>,
    players: Query<&SoundPlayer>,
    places: Places,
    mut plays: ResMut<Plays>,
) {
    if let Ok(player) = players.get(insert.entity) {
        plays.request(insert.entity, player.clone(), places.of(insert.entity));
    }
}

fn note_discarded(
    discard: On<Discard<SoundPlayer>>,
    mut plays: ResMut<Plays>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    plays.waiting.remove(&discard.entity);
    if let Some(voice) = audio.voices.remove(&discard.entity) {
        errors.check(discard.entity, release(voice, &mut audio));
    }
}

/// Stops a loop, and lets a one-shot finish.
fn release(voice: VoiceId, audio: &mut Audio) -> Result<(), Error> {
    if audio.is_endless(voice) { audio.stop(voice, Tween::default()) } else { Ok(()) }
}

fn start_plays(
    mut plays: ResMut<Plays>,
    mut audio: ResMut<Audio>,
    library: Library,
    places: Places,
    retired: Res<RetiredEmitters>,
    mut errors: Errors,
    mut commands: Commands,
) {
    for request in std::mem::take(&mut plays.requests) {
        let Some(play) = library.play(&request.player.source, &audio) else {
            plays.requests.push(request);
            continue;
        };
        let Request { number, entity, player, mut place } = request;
        let is_owned = plays.waiting.get(&entity) == Some(&number);
        if is_owned {
            plays.waiting.remove(&entity);
            place = places.of(entity);
        }

        let play = play.map(|play| player.complete(place.apply(play, &audio, &retired)));
        let Some(voice) = errors.check(entity, play.and_then(|play| audio.play(play))) else {
            if is_owned {
                commands.queue(end(entity));
            }
            continue;
        };
        plays.entities.insert(voice, entity);
        if is_owned {
            audio.voices.insert(entity, voice);
        } else {
            errors.check(entity, release(voice, &mut audio));
        }
    }
}

impl Place {
    fn apply(self, mut play: Play, audio: &Audio, retired: &RetiredEmitters) -> Play {
        let emitter = self.emitter.and_then(|entity| audio.emitter_of(entity).or(retired.get(entity)));
        if let Some(emitter) = emitter {
            play = play.emitter(emitter);
        } else if let Some(pose) = self.pose {
            play = play.pose(pose);
        }
        match self.bus.filter(|bus| audio.has_bus(bus)) {
            Some(bus) => play.bus(bus),
            None => play,
        }
    }
}

/// A project's loops follow its edits by themselves. A clip's are started again, from where they were.
fn restart_edited_loops(
    mut edits: MessageReader<AssetEvent<AudioClip>>,
    players: Query<(Entity, &SoundPlayer)>,
    places: Places,
    mut plays: ResMut<Plays>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    for edit in edits.read() {
        let AssetEvent::Modified { id } = edit else { continue };
        for (entity, player) in &players {
            let is_edited = matches!(&player.source, Source::Clip(clip) if clip.id() == *id);
            let Some(voice) = audio.voice_of(entity).filter(|&voice| is_edited && audio.is_endless(voice)) else {
                continue;
            };
            let start_s = audio.status(voice).map_or(0.0, |status| status.position_s);
            errors.check(entity, audio.stop(voice, Tween::default()));
            audio.voices.remove(&entity);
            plays.request(entity, player.clone().with(move |play| play.start_s(start_s)), places.of(entity));
        }
    }
}

fn forward_events(
    mut audio: ResMut<Audio>,
    mut plays: ResMut<Plays>,
    mut events: MessageWriter<AudioEvent>,
    mut commands: Commands,
) {
    while let Some(event) = audio.poll_event() {
        let voice = event.kind.voice();
        let entity = voice.and_then(|voice| plays.entities.get(&voice)).copied();
        if let Some((voice, entity)) = voice.zip(entity)
            && matches!(event.kind, EventKind::Stopped { .. } | EventKind::Refused { .. })
        {
            plays.entities.remove(&voice);
            if audio.voice_of(entity) == Some(voice) {
                commands.queue(end(entity));
            }
        }
        events.write(AudioEvent { frame: event.frame, kind: event.kind, entity });
    }
}

/// An observer may give the entity its next sound, and it then stays.
fn end(entity: Entity) -> impl FnOnce(&mut World) {
    move |world| {
        let Ok(mut ended) = world.get_entity_mut(entity) else { return };
        ended.remove::<SoundPlayer>();
        world.trigger(SoundEnded { entity });
        world.flush();
        if let Ok(ended) = world.get_entity_mut(entity)
            && ended.contains::<DespawnWhenEnded>()
            && !ended.contains::<SoundPlayer>()
        {
            ended.despawn();
        }
    }
}
