//! A steady source of triggers.

use serde::{Deserialize, Serialize};
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail, Trigger};

use crate::sources::phase_step;

/// Sends a trigger of 1 on every beat, starting at once, and a 0 partway to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clock {
    bpm: f32,
    gate: f32,
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(120.0)
    }
}

impl Clock {
    /// A clock of this many beats a minute.
    pub fn new(bpm: f32) -> Self {
        Self { bpm, gate: 0.5 }
    }

    tonegraph_graph::setters! {
        /// The share of a beat after which the 0 is sent. At 1, none is.
        gate: f32,
    }
}

impl Node for Clock {
    fn kind(&self) -> &str {
        "clock"
    }

    fn ports(&self) -> Ports {
        Ports::new().output(Port::event("out"))
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::new("bpm", self.bpm, 0.01..=6000.0), Param::new("gate", self.gate, 0.0..=1.0)]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let frames_per_minute = 60.0 * f64::from(setup.sample_rate);
        Ok(Box::new(ClockProcessor { frames_per_minute, phase: None, is_open: false }))
    }
}

struct ClockProcessor {
    frames_per_minute: f64,
    phase: Option<u64>,
    is_open: bool,
}

impl Processor for ClockProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let voice = io.voice();
        let start = voice.start.unwrap_or_default();
        let beats_per_frame = f64::from(io.param(0).end) / self.frames_per_minute;
        let step = phase_step(beats_per_frame * f64::from(voice.tempo));
        let closing = (io.param(1).end < 1.0).then(|| phase_step(io.param(1).end.into()));
        let past_beats = f64::from(io.mean_param(0)) / self.frames_per_minute * start.elapsed_frames;
        // Half a frame ahead, so that each beat falls on its nearest frame.
        let first_phase = || (step / 2).wrapping_sub(step).wrapping_add(phase_step(past_beats));
        let phase = self.phase.get_or_insert_with(first_phase);
        if past_beats > 0.0 && phase.checked_add(step).is_some() {
            // The note of the last beat may still be sounding.
            let age_frames = past_beats.fract() / beats_per_frame;
            io.emit(0, Trigger::new(start.offset, 1.0).aged(age_frames));
            self.is_open = closing.is_none_or(|closing| *phase < closing);
            if !self.is_open {
                let open_frames = f64::from(io.param(1).end) / beats_per_frame;
                io.emit(0, Trigger::new(start.offset, 0.0).aged((age_frames - open_frames).max(0.0)));
            }
        }
        for frame in start.offset..BLOCK_FRAMES {
            let is_beat;
            (*phase, is_beat) = phase.overflowing_add(step);
            if is_beat || (self.is_open && closing.is_some_and(|closing| *phase >= closing)) {
                self.is_open = is_beat;
                io.emit(0, Trigger::new(frame, f32::from(u8::from(is_beat))));
            }
        }
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }

    fn reset(&mut self) {
        self.phase = None;
        self.is_open = false;
    }
}
