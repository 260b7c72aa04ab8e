//! Why the controller refused a call.

use std::ops::RangeInclusive;

use tonegraph_graph::GraphError;

/// Why a call was refused. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ControlError {
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error("`{name}` must be from {min} to {max}, not {value}")]
    OutOfRange { name: &'static str, value: f64, min: f64, max: f64 },
    #[error("node `{node}` is not a `voice_input`, so nothing can be played into it")]
    NotAVoiceInput { node: String },
    #[error("`{input}` is not an event input")]
    NotAnEventInput { input: String },
    #[error("there is no voice template named `{name}`{hint}")]
    UnknownTemplate { name: String, hint: String },
    #[error("voice template `{name}` can't be added: {cause}")]
    InvalidTemplate { name: String, cause: String },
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
