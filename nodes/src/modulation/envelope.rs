//! The ADSR envelope.

use serde::{Deserialize, Serialize};
use tonegraph_graph::Automation;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Param, Port, Ports, Processor, Setup, Tail};

/// A control signal in straight lines: attack, decay, sustain and release.
///
/// A trigger at its event input `gate` starts it, from wherever it is, towards the trigger's value. A 0 releases it.
/// It runs sample by sample from the trigger's frame. In a voice, the play opens and releases one whose gate has no edge.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Envelope {
    attack_ms: f32,
    decay_ms: f32,
    sustain: f32,
    release_ms: f32,
    depth: f32,
}

impl Default for Envelope {
    fn default() -> Self {
        Self { attack_ms: 10.0, decay_ms: 100.0, sustain: 0.7, release_ms: 200.0, depth: 1.0 }
    }
}

impl Envelope {
    /// An envelope with the default times.
    pub fn new() -> Self {
        Self::default()
    }

    tonegraph_graph::setters! {
        /// The time to reach the peak.
        attack_ms: f32,
        /// The time from the peak to the sustain level.
        decay_ms: f32,
        /// The level that it holds, as a share of the peak.
        sustain: f32,
        /// The time to fall to 0.
        release_ms: f32,
        /// Scales the output, to the unit of what it drives.
        depth: f32,
    }
}

impl Node for Envelope {
    fn kind(&self) -> &str {
        "envelope"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::event("gate")).output(Port::envelope("out"))
    }

    fn params(&self) -> Vec<Param> {
        let time = |name, value| Param::new(name, value, 0.0..=600_000.0);
        vec![
            time("attack_ms", self.attack_ms),
            time("decay_ms", self.decay_ms),
            Param::new("sustain", self.sustain, 0.0..=1.0),
            time("release_ms", self.release_ms),
            Param::new("depth", self.depth, -1e6..=1e6),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let frames_per_ms = f64::from(setup.sample_rate) / 1000.0;
        Ok(Box::new(EnvelopeProcessor { frames_per_ms, note: Note::default(), times: Times::default() }))
    }

    fn length_s(&self, params: &[f32], _: f32) -> Option<f64> {
        let &[attack_ms, decay_ms, sustain, ..] = params else { return None };
        (sustain == 0.0).then(|| f64::from(attack_ms + decay_ms) / 1000.0)
    }
}

struct EnvelopeProcessor {
    frames_per_ms: f64,
    note: Note,
    /// Those of the last block.
    times: Times,
}

/// What has happened since the last trigger.
#[derive(Clone, Copy, Default)]
struct Note {
    /// The level at that trigger, and its value.
    from: f32,
    peak: f32,
    elapsed_frames: f64,
    level: f32,
}

/// The parameters, with their times in frames.
#[derive(Clone, Copy, Default, PartialEq)]
struct Times {
    attack: f64,
    decay: f64,
    sustain: f32,
    release: f64,
}

/// One straight part of an envelope.
#[derive(Clone, Copy)]
struct Segment {
    from: f32,
    to: f32,
    /// In frames since the trigger.
    start: f64,
    end: f64,
}

impl Segment {
    fn level(level: f32, start: f64) -> Self {
        Self { from: level, to: level, start, end: f64::INFINITY }
    }

    #[inline(always)]
    fn at(self, elapsed_frames: f64) -> f32 {
        self.from + (self.to - self.from) * ((elapsed_frames - self.start) / (self.end - self.start)) as f32
    }
}

impl Note {
    fn segment(&self, elapsed_frames: f64, times: Times) -> Segment {
        let held = self.peak * times.sustain;
        let decay_end = times.attack + times.decay;
        if self.peak == 0.0 && elapsed_frames < times.release {
            Segment { from: self.from, to: 0.0, start: 0.0, end: times.release }
        } else if self.peak == 0.0 {
            Segment::level(0.0, times.release)
        } else if elapsed_frames < times.attack {
            Segment { from: self.from, to: self.peak, start: 0.0, end: times.attack }
        } else if elapsed_frames < decay_end {
            Segment { from: self.peak, to: held, start: times.attack, end: decay_end }
        } else {
            Segment::level(held, decay_end)
        }
    }

    /// Stays as far through its segment as it was, so that a new time changes its pace and not its level.
    fn retime(&mut self, old: Times, new: Times) {
        let elapsed = self.elapsed_frames;
        self.elapsed_frames = if self.peak == 0.0 && elapsed < old.release {
            elapsed * (new.release / old.release)
        } else if self.peak == 0.0 {
            new.release
        } else if elapsed < old.attack {
            elapsed * (new.attack / old.attack)
        } else if elapsed < old.attack + old.decay {
            new.attack + (elapsed - old.attack) * (new.decay / old.decay)
        } else {
            new.attack + new.decay
        };
    }

    /// Moves on frame by frame, `tempo` at a time.
    fn write(&mut self, frames: &mut [f32], tempo: f64, times: Times) {
        let mut segment = self.segment(self.elapsed_frames, times);
        for frame in frames {
            self.elapsed_frames += tempo;
            if self.elapsed_frames >= segment.end {
                segment = self.segment(self.elapsed_frames, times);
            }
            self.level = segment.at(self.elapsed_frames);
            *frame = self.level;
        }
    }

    fn is_over(&self) -> bool {
        self.peak == 0.0 && self.level == 0.0
    }
}

impl EnvelopeProcessor {
    fn write_frames(&mut self, io: &mut Io<'_>, times: Times) {
        let tempo = f64::from(io.voice().tempo);
        let depth = io.automation(4);
        let triggers = io.triggers(0);
        let frames = io.control_frames(0);
        let mut frame = 0;
        for trigger in triggers {
            self.note.write(&mut frames[frame..trigger.offset], tempo, times);
            frame = trigger.offset;
            let mut level = self.note.level;
            if trigger.age_frames > 0.0 {
                let then = (self.note.elapsed_frames - trigger.age_frames).max(0.0);
                level = self.note.segment(then, times).at(then);
            }
            self.note = Note { from: level, peak: trigger.value.max(0.0), elapsed_frames: trigger.age_frames, level };
        }
        self.note.write(&mut frames[frame..], tempo, times);
        depth.scale(frames);
    }
}

impl Processor for EnvelopeProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let frames = |index: usize| f64::from(io.param(index).end) * self.frames_per_ms;
        let times = Times { attack: frames(0), decay: frames(1), sustain: io.param(2).end, release: frames(3) };
        if times != self.times {
            self.note.retime(self.times, times);
            self.times = times;
        }
        let block_end = self.note.elapsed_frames + BLOCK_FRAMES as f64 * f64::from(io.voice().tempo);
        let segment = self.note.segment(self.note.elapsed_frames, times);
        let is_straight = io.triggers(0).is_empty() && block_end < segment.end;
        if is_straight && matches!(io.automation(4), Automation::Ramp(_)) {
            self.note.elapsed_frames = block_end;
            self.note.level = segment.at(block_end);
            io.set_control(0, self.note.level * io.param(4).end);
        } else {
            self.write_frames(io, times);
        }
        let has_decayed = self.note.elapsed_frames >= times.attack + times.decay;
        if self.note.level == 0.0 && (self.note.peak == 0.0 || has_decayed) {
            // A longer release or a higher sustain must not bring back a note that has ended.
            self.note = Note::default();
        }
    }

    fn tail(&self) -> Tail {
        if self.note.is_over() { Tail::NONE } else { Tail::Endless }
    }

    fn reset(&mut self) {
        self.note = Note::default();
    }
}
