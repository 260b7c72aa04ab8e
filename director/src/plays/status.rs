//! What a play is doing, and where it is.

use serde::Serialize;
use tonegraph_scheduler::Controller;

use super::recipe::Values;
use super::{PlayRecord, Plays, sleep};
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
        match record {
            _ if record.is_paused || mixing.is_input_paused(record.input_name()) => Self::Paused,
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
    /// For a line, its RMS amplitude over the last 20 ms, ahead of every gain. It can move a speaker's lips.
    pub level: f32,
}

impl PlayStatus {
    /// That of a play that has ended.
    pub(crate) const STOPPED: Self = Self { state: PlayState::Stopped, position_s: 0.0, length_s: 0.0, level: 0.0 };

    pub(crate) fn of(
        key: PlayKey,
        values: Values<'_>,
        plays: &Plays,
        mixing: &Mixing,
        controller: &Controller,
    ) -> Self {
        let record = values.record;
        let sample_rate = controller.settings().sample_rate;
        let length = values.length(sample_rate);
        let seconds = |positions: f64| positions / f64::from(sample_rate);
        Self {
            state: PlayState::of(record, mixing),
            position_s: seconds(length.fold(position(key, values, plays, controller))),
            length_s: seconds(length.end),
            level: record.sent.map_or(0.0, |sent| controller.level(sent)),
        }
    }
}

/// Where a play is on its timeline now, counting on through a loop's passes.
pub(super) fn position(key: PlayKey, values: Values<'_>, plays: &Plays, controller: &Controller) -> f64 {
    let reported = values.record.sent.and_then(|sent| controller.position(sent));
    reported
        .or_else(|| position_by_clock(key, values, plays, controller.now()))
        .unwrap_or(values.record.first_position())
}

/// The same on any frame, for a play whose time the control side keeps.
pub(super) fn position_by_clock(key: PlayKey, values: Values<'_>, plays: &Plays, frame: u64) -> Option<f64> {
    let may_sleep = values.world.placed.all.get(key).is_some_and(|play| play.may_sleep());
    plays.scatterings.position(key, frame).or_else(|| may_sleep.then(|| sleep::position(key, frame, values)))
}
