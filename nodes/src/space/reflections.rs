//! Early reflections: delayed copies of a few sounds, each from a direction of its own.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::{db_to_amplitude, seconds_to_frames};
use tonegraph_graph::voice::{Course, ECHO_LINES, PATH_CHANNELS, Placement, Propagation, VoiceStage};
use tonegraph_graph::{BLOCK_FRAMES, Block, Io, Layout, Node, NodeError, Ports, Processor, Ramp, Setup, Tail, Width};

use super::Ringing;
use super::line::Line;
use crate::check_range;
use crate::spatial::Hrtf;
use crate::voice::{LoneVoice, OwnFilter, Paths, Position};

/// One echo of a [`Reflections`] node.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Echo {
    channel: usize,
    delay_ms: f32,
    azimuth_deg: f32,
    gain_db: f32,
}

/// Echoes of its input's first eight channels, each from its own direction. The world uses it for early reflections.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reflections {
    echoes: Vec<Echo>,
}

impl Reflections {
    /// The most echoes that it has at once.
    pub const MOST_ECHOES: usize = 32;
    /// The latest that one can be.
    pub const LONGEST_S: f32 = 1.0;

    /// One with no echoes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an echo of a channel, counted from 0. An azimuth of 0 is ahead, and 90 is to the right.
    pub fn echo(mut self, channel: usize, delay_ms: f32, azimuth_deg: f32, gain_db: f32) -> Self {
        self.echoes.push(Echo { channel, delay_ms, azimuth_deg, gain_db });
        self
    }

    fn longest_frames(setup: &Setup) -> usize {
        seconds_to_frames(Self::LONGEST_S.into(), setup.sample_rate) as usize + 1
    }
}

impl Echo {
    fn placement(self, is_binaural: bool, sample_rate: f32) -> Result<Placement, NodeError> {
        check_range("channel", self.channel as f32, 0.0..=(ECHO_LINES - 1) as f32)?;
        check_range("delay_ms", self.delay_ms, 0.0..=1000.0 * Reflections::LONGEST_S)?;
        check_range("azimuth_deg", self.azimuth_deg, -360.0..=360.0)?;
        check_range("gain_db", self.gain_db, f32::NEG_INFINITY..=40.0)?;
        let (right, ahead) = libm::sincosf(self.azimuth_deg.to_radians());
        let gain = db_to_amplitude(self.gain_db);
        let delay_s = (self.delay_ms / 1000.0 * sample_rate).round() / sample_rate;
        Ok(Placement {
            direction: [right, 0.0, -ahead],
            direct: 0.0,
            speakers: if is_binaural { 0.0 } else { gain },
            own_filter: if is_binaural { gain } else { 0.0 },
            propagation: Propagation { delay_s, line: self.channel as u16, ..Propagation::NONE },
            ..Placement::DIRECT
        })
    }
}

impl Node for Reflections {
    fn kind(&self) -> &str {
        "reflections"
    }

    fn ports(&self) -> Ports {
        Ports::converter(Layout::Discrete(PATH_CHANNELS as u8), Width::Engine)
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        if self.echoes.len() > Self::MOST_ECHOES {
            return Err(format!("it can have {} `echoes` at most", Self::MOST_ECHOES).into());
        }
        let ears = Hrtf::of_engine(setup).map(OwnFilter);
        let mut stages: Vec<&dyn VoiceStage> = vec![&Paths];
        stages.extend(ears.as_ref().map(|ears| ears as &dyn VoiceStage));
        stages.push(&Position);

        let longest_frames = Self::longest_frames(setup);
        let mut processor = ReflectionsProcessor {
            lines: (0..ECHO_LINES).map(|_| Line::new(longest_frames)).collect(),
            echoes: [None; Self::MOST_ECHOES],
            voices: LoneVoice::apart(&stages, Self::MOST_ECHOES, setup)?,
            ringing: Ringing::new(longest_frames + BLOCK_FRAMES),
            sample_rate: setup.sample_rate as f32,
        };
        for (index, echo) in self.echoes.iter().enumerate() {
            processor.place(index, &echo.placement(ears.is_some(), processor.sample_rate)?, 0);
        }
        Ok(Box::new(processor))
    }

    fn memory_bytes(&self, setup: &Setup) -> usize {
        ECHO_LINES * Line::bytes(Self::longest_frames(setup)) + 2 * LoneVoice::BYTES
    }
}

struct ReflectionsProcessor {
    lines: Vec<Line>,
    /// Each lasts until it has glided to silence.
    echoes: [Option<Course>; Reflections::MOST_ECHOES],
    voices: LoneVoice,
    ringing: Ringing,
    sample_rate: f32,
}

fn line_of(course: &Course) -> usize {
    usize::from(course.now.propagation.line) % ECHO_LINES
}

impl ReflectionsProcessor {
    fn lines_in_use(&self) -> [bool; ECHO_LINES] {
        let mut is_used = [false; ECHO_LINES];
        for course in self.echoes.iter().flatten() {
            is_used[line_of(course)] = true;
        }
        is_used
    }
}

impl Processor for ReflectionsProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let is_used = self.lines_in_use();
        let mut peak: f32 = 0.0;
        for ((line, input), _) in self.lines.iter_mut().zip(io.input(0)).zip(is_used).filter(|(_, is_used)| *is_used) {
            line.write_block(input);
            peak = peak.max(input.peak());
        }
        self.ringing.note(peak);

        for course in self.echoes.iter_mut().flatten() {
            course.advance();
        }
        let read = |course: &Course, samples: &mut Block| {
            let delay = course.ramp(|placement| placement.propagation.delay_s.clamp(0.0, Reflections::LONGEST_S));
            self.lines[line_of(course)].read_block(delay.times(Ramp::steady(self.sample_rate)), samples);
        };
        self.voices.run_apart(&self.echoes, read);
        self.voices.add_mix(io.output(0));

        for (line, _) in self.lines.iter_mut().zip(is_used).filter(|(_, is_used)| *is_used) {
            line.end_block();
        }
        for echo in &mut self.echoes {
            echo.take_if(|course| course.has_arrived() && course.now.gain() == 0.0);
        }
    }

    fn tail(&self) -> Tail {
        let is_moving = self.echoes.iter().flatten().any(|course| !course.has_arrived());
        if is_moving { Tail::Endless } else { self.ringing.tail() }
    }

    fn reset(&mut self) {
        for line in &mut self.lines {
            line.keep(0);
        }
        self.voices.reset();
        self.ringing.clear();
    }

    fn place(&mut self, echo: usize, placement: &Placement, blocks: u32) {
        let line = usize::from(placement.propagation.line) % ECHO_LINES;
        let Some(known) = self.echoes.get(echo) else { return };
        if known.is_none_or(|course| line_of(&course) != line) {
            // What a line still holds from its last use is another sound's.
            if !self.lines_in_use()[line] {
                self.lines[line].keep(0);
            }
            self.voices.start(echo);
            self.echoes[echo] = Some(Course::steady(Placement { speakers: 0.0, own_filter: 0.0, ..*placement }));
        }
        if let Some(course) = &mut self.echoes[echo] {
            course.head_for(placement, blocks);
        }
    }
}
