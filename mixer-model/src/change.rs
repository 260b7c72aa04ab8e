//! Every change to a mixer, as data.

use serde::{Deserialize, Serialize};

use crate::{Bus, Duck, Effect, Entry, Layer, Level, MixerConfig, Name, Profile, Snapshot};

/// One change to a [`Mixer`](crate::Mixer). It serialises, so it can be sent to another.
///
/// A [`Bus`], [`Duck`], [`Level`], [`Snapshot`], [`Profile`] or [`MixerConfig`] converts to the change that defines it,
/// or that replaces the one of its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    #[serde(rename = "change")]
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    over_s: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Bus(Bus),
    Duck(Duck),
    Level(Level),
    Snapshot(Snapshot),
    Profile(Profile),
    MixerConfig(MixerConfig),
    RemoveBus(Name),
    RemoveDuck(Name),
    RemoveLevel(Name),
    RemoveSnapshot(Name),
    RemoveProfile(Name),
    Parent { bus: Name, parent: Name },
    Layer { bus: Name, layer: Layer, entry: Entry },
    Drive { bus: Name, gain_db: tonegraph_graph::Decibels },
    Mute { bus: Name, on: bool },
    Solo { bus: Name, on: bool },
    Pause { bus: Name, on: bool },
    Flush(Name),
    LoadLevel(Name),
    UnloadLevel,
    UseSnapshot { name: Name, on: bool },
    Tag { tag: Name, on: bool },
    Loading(bool),
    UseProfile(Name),
    AddEffect { bus: Name, effect: Effect, before: Option<Name> },
    RemoveEffect { bus: Name, effect: Name },
    Speed { bus: Name, factor: f32 },
}

macro_rules! definitions {
    ($($type:ident),*) => {$(
        impl From<$type> for Change {
            fn from(definition: $type) -> Self {
                Self::of(Kind::$type(definition))
            }
        }
    )*};
}

definitions!(Bus, Duck, Level, Snapshot, Profile, MixerConfig);

impl Change {
    fn of(kind: Kind) -> Self {
        Self { kind, over_s: None }
    }

    /// Sets a bus's base gain.
    pub fn gain_db(bus: &str, gain_db: f32) -> Self {
        Self::layer(bus, Layer::Base, gain_db)
    }

    /// Sets an entry of your own in a layer. It comes ahead of what the layer's level, rules or slider do.
    pub fn layer(bus: &str, layer: Layer, entry: impl Into<Entry>) -> Self {
        Self::of(Kind::Layer { bus: bus.into(), layer, entry: entry.into() })
    }

    /// Sets what game parameters do to a bus, at the end of its level layer.
    #[doc(hidden)]
    pub fn drive(bus: &str, gain_db: f32) -> Self {
        Self::of(Kind::Drive { bus: bus.into(), gain_db: gain_db.into() })
    }

    /// Mutes a bus, apart from the player's own mute.
    pub fn mute(bus: &str, on: bool) -> Self {
        Self::of(Kind::Mute { bus: bus.into(), on })
    }

    /// While any bus is soloed, only the voices of those and their children are heard, with their sends.
    pub fn solo(bus: &str, on: bool) -> Self {
        Self::of(Kind::Solo { bus: bus.into(), on })
    }

    /// Freezes the playheads and scheduled starts of a bus and its children. New sounds wait, and tails ring on.
    pub fn pause(bus: &str, on: bool) -> Self {
        Self::of(Kind::Pause { bus: bus.into(), on })
    }

    /// Scales the pitch and the time of the sounds on a bus and its children, by a factor from 0.01 to 100.
    pub fn speed(bus: &str, factor: f32) -> Self {
        Self::of(Kind::Speed { bus: bus.into(), factor })
    }

    /// Fades out the tails in the effects of a bus and its children, and those of their sounds that have ended.
    pub fn flush(bus: &str) -> Self {
        Self::of(Kind::Flush(bus.into()))
    }

    /// Adds an effect after a bus's others, which carry on undisturbed.
    pub fn add_effect(bus: &str, effect: Effect) -> Self {
        Self::of(Kind::AddEffect { bus: bus.into(), effect, before: None })
    }

    /// Adds one ahead of the effect named `before`.
    pub fn insert_effect(bus: &str, effect: Effect, before: &str) -> Self {
        Self::of(Kind::AddEffect { bus: bus.into(), effect, before: Some(before.into()) })
    }

    /// Removes one of a bus's effects, by its name.
    pub fn remove_effect(bus: &str, effect: &str) -> Self {
        Self::of(Kind::RemoveEffect { bus: bus.into(), effect: effect.into() })
    }

    /// Has the paths in a new effect's keys start from `folder`.
    #[doc(hidden)]
    pub fn given_in(mut self, folder: &std::path::Path) -> Self {
        if let Kind::AddEffect { effect, .. } = &mut self.kind
            && effect.folder.as_os_str().is_empty()
        {
            effect.define_in(folder);
        }
        self
    }

    /// Moves a bus under another.
    pub fn parent(bus: &str, parent: &str) -> Self {
        Self::of(Kind::Parent { bus: bus.into(), parent: parent.into() })
    }

    /// Removes a bus, and hands its children and voices to its parent.
    pub fn remove_bus(bus: &str) -> Self {
        Self::of(Kind::RemoveBus(bus.into()))
    }

    /// Removes a global ducking rule.
    pub fn remove_duck(name: &str) -> Self {
        Self::of(Kind::RemoveDuck(name.into()))
    }

    /// Removes a level's definition, and leaves the level if it is loaded.
    pub fn remove_level(name: &str) -> Self {
        Self::of(Kind::RemoveLevel(name.into()))
    }

    /// Removes a snapshot, and turns it off.
    pub fn remove_snapshot(name: &str) -> Self {
        Self::of(Kind::RemoveSnapshot(name.into()))
    }

    /// Removes a profile, and stops using it.
    pub fn remove_profile(name: &str) -> Self {
        Self::of(Kind::RemoveProfile(name.into()))
    }

    /// Drops the last level's mix, stops its sounds, and takes on this level's mix.
    pub fn load_level(name: &str) -> Self {
        Self::of(Kind::LoadLevel(name.into()))
    }

    /// Drops the level's mix and stops its sounds.
    pub fn unload_level() -> Self {
        Self::of(Kind::UnloadLevel)
    }

    /// Fades a snapshot in or out.
    pub fn snapshot(name: &str, on: bool) -> Self {
        Self::of(Kind::UseSnapshot { name: name.into(), on })
    }

    /// Adds or removes a global context tag.
    pub fn tag(tag: &str, on: bool) -> Self {
        Self::of(Kind::Tag { tag: tag.into(), on })
    }

    /// Turns the loading layer on or off.
    pub fn loading(on: bool) -> Self {
        Self::of(Kind::Loading(on))
    }

    /// Switches to a platform profile.
    pub fn profile(name: &str) -> Self {
        Self::of(Kind::UseProfile(name.into()))
    }

    /// Makes the gains or the speeds that it moves take this long.
    pub fn over_s(self, seconds: f64) -> Self {
        Self { over_s: Some(seconds), ..self }
    }

    /// What [`over_s`](Self::over_s) set.
    #[doc(hidden)]
    pub fn duration_s(&self) -> Option<f64> {
        self.over_s
    }
}
