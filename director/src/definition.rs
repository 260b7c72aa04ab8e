//! Anything that a sound designer defines.

use crate::library::{Parameter, Playback, Sound};
use crate::music::Playlist;
use crate::world::{Tone, Wall, Zone};

/// Anything that a sound designer defines. It replaces an earlier one of its kind and name.
///
/// A [`Sound`], [`Playback`], [`Parameter`], [`Playlist`], [`Zone`], [`Wall`] and [`Tone`] each convert to one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    Zone(Box<Zone>),
    #[doc(hidden)]
    Wall(Wall),
    #[doc(hidden)]
    Tone(Tone),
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

definitions!(Parameter, Playback, Sound, Playlist, Zone, Wall, Tone);

impl Definition {
    /// The sounds that it plays by itself.
    #[doc(hidden)]
    pub fn sounds(&self) -> Vec<&tonegraph_mixer_model::Name> {
        match self {
            Self::Playlist(playlist) => playlist.tracks.iter().map(|track| &track.sound).collect(),
            Self::Zone(zone) => zone.ambient.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a zone or a wall.
    #[doc(hidden)]
    pub fn is_geometry(&self) -> bool {
        matches!(self, Self::Zone(_) | Self::Wall(_))
    }

    /// Each kind can name those of a lower rank.
    #[doc(hidden)]
    pub fn rank(&self) -> u8 {
        match self {
            Self::Parameter(_) | Self::Playback(_) | Self::Wall(_) | Self::Tone(_) => 0,
            Self::Sound(_) => 1,
            Self::Playlist(_) | Self::Zone(_) => 2,
        }
    }
}
