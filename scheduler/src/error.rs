//! Why the controller refused a call.

use std::ops::RangeInclusive;

use tonegraph_graph::GraphError;

/// Past this many waiting commands, those that cost real memory are refused.
pub(crate) const MAX_BACKLOG: usize = 1 << 18;

/// Why a call was refused. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// The facade reports it as a graph error.
    #[doc(hidden)]
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A value is outside its range.
    #[error("`{name}` must be from {min} to {max}, not {value}")]
    OutOfRange {
        /// The name at fault.
        name: &'static str,
        /// The value that was given.
        value: f64,
        /// The least that it can be.
        min: f64,
        /// The most that it can be.
        max: f64,
    },
    /// A play named another kind of node.
    #[error("node `{node}` is not a `voice_input`, so nothing can be played into it")]
    NotAVoiceInput {
        /// The node's name.
        node: String,
    },
    /// A trigger named another kind of port.
    #[error("`{input}` is not an event input")]
    NotAnEventInput {
        /// The input that was named.
        input: String,
    },
    /// No voice template has this name.
    #[error("there is no voice template named `{name}`{hint}")]
    UnknownTemplate {
        /// The name at fault.
        name: String,
        /// The end of the message, which suggests a known name.
        hint: String,
    },
    /// A voice template can't be built.
    #[error("voice template `{name}` can't be added: {cause}")]
    InvalidTemplate {
        /// The name at fault.
        name: String,
        /// What is wrong.
        cause: String,
    },
    /// Too many commands are waiting for a renderer that has stalled, or is suspended.
    #[error("{MAX_BACKLOG} commands are waiting to be rendered, and that is the limit")]
    Backlog,
}

impl ControlError {
    /// Ten years: far beyond any use, and far from overflowing a frame count.
    const MAX_SECONDS: f64 = 315_360_000.0;

    pub(crate) fn check_range(name: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<(), Self> {
        if range.contains(&value) {
            Ok(())
        } else {
            Err(Self::OutOfRange { name, value, min: *range.start(), max: *range.end() })
        }
    }

    #[doc(hidden)]
    pub fn check_seconds(name: &'static str, seconds: f64) -> Result<(), Self> {
        Self::check_range(name, seconds, 0.0..=Self::MAX_SECONDS)
    }
}
