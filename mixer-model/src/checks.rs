//! Checks of single values, which the tables share.

use std::ops::RangeInclusive;

use tonegraph_graph::Param;
pub(crate) use tonegraph_graph::check::{Fault, in_range};

use crate::{MixerError, Name};

pub(crate) const MILLISECONDS: RangeInclusive<f32> = 0.0..=600_000.0;

pub(crate) fn is_gain(key: &'static str, db: f32) -> Result<(), Fault> {
    in_range(key, Some(db), f32::NEG_INFINITY..=Param::MAX_GAIN_DB)
}

pub(crate) fn blame(table: &'static str, name: &Name) -> impl Fn(Fault) -> MixerError {
    move |(key, cause)| MixerError::Invalid { table, name: name.clone(), key, cause }
}
