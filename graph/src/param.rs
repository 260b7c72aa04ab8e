//! Numbers that change without a recompile.

use std::ops::RangeInclusive;

use crate::GraphError;
use crate::units::db_to_amplitude;

/// A parameter: a number in a node's configuration that can ramp while it plays.
///
/// Each one is also a control input of the same name, whose control and audio edges add to it in its own unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    name: &'static str,
    value: f32,
    range: RangeInclusive<f32>,
    is_gain: bool,
    passes_zero: bool,
}

impl Param {
    /// The highest gain that a [`Param::gain`] accepts.
    pub const MAX_GAIN_DB: f32 = 120.0;

    /// A plain number. `name` is its key in the node's configuration.
    pub fn new(name: &'static str, value: f32, range: RangeInclusive<f32>) -> Self {
        Self { name, value, range, is_gain: false, passes_zero: false }
    }

    /// A gain that is written in decibels, down to `-inf`, and that ramps and reaches the processor as an amplitude.
    pub fn gain(name: &'static str, db: f32) -> Self {
        Self { name, value: db, range: f32::NEG_INFINITY..=Self::MAX_GAIN_DB, is_gain: true, passes_zero: false }
    }

    /// Lets its edges take it as far below 0 as it can be above, as deep FM does to a frequency.
    #[doc(hidden)]
    pub fn through_zero(self) -> Self {
        Self { passes_zero: true, ..self }
    }

    /// The least and the most that it can be set to.
    #[doc(hidden)]
    pub fn range(&self) -> RangeInclusive<f32> {
        self.range.clone()
    }

    /// Its key.
    #[doc(hidden)]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value that it was declared with.
    #[doc(hidden)]
    pub fn value(&self) -> f32 {
        self.value
    }

    /// Refuses NaN, infinity and anything out of range. `owner` is named in the error.
    #[doc(hidden)]
    pub fn check(&self, owner: &str, value: f32) -> Result<(), GraphError> {
        if self.range.contains(&value) && (value.is_finite() || self.is_gain) {
            return Ok(());
        }
        let min = *self.range.start();
        let max = *self.range.end();
        Err(GraphError::OutOfRange { node: owner.into(), param: self.name, value, min, max })
    }

    /// A written value in the unit that the processor sees.
    #[doc(hidden)]
    pub fn to_rendered(&self, value: f32) -> f32 {
        if self.is_gain { db_to_amplitude(value) } else { value }
    }

    /// A rendered value with its control edges' sum added, kept in range.
    #[doc(hidden)]
    #[inline]
    pub fn modulate(&self, rendered: f32, offset: f32) -> f32 {
        if offset == 0.0 || offset.is_nan() {
            rendered
        } else if self.is_gain {
            (rendered * db_to_amplitude(offset.min(Self::MAX_GAIN_DB))).min(db_to_amplitude(Self::MAX_GAIN_DB))
        } else {
            let least = if self.passes_zero { -*self.range.end() } else { *self.range.start() };
            (rendered + offset).max(least).min(*self.range.end())
        }
    }

    pub(crate) fn same_but_for_value(&self, other: &Self) -> bool {
        (self.name, &self.range, self.is_gain) == (other.name, &other.range, other.is_gain)
    }
}
