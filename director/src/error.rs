//! Why a call about sounds, music or the world was refused.

use std::ops::RangeInclusive;

use tonegraph_graph::GraphError;
pub(crate) use tonegraph_graph::check::{Fault, in_range};
use tonegraph_graph::suggest::hint;
use tonegraph_mixer_model::{MixerError, Name};
use tonegraph_scheduler::ControlError;

/// Why a call about sounds, music or the world was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SoundError {
    /// The facade reports it as a control error.
    #[doc(hidden)]
    #[error(transparent)]
    Control(#[from] ControlError),
    /// The facade reports it as a mixer error.
    #[doc(hidden)]
    #[error(transparent)]
    Mixer(#[from] MixerError),
    /// Nothing has this name.
    #[error("there is no {table} named `{name}`{hint}")]
    #[non_exhaustive]
    Unknown {
        /// The kind of thing, as files call it.
        table: &'static str,
        /// The name at fault.
        name: String,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A definition has a bad value.
    #[error("{table} `{name}`, key `{key}`: {cause}")]
    #[non_exhaustive]
    Definition {
        /// The kind of thing, as files call it.
        table: &'static str,
        /// The name at fault.
        name: Name,
        /// The key at fault.
        key: &'static str,
        /// What is wrong.
        cause: String,
    },
    /// A clip's file can't be read.
    #[error("a clip of `{sound}` can't be played: {cause}")]
    #[non_exhaustive]
    MissingClip {
        /// The sound's name.
        sound: Name,
        /// What is wrong.
        cause: String,
    },
    /// A clip's group has not been loaded.
    #[error("the clip `{clip}` of `{sound}` is not loaded")]
    #[non_exhaustive]
    NotLoaded {
        /// The sound's name.
        sound: Name,
        /// The clip's path.
        clip: String,
    },
    /// An [`EmitterId`](crate::EmitterId) has outlived its emitter.
    #[error("this emitter has been removed")]
    StaleEmitter,
    /// A handle was made by another engine.
    #[error("this handle belongs to another engine")]
    ForeignHandle,
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
}

impl From<GraphError> for SoundError {
    fn from(error: GraphError) -> Self {
        Self::Control(error.into())
    }
}

impl SoundError {
    pub(crate) fn unknown<'a>(table: &'static str, name: &str, known: impl Iterator<Item = &'a Name>) -> Self {
        let mut known: Vec<&str> = known.map(|name| &**name).collect();
        known.sort_unstable();
        Self::Unknown { table, name: name.into(), hint: hint(name, known) }
    }
}

pub(crate) const MILLISECONDS: RangeInclusive<f32> = 0.0..=3_600_000.0;
pub(crate) const PITCHES: RangeInclusive<f32> = 0.001..=1000.0;
pub(crate) const GAINS: RangeInclusive<f32> = f32::NEG_INFINITY..=120.0;

pub(crate) fn blame(table: &'static str, name: &Name) -> impl Fn(Fault) -> SoundError {
    move |(key, cause)| SoundError::Definition { table, name: name.clone(), key, cause }
}

pub(crate) fn is_named(name: &Name) -> Result<(), Fault> {
    if name.trim().is_empty() { Err(("name", "it is missing or empty".into())) } else { Ok(()) }
}
