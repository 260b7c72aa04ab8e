//! Assertions on sound, in Rust and as `[[expect]]` tables.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tonegraph_graph::check::{Fault, in_range};

use super::Failure;
use super::failure::Verdict;
use super::measure::{first_click, integrated_lufs, rms_db, tone_db};
use super::track::Track;
use crate::Clip;
use crate::custom::{amplitude_to_db, db_to_amplitude};

/// Sound is audible throughout if no stretch of this length is silent.
const LONGEST_GAP_S: f64 = 0.1;

/// A frame, and what is wrong there.
type Finding = (usize, String);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum That {
    NoClicks,
    NoClipping,
    Silent,
    Audible,
    Loudness,
    Peak,
    Gain,
    Ducked,
}

tonegraph_graph::deserialize_in_any_case!(That: NoClicks, NoClipping, Silent, Audible, Loudness, Peak, Gain, Ducked);

/// Something that must hold for a [`Take`](super::Take): by default for all of its mix, in every channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    that: That,
    from_s: Option<f64>,
    to_s: Option<f64>,
    pub(crate) stem: Option<String>,
    channel: Option<usize>,
    level_db: Option<f32>,
    lufs: Option<f32>,
    frequency_hz: Option<f32>,
    depth_db: Option<f32>,
    against_s: Option<[f64; 2]>,
    tolerance_db: Option<f32>,
}

impl Expect {
    fn that(that: That) -> Self {
        let (from_s, to_s, stem, channel, level_db, lufs, frequency_hz, depth_db, against_s, tolerance_db) =
            Default::default();
        Self { that, from_s, to_s, stem, channel, level_db, lufs, frequency_hz, depth_db, against_s, tolerance_db }
    }

    /// No lone step or corner above `level_db` (−50). A raw sawtooth is all clicks, and noise can hide one.
    pub fn no_clicks() -> Self {
        Self::that(That::NoClicks)
    }

    /// No sample beyond full scale.
    pub fn no_clipping() -> Self {
        Self::that(That::NoClipping)
    }

    /// No sample above `level_db` (−90).
    pub fn silent() -> Self {
        Self::that(That::Silent)
    }

    /// No tenth of a second without a sample above `level_db` (−60).
    pub fn audible() -> Self {
        Self::that(That::Audible)
    }

    /// This integrated loudness, within `tolerance_db` (0.5).
    pub fn loudness(lufs: f32) -> Self {
        Self { lufs: Some(lufs), ..Self::that(That::Loudness) }
    }

    /// No sample above this level.
    pub fn peak(level_db: f32) -> Self {
        Self::that(That::Peak).level_db(level_db)
    }

    /// A steady tone at this frequency with this amplitude, within `tolerance_db` (0.5).
    pub fn gain(frequency_hz: f32, level_db: f32) -> Self {
        Self { frequency_hz: Some(frequency_hz), ..Self::that(That::Gain).level_db(level_db) }
    }

    /// An RMS level this far below that between two other times, within `tolerance_db` (0.5).
    pub fn ducked(depth_db: f32, against_s: [f64; 2]) -> Self {
        Self { depth_db: Some(depth_db), against_s: Some(against_s), ..Self::that(That::Ducked) }
    }

    /// Looks only between these two times.
    pub fn between(self, from_s: f64, to_s: f64) -> Self {
        Self { from_s: Some(from_s), to_s: Some(to_s), ..self }
    }

    tonegraph_graph::setters! {
        /// Looks at this bus or node, which must have been [tapped](crate::Offline::tap).
        stem: &str => String::from,
        /// Looks only at this channel, counted from 0.
        channel: usize,
        /// The level that it is about, in dBFS.
        level_db: f32,
        /// How far a measurement may be from its goal.
        tolerance_db: f32,
    }

    /// Refuses a time that a scene of `duration_s` never reaches.
    pub(crate) fn check_times(&self, duration_s: f64) -> Result<(), Fault> {
        let times = [("from_s", self.from_s), ("to_s", self.to_s), ("against_s", self.against_s.map(|[_, end]| end))];
        let late = times.into_iter().find(|(_, time)| time.is_some_and(|time| time > duration_s));
        late.map_or(Ok(()), |(key, _)| Err((key, format!("it comes after the scene's end, at {duration_s} s"))))
    }

    pub(crate) fn check_keys(&self) -> Result<(), Fault> {
        let given = [
            ("level_db", self.level_db.is_some()),
            ("lufs", self.lufs.is_some()),
            ("frequency_hz", self.frequency_hz.is_some()),
            ("depth_db", self.depth_db.is_some()),
            ("against_s", self.against_s.is_some()),
            ("tolerance_db", self.tolerance_db.is_some()),
        ];
        let (needed, optional): (&[_], _) = match self.that {
            That::NoClicks | That::Silent | That::Audible => (&[], "level_db"),
            That::NoClipping => (&[], ""),
            That::Loudness => (&["lufs"], "tolerance_db"),
            That::Peak => (&["level_db"], ""),
            That::Gain => (&["frequency_hz", "level_db"], "tolerance_db"),
            That::Ducked => (&["depth_db", "against_s"], "tolerance_db"),
        };
        if let Some((key, is_given)) =
            given.into_iter().find(|(key, is_given)| *is_given != needed.contains(key) && *key != optional)
        {
            return Err((key, if is_given { "it means nothing for this `that`" } else { "it is missing" }.into()));
        }
        in_range("level_db", self.level_db, f32::NEG_INFINITY..=120.0).and(in_range(
            "tolerance_db",
            self.tolerance_db,
            0.0..=300.0,
        ))
    }

    /// Checks one track, whatever stem it names. It holds only the stretches that it is about in memory.
    pub(super) fn check(&self, track: &dyn Track) -> Verdict {
        let (own, against) = match self.stretches(track) {
            Ok(stretches) => stretches,
            Err(misuse) => return Ok(Err(Failure::new(misuse, track, (0, 0)))),
        };
        Ok(self.measure(own.start, &track.read(own)?, &track.read(against)?))
    }

    /// The frames that it is about, and those that it compares them with.
    fn stretches(&self, track: &dyn Track) -> Result<(Range<usize>, Range<usize>), String> {
        self.check_keys().map_err(|(key, cause)| format!("`{key}`: {cause}"))?;
        let rate = track.sample_rate();
        if self.channel.is_some_and(|channel| channel >= track.layout().channels()) {
            return Err(format!("there are only {} channels", track.layout().channels()));
        } else if self.frequency_hz.is_some_and(|hz| !(hz > 0.0 && hz < rate as f32 / 2.0)) {
            return Err(format!("`frequency_hz` must be above 0 and below {}", rate / 2));
        }
        let stretch = |[from_s, to_s]: [f64; 2]| {
            let [from, to] = [from_s, to_s].map(|seconds| (seconds * f64::from(rate)).round() as usize);
            if from_s >= 0.0 && from < to && to <= track.frames() {
                Ok(from..to)
            } else {
                Err(format!(
                    "{from_s} to {to_s} s is not a stretch of the {:.3} s that were rendered",
                    track.duration_s()
                ))
            }
        };
        let own = stretch([self.from_s.unwrap_or(0.0), self.to_s.unwrap_or(track.duration_s())])?;
        Ok((own, self.against_s.map_or(Ok(0..0), stretch)?))
    }

    /// `clip` is the stretch from frame `start` on.
    fn measure(&self, start: usize, clip: &Clip, against: &Clip) -> Result<(), Failure> {
        let misuse = |message: String| Failure::new(message, clip, (0, 0));
        let numbers: Vec<_> =
            (0..clip.layout().channels()).filter(|&channel| self.channel.is_none_or(|own| own == channel)).collect();
        let first_channel = numbers[0];
        let rate = clip.sample_rate();
        let [channels, against] =
            [clip, against].map(|clip| numbers.iter().map(|&channel| clip.channel(channel)).collect::<Vec<_>>());
        let earliest = |find: &dyn Fn(&[f32]) -> Option<Finding>| {
            let found = channels
                .iter()
                .zip(&numbers)
                .filter_map(|(samples, &channel)| find(samples).map(|(frame, message)| (frame, channel, message)));
            found
                .min()
                .map_or(Ok(()), |(frame, channel, message)| Err(Failure::new(message, clip, (start + frame, channel))))
        };
        let above = |limit_db: f32, what: &str| {
            let limit = db_to_amplitude(limit_db);
            earliest(&|samples| {
                let frame = samples.iter().position(|sample| sample.abs() > limit)?;
                let peak_db = amplitude_to_db(samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak)));
                Some((frame, format!("{what}: it goes above {limit_db} dBFS, and peaks at {peak_db:.1}")))
            })
        };
        let tolerance_db = self.tolerance_db.unwrap_or(0.5);
        let off = |what: &str, actual: f32, goal: Option<f32>| {
            let goal = goal.unwrap_or_default();
            let is_near = actual == goal || (actual - goal).abs() <= tolerance_db;
            (!is_near).then(|| format!("{what} is {actual:.2}, and should be within {tolerance_db} of {goal}"))
        };
        let as_a_whole = |message: Option<String>| {
            message.map_or(Ok(()), |message| Err(Failure::new(message, clip, (start, first_channel))))
        };
        match self.that {
            That::NoClipping => above(0.0, "it clips"),
            That::Silent => above(self.level_db.unwrap_or(-90.0), "it is not silent"),
            That::Peak => above(self.level_db.unwrap_or_default(), "it is too loud"),
            That::NoClicks => earliest(&|samples| {
                let (frame, size) = first_click(samples, db_to_amplitude(self.level_db.unwrap_or(-50.0)), rate)?;
                Some((frame, format!("there is a click of {:.1} dBFS", amplitude_to_db(size))))
            }),
            That::Gain => earliest(&|samples| {
                let hz = self.frequency_hz.unwrap_or_default();
                Some((0, off(&format!("the level at {hz} Hz, in dBFS,"), tone_db(samples, hz, rate), self.level_db)?))
            }),
            That::Loudness if channels[0].len() < rate as usize * 4 / 10 => {
                Err(misuse("loudness needs a stretch of at least 0.4 s".into()))
            }
            That::Loudness => as_a_whole(off(
                "the loudness in LUFS",
                integrated_lufs(&channels, clip.layout(), rate).unwrap_or(f32::NAN),
                self.lufs,
            )),
            That::Ducked => {
                let depth_db = rms_db(&against) - rms_db(&channels);
                as_a_whole(depth_db.is_nan().then(|| "it is silent in both stretches".into()))?;
                as_a_whole(off("the depth of the ducking, in dB,", depth_db, self.depth_db.map(f32::abs)))
            }
            That::Audible => {
                let level_db = self.level_db.unwrap_or(-60.0);
                let frames = channels[0].len();
                let floor = db_to_amplitude(level_db);
                let gap = ((LONGEST_GAP_S * f64::from(rate)) as usize).min(frames);
                let mut quiet = 0;
                let end = (0..frames).find(|&frame| {
                    quiet = if channels.iter().any(|samples| samples[frame].abs() > floor) { 0 } else { quiet + 1 };
                    quiet == gap
                });
                let message = format!("it is not audible: it stays under {level_db} dBFS");
                end.map_or(Ok(()), |end| Err(Failure::new(message, clip, (start + end + 1 - gap, first_channel))))
            }
        }
    }
}
