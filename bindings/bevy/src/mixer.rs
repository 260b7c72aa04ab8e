//! Buses as entities.

use std::collections::BTreeMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tonegraph::Name;
use tonegraph::mixer::{Bus, BusSend, Change, Effect, Mixer};

use crate::events::Errors;
use crate::projects::Projects;
use crate::{Audio, AudioSystems};

pub(crate) fn add(app: &mut App) {
    app.add_systems(PostUpdate, update_buses.in_set(AudioSystems::Mixer));
}

/// Makes an entity a bus, which feeds the bus of its parent entity. The sounds of the entity and its descendants play on it.
///
/// With the name of a bus that the engine has, the entity's components go on top of that one's definition, until it is despawned.
#[derive(Clone, Component, Debug)]
pub struct AudioBus(pub(crate) Name);

impl AudioBus {
    /// The bus of this name.
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }
}

/// An [`AudioBus`]'s base gain, in decibels.
#[derive(Clone, Copy, Component, Debug, Default, PartialEq)]
pub struct BusGain(pub f32);

/// Mutes an [`AudioBus`].
#[derive(Clone, Copy, Component, Debug, Default)]
pub struct BusMuted;

/// An [`AudioBus`]'s insert effects.
#[derive(Clone, Component, Debug, Default)]
pub struct BusEffects(pub Vec<Effect>);

/// An [`AudioBus`]'s sends.
#[derive(Clone, Component, Debug, Default)]
pub struct BusSends(pub Vec<BusSend>);

type Edited = Or<(
    Changed<AudioBus>,
    Changed<ChildOf>,
    Changed<BusGain>,
    Changed<BusMuted>,
    Changed<BusEffects>,
    Changed<BusSends>,
)>;

#[derive(SystemParam)]
struct Edits<'w, 's> {
    edited: Query<'w, 's, (), (With<AudioBus>, Edited)>,
    buses: Query<'w, 's, (), With<AudioBus>>,
    removed_buses: RemovedComponents<'w, 's, AudioBus>,
    parents: RemovedComponents<'w, 's, ChildOf>,
    gains: RemovedComponents<'w, 's, BusGain>,
    mutes: RemovedComponents<'w, 's, BusMuted>,
    effects: RemovedComponents<'w, 's, BusEffects>,
    sends: RemovedComponents<'w, 's, BusSends>,
}

impl Edits<'_, '_> {
    /// Whether there have been any since this was last called.
    fn take(&mut self) -> bool {
        let losers = self.parents.read().chain(self.gains.read()).chain(self.mutes.read());
        let losers = losers.chain(self.effects.read()).chain(self.sends.read());
        let losses = losers.filter(|&entity| self.buses.contains(entity)).count() + self.removed_buses.read().count();
        losses > 0 || !self.edited.is_empty()
    }
}

#[derive(SystemParam)]
struct BusEntities<'w, 's> {
    buses: Query<'w, 's, (Entity, &'static AudioBus)>,
    parents: Query<'w, 's, &'static ChildOf>,
    keys: Query<
        'w,
        's,
        (Option<&'static BusGain>, Has<BusMuted>, Option<&'static BusEffects>, Option<&'static BusSends>),
    >,
}

impl BusEntities<'_, '_> {
    /// A bus with what an entity's components say of it.
    fn overlay(&self, entity: Entity, mut bus: Bus) -> Bus {
        if let Ok((_, parent)) = self.parents.get(entity).and_then(|child| self.buses.get(child.parent())) {
            bus = bus.parent(&parent.0);
        }
        let Ok((gain, is_muted, effects, sends)) = self.keys.get(entity) else { return bus };
        if let Some(&BusGain(gain_db)) = gain {
            bus = bus.gain_db(gain_db);
        }
        if is_muted {
            bus = bus.mute(true);
        }
        for effect in effects.iter().flat_map(|effects| &effects.0) {
            bus = bus.effect(effect.clone());
        }
        for send in sends.iter().flat_map(|sends| &sends.0) {
            bus = bus.send(send.clone());
        }
        bus
    }
}

/// A bus that an entity has a say in.
#[derive(Clone)]
struct Claim {
    /// Its definition without the entity, if it has one.
    original: Option<Bus>,
    applied: Bus,
}

#[derive(Default)]
struct Claims {
    by_name: BTreeMap<Name, Claim>,
    project_changes: u64,
}

impl Claims {
    fn original(&self, name: &Name, mixer: &Mixer) -> Option<Bus> {
        let present = mixer.bus(name).ok();
        match self.by_name.get(name) {
            Some(claim) if present == Some(&claim.applied) => claim.original.clone(),
            Some(Claim { original: None, .. }) => None,
            // A project has defined it anew.
            _ => present.cloned(),
        }
    }
}

fn update_buses(
    mut edits: Edits,
    entities: BusEntities,
    projects: Res<Projects>,
    mut claims: Local<Claims>,
    mut audio: ResMut<Audio>,
    mut errors: Errors,
) {
    if !edits.take() && claims.project_changes == projects.changes {
        return;
    }
    claims.project_changes = projects.changes;

    let mixer = audio.mixer();
    let mut wanted = BTreeMap::new();
    let mut changes: Vec<(Option<Entity>, Change)> = Vec::new();
    for (entity, AudioBus(name)) in &entities.buses {
        let original = claims.original(name, &mixer);
        let applied = entities.overlay(entity, original.clone().unwrap_or_else(|| Bus::new(name)));
        if wanted.contains_key(name) {
            errors.report(entity, tonegraph::Error::Invalid(format!("another entity is the bus `{name}` already")));
            continue;
        }
        if mixer.bus(name).ok() != Some(&applied) {
            changes.push((Some(entity), applied.clone().into()));
        }
        wanted.insert(name.clone(), Claim { original, applied });
    }
    for name in claims.by_name.keys().filter(|name| !wanted.contains_key(*name) && mixer.has_bus(name)) {
        changes.push((None, claims.original(name, &mixer).map_or_else(|| Change::remove_bus(name), Into::into)));
    }

    let all: Vec<_> = changes.iter().map(|(_, change)| change.clone()).collect();
    if !all.is_empty() && audio.mix_all(&all).is_err() {
        mix_singly(changes, &mut audio, &mut errors);
        let mixer = audio.mixer();
        for (name, claim) in &mut wanted {
            claim.applied = mixer.bus(name).unwrap_or(&claim.applied).clone();
        }
    }
    claims.by_name = wanted;
}

/// Lays each fault on its entity, so that it holds up no other. A change that fails may only need a later one, so it is tried again.
fn mix_singly(mut changes: Vec<(Option<Entity>, Change)>, audio: &mut Audio, errors: &mut Errors) {
    let mut left = usize::MAX;
    while changes.len() < left {
        left = changes.len();
        changes.retain(|(_, change)| audio.mix(change.clone()).is_err());
    }
    for (entity, change) in changes {
        errors.check(entity, audio.mix(change));
    }
}
