//! What a check on sound has found.

use std::fmt;

use super::track::Track;
use crate::Error;

/// How sound differs from what was expected, and where.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// What is wrong.
    pub message: String,
    /// The frame at fault, counted from the start of the take.
    pub frame: usize,
    /// The same in seconds.
    pub seconds: f64,
    /// The channel, counted from 0.
    pub channel: usize,
    /// The stem at fault, unless the mix is.
    pub stem: Option<String>,
}

impl Failure {
    pub(super) fn new(message: String, track: &dyn Track, (frame, channel): (usize, usize)) -> Self {
        Self { message, frame, seconds: frame as f64 / f64::from(track.sample_rate()), channel, stem: None }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at {:.3} s (frame {}, channel {}", self.seconds, self.frame, self.channel)?;
        if let Some(stem) = &self.stem {
            write!(formatter, ", in `{stem}`")?;
        }
        write!(formatter, "): {}", self.message)
    }
}

/// The message, since this is what `unwrap` prints.
impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Failure {}

/// Whether sound is as it should be, unless it could not even be read.
pub(crate) type Verdict = Result<Result<(), Failure>, Error>;
