//! Why the director refused a call.

use std::ops::RangeInclusive;

use tonegraph_graph::GraphError;
pub(crate) use tonegraph_graph::check::{Fault, in_range};
use tonegraph_graph::suggest::hint;
use tonegraph_mixer_model::{MixerError, Name};
use tonegraph_scheduler::ControlError;

/// Why a call was refused. `table` is the kind of thing, as files call it: `sound`, `playlist` and so on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum DirectorError {
    #[error(transparent)]
    Control(#[from] ControlError),
    #[error(transparent)]
    Mixer(#[from] MixerError),
    #[error("there is no {table} named `{name}`{hint}")]
    #[non_exhaustive]
    Unknown { table: &'static str, name: String, hint: String },
    #[error("{table} `{name}`, key `{key}`: {cause}")]
    #[non_exhaustive]
    Definition { table: &'static str, name: Name, key: &'static str, cause: String },
    #[error("a clip of `{sound}` can't be played: {cause}")]
    #[non_exhaustive]
    MissingClip { sound: Name, cause: String },
    #[error("the clip `{clip}` of `{sound}` is not loaded")]
    #[non_exhaustive]
    NotLoaded { sound: Name, clip: String },
    #[error("this emitter has been removed")]
    StaleEmitter,
    #[error("{0}")]
    Invalid(String),
}

impl From<GraphError> for DirectorError {
    fn from(error: GraphError) -> Self {
        Self::Control(error.into())
    }
}

impl DirectorError {
    pub(crate) fn unknown<'a>(table: &'static str, name: &str, known: impl Iterator<Item = &'a Name>) -> Self {
        let mut known: Vec<&str> = known.map(|name| &**name).collect();
        known.sort_unstable();
        Self::Unknown { table, name: name.into(), hint: hint(name, known) }
    }
}

pub(crate) const MILLISECONDS: RangeInclusive<f32> = 0.0..=3_600_000.0;
pub(crate) const PITCHES: RangeInclusive<f32> = 0.001..=1000.0;
pub(crate) const GAINS: RangeInclusive<f32> = f32::NEG_INFINITY..=120.0;

pub(crate) fn blame(table: &'static str, name: &Name) -> impl Fn(Fault) -> DirectorError {
    move |(key, cause)| DirectorError::Definition { table, name: name.clone(), key, cause }
}

pub(crate) fn is_named(name: &Name) -> Result<(), Fault> {
    if name.trim().is_empty() { Err(("name", "it is missing or empty".into())) } else { Ok(()) }
}
