//! The parts that the director lends to whatever starts or changes a play.

use std::sync::Arc;

use tonegraph_graph::units::seconds_to_frames;
use tonegraph_scheduler::Controller;

use super::Plays;
use crate::events::EventLog;
use crate::library::{CompiledSound, Family, Library};
use crate::mixing::Mixing;
use crate::world::World;

pub(crate) struct Context<'a> {
    pub plays: &'a mut Plays,
    pub library: &'a mut Library,
    pub world: &'a mut World,
    pub mixing: &'a mut Mixing,
    pub controller: &'a mut Controller,
    pub events: &'a mut EventLog,
}

impl Context<'_> {
    pub fn sample_rate(&self) -> u32 {
        self.controller.settings().sample_rate
    }

    pub fn frames(&self, seconds: f64) -> u64 {
        seconds_to_frames(seconds, self.sample_rate())
    }

    /// A sound, and every sound within it in the present level.
    pub fn family(&self, sound: &Arc<CompiledSound>) -> Family {
        self.library.family(sound, self.mixing.level())
    }

    pub fn frames_ms(&self, ms: f32) -> u64 {
        self.frames(f64::from(ms) / 1000.0)
    }
}
