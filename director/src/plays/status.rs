//! What a play is doing, and where it is.

use serde::Serialize;
use tonegraph_scheduler::Controller;

use super::recipe::Values;
use super::{PlayRecord, sleep};
use crate::ids::PlayKey;
use crate::mixing::Mixing;

/// What a play is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PlayState {
    /// It has yet to start.
    Waiting,
    /// It is being rendered.
    Playing,
    /// It keeps time in silence, since it is out of earshot or has lost its place.
    Virtual,
    /// It or its bus is paused.
    Paused,
    /// It has been stopped, and is fading out or playing its ending.
    Stopping,
    /// It has ended, or was refused.
    Stopped,
}

impl PlayState {
    /// Its name in events and views.
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Playing => "playing",
            Self::Virtual => "virtual",
            Self::Paused => "paused",
            Self::Stopping => "stopping",
            Self::Stopped => "stopped",
        }
    }

    pub(crate) fn of(record: &PlayRecord, mixing: &Mixing) -> Self {
        let bus = record.input.as_ref().and_then(|input| mixing.bus_of_input(input));
        match record {
            _ if record.is_paused || bus.is_some_and(|bus| mixing.mixer().is_paused(&bus)) => Self::Paused,
            PlayRecord { has_started: false, .. } => Self::Waiting,
            PlayRecord { is_virtual: true, .. } => Self::Virtual,
            PlayRecord { is_stopping: true, .. } => Self::Stopping,
            _ => Self::Playing,
        }
    }
}

/// What a play is doing, and where it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayStatus {
    /// What it is doing.
    pub state: PlayState,
    /// Its place on its timeline, in the seconds that a seek takes. In a loop it comes round with the longest one.
    pub position_s: f64,
    /// The length of its timeline, up to the end of its loop if it has one. A push source has 0, as has a source with no end.
    pub length_s: f64,
}

impl PlayStatus {
    /// That of a play that has ended.
    pub(crate) const STOPPED: Self = Self { state: PlayState::Stopped, position_s: 0.0, length_s: 0.0 };

    pub(crate) fn of(key: PlayKey, values: Values<'_>, mixing: &Mixing, controller: &Controller) -> Self {
        let record = values.record;
        let sample_rate = controller.settings().sample_rate;
        let may_sleep = values.world.placed.all.get(key).is_some_and(|play| play.may_sleep());
        let position = match record.sent.and_then(|sent| controller.position(sent)) {
            Some(position) => position,
            None if may_sleep => sleep::position(key, controller.now(), values),
            None => record.first_position(),
        };
        let length = values.length(sample_rate);
        let position = match length.pass {
            Some(pass) if position >= length.end => length.end - pass + (position - length.end) % pass,
            _ => position,
        };
        let seconds = |positions: f64| positions / f64::from(sample_rate);
        Self { state: PlayState::of(record, mixing), position_s: seconds(position), length_s: seconds(length.end) }
    }
}
