//! Checks a definition's keys. The graph checks nodes' parameters itself.
//!
//! ```
//! use tonegraph_graph::check::in_range;
//!
//! let (key, _cause) = in_range("pan", 2.0, -1.0..=1.0).unwrap_err();
//! assert_eq!(key, "pan");
//! ```

use std::ops::RangeInclusive;

/// The key at fault, and why.
pub type Fault = (&'static str, String);

/// Refuses NaN and anything out of range. A key that is not given passes.
pub fn in_range(key: &'static str, value: impl Into<Option<f32>>, range: RangeInclusive<f32>) -> Result<(), Fault> {
    let fault = |value| Err((key, format!("it must be from {} to {}, not {value}", range.start(), range.end())));
    value.into().filter(|value| !range.contains(value)).map_or(Ok(()), fault)
}
