//! Regression tests for sound: topologies, references, and assertions on what is heard.
//!
//! ```
//! use tonegraph::nodes::Oscillator;
//! use tonegraph::testing::Expect;
//! use tonegraph::{Offline, Settings};
//!
//! let mut engine = Offline::new(Settings::new())?;
//! engine.edit(|graph| graph.add("hum", Oscillator::sine(100.0).gain_db(-12.0)).and_then(|hum| graph.connect(hum, "bus/sfx")))?;
//! engine.tap("sfx")?;
//! let take = engine.record(1.0)?;
//! take.check(&Expect::no_clicks())?;
//! take.check(&Expect::gain(100.0, -15.0).stem("sfx"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod expect;
mod measure;
mod picture;
mod recording;
mod reference;
mod report;
mod suite;
mod take;
mod track;

use std::fmt;

pub use expect::Expect;
pub(crate) use measure::first_click;
pub(crate) use picture::draw;
pub use picture::picture;
// For the command line.
#[doc(hidden)]
pub use recording::Recording;
pub(crate) use reference::stem_file;
pub use report::{html_report, junit_report};
pub use suite::{Outcome, Suite};
pub(crate) use take::Stem;
pub use take::Take;
pub(crate) use track::Spool;
use track::Track;

/// Compares an engine's graph with an `insta` snapshot. Your crate needs `insta` among its dependencies.
#[macro_export]
macro_rules! assert_topology {
    ($engine:expr) => {
        ::insta::assert_snapshot!($engine.graph())
    };
    ($name:expr, $engine:expr) => {
        ::insta::assert_snapshot!($name, $engine.graph())
    };
}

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
    /// The stem at fault or, in a comparison, the first that differs.
    pub stem: Option<String>,
}

impl Failure {
    fn new(message: String, track: &dyn Track, (frame, channel): (usize, usize)) -> Self {
        Self { message, frame, seconds: frame as f64 / f64::from(track.sample_rate()), channel, stem: None }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at {:.4} s (frame {}, channel {}", self.seconds, self.frame, self.channel)?;
        self.stem.iter().try_for_each(|stem| write!(formatter, ", in `{stem}`"))?;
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
