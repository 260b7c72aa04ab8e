//! A gain as files and messages hold it.

use std::fmt;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Param;
use crate::units::db_to_amplitude;

/// A gain from `-inf` to 120 dB. JSON has no infinity, so silence serialises as the string `"-inf"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Decibels(pub f32);

impl Decibels {
    /// No sound at all.
    pub const SILENCE: Self = Self(f32::NEG_INFINITY);

    /// What it multiplies a sample by.
    pub fn amplitude(self) -> f32 {
        db_to_amplitude(self.0)
    }

    /// Whether it is in range, and not NaN.
    #[doc(hidden)]
    pub fn is_valid(self) -> bool {
        self.0 <= Param::MAX_GAIN_DB
    }
}

impl From<f32> for Decibels {
    fn from(db: f32) -> Self {
        Self(db)
    }
}

impl From<Decibels> for f32 {
    fn from(gain: Decibels) -> Self {
        gain.0
    }
}

/// The number alone.
impl fmt::Display for Decibels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for Decibels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::SILENCE { serializer.serialize_str("-inf") } else { serializer.serialize_f32(self.0) }
    }
}

impl<'de> Deserialize<'de> for Decibels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(GainVisitor)
    }
}

struct GainVisitor;

impl Visitor<'_> for GainVisitor {
    type Value = Decibels;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a gain in decibels, from -inf to {}", Param::MAX_GAIN_DB)
    }

    fn visit_f64<E: Error>(self, db: f64) -> Result<Decibels, E> {
        let invalid = || E::invalid_value(serde::de::Unexpected::Float(db), &self);
        Some(Decibels(db as f32)).filter(|gain| gain.is_valid()).ok_or_else(invalid)
    }

    fn visit_i64<E: Error>(self, db: i64) -> Result<Decibels, E> {
        self.visit_f64(db as f64)
    }

    fn visit_u64<E: Error>(self, db: u64) -> Result<Decibels, E> {
        self.visit_f64(db as f64)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Decibels, E> {
        if text.eq_ignore_ascii_case("-inf") {
            Ok(Decibels::SILENCE)
        } else {
            Err(E::invalid_type(serde::de::Unexpected::Str(text), &self))
        }
    }
}
