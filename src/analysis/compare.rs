//! Compares two renders, and finds each stretch in which they differ.

use std::fmt;
use std::ops::Range;

use super::Failure;
use super::track::{Track, pieces};
use crate::Error;
use crate::custom::{amplitude_to_db, db_to_amplitude};

/// Differences are first gathered in windows of this length.
const WINDOW_S: f64 = 0.05;
/// A stretch goes on across a shorter pause.
const PAUSE_S: f64 = 0.25;
/// Once a stretch has lasted this long, a difference of this many times its size is another one, which it would hide.
const SETTLED_S: f64 = 0.5;
const JUMP: f32 = 10.0;

/// A sample that is too far off.
#[derive(Clone, Copy, Debug)]
struct Sample {
    frame: usize,
    channel: usize,
    is: f32,
    should_be: f32,
}

impl Sample {
    fn size(&self) -> f32 {
        (self.is - self.should_be).abs()
    }
}

/// A stretch of time in which two tracks differ.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    first: Sample,
    last_frame: usize,
    /// The largest difference, as an amplitude.
    pub size: f32,
    sample_rate: u32,
}

impl Stretch {
    pub fn seconds(&self) -> Range<f64> {
        let [start, end] =
            [self.first.frame, self.last_frame + 1].map(|frame| frame as f64 / f64::from(self.sample_rate));
        start..end
    }

    fn add(&mut self, later: &Self) {
        self.last_frame = later.last_frame;
        self.size = self.size.max(later.size);
    }

    fn is_followed_by(&self, later: &Self) -> bool {
        later.seconds().start - self.seconds().end < PAUSE_S
    }
}

impl fmt::Display for Stretch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Range { start, end } = self.seconds();
        write!(formatter, "by {:.1} dBFS from {start:.2} to {end:.2} s", amplitude_to_db(self.size))
    }
}

/// All in which a track differs from its reference.
#[derive(Debug, Default)]
pub(crate) struct Comparison {
    /// The largest comes first.
    pub stretches: Vec<Stretch>,
    /// Their formats or their lengths differ.
    pub mismatch: Option<Failure>,
}

impl Comparison {
    /// A sample may be off by `tolerance_db`, in dBFS. `None` asks for equality.
    pub fn new(expected: &dyn Track, actual: &dyn Track, tolerance_db: Option<f32>) -> Result<Self, Error> {
        let format = |track: &dyn Track| format!("{} at {} Hz", track.layout(), track.sample_rate());
        if format(expected) != format(actual) {
            let message = format!("it is {}, and should be {}", format(actual), format(expected));
            return Ok(Self { stretches: Vec::new(), mismatch: Some(Failure::new(message, actual, (0, 0))) });
        }
        let shared_frames = actual.frames().min(expected.frames());
        let mismatch = (expected.frames() != actual.frames()).then(|| {
            let message = format!("it has {} frames, and should have {}", actual.frames(), expected.frames());
            Failure::new(message, actual, (shared_frames, 0))
        });

        let frames = if expected.is_silent() && actual.is_silent() { 0 } else { shared_frames };
        let mut finder = StretchFinder::default();
        let window_frames = (WINDOW_S * f64::from(actual.sample_rate())) as usize;
        let tolerance = tolerance_db.map_or(0.0, db_to_amplitude);
        for piece in pieces(0..frames) {
            let clips = [expected.read(piece.clone())?, actual.read(piece.clone())?];
            let channels: Vec<_> = (0..actual.layout().channels())
                .map(|channel| clips.each_ref().map(|clip| clip.channel(channel)))
                .collect();
            if channels.iter().all(|[should_be, is]| should_be == is) {
                continue;
            }
            for start in (0..piece.len()).step_by(window_frames) {
                let samples = (start..piece.len().min(start + window_frames)).flat_map(|index| {
                    let frame = piece.start + index;
                    let sample = move |(channel, [should_be, is]): (usize, &[&[f32]; 2])| Sample {
                        frame,
                        channel,
                        is: is[index],
                        should_be: should_be[index],
                    };
                    channels.iter().enumerate().map(sample)
                });
                let differing: Vec<_> = samples.filter(|sample| sample.size() > tolerance).collect();
                finder.add_window(&differing, actual.sample_rate());
            }
        }
        Ok(Self { stretches: finder.finish(), mismatch })
    }

    /// The first frame that differs.
    pub fn first_failure(&self, track: &dyn Track) -> Option<Failure> {
        let Some(stretch) = self.stretches.iter().min_by_key(|stretch| stretch.first.frame) else {
            return self.mismatch.clone();
        };
        let Sample { frame, channel, is, should_be } = stretch.first;
        let others = match &self.stretches[..] {
            [largest, _, ..] => format!("; of {} differences, the largest is {largest}", self.stretches.len()),
            _ => String::new(),
        };
        let message = format!("it is {is:.5}, and should be {should_be:.5}; they differ {stretch}{others}");
        Some(Failure::new(message, track, (frame, channel)))
    }
}

/// Joins windows into stretches. A much larger one can lie within a long one.
#[derive(Default)]
struct StretchFinder {
    finished: Vec<Stretch>,
    outer: Option<Stretch>,
    inner: Option<Stretch>,
}

impl StretchFinder {
    fn add_window(&mut self, differing: &[Sample], sample_rate: u32) {
        let stretch_above = |floor: f32| {
            let mut samples = differing.iter().filter(|sample| sample.size() > floor);
            let first = *samples.next()?;
            let size = differing.iter().map(Sample::size).fold(0.0, f32::max);
            Some(Stretch { first, last_frame: samples.next_back().unwrap_or(&first).frame, size, sample_rate })
        };
        let Some(window) = stretch_above(0.0) else { return };
        self.finished.extend(self.inner.take_if(|inner| !inner.is_followed_by(&window)));
        self.finished.extend(self.outer.take_if(|outer| !outer.is_followed_by(&window)));
        let Some(outer) = &mut self.outer else {
            self.outer = Some(window);
            return;
        };

        let is_settled = window.seconds().start - outer.seconds().start > SETTLED_S;
        match (stretch_above(JUMP * outer.size).filter(|_| is_settled), &mut self.inner) {
            (Some(jump), Some(inner)) => inner.add(&jump),
            (Some(jump), None) => self.inner = Some(jump),
            // It is what is left of the inner one, as that dies away.
            (None, Some(_)) => {}
            (None, None) => outer.add(&window),
        }
        outer.last_frame = window.last_frame;
    }

    fn finish(mut self) -> Vec<Stretch> {
        self.finished.extend(self.outer.into_iter().chain(self.inner));
        self.finished.sort_by(|a, b| b.size.total_cmp(&a.size));
        self.finished
    }
}
