//! Regression tests for sound: topologies, references, assertions on what is heard, and a check of your own nodes.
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

mod allocator;
mod exhibits;
mod node_check;
mod node_rig;
mod outcome;
mod report;
mod suite;
mod version_1;

pub use allocator::WatchedAllocator;
pub use node_check::{check_description, check_node};
pub use outcome::Outcome;
pub use report::{html_report, is_html_report, junit_report};
pub use suite::Suite;

pub use crate::analysis::{Expect, Failure, Recording, Take, picture};

/// Compares an engine's [folded](crate::Engine::fold) graph with an `insta` snapshot. Your crate needs `insta` among its dependencies.
#[macro_export]
macro_rules! assert_topology {
    ($engine:expr) => {
        ::insta::assert_snapshot!({
            let engine = &$engine;
            engine.fold(&engine.graph().diagram())
        })
    };
    ($name:expr, $engine:expr) => {
        ::insta::assert_snapshot!($name, {
            let engine = &$engine;
            engine.fold(&engine.graph().diagram())
        })
    };
}
