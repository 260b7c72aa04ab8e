//! One early reflection, as it is rendered.

use glam::Vec3;
use tonegraph_acoustics::{Bands, Ends, Reflection};
use tonegraph_graph::voice::{Placement, Propagation};

use super::Scope;
use super::eased::{Blend, Eased};
use super::tracer::{EARLIEST_ECHO_S, TICKS_PER_TURN};
use crate::library::SpatialKeys;
use crate::world::hearing::AIR_PER_METRE;

/// An echo that is this late no longer combs the sound, and so is at its full level.
const LATE_ENOUGH_S: f32 = 0.01;
/// A delay that changes by more than this in one turn is another echo's. Gliding there would bend the pitch.
const LARGEST_GLIDE_S: f32 = 0.004;

/// How an echo reaches the listener.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bounce {
    /// In the world's frame.
    direction: Vec3,
    normal: Vec3,
    pub delay_s: f32,
    /// Of the amplitude, with its distance.
    pub gains: Bands,
}

impl Bounce {
    pub fn of(reflection: &Reflection, ends: Ends, keys: &SpatialKeys, listener: usize, scope: &Scope<'_>) -> Self {
        let now = &scope.now;
        let length_m = reflection.length_m as f32;
        let extra_m = (length_m - ends.distance_m() as f32).max(0.0);
        // Between two frames, the delay line would dull it.
        let delay_s = (extra_m / now.config.speed_of_sound * now.sample_rate).round() / now.sample_rate;
        let lateness = ((delay_s - EARLIEST_ECHO_S) / (LATE_ENOUGH_S - EARLIEST_ECHO_S)).clamp(0.0, 1.0);
        let air = extra_m * now.air_absorption * keys.air_absorption * AIR_PER_METRE;
        let left_by_air = Bands::HZ.map(|hz| (1.0 + air * hz * hz).recip());
        Self {
            direction: (reflection.point - scope.head_m(listener)).normalize_or_zero().as_vec3(),
            normal: reflection.normal.as_vec3(),
            delay_s,
            gains: (reflection.share * left_by_air).map(f32::sqrt)
                * (lateness * keys.rolloff(length_m) * keys.horizon(length_m)),
        }
    }

    /// Whether it is the same echo a moment later.
    pub fn continues(&self, earlier: &Self) -> bool {
        self.normal.dot(earlier.normal) > 0.95 && (self.delay_s - earlier.delay_s).abs() < LARGEST_GLIDE_S
    }

    fn silenced(self) -> Self {
        Self { gains: Bands::NONE, ..self }
    }
}

impl Blend for Bounce {
    fn blend(self, goal: Self, share: f32) -> Self {
        Self {
            direction: self.direction.blend(goal.direction, share),
            normal: goal.normal,
            delay_s: self.delay_s.blend(goal.delay_s, share),
            gains: self.gains.blend(goal.gains, share),
        }
    }
}

pub(super) struct Echo {
    pub line: usize,
    listener: usize,
    bounce: Eased<Bounce>,
    placement: Option<Placement>,
}

impl Echo {
    /// One that fades in, unless its sound has yet to be heard.
    pub fn new(line: usize, listener: usize, bounce: Bounce, is_unheard: bool, scope: &Scope<'_>) -> Self {
        let mut echo = Self {
            line,
            listener,
            bounce: Eased::steady(if is_unheard { bounce } else { bounce.silenced() }),
            placement: None,
        };
        echo.head_for(bounce, scope);
        echo
    }

    pub fn goal(&self) -> &Bounce {
        &self.bounce.goal
    }

    pub fn is_fading_out(&self) -> bool {
        self.bounce.goal.gains == Bands::NONE
    }

    pub fn has_faded_out(&self) -> bool {
        self.is_fading_out() && self.placement.is_some_and(|placement| placement.gain() == 0.0)
    }

    pub fn head_for(&mut self, bounce: Bounce, scope: &Scope<'_>) {
        let frames = if scope.now.frame == 0 { 0 } else { TICKS_PER_TURN * scope.tick_frames };
        self.bounce.head_for(bounce, scope.now.frame, frames);
    }

    pub fn fade_out(&mut self, scope: &Scope<'_>) {
        self.head_for(self.bounce.goal.silenced(), scope);
    }

    /// Its placement and the blocks in which to reach that, if it has changed.
    pub fn place(&mut self, scope: &Scope<'_>) -> Option<(Placement, u32)> {
        let bounce = self.bounce.at(scope.landing_frame());
        let (gain, shelves) = scope.now.shelves.fit(bounce.gains.0);
        let placement = Placement {
            direction: scope.listener(self.listener).in_own_frame(bounce.direction).into(),
            direct: 0.0,
            speakers: if scope.now.is_binaural { 0.0 } else { gain },
            own_filter: if scope.now.is_binaural { gain } else { 0.0 },
            propagation: Propagation { shelves, delay_s: bounce.delay_s, line: self.line as u16, ..Propagation::NONE },
            ..Placement::DIRECT
        };
        let earlier = self.placement.replace(placement);
        let is_there_at_once = earlier.is_none() && bounce == self.bounce.goal;
        (earlier != Some(placement)).then_some((placement, if is_there_at_once { 0 } else { scope.blocks }))
    }
}
