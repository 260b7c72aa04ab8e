//! Sounds: as they are written, and as they are kept ready to play.

mod catalogue;
mod compiled;
mod definition;
mod parts;

pub(crate) use catalogue::Catalogue;
pub use catalogue::SoundId;
pub(crate) use compiled::{Compiled, Part, Role};
pub use definition::{Playback, Sound};
pub use parts::{Localised, SoundLayer, Variant};

use crate::{Parameter, Playlist, Tone, Wall, Zone};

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

fn texts(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
