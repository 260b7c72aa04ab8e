//! One play, and its voices.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::Clip;
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{self as scheduler, StopReason};

use crate::error::PITCHES;
use crate::sound::Compiled;
use crate::world::{Heard, Importance, Shape};
use crate::{Curve, CurveTarget, EmitterId, Play, SourceClass, Stream};

#[derive(Default)]
pub(super) struct Instance {
    pub number: u64,
    pub label: Arc<str>,
    pub clip: Arc<str>,
    pub sound: Option<Arc<Compiled>>,
    pub emitter: Option<EmitterId>,
    pub spot: Option<Spot>,
    pub class: SourceClass,
    /// What the program has asked for, on top of what the sound says.
    pub asked: Levels,
    pub voices: SmallVec<[PartVoice; 1]>,
    /// The play of its `end` clip, until it is stopped.
    pub ending: Option<Box<Play>>,
    pub has_ending_begun: bool,
    /// The node that it plays into. It goes by name, which outlasts a new graph, and by a thin pointer, which saves room.
    pub input: Option<Arc<String>>,
    pub subtitle: Option<Box<Subtitle>>,
    pub has_started: bool,
    /// The frame of its `Started` event.
    pub started_at: u64,
    pub is_virtual: bool,
    pub is_paused: bool,
    /// It has ended sooner than expected, and keeps its place in the world until then. See `Heard::ends_at`.
    pub is_over: bool,
    /// Why it is ending, where the director knows better than the renderer.
    pub reason: Option<StopReason>,
}

pub(super) struct Subtitle {
    pub text: Arc<str>,
    pub speaker: Option<Arc<str>>,
    pub duration_s: f64,
}

pub(super) struct PartVoice {
    /// `None` while it sleeps.
    pub voice: Option<scheduler::VoiceId>,
    /// Its index among the sound's parts.
    pub part: u32,
    /// From the sound, its layer, its variant and chance.
    pub own: Levels,
    pub clip: Clip,
    /// The frame of the clip that it started from, and those that repeat.
    pub start: u32,
    pub repeat: Range<u32>,
    pub stream: Option<Box<Streaming>>,
}

/// A play's place in the world.
pub(super) struct Spot {
    pub shape: Arc<Shape>,
    /// `None` while it sleeps.
    pub heard: Option<Box<Heard>>,
    /// When it started, by its stand's clock.
    pub started: u64,
    pub stand: u32,
    pub priority: i32,
    /// The amplitude of its loudest voice.
    pub loudness: f32,
    /// For a loop that may sleep, its index in its cell of the grid.
    pub in_cell: Option<u32>,
}

impl Spot {
    pub fn importance(&self, audibility: f32) -> Importance {
        Importance { priority: self.priority, audibility: self.loudness * audibility }
    }
}

impl Instance {
    pub fn curves(&self, voice: &PartVoice) -> &[Curve] {
        self.sound.as_ref().map_or(&[], |sound| &sound.parts[voice.part as usize].curves)
    }
}

/// What it takes to open a voice's stream at another place.
pub(super) struct Streaming {
    pub stream: Arc<dyn Stream>,
    pub sample_rate: u32,
    pub repeat: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Levels {
    pub gain_db: f32,
    pub pitch: f32,
    pub pan: f32,
}

/// All that a voice ends up with.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub gain_db: f32,
    pub pitch: f32,
    pub pan: f32,
    pub cutoff_hz: Option<f32>,
}

impl Default for Levels {
    fn default() -> Self {
        Self { gain_db: 0.0, pitch: 1.0, pan: 0.0 }
    }
}

impl Levels {
    /// These with what was asked for and the curves, kept in range.
    pub fn total(self, asked: Self, curves: &[Curve], value_of: impl Fn(&Name) -> f32) -> Totals {
        let (mut gain_db, mut pitch, mut pan) = (self.gain_db + asked.gain_db, self.pitch * asked.pitch, asked.pan);
        let mut cutoff_hz = None::<f32>;
        for curve in curves {
            let value = curve.points.at(value_of(&curve.parameter));
            match curve.target {
                CurveTarget::GainDb => gain_db += value,
                CurveTarget::Blend => gain_db += amplitude_to_db(value.max(0.0)) / 2.0,
                CurveTarget::Pitch => pitch *= value,
                CurveTarget::Pan => pan += value,
                CurveTarget::CutoffHz => cutoff_hz = Some(cutoff_hz.map_or(value, |lowest| lowest.min(value))),
            }
        }
        let pitch = pitch.clamp(*PITCHES.start(), *PITCHES.end());
        Totals { gain_db: gain_db.min(120.0), pitch, pan: pan.clamp(-1.0, 1.0), cutoff_hz }
    }
}

impl Totals {
    /// The voice parameter that a target ends up in, and its value.
    pub fn setting(self, target: CurveTarget) -> (&'static str, f32) {
        match target {
            CurveTarget::GainDb | CurveTarget::Blend => ("gain_db", self.gain_db),
            CurveTarget::Pitch => ("pitch", self.pitch),
            CurveTarget::Pan => ("pan", self.pan),
            CurveTarget::CutoffHz => ("cutoff_hz", self.cutoff_hz.unwrap_or(24_000.0)),
        }
    }
}
