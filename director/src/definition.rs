//! Anything that a sound designer defines.

use tonegraph_mixer_model::Name;

use crate::library::{Parameter, Playback, Sound};
use crate::music::{Playlist, Transition};
use crate::world::{Material, Mesh, MeshIdentity, Tone, Wall, WallIdentity, Zone};

/// Anything that a sound designer defines. It replaces an earlier one of its kind and name.
///
/// A [`Sound`], [`Playback`], [`Parameter`], [`Playlist`], [`Transition`], [`Zone`], [`Wall`], [`Mesh`],
/// [`Material`] and [`Tone`] each convert to one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub enum Definition {
    #[doc(hidden)]
    Parameter(Parameter),
    #[doc(hidden)]
    Playback(Box<Playback>),
    #[doc(hidden)]
    Sound(Box<Sound>),
    #[doc(hidden)]
    Playlist(Box<Playlist>),
    #[doc(hidden)]
    Transition(Box<Transition>),
    #[doc(hidden)]
    Zone(Box<Zone>),
    #[doc(hidden)]
    Wall(Wall),
    #[doc(hidden)]
    Tone(Tone),
    #[doc(hidden)]
    Mesh(Box<Mesh>),
    #[doc(hidden)]
    Material(Material),
}

macro_rules! definitions {
    ($($type:ident),*) => {$(
        impl From<$type> for Definition {
            fn from(definition: $type) -> Self {
                Self::$type(definition.into())
            }
        }
    )*};
}

definitions!(Parameter, Playback, Sound, Playlist, Transition, Zone, Wall, Tone, Mesh, Material);

impl Definition {
    #[doc(hidden)]
    pub fn key(&self) -> DefinitionKey {
        DefinitionKey(match self {
            Self::Parameter(parameter) => Key::Parameter(parameter.name.clone()),
            Self::Playback(profile) => Key::Playback(profile.name.clone()),
            Self::Tone(tone) => Key::Tone { environment: tone.environment as usize, class: tone.class as usize },
            Self::Wall(wall) => Key::Wall(wall.identity()),
            Self::Mesh(mesh) => Key::Mesh(mesh.identity()),
            Self::Material(material) => Key::Material(material.name.clone()),
            Self::Sound(sound) => Key::Sound { name: sound.name.clone(), level: sound.level.clone() },
            Self::Playlist(playlist) => Key::Playlist(playlist.name.clone()),
            Self::Transition(rule) => Key::Transition { from: rule.from.clone(), to: rule.to.clone() },
            Self::Zone(zone) => Key::Zone { name: zone.name.clone(), level: zone.level.clone() },
        })
    }

    /// The sounds that it plays by itself.
    #[doc(hidden)]
    pub fn sounds(&self) -> Vec<&Name> {
        match self {
            Self::Playlist(playlist) => playlist.tracks.iter().map(|track| &track.sound).collect(),
            Self::Sound(sound) => sound.inner_sounds().collect(),
            Self::Transition(rule) => rule.via.iter().collect(),
            Self::Zone(zone) => zone.ambient.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a zone, a wall, a mesh or a material.
    #[doc(hidden)]
    pub fn is_geometry(&self) -> bool {
        matches!(self, Self::Zone(_) | Self::Wall(_) | Self::Mesh(_) | Self::Material(_))
    }

    /// Each kind can name those of a lower rank.
    #[doc(hidden)]
    pub fn rank(&self) -> u8 {
        match self {
            Self::Parameter(_) | Self::Playback(_) | Self::Material(_) | Self::Tone(_) => 0,
            Self::Sound(_) | Self::Wall(_) | Self::Mesh(_) => 1,
            Self::Playlist(_) | Self::Zone(_) => 2,
            Self::Transition(_) => 3,
        }
    }
}

/// A definition's kind and name. One replaces another that has the same key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DefinitionKey(pub(crate) Key);

/// Each kind can name those before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Parameter(Name),
    Playback(Name),
    Tone { environment: usize, class: usize },
    Material(Name),
    Wall(WallIdentity),
    Mesh(MeshIdentity),
    Sound { name: Name, level: Option<Name> },
    Playlist(Name),
    Transition { from: Name, to: Name },
    Zone { name: Name, level: Option<Name> },
}

impl DefinitionKey {
    /// Whether it is that of a zone, a wall, a mesh or a material.
    pub fn is_geometry(&self) -> bool {
        matches!(self.0, Key::Wall(_) | Key::Zone { .. } | Key::Mesh(_) | Key::Material(_))
    }
}
