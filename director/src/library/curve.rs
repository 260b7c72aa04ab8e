//! How a game parameter moves something in a sound.

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;

use crate::error::{Fault, PITCHES, in_range};

/// Straight lines through points, and level beyond the first and the last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Points(pub Vec<[f32; 2]>);

impl Points {
    pub fn at(&self, x: f32) -> f32 {
        let after = self.0.partition_point(|point| point[0] <= x);
        match (after.checked_sub(1).map(|before| self.0[before]), self.0.get(after)) {
            (Some([x0, y0]), Some([x1, y1])) => y0 + (y1 - y0) * ((x - x0) / (x1 - x0)),
            (Some([_, y]), None) | (None, Some(&[_, y])) => y,
            (None, None) => 0.0,
        }
    }

    pub fn check(&self, outputs: std::ops::RangeInclusive<f32>) -> Result<(), Fault> {
        let is_rising = self.0.windows(2).all(|pair| pair[0][0] < pair[1][0]);
        if self.0.is_empty() || !is_rising || self.0.iter().any(|point| point[0].abs() > 1e30 || point[0].is_nan()) {
            return Err(("curve", "its `points` are pairs of [parameter, value], with the parameter rising".into()));
        }
        self.0.iter().try_for_each(|point| in_range("curve", point[1], outputs.clone()))
    }
}

/// What a [`Curve`] moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CurveTarget {
    /// Adds to the gain.
    GainDb,
    /// The share of full power, from 0 to 1. Layers whose blends add up to 1 crossfade at a steady loudness.
    Blend,
    /// Multiplies the pitch.
    Pitch,
    /// Adds to the pan.
    Pan,
    /// The cutoff of a lowpass in the voice.
    CutoffHz,
}

tonegraph_graph::deserialize_in_any_case!(CurveTarget: GainDb, Blend, Pitch, Pan, CutoffHz);

/// A curve's `target`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a curve's `target` is a name, such as `gain_db`")]
pub(crate) enum Target {
    Voice(CurveTarget),
    /// A key of the voice's graph.
    Key(Name),
}

impl PartialEq<CurveTarget> for Target {
    fn eq(&self, other: &CurveTarget) -> bool {
        *self == Self::Voice(*other)
    }
}

/// A `[[sound.curve]]`: a game parameter's effect on a sound, or on one of its layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curve {
    pub(crate) parameter: Name,
    pub(crate) target: Target,
    pub(crate) points: Points,
}

impl Curve {
    /// Each point is a value of the parameter, and the target's value there.
    pub fn new(parameter: &str, target: CurveTarget, points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { parameter: parameter.into(), target: Target::Voice(target), points: Points(points.into()) }
    }

    /// One that sets a key that the sound's source or effects expose.
    pub fn exposed(parameter: &str, key: &str, points: impl Into<Vec<[f32; 2]>>) -> Self {
        let as_word = StrDeserializer::<serde::de::value::Error>::new(key);
        let target = CurveTarget::deserialize(as_word).map_or_else(|_| Target::Key(key.into()), Target::Voice);
        Self { parameter: parameter.into(), target, points: Points(points.into()) }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        let Target::Voice(target) = self.target else { return self.points.check(f32::MIN..=f32::MAX) };
        self.points.check(match target {
            CurveTarget::GainDb => -300.0..=120.0,
            CurveTarget::Blend => 0.0..=1.0,
            CurveTarget::Pitch => PITCHES,
            CurveTarget::Pan => -2.0..=2.0,
            CurveTarget::CutoffHz => 1.0..=1e6,
        })
    }
}

/// What some curves come to together.
#[derive(Clone, Copy)]
pub(crate) struct CurveValues {
    pub gain_db: f32,
    pub pitch: f32,
    pub pan: f32,
    pub cutoff_hz: Option<f32>,
}

impl CurveValues {
    pub fn of<'a>(curves: impl IntoIterator<Item = &'a Curve>, value_of: impl Fn(&Name) -> f32) -> Self {
        let mut values = Self { gain_db: 0.0, pitch: 1.0, pan: 0.0, cutoff_hz: None };
        for curve in curves {
            let Target::Voice(target) = curve.target else { continue };
            let value = curve.points.at(value_of(&curve.parameter));
            match target {
                CurveTarget::GainDb => values.gain_db += value,
                CurveTarget::Blend => values.gain_db += amplitude_to_db(value.max(0.0)) / 2.0,
                CurveTarget::Pitch => values.pitch *= value,
                CurveTarget::Pan => values.pan += value,
                CurveTarget::CutoffHz => {
                    values.cutoff_hz = Some(values.cutoff_hz.map_or(value, |lowest| lowest.min(value)))
                }
            }
        }
        values
    }
}
