//! How each class of source sounds in each environment.

use serde::{Deserialize, Serialize};
use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::Placement;
use tonegraph_nodes::pole;

use super::Zone;
use crate::error::{Fault, in_range};
use crate::library::SourceClass;

/// Two one-poles in series are 3 dB down at this share of their own cutoff, squared.
const SHARED_CUTOFF: f32 = std::f32::consts::SQRT_2 - 1.0;

const CLASSES: [SourceClass; 4] = [SourceClass::World, SourceClass::Player, SourceClass::Ui, SourceClass::Soundtrack];

/// What the listener is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Environment {
    /// A zone with no flag, or no zone.
    #[default]
    Indoor,
    /// A zone that is `outdoor`.
    Outdoor,
    /// A zone that is `underwater`.
    Underwater,
}

tonegraph_graph::deserialize_in_any_case!(Environment: Indoor, Outdoor, Underwater);

/// A `[[tone]]`: a filter on one class of source in one environment. Both cutoffs together make a band-pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tone {
    #[serde(default)]
    pub(crate) class: SourceClass,
    pub(crate) environment: Environment,
    lowpass_hz: Option<f32>,
    highpass_hz: Option<f32>,
    #[serde(default)]
    gain_db: f32,
}

impl Tone {
    /// One that changes nothing.
    pub fn new(class: SourceClass, environment: Environment) -> Self {
        Self { class, environment, ..Self::default() }
    }

    tonegraph_graph::setters! {
        /// Where it is 3 dB down, on the way to 12 dB an octave.
        lowpass_hz: f32,
        /// The same, towards the bass.
        highpass_hz: f32,
        /// A gain.
        gain_db: f32,
    }

    fn filter(&self, strength: f32, sample_rate: f32) -> ToneFilter {
        let lowpass =
            self.lowpass_hz.map_or(0.0, |hz| pole(SHARED_CUTOFF * (strength / hz) * (strength / hz), sample_rate));
        let highpass = self.highpass_hz.map(|hz| hz * strength).filter(|&hz| hz >= 1.0);
        let [gap, depth] =
            highpass.map_or([0.0; 2], |hz| [1.0 - pole(1.0 / (SHARED_CUTOFF * hz * hz), sample_rate), 1.0]);
        ToneFilter { poles: [lowpass, gap, depth], gain: db_to_amplitude(self.gain_db * strength) }
    }
}

/// A tone, as a placement holds it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ToneFilter {
    pub poles: [f32; 3],
    pub gain: f32,
}

impl ToneFilter {
    const NEUTRAL: Self = Self { poles: [0.0; 3], gain: 1.0 };

    /// For a sound that has no position.
    pub fn direct(self) -> Placement {
        Placement { direct: self.gain, tone: self.poles, ..Placement::DIRECT }
    }
}

/// Every tone.
pub(crate) struct Tones {
    /// By environment, and then by class.
    table: [[Option<Tone>; CLASSES.len()]; 3],
}

/// For one listener, each class's filter on its way from one environment to the next.
pub(crate) struct ToneGlide {
    from: [ToneFilter; CLASSES.len()],
    goals: [ToneFilter; CLASSES.len()],
    /// The frames on which the change starts and ends.
    span: (u64, u64),
}

impl Default for Tones {
    fn default() -> Self {
        let mut table = [[None; CLASSES.len()]; 3];
        table[Environment::Underwater as usize] =
            [Some(500.0), Some(1200.0), None, None].map(|lowpass_hz| Some(Tone { lowpass_hz, ..Tone::default() }));
        Self { table }
    }
}

impl Tones {
    pub fn define(&mut self, tone: Tone) -> Result<(), Fault> {
        in_range("lowpass_hz", tone.lowpass_hz, 20.0..=1e6)?;
        in_range("highpass_hz", tone.highpass_hz, 1.0..=tone.lowpass_hz.unwrap_or(20_000.0))?;
        in_range("gain_db", tone.gain_db, -120.0..=12.0)?;
        self.table[tone.environment as usize][tone.class as usize] = Some(tone);
        Ok(())
    }

    /// Goes back to the built-in tone of an environment and a class.
    pub fn remove(&mut self, environment: usize, class: usize) {
        self.table[environment][class] = Self::default().table[environment][class];
    }

    /// Each class's filter in an environment.
    fn filters(&self, environment: Environment, strength: f32, sample_rate: f32) -> [ToneFilter; CLASSES.len()] {
        let mut tones = self.table[environment as usize];
        let soundtrack = SourceClass::Soundtrack as usize;
        tones[soundtrack] = tones[soundtrack].or(tones[SourceClass::World as usize]);
        tones.map(|tone| tone.unwrap_or_default().filter(strength, sample_rate))
    }
}

impl ToneGlide {
    pub const NEUTRAL: Self = Self { from: [ToneFilter::NEUTRAL; _], goals: [ToneFilter::NEUTRAL; _], span: (0, 0) };

    /// Heads for a zone's tones over `span`, and returns whether that is a change.
    pub fn enter(&mut self, zone: &Zone, tones: &Tones, span: (u64, u64), sample_rate: f32) -> bool {
        let goals = tones.filters(zone.environment(), zone.tone, sample_rate);
        if goals == self.goals {
            return false;
        }
        self.from = CLASSES.map(|class| self.at(class, span.0));
        self.goals = goals;
        self.span = span;
        true
    }

    pub fn goal(&self, class: SourceClass) -> ToneFilter {
        self.goals[class as usize]
    }

    pub fn at(&self, class: SourceClass, frame: u64) -> ToneFilter {
        let from = self.from[class as usize];
        let goal = self.goal(class);
        if frame >= self.span.1 {
            return goal;
        }
        let share = frame.saturating_sub(self.span.0) as f32 / (self.span.1 - self.span.0) as f32;
        let between = |from: f32, to: f32| from + (to - from) * share;
        let poles = std::array::from_fn(|index| between(from.poles[index], goal.poles[index]));
        ToneFilter { poles, gain: between(from.gain, goal.gain) }
    }
}
